"""Compare: one text under several tokenizers."""

import streamlit as st

from tokviz.base import catalog
from tokviz.features.compare.page import examples, live, tabs
from tokviz.features.compare.report import method
from tokviz.ui import frame, report, say, state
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

state.if_old_link(t=catalog.DEFAULT_TOKENIZERS)
toks = []
with st.container(), say.errors():
    toks = pick_tokenizers(examples.TOKENIZERS, beside=examples.menu)
text = text_box("Text", examples.TEXT, lines=2)

if toks:
    comparison = live.compared(text, toks)
    with st.container():
        live.draw(comparison)
    live.toggles()
    chosen = frame.tabs({key: label for key, (label, _) in TABS.items()})
    with st.container(), say.errors():
        TABS[chosen][1](comparison)
    with frame.buttons():
        frame.link("See what a model answers", "ask", **tabs.question(comparison, chosen))
        frame.link("Look for hidden characters", "unicode", text=text)
        frame.link("Measure what another spelling does", "position", text=text, tab="variant")
    report.draw(method(comparison))
