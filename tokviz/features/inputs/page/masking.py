"""Masked-language-model masking of a text."""

import streamlit as st

from tokviz.features.inputs import tensors as render
from tokviz.features.inputs.grid import build_grid
from tokviz.features.inputs.masking import Masking, mask
from tokviz.features.inputs.page import strip
from tokviz.features.inputs.request import Request
from tokviz.render.tables import to_json
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import frame, say, state
from tokviz.ui.editor import text_box

_TEXT = (
    "Tokenizers split unfamiliar words, like snowboarders and hummingbirds, into pieces. "
    "A masked model learns by guessing the hidden ones from their neighbours."
)
_SEEDS = (0, 2**31)
_METHOD = """
This is BERT's training task (Devlin and others, 2019). Each token is **chosen** with the given
chance; with **whole words**, each word is, with all its tokens. Special tokens never are. A chosen
token is **masked** 80% of the time, **replaced** by a random token 10%, and **kept** 10%.

A chosen token's label is its true id. Every other label is -100, which the loss skips. A short
text strays far from the expected counts, and may have nothing chosen. One seed always gives one
result here, though not the same one as that seed in transformers.
"""


def section(tok: Tokenizer) -> None:
    """The whole Masking section."""
    text = text_box("Text", _TEXT, lines=2)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        percent = st.number_input(
            "Chosen (%)", 0, 100, step=5, width=130, **state.bind("rate", 15, within=(0, 100))
        )
        seed = st.number_input("Seed", *_SEEDS, width=130, **state.bind("seed", 1, within=_SEEDS))
        whole_word = st.toggle("Whole words", **state.bind("whole_word", False))
    with st.container(), say.errors():
        draw(mask(build_grid(Request(tok.name, (text,))), percent / 100, whole_word, seed))
    frame.method(_METHOD)


def draw(masking: Masking) -> None:
    """One draw, and its counts beside the expected ones."""
    say.headline(masking.headline)
    html = render.masking_html(masking)
    strip.draw(html, "masking")
    with frame.buttons():
        frame.download("JSON", "masking.json", lambda: to_json(render.masking_json(masking)))
        strip.download(html, "masking", "Masking")
    frame.table(render.masking_rows(masking), "masking-counts", {"expected": "%.1f"})
