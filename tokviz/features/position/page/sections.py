"""The Length and Effect of a variant sections. Each returns its command's flags."""

import streamlit as st

from tokviz.base import limits
from tokviz.features.position import cost
from tokviz.features.position.cuts import find_cuts
from tokviz.features.position.page import examples, views
from tokviz.models import variant
from tokviz.models.passage import scorable_passage
from tokviz.render import commands
from tokviz.ui import jobs, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.model_jobs import run_timed, scoring_tokens, seconds_for
from tokviz.ui.tokenizer_picker import pick_tokenizers

_WINDOW = 48


def length(text: str, model: str | None) -> list[str]:
    """Cuts need no model; the cost needs no text."""
    flags: list[str] = []
    with st.container(), say.errors():
        window = _WINDOW

        def ask_window() -> None:
            nonlocal window
            within = (1, limits.TEXT.value)
            bound = state.bind("window", _WINDOW, within=within)
            window = int(st.number_input("Window (tokens)", *within, step=8, width=170, **bound))

        names = [tokenizer.name for tokenizer in pick_tokenizers(beside=ask_window)]
        flags = ["--window", str(window), *commands.flags("-t", names)]
        inputs = (text, tuple(names), window)
        views.draw_cuts(state.remember("cuts", inputs, lambda: find_cuts(*inputs)))
    st.subheader("What length costs", anchor=False)
    if model is not None:
        work = jobs.Work(cost.measure_cost, model)
        if measured := run_timed(work, "Time the model", seconds_for(model, 5 * cost.LONGEST)):
            views.draw_cost(measured)
            say.caption(measured.model.summary)
    return flags


def effect_of_variant(text: str, model: str) -> list[str]:
    """Until the visitor writes a variant, it is the text with a trailing space."""
    spaced = state.get("variant", text + " ") == text + " "
    label = "Variant" + ": the same text with a trailing space" * spaced
    other = text_box(label, text + " ", "variant", lines=2)
    examples.variant_buttons(text)
    passages = (scorable_passage(text, model), scorable_passage(other, model, "The variant"))
    tokens = sum(scoring_tokens(model, passage) for passage in passages)
    tokens += variant.CONTROL_FILLERS * scoring_tokens(model, passages[0], variant.CONTROL_TOKENS)
    work = jobs.Work(variant.variant_effect, text, other, model)
    if effect := run_timed(work, "Measure both", seconds_for(model, tokens)):
        views.draw_variant(effect)
        say.caption(effect.model.summary)
    plain = commands.text_argument(other) == [other]
    return [f"--variant={other}"] if plain else ["--variant-file", "variant.txt"]
