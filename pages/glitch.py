"""Glitch scan: the tokens that a model never learned."""

import streamlit as st

from tokviz.base import catalog
from tokviz.features.glitch.page import one_token, overview, own_text, scanning, toy, two_models
from tokviz.features.glitch.report import METHOD
from tokviz.features.glitch.toy.report import METHOD as TOY_METHOD
from tokviz.ui import frame, say, state

TABS = {
    "scan": "Glitch tokens",
    "token": "Look one up",
    "text": "Your text",
    "toy": "Make one yourself",
}
SECTIONS = {"scan": overview.section, "token": one_token.section, "text": own_text.section}

state.if_old_link(m=catalog.DEFAULT_MODEL)
state.moved("tab", "compare", "glitch", tab="scan", two=True)
chosen = frame.tabs(TABS)
if chosen == "toy":
    frame.method(TOY_METHOD, ["glitch", *toy.section()])
elif model := scanning.pick():
    words, section = ["-m", model], SECTIONS[chosen]
    if chosen == "scan" and st.toggle("Compare with another model", **state.bind("two", False)):
        section = two_models.section
    with st.container(), say.errors():
        if scanned := scanning.scanned(model):
            words = [*scanned.flags, *section(scanned)]
    frame.method(METHOD, ["glitch", *words])
