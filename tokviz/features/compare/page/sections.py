"""The sections under Compare's token view."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from tokviz.base import names
from tokviz.base.phrases import count
from tokviz.features.compare import report as rows
from tokviz.features.compare.charts import agreement_chart, two_texts_chart
from tokviz.features.compare.comparison import gaps
from tokviz.features.compare.page import examples, inspector, live
from tokviz.render.tables import to_csv, to_json
from tokviz.render.tokenview import View
from tokviz.tokens import vocabulary
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import example_menu, frame, say, state, token_view
from tokviz.ui.editor import text_box

_MOST_FOUND = 500
_DEAREST, _WIDEST = 1e6, 10**9


def exports(view: View, toks: Sequence[Tokenizer]) -> None:
    """Every token as data, and the view as a picture."""
    results = view.alignment.rows
    frame.download("CSV", "tokens.csv", lambda: to_csv(rows.token_rows(results)))
    frame.download("JSON", "tokens.json", lambda: to_json(rows.comparison_json(results, toks)))
    token_view.downloads(view, "tokens")


def summary(view: View, toks: Sequence[Tokenizer]) -> None:
    """A row for each tokenizer."""
    results = view.alignment.rows
    table = state.remember(
        "summary",
        (results[0].text, tuple(toks), live.with_special()),
        lambda: rows.summary_rows(results, toks),
    )
    frame.table(table, "summary", {"Characters per token": "%.2f", "Tokens per word": "%.2f"})


def differences(view: View, toks: Sequence[Tokenizer]) -> None:
    """Where the tokenizers agree, and the spans that explain their counts."""
    results = view.alignment.rows
    if len(results) < 2:
        say.info("Add a second tokenizer to see where they differ.")
        return
    frame.chart(agreement_chart(results), "agreement", "Boundaries shared by each pair")
    found = gaps(view.alignment)
    say.line(
        "Tokens spent on each span that costs them differently. All other text costs the same."
        if found
        else "No span costs one tokenizer more than another."
    )
    frame.table(rows.gap_rows(found, results), "differences")


def second_text(view: View, toks: Sequence[Tokenizer]) -> None:
    """Another text, such as a translation, and the ratio of counts."""
    first = view.alignment.rows
    text = _second(first[0].text)
    if not text:
        return
    drawn = live.view(text, toks, "second")
    second = drawn.alignment.rows
    table = rows.second_text_rows(first, second)
    ratios = [f"{r['Ratio']:.2f}× under {r['Tokenizer']}" for r in table if r["Ratio"] is not None]
    if ratios:
        say.headline(f"Beside the first text, this one costs {', '.join(ratios)}.")
    token_view.draw(drawn, "second", partial(inspector.choose, "second"))
    inspector.draw("second", toks)
    frame.chart(two_texts_chart(first, second), "second", "Token counts of the two texts")
    frame.table(table, "second_text", {"Ratio": "%.2f"})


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
    table = rows.cost_rows(view.alignment.rows, price, window)
    if second := state.get("second", ""):
        more = rows.cost_rows(live.view(second, toks, "second").alignment.rows, price, window)
        table = [{"Text": n, **r} for n, t in (("first", table), ("second", more)) for r in t]
    frame.table(
        table, "cost", {"Cost": "%.3g", "Cost of 1,000": "%.4f", "Share of window": "percent"}
    )


def decode(view: View, toks: Sequence[Tokenizer]) -> None:
    """Pasted ids as text."""
    row = _which(toks)
    own = ", ".join(map(str, view.alignment.rows[row].ids[:20]))
    ids = vocabulary.parse_ids(text_box("Ids", own, "decode", lines=2, hint="15496, 11, 995"))
    entries = [toks[row].entry(token_id) for token_id in ids]
    st.caption("The library decodes them to:")
    st.code(toks[row].decode(ids), language=None, wrap_lines=True)
    frame.table(rows.entry_rows(entries), "decoded")


def search(view: View, toks: Sequence[Tokenizer]) -> None:
    """Vocabulary entries that hold some text."""
    row = _which(toks)
    query = st.text_input("Text, piece or id to find", max_chars=200, **state.bind("find", "token"))
    found = vocabulary.search(toks[row], query) if query else toks[row].entries
    cut = f" The first {_MOST_FOUND} are listed." * (len(found) > _MOST_FOUND)
    say.line(f"{count(len(found), 'match', 'matches')} among {toks[row].size:,} ids.{cut}")
    frame.table(rows.entry_rows(found[:_MOST_FOUND]), "vocabulary")


def _second(first: str) -> str:
    hint = "A translation of the text above, or another wording"
    if first == examples.TEXT and not state.get("second", ""):
        st.button(
            "Try English beside Hindi", on_click=example_menu.use, args=(examples.TRANSLATION,)
        )
    return text_box("Second text", "", "second", lines=2, hint=hint)


def _which(toks: Sequence[Tokenizer]) -> int:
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
