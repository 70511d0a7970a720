"""The third task: one sample through two preprocessing pipelines."""

import streamlit as st

from tokviz.features.corpus import skew_report as words
from tokviz.features.corpus.page import examples, running
from tokviz.features.corpus.pipelines import PipelineReport, compare_pipelines
from tokviz.features.corpus.steps import STEPS
from tokviz.render.tokenview.view import view_of
from tokviz.tokens.tokenization import tokenize
from tokviz.ui import files, frame, say, state, token_view
from tokviz.ui.tokenizer_picker import pick_tokenizer

METHOD = """
Every row goes through each pipeline's steps, in the order in which you chose them, and then through
the tokenizer. A row **differs** when its ids do. Two texts can give the same ids: an uncased
tokenizer lower-cases both anyway.
"""

_UPLOAD = "sample"


def draw() -> None:
    """The upload, the two lists of steps, and the rows that differ."""
    left, right = st.columns(2)
    with left:
        file = running.upload_whole("Your text", _UPLOAD)
    with right:
        tokenizer = pick_tokenizer().name
    left, right = st.columns(2)
    with left:
        train = _steps("Training pipeline", "train_steps", ["invisible"])
    with right:
        serve = _steps("Serving pipeline", "serve_steps", [])
    if not files.has_upload(_UPLOAD):
        file = examples.messages()
        running.say_example("An example: model-written messages in five languages.", [file])
    if file is None:
        return
    if report := running.analyse([file], compare_pipelines, file, tokenizer, train, serve):
        draw_report(report)
        command = ["skew", file.name, "-t", tokenizer, *files.command_flags(_UPLOAD)]
        command += ["--train-steps", ",".join(train) or "none"]
        frame.method(METHOD, [*command, "--serve-steps", ",".join(serve) or "none"])


def draw_report(report: PipelineReport) -> None:
    """The finding, one row as tokens, and the table."""
    say.headline(words.pipeline_headline(report))
    if not report.rows:
        return
    picture = st.container()
    row = report.rows[frame.pick_row(words.pipeline_rows(report), "rows") or 0]
    with picture:
        both = [tokenize(text, report.tokenizer) for text in (row.train, row.serve)]
        token_view.draw(view_of(both, headings=["Training", "Serving"]), "rows")
        first = f" The first {len(report.rows)} are listed." * (report.differing > len(report.rows))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Line {row.line}. Tick a row to see it.{first}", width="content")
            frame.link(
                "Open this row in Compare",
                "compare",
                text=row.train,
                second=row.serve,
                tab="second",
                t=[report.tokenizer],
            )


def _steps(label: str, name: str, default: list[str]) -> tuple[str, ...]:
    return tuple(
        st.multiselect(
            label,
            list(STEPS),
            format_func=lambda step: STEPS[step].title,
            placeholder="No steps",
            select_all=False,
            wrap=True,
            **state.bind(name, default, STEPS),
        )
    )
