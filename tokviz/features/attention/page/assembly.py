"""The Word assembly section: one word up through the layers, then many."""

from dataclasses import replace

import streamlit as st

from tokviz.base import limits
from tokviz.features.attention.assembly.cuts import common_cuts, read_cut
from tokviz.features.attention.assembly.report import assembly_report, survey_report
from tokviz.features.attention.assembly.word import WORDS, assemble, survey
from tokviz.tokens.loading import load_tokenizer
from tokviz.ui import frame, jobs, report, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.jobs import run_timed, seconds_for

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"  # deep enough to show a word arrive
_EXAMPLES = ("under|standing", "comp|uter", "straw|berry", "saxophone", "hosptial", "COVID-19")


def word_box() -> str:
    """The word and its cut, with examples."""
    written = text_box("A word, with | where you want it cut", _EXAMPLES[0], "pieces", lines=1)
    with frame.buttons():
        st.caption("Try:", width="content")
        for example in _EXAMPLES:
            label = say.literal(example)
            st.button(label, on_click=state.put, args=("pieces", example), type="tertiary")
    return written


def word_assembly(written: str, model: str) -> None:
    """A word that cannot be cut gets its message at once, and the survey stays."""
    tokenizer = load_tokenizer(model)
    with st.container(), say.errors():
        read_cut(tokenizer, written)
        if one := jobs.run(jobs.Work(assemble, written.strip(), model)):
            command = ["assemble", "-m", model, *(["--"] if written[0] == "-" else []), written]
            report.draw(replace(assembly_report(one), command=command))
    st.subheader("Does it do that for most words?", anchor=False)
    within = (2, min(limits.SURVEYED_WORDS.value, len(common_cuts(tokenizer))))
    bound = state.bind("words", min(WORDS, within[1]), within=within)
    count = int(st.number_input("Words to cut in two", *within, step=50, width=200, **bound))
    work = jobs.Work(survey, model, count)
    if many := run_timed(work, "Try them all", seconds_for(model, 5 * count)):
        command = ["assemble", "--survey", str(count), "-m", model]
        report.draw(replace(survey_report(many), command=command))
