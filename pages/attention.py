"""Attention: how heads treat the pieces of fragmented words."""

import streamlit as st

from tokviz.features.attention.page import sections
from tokviz.render import commands
from tokviz.ui import frame, say
from tokviz.ui.editor import text_box
from tokviz.ui.model_picker import pick_model

TEXT = "Doctors say COVID-19, TurboIN and the iPhone are unrelated to $AAPL."
SECTIONS = {
    "heads": ("Heads", sections.heads),
    "split": ("Whole and split", sections.whole_and_split),
    "off": ("Switch a head off", sections.switch_off),
}
METHODS = {
    "heads": """
A head's row says where one token looks, and sums to 1. At **word** level, weights are summed over
the pieces attended to and averaged over those attending, so rows still sum to 1. The **sink** is
the start token, and the end token if there is one: heads rest there when they have nothing to do.

**within** is the share of a later piece's attention that goes to earlier pieces of its own word.
A head that always looks one token back would win on that alone, so the **control** is the same
head's mean weight at the same distances across word boundaries. **score** is the difference, and
**low** and **high** are its 95% interval from resampling the words. With few words, and many heads
to choose from, the winner can change with the text. Attention is not proof of cause: switch the
head off to test it.
""",
    "split": """
The text runs once with each spelling. **change** is the share of word-level attention that moves
(total variation), averaged over the words that can see the respelled one. Any other word would
move attention too, so the **control** swaps in the single-token words whose embeddings are nearest
to the whole spelling's. **score** is the difference. A new spelling can also change the meaning,
and a head that only looks one token back changes too, as its target now lies inside the word.
""",
    "off": """
The head's attention weights are set to zero, so it writes nothing, and the text is scored again.
A positive **change** means that the model predicts the text worse without the head. The
**control** does the same to every other head, one at a time, or to a fixed random sample when the
text is long. Other heads can make up for a missing one, so a small change does not prove that it
is idle.
""",
}

section = frame.tabs({key: label for key, (label, _) in SECTIONS.items()})
left, right = st.columns([3, 2])
with right:
    model = pick_model()
with left:
    text = text_box("Text", TEXT, lines=2)

command: list[str] = []
with st.container(), say.errors():
    if model and (flags := SECTIONS[section][1](text, model)):
        command = ["attention", *commands.text_argument(text), "-m", model, *flags]
frame.method(METHODS[section], command)
