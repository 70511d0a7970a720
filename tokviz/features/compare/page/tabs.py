"""The tabs under Compare's token view."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from tokviz.base import catalog, limits, names
from tokviz.base.phrases import count
from tokviz.features.compare import report
from tokviz.features.compare.comparison import Comparison
from tokviz.features.compare.page import examples, inspector, live
from tokviz.models.info import cached_kind
from tokviz.render.report import Code, Note, Report, Sentence, Tokens
from tokviz.render.tokenview.view import WINDOW
from tokviz.tokens import vocabulary
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import example_menu, frame, state, token_view
from tokviz.ui.editor import text_box
from tokviz.ui.report import draw

_MOST_FOUND = 500
_DEAREST, _WIDEST = 1e6, 10**9


def summary(comparison: Comparison) -> None:
    """A row for each tokenizer."""
    draw(Report(blocks=[report.summary(comparison)]))


def differences(comparison: Comparison) -> None:
    """Where the tokenizers agree, and the spans that explain their counts."""
    with st.spinner("Comparing every cut"):
        made = state.remember(
            "differences", comparison, lambda: report.why_counts_differ(comparison)
        )
    draw(made)


def second_text(comparison: Comparison) -> None:
    """Another text, such as a translation, and the ratio of counts."""

    def clickable(block: Tokens) -> None:
        token_view.draw(block.view, "second", partial(inspector.choose, "second"))
        inspector.draw("second", comparison.toks)

    if text := _second(comparison.text):
        second = live.compared(text, comparison.toks, "second")
        made = report.second_text(comparison, second, live.view(second, "second"))
        draw(made, {"second_tokens": clickable})


def cost_and_fit(comparison: Comparison) -> None:
    """Counts as money, and as a share of a context window."""
    with frame.buttons():
        price = st.number_input(
            "Your price per million tokens",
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
    st.caption("At 0, the model's listed price and window are used. A window is the most it reads.")
    texts = [comparison]
    if second := state.get("second", ""):
        limits.PAGE_TEXT.check(len(second), "The second text")
        texts.append(live.compared(second, comparison.toks, "second"))
    draw(report.cost_and_fit(texts, price, window))


def decode(comparison: Comparison) -> None:
    """Pasted ids as text."""
    toks, row = comparison.toks, _which(comparison.toks)
    own = ", ".join(map(str, comparison.part(0, WINDOW)[row].ids[:20]))
    ids = vocabulary.parse_ids(text_box("Ids", own, "decode", lines=2, hint="15496, 11, 995"))
    entries = [toks[row].entry(token_id) for token_id in ids]
    decoded = Note("The library decodes them to:"), Code(toks[row].decode(ids))
    draw(Report(blocks=[*decoded, report.entries_table("decoded", entries)]))


def search(comparison: Comparison) -> None:
    """Vocabulary entries that hold some text."""
    toks, row = comparison.toks, _which(comparison.toks)
    query = st.text_input("Text, piece or id to find", max_chars=200, **state.bind("find", "token"))
    found = vocabulary.search(toks[row], query) if query else toks[row].entries
    said = f"{count(len(found), 'match', 'matches')} among {toks[row].size:,} ids."
    if len(found) > _MOST_FOUND:
        said += f" The first {_MOST_FOUND} are listed."
    draw(Report(blocks=[Sentence(said), report.entries_table("vocabulary", found[:_MOST_FOUND])]))


def question(comparison: Comparison, tab: str) -> dict[str, str]:
    """Settings for Ask a model: the texts on show, and a model of one of these tokenizers."""
    second = state.get("second", "") if tab == "second" else ""
    settings = {"text": comparison.text, "versus": second}
    for tok in comparison.toks:
        if tok.name in catalog.SUGGESTED_MODELS and cached_kind(tok.name) == "causal":
            return {**settings, "m": tok.name}
    return settings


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
