"""Position and length: what a cut, a preamble or a move does to a text."""

import streamlit as st

from tokviz.features.position.page import length, sweeps
from tokviz.ui import frame, say
from tokviz.ui.editor import text_box
from tokviz.ui.model_picker import pick_model

TEXT = "Doctors say COVID-19 and TurboIN are unrelated to $AAPL."
SECTIONS = {
    "length": (
        "Will my text fit?",
        "A model reads only so many tokens at once: its window. A longer text is refused, or cut.",
    ),
    "filler": (
        "Does a preamble matter?",
        "A preamble is any text in front of yours. Does a long one make your words harder for a "
        "model to predict?",
    ),
    "shift": (
        "Does position matter?",
        "A model numbers its tokens. Here yours get higher numbers, with nothing put in front of "
        "them. Does that make them harder to predict?",
    ),
}

section = frame.tabs({key: label for key, (label, _) in SECTIONS.items()}, always_in_link=True)
say.caption(SECTIONS[section][1])
if section == "length":
    length.length(text_box("Text", length.TEXT, lines=2))
else:
    left, right = st.columns([3, 2])
    with right:
        model = pick_model()
    with left:
        text = text_box("Text", TEXT, lines=2)
    with st.container(), say.errors():
        if model:
            sweeps.moved_text(text, model, "filler" if section == "filler" else "shift")
