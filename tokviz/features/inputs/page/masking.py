"""Masked-language-model masking of a text."""

import streamlit as st

from tokviz.features.inputs import tensor_report
from tokviz.features.inputs.grid import build_grid
from tokviz.features.inputs.masking import mask
from tokviz.features.inputs.request import Request
from tokviz.render.tables import to_json
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import downloads, report, state
from tokviz.ui.editor import text_box

_TEXT = (
    "Tokenizers split unfamiliar words, like snowboarders and hummingbirds, into pieces. "
    "A masked model learns by guessing the hidden ones from their neighbours."
)
_SEEDS = (0, 2**31)


def section(tok: Tokenizer) -> None:
    """The whole Masking section."""
    text = text_box("Text", _TEXT, lines=2)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        percent = st.number_input(
            "Chosen (%)", 0, 100, step=5, width=130, **state.bind("rate", 15, within=(0, 100))
        )
        seed = st.number_input("Seed", *_SEEDS, width=130, **state.bind("seed", 1, within=_SEEDS))
        whole_word = st.toggle("Whole words", **state.bind("whole_word", False))
    masking = mask(build_grid(Request(tok.name, (text,))), percent / 100, whole_word, seed)
    report.draw(tensor_report.masking_report(masking))
    downloads.offer("Tensors", "masking.json", lambda: to_json(tensor_report.masking_json(masking)))
