"""What Compare redraws on every key: the headline, the token view and the chosen token."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from tokviz.features.compare.comparison import headline
from tokviz.features.compare.page import inspector
from tokviz.features.compare.report import comparison_json, token_rows
from tokviz.render.report import Report, Tokens
from tokviz.render.tables import to_csv, to_json
from tokviz.render.tokenview import Options, View, view_of
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import downloads, state, token_view

_TOGGLES = {
    "spaces": "White space",
    "ids": "Ids",
    "pieces": "Raw pieces",
    "special": "Special tokens",
}
_AT_FIRST = ["spaces"]


def toggles() -> None:
    """What the token view shows."""
    st.pills(
        "Show",
        list(_TOGGLES),
        format_func=_TOGGLES.__getitem__,
        selection_mode="multi",
        label_visibility="collapsed",
        wrap=True,
        **state.bind("show", _AT_FIRST, _TOGGLES),
    )


def with_special() -> bool:
    """Whether the start and end tokens are added."""
    return "special" in state.get("show", _AT_FIRST)


def view(text: str, toks: Sequence[Tokenizer], name: str = "tokens") -> View:
    """The visitor's view of a text, computed once for each change."""
    inputs = (text, tuple(toks), *state.get("show", _AT_FIRST))
    return state.remember(name, inputs, lambda: _viewer(toks)(text))


def draw(drawn: View, toks: Sequence[Tokenizer]) -> None:
    """The headline and the picture, which follow each key, and the token that was clicked."""
    viewer = _viewer(toks)

    def redraw(text: str) -> tuple[str, View]:
        fresh = viewer(text)
        return headline(fresh.alignment.rows), fresh

    said, live = headline(drawn.alignment.rows), token_view.Live("text", redraw)
    token_view.draw(drawn, "tokens", partial(inspector.choose, "tokens"), said, live)
    inspector.draw("tokens", toks)
    results = drawn.alignment.rows
    downloads.include(Report(said, [Tokens("tokens", drawn)]))
    downloads.offer("Every token", "tokens.csv", lambda: to_csv(token_rows(results)))
    downloads.offer("Every token", "tokens.json", lambda: to_json(comparison_json(results, toks)))


def _viewer(toks: Sequence[Tokenizer]) -> Callable[[str], View]:
    shown, special = state.get("show", _AT_FIRST), with_special()
    options = Options("spaces" in shown, "ids" in shown, "pieces" in shown)
    return lambda text: view_of([tokenize(text, tok, special) for tok in toks], options)
