"""Ticking what matters."""

from collections.abc import Sequence

import streamlit as st

from tokviz.features.scorecard.samples import ENGLISH, Sample, choose, samples
from tokviz.render import commands
from tokviz.ui import state
from tokviz.ui.editor import text_box

_AT_FIRST = [ENGLISH, "spa_Latn", "vie_Latn", "swh_Latn", "hin_Deva", "python", "numbers"]


def pick_rows() -> list[Sample]:
    """The ticked samples (setting `rows`), and the visitor's own text (`own`)."""
    ticked = st.multiselect(
        "What matters to you",
        list(samples()),
        format_func=lambda name: samples()[name].title,
        placeholder="Languages, code, numbers",
        **state.bind("rows", _AT_FIRST, samples()),
    )
    own = text_box("Your own text", "", "own", lines=1, hint="Optional: it becomes one more row")
    return choose(ticked, own)


def command(chosen: Sequence[Sample], flag: str, named: Sequence[str]) -> list[str]:
    """The words after `tokviz` that give these rows."""
    own = [word for s in chosen if s.kind == "own" for word in commands.text_argument(s.text)]
    rows = commands.flags("--row", [sample.name for sample in chosen if sample.kind != "own"])
    return ["scorecard", *own, *commands.flags(flag, named), *rows]
