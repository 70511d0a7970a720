"""Term report: all that happens to one term, with what matters most first."""

import streamlit as st

from tokviz.lessons.page import term
from tokviz.lessons.term.parts import plan
from tokviz.render import commands
from tokviz.ui import frame, say
from tokviz.ui.editor import text_box
from tokviz.ui.model_picker import pick_model
from tokviz.ui.tokenizer_picker import pick_tokenizers

left, right = st.columns([3, 2])
with right:
    model = pick_model()
with left:
    text = text_box("Term, such as a product name", "PyTorch", "term", lines=1)
tokenizers = []
with st.container(), say.errors():
    tokenizers = [tok.name for tok in pick_tokenizers()]
more = term.pick_more()

command: list[str] = []
with st.container(), say.errors():
    request = plan(text, model, tokenizers)
    named = commands.flags("-m", [model] if model else []) + commands.flags("-t", tokenizers)
    command = ["term", *commands.text_argument(request.term), *named, *term.draw(request, more)]
frame.method(term.methods(), command)
