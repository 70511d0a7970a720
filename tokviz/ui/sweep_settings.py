"""The controls of a sweep: its offsets and its preambles."""

from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tokviz.base import limits
from tokviz.models.info import describe
from tokviz.models.offsets import Offsets, read_offsets
from tokviz.models.passage import scorable_passage
from tokviz.models.sweep import FILLERS, OFFSETS, Mode, default_offsets
from tokviz.render import commands
from tokviz.ui import say, state
from tokviz.ui.editor import text_box
from tokviz.ui.jobs import scoring_tokens, seconds_for


class SweepSettings(NamedTuple):
    """The arguments of a sweep, after its text and model."""

    mode: Mode
    offsets: tuple[int, ...] | None
    filler: str | None
    fillers: int

    def command(self, text: str, model: str, offsets: Sequence[int] | None) -> list[str]:
        """The words after `tokviz` that measure at these offsets, or else at the usual ones."""
        words = ["position", *commands.text_argument(text), "-m", model, "--mode", self.mode]
        if offsets:
            words += ["--offsets", ", ".join(map(str, offsets))]
        if self.fillers != FILLERS:
            words += ["--fillers", str(self.fillers)]
        if self.filler is not None:
            words += ["--filler", "filler.txt"]
        return words

    def seconds(self, text: str, model: str, longest: int = OFFSETS[-1]) -> float:
        """Roughly how long the sweep takes."""
        passage, causal = scorable_passage(text, model), describe(model).kind == "causal"
        offsets = self.offsets or {min(n, longest) for n in default_offsets(self.mode, causal)}
        once = scoring_tokens(model, passage)
        if self.mode == "shift":
            return seconds_for(model, 2 * len(offsets) * once)
        if causal:
            return seconds_for(model, self.fillers * (sum(offsets) + len(offsets) * once))
        tokens = sum(scoring_tokens(model, passage, offset) for offset in offsets)
        return seconds_for(model, self.fillers * tokens)


def pick_sweep(mode: Mode, place: DeltaGenerator) -> SweepSettings:
    """Draw the controls in `place`, which may be folded away. A warning about them is not."""
    fillers, prose = FILLERS, ""
    with place:
        label = "How many places to move it" if mode == "shift" else "Preamble lengths, in tokens"
        bound = state.bind("offsets", "")
        written = st.text_input(label, placeholder="Automatic, or 0, 10, 100", width=260, **bound)
        if mode == "filler":
            within = (1, limits.FILLERS.value)
            bound = state.bind("fillers", fillers, within=within)
            fillers = int(st.number_input("Preambles to try", *within, width=140, **bound))
            prose = text_box("Your own preamble", "", "filler", 4, "Leave empty for sample prose")
    offsets, doubt = read_offsets(written) if written.strip() else Offsets(())
    if doubt:
        say.warning(doubt)
    filler = prose if prose.strip() else None
    return SweepSettings(mode, tuple(sorted(offsets)) or None, filler, fillers)
