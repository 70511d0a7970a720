"""Compare: one text under several tokenizers."""

import streamlit as st

from tokviz.features.compare.page import examples, live, tabs, take_home
from tokviz.features.compare.report import method
from tokviz.ui import downloads, frame, report, say
from tokviz.ui.editor import text_box
from tokviz.ui.tokenizer_picker import pick_tokenizers

TABS = {
    "summary": ("Counts", tabs.counts),
    "second": ("Second text", tabs.second_text),
    "cost": ("Cost and fit", tabs.cost_and_fit),
    "vocabulary": ("Look up tokens", tabs.look_up),
}

toks = []
with st.container(), say.errors():
    toks = pick_tokenizers(beside=examples.menu)
text = text_box("Text", examples.TEXT, lines=2)

if toks:
    comparison = live.compared(text, toks)
    with st.container():
        live.draw(comparison)
    downloads.add(lambda: take_home.draw(comparison))
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        live.toggles()
        st.space("stretch")
        with frame.buttons("content"):
            frame.link("See what a model answers", "ask", **tabs.question(comparison))
            frame.link("Look for hidden characters", "unicode", text=text)
    chosen = frame.tabs({key: label for key, (label, _) in TABS.items()})
    with st.container(), say.errors():
        TABS[chosen][1](comparison)
    report.draw(method(comparison))
