"""Compare: one text under several tokenizers."""

import streamlit as st

from tokviz.features.compare.page import examples, live, tabs
from tokviz.features.compare.report import method
from tokviz.ui import frame, report, say
from tokviz.ui.editor import text_box
from tokviz.ui.tokenizer_picker import pick_tokenizers

TABS = {
    "summary": ("Summary", tabs.summary),
    "differences": ("Why counts differ", tabs.differences),
    "second": ("Second text", tabs.second_text),
    "cost": ("Cost and fit", tabs.cost_and_fit),
    "decode": ("Decode ids", tabs.decode),
    "vocabulary": ("Vocabulary", tabs.search),
}

toks = []
with st.container(), say.errors():
    toks = pick_tokenizers(beside=examples.menu)
text = text_box("Text", examples.TEXT, lines=2)

if toks:
    view = live.view(text, toks)
    with st.container():
        live.draw(view, toks)
    live.toggles()
    chosen = frame.tabs({key: label for key, (label, _) in TABS.items()})
    with st.container(), say.errors():
        TABS[chosen][1](view, toks)
    with frame.buttons():
        frame.link("Look for hidden characters", "unicode", text=text)
        frame.link(
            "Measure what another spelling does to a model", "position", text=text, tab="variant"
        )
    report.draw(method(view.alignment.rows, live.with_special()))
