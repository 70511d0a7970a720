"""Entities that a model finds, merged from its pieces."""

import streamlit as st

from tokviz.base import catalog, limits
from tokviz.features.inputs import label_report
from tokviz.features.inputs.ner.merging import MERGES, UNMERGED
from tokviz.features.inputs.ner.recognizing import recognize
from tokviz.ui import jobs, report, state
from tokviz.ui.editor import text_box
from tokviz.ui.model_picker import pick_model

_TEXT = "Siobhán O'Neill left Coca-Cola for AT&T in Ouagadougou."
_QUICK = 2_000  # characters


def section() -> None:
    """The whole Entities section."""
    model = pick_model(["token-classification"], catalog.NER_MODEL, name="ner")
    text = text_box("Text", _TEXT, lines=2)
    ways = [*MERGES, UNMERGED]
    merge = st.radio(
        "Merge a word's pieces by", ways, horizontal=True, **state.bind("merge", ways[0], ways)
    )
    limits.NER_TEXT.check(len(text))
    if model:
        # Once the model is loaded, a short text is quick enough to follow the typing.
        ask = st.session_state.get(state.key("ner_loaded")) != model or len(text) > _QUICK
        label = f"Find entities (about {10 + len(text) // 2000} s)"
        if found := jobs.run_when_asked(jobs.Work(recognize, text, model), label, ask=ask):
            st.session_state[state.key("ner_loaded")] = model
            report.draw(label_report.recognition_report(found, merge))
