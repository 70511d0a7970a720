"""Template check: what goes wrong when a template is filled and tokenized, and the fix for it."""

import streamlit as st

from tokviz.base import catalog
from tokviz.features.templates.page import chat, checking, editing, sections
from tokviz.features.templates.page.values import pick_values
from tokviz.ui import frame, say
from tokviz.ui.tokenizer_picker import pick_tokenizers

SECTIONS = {
    "budget": ("Budget", sections.budget),
    "answers": ("Answer words", sections.answers),
    "cost": ("Cost to a model", sections.cost),
    "drift": ("Drift", sections.drifts),
    "chat": ("Chat", chat.section),
}
METHOD = """
The template is filled with each row of values and tokenized as the model would receive it, start
and end tokens included. A **warning** is text that reaches the model otherwise than it looks; a
**note** is only worth knowing. Neither says that the model does worse.

**Cost** measures that: the share of next-token probability that a fix moves, beside the share that
moves when only the value changes. **Token overlap** divides the distinct ids in both prompts by
those in either; **edit distance** is the fewest token edits, as a share of the longer prompt.
Whether drift harms accuracy is for Template search to show.
"""

toks = []
with st.container(), say.errors():
    toks = pick_tokenizers((catalog.DEFAULT_TOKENIZERS[0], catalog.CHAT_MODEL), editing.menu)
left, right = st.columns([3, 2])
with left:
    template = editing.template_box(editing.FAULTY)
with right:
    values = pick_values(template)

if template and toks and (checked := checking.check(template, toks, values)):
    with st.container():
        checking.draw(checked)
    order = ["chat"] * template.is_chat + list(SECTIONS)  # messages open on their hidden cost
    chosen, more = frame.tabs({key: SECTIONS[key][0] for key in order}), []
    with st.container(), say.errors():
        more = SECTIONS[chosen][1](checked)
    settings = {"template": template.text, "syntax": template.syntax}
    frame.link("Find the format that works best", "template_search", **settings)
    frame.method(METHOD, [*checked.command, *more])
