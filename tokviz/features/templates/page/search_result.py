"""A format search on a page: before it runs, while it runs, and when it is done."""

import streamlit as st

from tokviz.base.phrases import count
from tokviz.features.templates import charts
from tokviz.features.templates import report as tables
from tokviz.features.templates.formats import generate
from tokviz.features.templates.lock import make_lock
from tokviz.features.templates.page import editing
from tokviz.features.templates.payloads import search_payload
from tokviz.features.templates.search.record import Search
from tokviz.features.templates.search.search import Plan
from tokviz.features.templates.template import Template
from tokviz.render.tables import to_json
from tokviz.text.visible import visible
from tokviz.tokens.chat.sandbox import own_chat_template
from tokviz.tokens.loading import load_tokenizer
from tokviz.ui import frame, say


def preview(model: str, template: Template, plan: Plan) -> None:
    """The formats that a search would begin with."""
    chat = bool(template.chat_template or own_chat_template(load_tokenizer(model)))
    formats = generate(template, plan.formats, plan.own, chat, plan.seed)
    say.line(f"These {count(len(formats), 'format')} mean the same. Does the model agree?")
    frame.table([{"format": one.name, "template": one.template.text} for one in formats], "planned")


def standings(search: Search) -> None:
    """The result so far. It makes no widget."""
    say.line(search.verdict)
    keys = ("format", "accuracy", "rows")
    rows = [{key: row[key] for key in keys} for row in tables.format_rows(search)]
    bar = st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1)
    st.dataframe(rows, hide_index=True, column_config={"accuracy": bar})


def draw(search: Search) -> None:
    """The verdict, the held-out figures, the winner with its lock, and every format."""
    assert search.held_out
    say.headline(search.verdict)
    left, right = st.columns(2)
    with left:
        frame.chart(charts.formats_chart(search), "formats", "Each format's accuracy and interval")
    with right:
        frame.chart(charts.overlap_chart(search), "overlap", search.overlap_verdict)
        say.caption(search.overlap_verdict)
    st.subheader(f"On {count(len(search.held_out.best.truth), 'held-out row')}", anchor=False)
    frame.table(tables.held_out_rows(search, search.held_out), "held-out", tables.FORMATS)
    _winner(search)
    st.subheader(f"On {count(search.choosing_rows, 'choosing row')}", anchor=False)
    frame.table(tables.format_rows(search), "formats", tables.FORMATS)
    for reason in search.skipped:
        say.caption(reason)


def _winner(search: Search) -> None:
    best = search.best.format.template

    def lock() -> str:
        return make_lock(best, search.answers, load_tokenizer(search.model)).to_text()

    st.subheader(f"The winner: {search.best.format.name}", anchor=False)
    st.code(best.text, language=None, wrap_lines=True)
    scored = ", ".join(map(tables.tokens, search.best.scores.answers))
    ending = visible(best.text[len(best.text.rstrip()) :], spaces=True)
    say.caption(
        f"It ends in white space ({ending}). " * bool(ending)
        + f"The tokens that were scored: {scored}."
    )
    with frame.buttons():
        frame.download("Lock, for tokviz template verify", "prompt.lock", lock)
        editing.download(best)
        frame.download("Whole result", "search.json", lambda: to_json(search_payload(search)))
        settings = {"template": best.text, "syntax": best.syntax, "t": [search.model]}
        frame.link("Check it", "template_check", **settings)
