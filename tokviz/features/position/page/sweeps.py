"""The Shift, Filler and Two models sections."""

from dataclasses import replace
from typing import NamedTuple

import streamlit as st

from tokviz.base import catalog, limits, phrases
from tokviz.features.position.report import sweep_report
from tokviz.models.info import describe
from tokviz.models.passage import scorable_passage
from tokviz.models.sweep import running as sweep
from tokviz.models.sweep.curves import MODES, Mode, Sweep
from tokviz.models.two_models import compare_models
from tokviz.render import commands
from tokviz.render.tables import to_json
from tokviz.render.two_models import two_models_json, two_models_report
from tokviz.text.visible import excerpt
from tokviz.tokens.words import Word
from tokviz.ui import downloads, jobs, report, state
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

    def command(self, text: str, model: str) -> list[str]:
        words = ["position", *commands.text_argument(text), "-m", model, "--mode", self.mode]
        if self.offsets:
            words += ["--offsets", ",".join(map(str, self.offsets))]
        if self.fillers != sweep.FILLERS:
            words += ["--fillers", str(self.fillers)]
        if self.filler is not None:
            words += ["--filler", "filler.txt"]
        return words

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


def one_model(text: str, model: str, mode: Mode) -> None:
    """The text, then one word of it, against offset."""
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        settings = _settings(mode)
    work = jobs.Work(sweep.sweep, text, model, *settings)
    if result := run_timed(work, "Measure", settings.seconds(text, model)):
        with row:
            word = _pick_word(result)
        command = settings.command(text, model)
        if word:
            command.append(f"--word={word.text}")
        report.draw(replace(sweep_report(result, word), command=command))


def two_models(text: str, model: str) -> None:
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
        return
    work = jobs.Work(compare_models, text, model, second, *settings)
    seconds = settings.seconds(text, model) + settings.seconds(text, second)
    if pair := run_timed(work, "Measure both", seconds):
        command = [*settings.command(text, model), "--against", second]
        report.draw(replace(two_models_report(pair), command=command))
        downloads.offer("Both models", "models-all.json", lambda: to_json(two_models_json(pair)))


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


def _pick_word(result: Sweep) -> Word | None:
    if (first := result.most_fragmented) is None:
        return None
    words = {word.text: word for word in reversed(result.passage.choices)}
    ranked = sorted(words.values(), key=lambda word: (-len(word.tokens), word.start))
    options = list(dict.fromkeys([first.text, *(word.text for word in ranked[:_MOST_CHOICES])]))
    chosen = st.selectbox(
        "Word to follow",
        options,
        format_func=lambda w: f"{excerpt(w)} ({phrases.count(len(words[w].tokens), 'token')})",
        width=260,
        **state.bind("word", first.text, options),
    )
    return words[chosen]
