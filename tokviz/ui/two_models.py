"""A page's section that sets two models side by side on one text."""

from dataclasses import replace

import streamlit as st

from tokviz.base import catalog
from tokviz.models.sweep import MODES
from tokviz.models.two_models import compare_models
from tokviz.render.tables import to_json
from tokviz.render.two_models import two_models_json, two_models_report
from tokviz.ui import downloads, jobs, report, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.jobs import run_timed
from tokviz.ui.model_picker import pick_model
from tokviz.ui.sweep_settings import pick_sweep

_TEXT = "Doctors say COVID-19 and TurboIN are unrelated to $AAPL."
_SECOND_MODEL = "EleutherAI/pythia-70m"
_MOVES = {"shift": "Change only its position", "filler": "Put other text in front"}


def section() -> None:
    """The text, both pickers and the result."""
    # The page's other sections call the visitor's text `own`. Until there is one, the text that
    # they brought from another page is used.
    brought = state.get("text", _TEXT)
    text = text_box("Your own text", brought, "own", lines=2)
    left, right = st.columns(2)
    with left:
        first = pick_model()
    with right:
        default = _SECOND_MODEL if first != _SECOND_MODEL else catalog.DEFAULT_MODEL
        second = pick_model(default=default, label="Second model", name="against")
    with st.container(), say.errors():
        options = st.popover("More options", icon=":material/tune:")
        label, bound = "How to move the text along", state.bind("mode", "shift", MODES)
        mode = options.selectbox(label, MODES, format_func=_MOVES.__getitem__, **bound)
        settings = pick_sweep(mode, options)
        if first is None or second is None:
            return
        work = jobs.Work(compare_models, text, first, second, *settings)
        seconds = settings.seconds(text, first) + settings.seconds(text, second)
        if pair := run_timed(work, "Measure both", seconds):
            command = [*settings.command(text, first, settings.offsets), "--against", second]
            report.draw(replace(two_models_report(pair), command=command))
            downloads.offer(
                "Both models", "models-all.json", lambda: to_json(two_models_json(pair))
            )
