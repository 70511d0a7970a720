"""The Shift, Filler and Two models sections. Each returns its command's flags."""

from typing import NamedTuple

import streamlit as st

from tokviz.base import catalog, limits, phrases
from tokviz.features.position.page import views
from tokviz.models.info import describe
from tokviz.models.passage import scorable_passage
from tokviz.models.sweep import running as sweep
from tokviz.models.sweep.curves import MODES, Mode, Sweep
from tokviz.models.two_models import compare_models
from tokviz.text.visible import excerpt
from tokviz.ui import jobs, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.model_jobs import run_timed, scoring_tokens, seconds_for
from tokviz.ui.model_picker import pick_model

_SECOND_MODEL = "EleutherAI/pythia-70m"
_MOST_CHOICES = 300


class _Settings(NamedTuple):
    """The arguments of a sweep, after its text and model."""

    mode: Mode
    offsets: tuple[int, ...] | None
    filler: str | None
    fillers: int

    @property
    def flags(self) -> list[str]:
        words = ["--mode", self.mode]
        words += ["--offsets", ",".join(map(str, self.offsets))] if self.offsets else []
        words += ["--fillers", str(self.fillers)] * (self.fillers != sweep.FILLERS)
        return words + ["--filler", "filler.txt"] * (self.filler is not None)

    def seconds(self, text: str, model: str) -> float:
        passage, causal = scorable_passage(text, model), describe(model).kind == "causal"
        offsets = self.offsets or (sweep.OFFSETS if causal else sweep.FEW_OFFSETS)
        once = scoring_tokens(model, passage)
        if self.mode == "shift":
            return seconds_for(model, 2 * len(offsets) * once)
        if causal:
            return seconds_for(model, self.fillers * (max(offsets) + len(offsets) * once))
        tokens = sum(scoring_tokens(model, passage, offset) for offset in offsets)
        return seconds_for(model, self.fillers * tokens)


def one_model(text: str, model: str, mode: Mode) -> list[str]:
    """The text, then one word of it, against offset."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        settings = _settings(mode)
    work = jobs.Work(sweep.sweep, text, model, *settings)
    if not (result := run_timed(work, "Measure", settings.seconds(text, model))):
        return settings.flags
    views.draw_sweep(result)
    return settings.flags + _one_word(result)


def two_models(text: str, model: str) -> list[str]:
    """The same text under a second model."""
    picker, controls = st.columns([2, 3])
    with picker:
        default = _SECOND_MODEL if model != _SECOND_MODEL else catalog.DEFAULT_MODEL
        second = pick_model(default=default, label="Second model", name="against")
    with controls, st.container(horizontal=True, vertical_alignment="bottom"):
        mode = st.selectbox(
            "Curves",
            MODES,
            format_func=str.capitalize,
            width=110,
            **state.bind("mode", "shift", MODES),
        )
        settings = _settings(mode)
    if second is None:
        return settings.flags
    work = jobs.Work(compare_models, text, model, second, *settings)
    seconds = settings.seconds(text, model) + settings.seconds(text, second)
    if pair := run_timed(work, "Measure both", seconds):
        views.draw_two_models(pair)
        for one in pair.sweeps:
            say.caption(one.model.summary)
    return ["--against", second, *settings.flags]


def _settings(mode: Mode) -> _Settings:
    written = st.text_input(
        "Offsets" if mode == "shift" else "Tokens of filler",
        placeholder="Automatic, or 0, 10, 100",
        width=260,
        **state.bind("offsets", ""),
    )
    fillers, prose = sweep.FILLERS, ""
    if mode == "filler":
        most = limits.FILLERS.value
        fillers = st.number_input(
            "Fillers", 1, most, width=140, **state.bind("fillers", fillers, within=(1, most))
        )
        with st.popover("Your own filler", icon=":material/edit:"):
            prose = text_box("Unrelated prose", "", "filler", 6, "Empty: the shipped prose is used")
    offsets = tuple(sorted(sweep.parse_offsets(written))) if written.strip() else None
    if offsets:
        sweep.check_offsets(offsets)
    return _Settings(mode, offsets, prose if prose.strip() else None, int(fillers))


def _one_word(result: Sweep) -> list[str]:
    if (first := result.most_fragmented) is None:
        return []
    st.subheader("One word, beside single-token words", anchor=False)
    words = {word.text: word for word in reversed(result.passage.choices)}
    ranked = sorted(words.values(), key=lambda word: (-len(word.tokens), word.start))
    options = list(dict.fromkeys([first.text, *(word.text for word in ranked[:_MOST_CHOICES])]))
    chosen = st.selectbox(
        "Word",
        options,
        format_func=lambda w: f"{excerpt(w)} ({phrases.count(len(words[w].tokens), 'token')})",
        width=320,
        **state.bind("word", first.text, options),
    )
    views.draw_word(result, words[chosen])
    return [f"--word={chosen}"]
