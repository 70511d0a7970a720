"""Token labels for spans that the visitor marks."""

import streamlit as st

from tokviz.features.inputs import labels as render
from tokviz.features.inputs.page import strip
from tokviz.features.inputs.schemes import SCHEMES
from tokviz.features.inputs.spans import LabelledSpans, add_mark, label_spans
from tokviz.render.tables import to_csv, to_json
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import frame, say, state
from tokviz.ui.editor import text_box

_TEXT = "[Aoife Lee](PER) met a [Paris](LOC)ian baker in [Ouagadougou](LOC)."
_LISTED = 10
_METHOD = """
The marks are taken out, and the text is tokenized as it stands. A token belongs to the first span
that it overlaps, not counting its own spaces. A span's first word is tagged `B-`, its other words
`I-`, and every other word `O`. Where a word has several tokens, only the first keeps `B-`, or one
entity would count as several. A label of -100 is skipped by the loss.

The labels are then read back as characters. A span that comes back wider, narrower or not at all
is reported: a model that labels tokens can never predict it exactly.
"""


def section(tok: Tokenizer) -> None:
    """The whole Span labels section."""
    marked = text_box("Text, with spans marked as [words](TYPE)", _TEXT, "marked", lines=2)
    _marker(marked)
    with st.container(), say.errors():
        draw(label_spans(marked, tok.name))
    frame.method(_METHOD)


def draw(found: LabelledSpans) -> None:
    """The labels under each scheme, and the spans that do not fit."""
    say.headline(found.headline)
    html = render.spans_html(found)
    strip.draw(html, "spans")
    st.caption(" ".join(f"**{scheme}**: {meaning}" for scheme, meaning in SCHEMES.items()))
    for finding in found.findings[:_LISTED]:
        say.warning(finding.message)
    if found.findings[_LISTED:]:
        st.caption(f"The JSON download has all {len(found.findings):,} findings.")
    rows = render.span_rows(found)
    findings = [{"kind": finding.kind, "message": finding.message} for finding in found.findings]
    with frame.buttons():
        frame.download("CSV", "spans.csv", lambda: to_csv(rows))
        frame.download("JSON", "spans.json", lambda: to_json({"rows": rows, "findings": findings}))
        strip.download(html, "spans", "Token labels")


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
