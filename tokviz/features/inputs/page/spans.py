"""Token labels for spans that the visitor marks."""

import streamlit as st

from tokviz.features.inputs import label_report
from tokviz.features.inputs.spans import add_mark, label_spans
from tokviz.render.tables import to_csv, to_json
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import downloads, report, say, state
from tokviz.ui.editor import text_box

_TEXT = "[Aoife Lee](PER) met a [Paris](LOC)ian baker in [Ouagadougou](LOC)."


def section(tok: Tokenizer) -> None:
    """The whole Span labels section."""
    marked = text_box("Text, with spans marked as [words](TYPE)", _TEXT, "marked", lines=2)
    _marker(marked)
    labelled = label_spans(marked, tok.name)
    report.draw(label_report.spans_report(labelled))
    rows = label_report.span_rows(labelled)
    findings = [{"kind": finding.kind, "message": finding.message} for finding in labelled.findings]
    downloads.offer("Labels", "spans.csv", lambda: to_csv(rows))
    downloads.offer("Labels", "spans.json", lambda: to_json({"rows": rows, "findings": findings}))


def _marker(marked: str) -> None:
    """A way to mark spans without typing the brackets."""
    with st.form(state.key("marker"), border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            phrase = st.text_input("Words to mark", placeholder="baker", width=180)
            kind = st.text_input("Type", "PER", width=80)
            pressed = st.form_submit_button("Mark")
        if pressed:
            with say.errors():
                state.put("marked", add_mark(marked, phrase, kind.strip()))
                st.rerun()
