"""Predict, run, and keep the result. A prediction cannot be changed once its result is seen."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import streamlit as st

from tokviz.base import names
from tokviz.base.errors import TokvizError
from tokviz.files.tables import DataFile
from tokviz.lessons import runner, verdicts
from tokviz.lessons.attempt import NO_IDEA, PREDICTIONS, Attempt, attempt_of
from tokviz.lessons.course import Lesson
from tokviz.lessons.experiment import Outcome
from tokviz.lessons.page import notebook, offers
from tokviz.lessons.verdicts import Check, Verdict
from tokviz.ui import files, jobs, say, state
from tokviz.ui.report import draw_block

_BADGES: dict[Verdict, tuple[Literal["green", "orange", "red", "gray"], str]] = {
    verdicts.HOLDS: ("green", "check_circle"),
    verdicts.PARTLY: ("orange", "contrast"),
    verdicts.FAILS: ("red", "cancel"),
    verdicts.INCONCLUSIVE: ("gray", "help"),
}


@dataclass
class _Runs:
    """What one visitor has set going."""

    pressed: str = ""  # the lesson whose button was just pressed, whatever its inputs are
    started: dict[str, str] = field(default_factory=dict)  # an attempt's key, by lesson
    failure: str = ""  # of the last run, until it has been shown


def attempt(
    lesson: Lesson,
    data: DataFile | None,
    asking: bool = True,
    on_result: Callable[[], object] = bool,
) -> str | None:
    """Ask for a prediction, and run. Gives the key of the result for these very inputs, if any.

    A teacher runs without `asking`: the class has made the predictions. `on_result` is called
    when a run has just ended.
    """
    key, runs = _key(lesson, data), _runs()
    done = notebook.attempts().get(key)
    prediction = notebook.predictions().get(lesson.name, "")
    asking = asking and not done
    pressed, runs.pressed = runs.pressed == lesson.name, ""
    if pressed and (prediction or not asking):
        runs.started[lesson.name] = key
    started = runs.started.get(lesson.name) == key
    holder = st.empty()
    if done and key in notebook.outcomes():
        return key
    with holder.container(border=asking):
        if asking:
            _ask(lesson, prediction, started)
        _offer_run(lesson, started, again=done is not None)
        if pressed and not started:
            say.info("Pick a prediction first. “No idea” is fine.")
        if runs.failure:
            say.error(runs.failure)
            runs.failure = ""
    if started:
        _run(lesson, data, key, done, prediction or NO_IDEA)
        on_result()
        holder.empty()
    return key if done or started else None


def outcome_of(lesson: Lesson, data: DataFile | None) -> Outcome:
    """Run a lesson. One that needs no model is too quick to wait in the queue for."""
    arguments = lesson.experiment, lesson.subject, dict(lesson.inputs), data
    if models := runner.models_of(lesson.test, lesson.subject, lesson.inputs):
        served = any(map(names.is_served, models))
        return jobs.run(jobs.Work(runner.run_experiment, *arguments).in_thread(served))
    return runner.run_experiment(*arguments)


def marked(verdict: Verdict) -> str:
    """A verdict with its icon, as Markdown."""
    colour, icon = _BADGES[verdict]
    return f":{colour}[:material/{icon}:] {verdict}"


def _key(lesson: Lesson, data: DataFile | None) -> str:
    """The same for the same lesson and inputs, on any server."""
    given = (lesson.name, lesson.claim, lesson.experiment, lesson.subject, lesson.inputs, data)
    return hashlib.sha256(ascii(given).encode()).hexdigest()[:16]


def _ask(lesson: Lesson, prediction: str, started: bool) -> None:
    st.segmented_control(
        "Before you run it: will the claim hold?",
        PREDICTIONS,
        required=True,
        disabled=started,
        wrap=True,
        **state.follow(f"prediction:{lesson.name}", prediction or None, lambda one: one or ""),
    )
    say.caption("A claim holds if it turns out true. “Inconclusive” means the test cannot tell.")


def _offer_run(lesson: Lesson, started: bool, again: bool) -> None:
    if started:
        st.button("Stop", state.key("stop"), on_click=_stop, args=(lesson.name,))
        return
    if again:
        say.caption("You ran this earlier. Run it again to see its tokens and tables too.")
    label = "Run it again" if again else "Run the experiment"
    st.button(
        f"{label} (about {lesson.test.seconds} s)" if lesson.test.seconds else label,
        state.key(f"run-{lesson.name}"),  # it holds no input, so no click can come too early
        type="secondary" if again else "primary",
        on_click=setattr,
        args=(_runs(), "pressed", lesson.name),
    )


def _stop(lesson: str) -> None:
    _runs().started.pop(lesson, None)
    jobs.stop()


def _run(
    lesson: Lesson, data: DataFile | None, key: str, earlier: Attempt | None, prediction: str
) -> None:
    try:
        outcome = outcome_of(lesson, data)
    except TokvizError as error:
        _runs().started.pop(lesson.name, None)
        _runs().failure = str(error)
        st.rerun()
    done = attempt_of(lesson, outcome, prediction)
    if data and files.has_upload(lesson.name):
        done = replace(done, upload=data.name)
    if earlier:
        done = replace(done, prediction=earlier.prediction, time=earlier.time)
    notebook.add(key, done, outcome)
    if not earlier:
        notebook.drop_prediction(lesson.name)
    _runs().started.pop(lesson.name, None)


def draw_result(key: str) -> None:
    """The verdict, the checks that gave it, and the evidence."""
    done, outcome = notebook.attempts()[key], notebook.outcomes().get(key)
    if done.unable:
        offers.draw(done)
    with st.container(border=True):
        st.subheader(f"Verdict: {marked(done.verdict)}", anchor=False)
        if not done.unable:
            say.headline(done.report.headline)
        if said := f"{done.comment if done.predicted else ''} {done.meaning}".strip():
            say.line(said)
        st.markdown("\n".join(map(_listed, done.checks)))
    draw_block(replace(done.report, headline=""), prefix="lesson-")
    if not (outcome and outcome.closer):
        return
    if st.toggle("Look closer", **state.bind("lesson_closer", False)):
        with st.container(border=True), say.errors():
            for at, make in enumerate(outcome.closer):
                draw_block(make(), prefix=f"closer-{at}-")


def _listed(check: Check) -> str:
    statement, evidence = say.literal(check.statement), say.literal(check.evidence)
    return f"- {statement}: **{marked(check.verdict)}**. {evidence}"


def _runs() -> _Runs:
    runs: _Runs = st.session_state.setdefault("tokviz.runs", _Runs())
    return runs
