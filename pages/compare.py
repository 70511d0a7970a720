"""Compare: one text under several tokenizers."""

import streamlit as st

from tokviz.features.compare.page import examples, live, sections
from tokviz.render import commands
from tokviz.ui import frame, say
from tokviz.ui.editor import text_box
from tokviz.ui.tokenizer_picker import pick_tokenizers

SECTIONS = {
    "summary": ("Summary", sections.summary),
    "differences": ("Why counts differ", sections.differences),
    "second": ("Second text", sections.second_text),
    "cost": ("Cost and fit", sections.cost_and_fit),
    "decode": ("Decode ids", sections.decode),
    "vocabulary": ("Vocabulary", sections.search),
}
METHOD = """
Each row is one tokenizer's published file, run by its own library. A box is a **segment**: whole
characters of your text, with a count where it takes several tokens. Rows are cut into columns at
the boundaries that all of them share. Point at a box, or use the arrow keys, to see its ids; click
it to open the token.

A **word** is a run of text between white space, with punctuation at its edges counted apart.
**Dropped** characters are deleted without trace; lower-casing and collapsed spaces are not counted
there, but do stop the ids from decoding to the text. **Boundaries in common** divides the places
where both tokenizers cut by the places where either does.
"""

toks = []
with st.container(), say.errors():
    toks = pick_tokenizers(beside=examples.menu)
text = text_box("Text", examples.TEXT, lines=2)

if toks:
    view = live.view(text, toks)
    with st.container():
        live.draw(view, toks)
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        live.toggles()
        with frame.buttons("content"):
            sections.exports(view, toks)
    chosen = frame.tabs({key: label for key, (label, _) in SECTIONS.items()})
    with st.container(), say.errors():
        SECTIONS[chosen][1](view, toks)
    with frame.buttons():
        frame.link("Look for hidden characters", "unicode")
        frame.link("Measure what another spelling does to a model", "position", tab="variant")
    names = commands.flags("-t", [tok.name for tok in toks])
    special = ["--special"] * live.with_special()
    frame.method(METHOD, ["compare", *commands.text_argument(text), *names, *special])
