"""Predict, run, and keep the result. A prediction cannot be changed once its result is seen."""

from dataclasses import dataclass, field
from typing import Literal, get_args

import streamlit as st

from tokviz.base.errors import TokvizError
from tokviz.files.tables import DataFile
from tokviz.lessons import running, verdicts
from tokviz.lessons.files import Lesson
from tokviz.lessons.report import predictions, results_report, score
from tokviz.lessons.running import Attempt
from tokviz.lessons.verdicts import Verdict
from tokviz.ui import downloads, jobs, say, state
from tokviz.ui.report import draw_block

_MOST_KEPT = 100
_UNSURE = "no idea"
_BADGES: dict[Verdict, tuple[Literal["green", "orange", "red", "gray"], str]] = {
    verdicts.HOLDS: ("green", "check_circle"),
    verdicts.PARTLY: ("orange", "contrast"),
    verdicts.FAILS: ("red", "cancel"),
    verdicts.INCONCLUSIVE: ("gray", "help"),
}


@dataclass
class _Notebook:
    """One student's attempts, by lesson and inputs, and the one that is running."""

    attempts: dict[str, Attempt] = field(default_factory=dict)
    running: str = ""
    failure: str = ""  # of the last run, until it has been shown


def attempt(lesson: Lesson, data: DataFile | None) -> Attempt | None:
    """Ask for a prediction, then run. None until there is a result for these very inputs."""
    arguments = lesson.experiment, lesson.subject, dict(lesson.inputs), data
    work, book = jobs.Work(running.run_experiment, *arguments), _notebook()
    key = f"{lesson.name}-{work.key}"
    if key in book.attempts:
        return book.attempts[key]
    started, holder = book.running == key, st.empty()
    with holder.container(border=True):
        chosen = st.segmented_control(
            "Before you run it: what will the verdict be?",
            [*get_args(Verdict), _UNSURE],
            key=state.key(f"prediction-{lesson.name}"),
            disabled=started,
            wrap=True,
        )
        seconds = f" (about {lesson.test.seconds} s)" if lesson.test.seconds else ""
        st.button(
            "Stop" if started else f"Run the experiment{seconds}",
            state.key("run"),
            type="secondary" if started else "primary",
            disabled=chosen is None and not started,
            on_click=setattr,
            args=(book, "running", "" if started else key),
        )
    if not started:
        book.running, failure, book.failure = "", book.failure, ""
        if failure:
            say.error(failure)
        return None
    try:
        outcome = jobs.run(work) if lesson.test.kinds else running.run_experiment(*arguments)
    except TokvizError as error:
        book.running, book.failure = "", str(error)
        st.rerun()
    holder.empty()
    prediction = next((v for v in get_args(Verdict) if v == chosen), None)
    book.attempts[key], book.running = Attempt(lesson, prediction, outcome), ""
    if len(book.attempts) > _MOST_KEPT:
        del book.attempts[next(iter(book.attempts))]
    return book.attempts[key]


def draw(done: Attempt) -> None:
    """The verdict, the checks that gave it, and the evidence."""
    outcome = done.outcome
    with st.container(border=True):
        st.subheader(f"Verdict: {_marked(outcome.verdict)}", anchor=False)
        say.line(done.comment or "You made no prediction.")
        st.markdown(
            "\n".join(
                f"- {say.literal(c.statement)}: **{_marked(c.verdict)}**. {say.literal(c.evidence)}"
                for c in outcome.checks
            )
        )
    draw_block(outcome.report, prefix="lesson-")
    if outcome.closer and st.toggle("Look closer", **state.bind("lesson_closer", False)):
        with st.container(border=True), say.errors():
            for at, make in enumerate(outcome.closer):
                draw_block(make(), prefix=f"closer-{at}-")


def notebook() -> None:
    """Every prediction so far beside its verdict, to download as one page."""
    attempts = list(_notebook().attempts.values())
    if not attempts:
        return
    st.subheader("Your results", anchor=False)
    say.caption(f"{score(attempts)} They last until this tab is closed or reloaded.")
    draw_block(predictions(attempts))
    student = st.text_input("Your name, for the download", max_chars=80, key="student", width=260)
    downloads.include(results_report(attempts, student))


def _notebook() -> _Notebook:
    book: _Notebook = st.session_state.setdefault("tokviz.notebook", _Notebook())
    return book


def _marked(verdict: Verdict) -> str:
    colour, icon = _BADGES[verdict]
    return f":{colour}[:material/{icon}:] {verdict}"
