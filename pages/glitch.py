"""Glitch scan: the tokens that a model never learned."""

import streamlit as st

from tokviz.features.glitch.page import one_token, overview, own_text, scanning, toy, two_models
from tokviz.features.glitch.report import METHOD
from tokviz.features.glitch.toy.report import METHOD as TOY_METHOD
from tokviz.ui import frame, say

SECTIONS = {
    "scan": ("Suspects", overview.section),
    "token": ("One token", one_token.section),
    "text": ("Your text", own_text.section),
    "compare": ("Two models", two_models.section),
}

chosen = frame.tabs({k: label for k, (label, _) in SECTIONS.items()} | {"toy": "Make one yourself"})
if chosen == "toy":
    frame.method(TOY_METHOD, ["glitch", *toy.section()])
elif model := scanning.pick():
    words = ["-m", model]
    with st.container(), say.errors():
        if scanned := scanning.scanned(model):
            words = [*scanned.flags, *SECTIONS[chosen][1](scanned)]
    frame.method(METHOD, ["glitch", *words])
