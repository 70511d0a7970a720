"""Position and length: what moving, cutting or respelling a text does to a model."""

import streamlit as st

from tokviz.features.position.page import examples, length, spellings, sweeps
from tokviz.ui import frame, say
from tokviz.ui.editor import text_box
from tokviz.ui.model_picker import pick_model

SECTIONS = {
    "shift": "Shift",
    "filler": "Filler",
    "length": "Length",
    "models": "Two models",
    "variant": "Effect of a variant",
}

section = frame.tabs(SECTIONS)
left, right = st.columns([3, 2])
with right:
    model = pick_model()
with left:
    text = text_box("Text", examples.text_for(section), lines=2)

with st.container(), say.errors():
    if section == "length":
        length.length(text, model)
    elif model and section == "models":
        sweeps.two_models(text, model)
    elif model and section == "variant":
        spellings.effect_of_variant(text, model)
    elif model:
        sweeps.one_model(text, model, "filler" if section == "filler" else "shift")
