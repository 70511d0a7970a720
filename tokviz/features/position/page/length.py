"""The section that the page opens on: where a window cuts the text, and what a long input costs."""

from dataclasses import replace

import streamlit as st

from tokviz.base import limits
from tokviz.features.position import cost
from tokviz.features.position.cuts import find_cuts
from tokviz.features.position.report import cost_report, cuts_report
from tokviz.render import commands
from tokviz.ui import jobs, report, say, state
from tokviz.ui.jobs import run_timed, seconds_for
from tokviz.ui.model_picker import pick_model
from tokviz.ui.tokenizer_picker import pick_tokenizers

TEXT = (
    "Order 48213-B left Zürich on 2024-03-18 with 1,250 µg of the reagent. "
    "The courier’s note reads: “पैकेट को ठंडा रखें”. Whatever happens, do not open it."
)
_WINDOW = 48


def length(text: str) -> None:
    """Cuts need no model, so they are drawn before one is looked for. The cost needs no text."""
    with st.container(), say.errors():
        window = _WINDOW

        def ask_window() -> None:
            nonlocal window
            within = (1, limits.TEXT.value)
            bound = state.bind("window", _WINDOW, within=within)
            window = int(st.number_input("Window, in tokens", *within, step=8, width=170, **bound))

        names = [tokenizer.name for tokenizer in pick_tokenizers(beside=ask_window)]
        inputs = (text, tuple(names), window)
        cuts = state.remember("cuts", inputs, lambda: find_cuts(*inputs))
        flags = ["--window", str(window), *commands.flags("-t", names)]
        command = ["position", *commands.text_argument(text), *flags]
        report.draw(replace(cuts_report(cuts), command=command))
    st.subheader("How much slower is a long text?", anchor=False)
    with st.container(width=420):
        model = pick_model()
    if model is not None:
        work = jobs.Work(cost.measure_cost, model)
        if measured := run_timed(work, "Time the model", seconds_for(model, 5 * cost.LONGEST)):
            report.draw(replace(cost_report(measured), command=["position", "-m", model, "--cost"]))
