"""Make one yourself: a toy model that trains while the visitor watches."""

import base64
from collections.abc import Sequence

import streamlit as st

from tokviz.features.glitch.toy import report
from tokviz.features.glitch.toy.job import train_toy
from tokviz.features.glitch.toy.recipe import BATCHES, IDS, NEVER, USED, Frame, Toy
from tokviz.features.glitch.toy.report import toy_headline, toy_report
from tokviz.ui import frame, jobs, say, state
from tokviz.ui.report import draw

_MOST_RARE = 20


def section() -> list[str]:
    say.line(
        "A tiny model has 64 ids, and learns to count from 0 to 47 and start again. Left alone, "
        "it never meets ids 48 to 63. Each id has two rows of numbers: an input row for reading "
        "it, and an output row for predicting it. Watch what training does to them."
    )
    rare = st.slider(
        "Let it meet ids 48 to 55 in this many batches of 100",
        0,
        _MOST_RARE,
        width=480,
        **state.bind("rare", 0, within=(0, _MOST_RARE)),
    )
    trained, drawn = state.key("trained"), 0

    def sketch(so_far: Toy) -> None:
        nonlocal drawn
        say.headline(toy_headline(so_far))
        _rows(so_far, so_far.frames[drawn:])
        drawn = len(so_far.frames) - 1

    toy = jobs.run_when_asked(
        jobs.Work(train_toy, rare),
        "Train it (about 10 s)",
        partial=sketch,
        ask=not st.session_state.get(trained),  # after the first run, the slider is enough
    )
    if toy:
        st.session_state[trained] = True
        draw(toy_report(toy))
        _replay(toy)
        _predictions(toy)
    return ["--toy", "--rare", str(rare)]


def _rows(toy: Toy, frames: Sequence[Frame]) -> None:
    drawn = (
        (report.needles, "A needle is an output row. Ids that are never right all turn one way."),
        (report.bars, "A bar is an input row. One that is never read only shrinks a little."),
    )
    for column, (picture, caption) in zip(st.columns(2), drawn, strict=True):
        data = base64.b64encode(picture(toy, frames).encode()).decode()
        column.html(f'<img src="data:image/svg+xml;base64,{data}" alt="{caption}" width="100%">')
        column.caption(caption)


def _replay(toy: Toy) -> None:
    by_batches = {found.batches: found for found in toy.frames}
    binding = state.bind("batches", BATCHES, by_batches)
    _rows(toy, [by_batches[st.session_state[binding["key"]]]])
    st.slider("Replay: batches so far", 0, BATCHES, step=toy.frames[1].batches, **binding)


def _predictions(toy: Toy) -> None:
    st.subheader("What it predicts", anchor=False)
    choices = (("a used", "used", USED), ("an unused", "unused", range(USED.stop, IDS)))
    for column, (words, name, ids), default in zip(
        st.columns(2), choices, (7, NEVER[0]), strict=True
    ):
        with column:
            label = f"After {'a rare or unused' if toy.rare and ids[0] else words} id"
            bounds = ids[0], ids[-1]
            after = st.slider(label, *bounds, **state.bind(name, default, within=bounds))
            chances = toy.predictions[after]
            said = f"After {after}, it expects {chances.argmax()}, at {chances.max():.0%}."
            say.line(said)
            frame.chart(report.prediction(toy, after), f"toy-after-{name}", said)
