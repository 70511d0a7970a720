"""Template search: score formats that mean the same, and report the winner on held-out rows."""

import streamlit as st

from tokviz.base import catalog
from tokviz.features.templates.examples import SAMPLE_TEMPLATE
from tokviz.features.templates.page import editing, search_result, search_setup
from tokviz.features.templates.search.classify import KINDS
from tokviz.features.templates.search.report import METHOD
from tokviz.features.templates.search.search import search
from tokviz.ui import frame, jobs
from tokviz.ui.model_picker import pick_model

left, right = st.columns(2)
with left:
    model = pick_model(KINDS, catalog.CHAT_MODEL)
    template = editing.template_box(SAMPLE_TEMPLATE)
with right:
    examples, data_words = search_setup.pick_examples(template)
plan, plan_words = search_setup.pick_plan(template, examples)

if model and template and examples:
    label = search_setup.button_label(model, template, examples, plan)
    work = jobs.Work(search, model, template, examples, plan)
    words = [*editing.command_words(template), "-m", model, *data_words, *plan_words]
    command = ["template", "search", *words]
    with st.container():
        result = search_result.run(work, label) if label else None
        if result is None:
            search_result.preview(model, template, plan)
            frame.method(METHOD, command)
        else:
            search_result.draw(result, command)
