"""The tabs under Compare's token view."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from tokviz.base import names
from tokviz.base.phrases import count
from tokviz.features.compare import report
from tokviz.features.compare.page import examples, inspector, live
from tokviz.render.report import Code, Note, Report, Sentence, Tokens
from tokviz.render.tokenview import View
from tokviz.tokens import vocabulary
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import example_menu, frame, state, token_view
from tokviz.ui.editor import text_box
from tokviz.ui.report import draw

_MOST_FOUND = 500
_DEAREST, _WIDEST = 1e6, 10**9


def summary(view: View, toks: Sequence[Tokenizer]) -> None:
    """A row for each tokenizer."""
    results = view.alignment.rows
    inputs = (results[0].text, tuple(toks), live.with_special())
    draw(Report(blocks=[state.remember("summary", inputs, lambda: report.summary(results, toks))]))


def differences(view: View, toks: Sequence[Tokenizer]) -> None:
    """Where the tokenizers agree, and the spans that explain their counts."""
    draw(report.differences(view))


def second_text(view: View, toks: Sequence[Tokenizer]) -> None:
    """Another text, such as a translation, and the ratio of counts."""

    def clickable(block: Tokens) -> None:
        token_view.draw(block.view, "second", partial(inspector.choose, "second"))
        inspector.draw("second", toks)

    first = view.alignment.rows
    if text := _second(first[0].text):
        second = live.view(text, toks, "second")
        draw(report.second_text(first, second), {"second_tokens": clickable})


def cost_and_fit(view: View, toks: Sequence[Tokenizer]) -> None:
    """Counts as money, and as a share of a context window."""
    with frame.buttons():
        price = st.number_input(
            "Price per million tokens",
            0.0,
            _DEAREST,
            step=0.25,
            format="%g",
            width=220,
            **state.bind("price", 0.0, within=(0, _DEAREST)),
        )
        window = st.number_input(
            "Window, in tokens",
            0,
            _WIDEST,
            step=1024,
            width=220,
            **state.bind("window", 0, within=(0, _WIDEST)),
        )
    if not (price or window):
        st.caption("Enter your provider's price, in any currency, or your model's window.")
    texts = [view.alignment.rows]
    if second := state.get("second", ""):
        texts.append(live.view(second, toks, "second").alignment.rows)
    draw(Report(blocks=[report.cost_and_fit(texts, price, window)]))


def decode(view: View, toks: Sequence[Tokenizer]) -> None:
    """Pasted ids as text."""
    row = _which(toks)
    own = ", ".join(map(str, view.alignment.rows[row].ids[:20]))
    ids = vocabulary.parse_ids(text_box("Ids", own, "decode", lines=2, hint="15496, 11, 995"))
    entries = [toks[row].entry(token_id) for token_id in ids]
    decoded = Note("The library decodes them to:"), Code(toks[row].decode(ids))
    draw(Report(blocks=[*decoded, report.entries_table("decoded", entries)]))


def search(view: View, toks: Sequence[Tokenizer]) -> None:
    """Vocabulary entries that hold some text."""
    row = _which(toks)
    query = st.text_input("Text, piece or id to find", max_chars=200, **state.bind("find", "token"))
    found = vocabulary.search(toks[row], query) if query else toks[row].entries
    said = f"{count(len(found), 'match', 'matches')} among {toks[row].size:,} ids."
    if len(found) > _MOST_FOUND:
        said += f" The first {_MOST_FOUND} are listed."
    draw(Report(blocks=[Sentence(said), report.entries_table("vocabulary", found[:_MOST_FOUND])]))


def _second(first: str) -> str:
    hint = "A translation of the text above, or another wording"
    if first == examples.TEXT and not state.get("second", ""):
        st.button(
            "Try English beside Hindi", on_click=example_menu.use, args=(examples.TRANSLATION,)
        )
    return text_box("Second text", "", "second", lines=2, hint=hint)


def _which(toks: Sequence[Tokenizer]) -> int:
    state.tie(tuple(tok.name for tok in toks), "row")
    shorts = names.short_names([tok.name for tok in toks])
    return int(
        st.selectbox(
            "Tokenizer",
            range(len(toks)),
            format_func=shorts.__getitem__,
            width=320,
            **state.bind("row", 0, range(len(toks))),
        )
    )
