"""Each result of the Inside page, drawn: its finding, its picture, then its table."""

import streamlit as st

from tokviz.features.inside import charts, pictures, pipeline, steps
from tokviz.features.inside import report as rows
from tokviz.features.inside.sampling import Splits
from tokviz.features.inside.stages import Stages
from tokviz.features.inside.study import Study
from tokviz.features.inside.trace import ChunkTrace, Trace
from tokviz.features.inside.unigram import Lattice
from tokviz.ui import frame, say, state
from tokviz.ui.component import mount, source

_PERCENTAGES = dict.fromkeys(("share %", "low %", "high %"), "%.2f")


def stepper(result: Trace, chunk: ChunkTrace, name: str) -> None:
    """One chunk's picture, with buttons that walk through it. `name` is unique on the page."""
    told, svg = steps.steps(chunk, result.label), pictures.picture(chunk, result.label)
    mount(
        "stepper",
        source(__file__, "stepper.js"),
        source(__file__, "stepper.css"),
        key=state.key(f"{name}_stepper"),
        data={
            "svg": svg,
            "alt": steps.headline(result, chunk),
            "steps": steps.narration(told),
            "first": 0 if isinstance(chunk, Lattice) else len(told) - 1,
        },
    )
    frame.download("SVG", f"{name}.svg", lambda: svg)


def draw_steps(result: Trace, chunk: ChunkTrace) -> None:
    """How one chunk became tokens."""
    say.headline(steps.headline(result, chunk))
    with say.errors():
        stepper(result, chunk, "steps")
    frame.table(rows.step_rows(steps.steps(chunk, result.label)), "steps", {"score": "%.2f"})


def draw_stages(result: Stages) -> None:
    """The text after each stage."""
    say.headline(result.headline)
    picture = st.container()
    with frame.buttons():
        pieces = st.toggle("Vocabulary pieces", **state.bind("pieces", False))
        frame.download("HTML", "stages.html", lambda: pipeline.to_document(result, pieces))
    picture.html(f"<style>{pipeline.CSS}</style>{pipeline.to_html(result, pieces)}")
    frame.table(rows.stage_rows(result), "stages")


def draw_splits(result: Splits) -> None:
    """The splits that were drawn."""
    say.headline(result.headline)
    frame.chart(charts.splits_chart(result), "splits", "How often each split was drawn")
    frame.table(rows.split_rows(result), "splits", _PERCENTAGES)


def draw_study(result: Study) -> None:
    """Tokens per word against vocabulary size."""
    say.headline(result.headline)
    frame.chart(charts.study_chart(result), "sizes", "Tokens per word against vocabulary size")
    say.caption(
        f"Solid lines: {result.held_out_words:,} held-out words. Dotted lines: the "
        f"{result.training_words:,} training words. Trust the solid lines."
    )
