"""Attention: where a model looks, and how it puts a split word back together."""

import streamlit as st

from tokviz.features.attention.page import assembly, heads, split_word
from tokviz.ui import frame, say
from tokviz.ui.editor import text_box
from tokviz.ui.model_picker import pick_model

TEXT = "Doctors say COVID-19, TurboIN and the iPhone are unrelated to $AAPL."
SECTIONS = {
    "word": ("One split word", split_word.one_word),
    "heads": ("Every head", heads.one_head),
    "assembly": ("Word assembly", assembly.word_assembly),
    "split": ("Another spelling", heads.whole_and_split),
}

section = frame.tabs({key: label for key, (label, _) in SECTIONS.items()}, always_in_link=True)
say.caption(
    "A model reads each token by looking at other tokens: that is attention. It does so in many "
    "parts, called heads, which are grouped in layers."
)
left, right = st.columns([3, 2])
with right:
    model = pick_model(default=assembly.MODEL) if section == "assembly" else pick_model()
with left:
    example = split_word.TEXT if section == "word" else TEXT
    text = assembly.word_box() if section == "assembly" else text_box("Text", example, lines=2)

with st.container(), say.errors():
    if model:
        SECTIONS[section][1](text, model)
