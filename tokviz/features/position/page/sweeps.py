"""The sections that move a text: after a preamble, or over empty places."""

from dataclasses import replace

import streamlit as st

from tokviz.base import phrases
from tokviz.features.position.report import sweep_report
from tokviz.models.fillers import SHORTEST
from tokviz.models.sweep import OFFSETS, Mode, Sweep, sweep
from tokviz.render.report import Chart
from tokviz.text.visible import excerpt
from tokviz.tokens.words import Word
from tokviz.ui import jobs, report, state
from tokviz.ui.jobs import run_timed
from tokviz.ui.sweep_settings import pick_sweep

_PREAMBLE = 500  # tokens: about a page
_LENGTHS = tuple(offset for offset in OFFSETS if offset > SHORTEST)
_AT_ONCE = 5  # seconds, so that the page opens on a result
_MOST_CHOICES = 300


def moved_text(text: str, model: str, mode: Mode) -> None:
    """The words that got harder, the whole text against offset, then one word of it."""
    row = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    longest, options = OFFSETS[-1], row
    if mode == "filler":
        longest = row.select_slider(
            "Preamble: tokens of unrelated prose in front of your text",
            _LENGTHS,
            disabled=bool(state.get("offsets", "").strip()),
            width=420,
            **state.bind("longest", _PREAMBLE, _LENGTHS),
        )
        options = row.popover("More options", icon=":material/tune:")
    settings = pick_sweep(mode, options)
    work = jobs.Work(sweep, text, model, *settings, longest=longest)
    seconds = settings.seconds(text, model, longest)
    if not (result := run_timed(work, "Measure", seconds, _AT_ONCE)):
        return
    state.tie(text, "word")
    words = _choices(result)
    word = words.get(state.get("word", ""), next(iter(words.values()), None))
    command = settings.command(text, model, result.offsets)
    if word:
        command.append(f"--word={word.text}")

    def with_menu(chart: Chart) -> None:
        st.selectbox(
            "Word",
            list(words),
            format_func=lambda w: f"{excerpt(w)} ({phrases.count(len(words[w].tokens), 'token')})",
            width=320,
            **state.bind("word", next(iter(words)), list(words)),
        )
        report.draw_block(chart)

    report.draw(replace(sweep_report(result, word), command=command), {"word-loss": with_menu})


def _choices(result: Sweep) -> dict[str, Word]:
    """The words by their spelling, the most fragmented first."""
    if (first := result.most_fragmented) is None:
        return {}
    words = {word.text: word for word in reversed(result.passage.choices)}
    ranked = sorted(words.values(), key=lambda word: (-len(word.tokens), word.start))
    return {word.text: words[word.text] for word in (first, *ranked[:_MOST_CHOICES])}
