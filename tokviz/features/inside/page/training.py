"""Train tokenizers on the visitor's text, and take one away."""

import streamlit as st

from tokviz.base import catalog, limits, links
from tokviz.features.inside import report, study
from tokviz.features.inside.study import Trained
from tokviz.render.report import Table
from tokviz.tokens.trainers import RECIPES
from tokviz.ui import downloads, files, jobs, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.own_tokenizers import keep_tokenizer
from tokviz.ui.report import draw, draw_block

_SOURCES = {"sample": "Sample", "paste": "Paste", "file": "Upload"}
_CHARACTERS_A_SECOND = 15_000


def section() -> None:
    """The training text and size, the chart, and the three results."""
    within = (study.SMALLEST_SIZE, limits.TRAINED_SIZE.value)
    row = st.container(horizontal=True)
    source = row.segmented_control(
        "Training text",
        list(_SOURCES),
        format_func=_SOURCES.__getitem__,
        required=True,
        **state.bind("source", "sample", _SOURCES),
    )
    size = row.number_input(
        "Vocabulary size",
        *within,
        step=500,
        width=200,
        **state.bind("size", study.SIZE, None, within),
    )
    if (text := _text(source)) is None:
        return
    study.prepare(text, size)
    seconds = len(text) // _CHARACTERS_A_SECOND
    work = jobs.Work(study.study, text, size)
    result = jobs.run_when_asked(work, f"Train (about {seconds} s)", ask=seconds >= 2)
    if result is None:
        return

    def cards(table: Table) -> None:
        for column, trained in zip(st.columns(3, border=True), result.trained, strict=True):
            with column:
                _card(trained)
        draw_block(table)

    draw(report.study_report(result), {"sizes": cards})


def _text(source: str | None) -> str | None:
    if source == "file":
        return files.upload_text("A text file", "corpus", limits.TRAINING_TEXT)
    if source == "paste":
        hint = f"Paste at least {study.FEWEST_WORDS} words; a few pages are better."
        return text_box("Your text", "", "corpus", lines=4, hint=hint) or None
    say.caption("The sample is a few pages of model-written English on everyday subjects.")
    return study.sample_text()


def _card(trained: Trained) -> None:
    recipe, size = RECIPES[trained.algorithm], trained.points[-1].size
    st.markdown(f"**{recipe.title}**, {size:,} entries")
    wanted = st.button("Use on Compare", state.key(f"use-{trained.algorithm}"))
    title = f"Your {recipe.title} tokenizer"
    # The name is the tokenizer's on every page, and in the code that they show.
    filename = f"{trained.algorithm}-{size}-{links.digest(trained.source)[:4].lower()}.json"
    downloads.offer(title, filename, lambda: trained.source)
    say.caption(f"{recipe.setup} {recipe.method}")
    if wanted:
        with say.errors():
            name = keep_tokenizer(trained.source.encode(), downloads.PREFIX + filename)
            others = state.get("t", [catalog.DEFAULT_TOKENIZERS[0]])
            state.go("compare", t=list(dict.fromkeys([name, *others])))
