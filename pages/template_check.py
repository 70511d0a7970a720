"""Template check: what goes wrong when a template is filled and tokenized, and the fix for it."""

import streamlit as st

from tokviz.base import catalog
from tokviz.features.templates.page import chat, checking, editing, sections
from tokviz.features.templates.page.values import pick_values
from tokviz.features.templates.report import METHOD
from tokviz.render.report import Report
from tokviz.ui import frame, report, say
from tokviz.ui.tokenizer_picker import pick_tokenizers

SECTIONS = {
    "budget": ("Budget", sections.budget),
    "answers": ("Answer words", sections.answers),
    "cost": ("Effect on a model", sections.cost),
    "drift": ("Against another template", sections.differences),
    "chat": ("Chat", chat.section),
}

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
    order = ["chat", *SECTIONS] if template.is_chat else SECTIONS
    chosen, more = frame.tabs({key: SECTIONS[key][0] for key in order}), []
    with st.container(), say.errors():
        more = SECTIONS[chosen][1](checked)
    settings = {"template": template.text, "syntax": template.syntax}
    frame.link("Find the format that works best", "template_search", **settings)
    report.draw(Report(method=METHOD, command=[*checked.command, *more]))
