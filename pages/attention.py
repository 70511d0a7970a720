"""Attention: how heads treat the pieces of fragmented words."""

import streamlit as st

from tokviz.features.attention.page import assembly, heads, spellings
from tokviz.ui import frame, say
from tokviz.ui.editor import text_box
from tokviz.ui.model_picker import pick_model

TEXT = "Doctors say COVID-19, TurboIN and the iPhone are unrelated to $AAPL."
SECTIONS = {
    "heads": ("Heads", heads.one_head),
    "assembly": ("Word assembly", assembly.word_assembly),
    "split": ("Whole and split", spellings.whole_and_split),
    "off": ("Switch a head off", heads.switch_off),
}

section = frame.tabs({key: label for key, (label, _) in SECTIONS.items()})
left, right = st.columns([3, 2])
with right:
    model = pick_model(default=assembly.MODEL) if section == "assembly" else pick_model()
with left:
    text = assembly.word_box() if section == "assembly" else text_box("Text", TEXT, lines=2)

with st.container(), say.errors():
    if model:
        SECTIONS[section][1](text, model)
