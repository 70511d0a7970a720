"""Heavy work from a page: how long it will take, its place in the queue, and its result."""

import copy
import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from tokviz.base.phrases import count, duration
from tokviz.models.info import describe
from tokviz.models.passage import Passage
from tokviz.ui import say
from tokviz.ui.runner.scheduler import SCHEDULER, Job, Scheduler
from tokviz.ui.runner.threads import THREADS, Threads
from tokviz.ui.runner.work import Work
from tokviz.ui.session import session

T = TypeVar("T")

_LOOK_EVERY = 0.25  # seconds

_SPEED = 6e10  # parameters times tokens a second, on two CPU cores
_AT_ONCE = 2  # seconds


@dataclass
class _Asked:
    """The keys of the work whose button was pressed, and of all that this run has offered."""

    pressed: set[str] = field(default_factory=set)
    offered: set[str] = field(default_factory=set)
    route: str = ""


def ready(work: Work[Any]) -> bool:
    """Whether `run` would answer at once."""
    return _runner(work).has_result(work)


def run(
    work: Work[T], partial: Callable[[Any], object] | None = None, redraw_every: float = 1.0
) -> T:
    """Wait for the result, which is shared: never change it.

    `partial` draws the result so far, every `redraw_every` seconds, and must make no widget.
    Changing any control leaves the wait, and the work stops unless the page asks again. If a model
    server fails, the result so far stays above the message.
    """
    visitor = _asked()  # any object that lasts as long as the session will do
    _leave(but=work.key)
    job = _runner(work).ask(work, id(visitor))
    holder = st.empty()
    bar = sketch = drawn = shown = None
    drawn_at = 0.0
    while not wait([job.outcome], min(_LOOK_EVERY, redraw_every)).done or job.outcome.cancelled():
        if not job.outcome.done() or job.outcome.cancelled():
            job = _runner(work).ask(work, id(visitor))
        if bar is None or sketch is None:
            with holder.container():
                bar, sketch = st.empty(), st.empty()
            session().before_waiting()
        _asked()  # reading the session's state lets Streamlit stop this run
        if (now := _status(job)) != shown:  # each update costs the browser a whole redraw
            shown = now
            bar.progress(*now)
        latest = job.partial
        fresh = latest is not None and latest is not drawn
        if partial and fresh and time.monotonic() - drawn_at > redraw_every:
            drawn, drawn_at = latest, time.monotonic()
            with sketch.container():
                partial(latest)
    holder.empty()
    if error := job.outcome.exception():
        if partial and job.partial is not None:
            with holder.container():
                partial(job.partial)
        raise copy.copy(error).with_traceback(error.__traceback__)
    result: T = job.outcome.result()
    return result


def run_when_asked(
    work: Work[T], label: str, partial: Callable[[Any], object] | None = None, ask: bool = True
) -> T | None:
    """Like `run`, behind a button whose label states the size or time; None until it is pressed.

    With `ask=False` there is no button, for when the same work turns out to be small.
    """
    asked = _asked().pressed
    _asked().offered.add(work.key)
    controls = st.empty()
    if ask and not ready(work):
        key = f"job-{work.key}"
        if work.key not in asked:
            controls.button(
                say.literal(label), key, on_click=asked.add, args=(work.key,), type="primary"
            )
            return None
        controls.button("Stop", f"stop-{work.key}", on_click=stop)
    try:
        result = run(work, partial)
    except Exception:
        asked.discard(work.key)
        controls.button("Try again", f"again-{work.key}", on_click=asked.add, args=(work.key,))
        raise
    controls.empty()
    return result


def stop() -> None:
    """Leave all of this visitor's work at once. For the callback of a page's own Stop button."""
    _asked().pressed.clear()
    _leave()


def end_run() -> None:
    """Work that the page no longer offers needs its button pressed again."""
    asked = _asked()
    asked.pressed &= asked.offered
    asked.offered.clear()


def _runner(work: Work[Any]) -> Scheduler | Threads:
    return THREADS if work.threaded else SCHEDULER


def _leave(but: str | None = None) -> None:
    for runner in (SCHEDULER, THREADS):
        runner.leave(id(_asked()), but)


def _status(job: Job) -> tuple[int, str]:
    if ahead := SCHEDULER.ahead_of(job):
        return 0, f"Waiting: place {ahead + 1} in the queue, {count(ahead, 'job')} ahead"
    return min(max(int(job.done * 100), 0), 100), say.literal(job.message)


def _asked() -> _Asked:
    asked: _Asked = st.session_state.setdefault("tokviz.asked", _Asked())
    if asked.route != session().route:
        asked.route = session().route
        asked.pressed.clear()
    return asked


def seconds_for(model: str, tokens: int) -> float:
    """Roughly how long a CPU takes to run so many tokens."""
    return describe(model).parameters * tokens / _SPEED


def scoring_tokens(model: str, passage: Passage, lead: int = 0) -> int:
    """The tokens run to score a passage once: some kinds need a pass for each token or word."""
    passes = {"masked": len(passage.ids), "encoder-decoder": len(passage.words)}
    return (passes.get(describe(model).kind, 0) + 1) * (len(passage.ids) + lead + 1)


def run_timed(work: Work[T], verb: str, seconds: float, at_once: float = _AT_ONCE) -> T | None:
    """The result, or None until the button is pressed. Work within `at_once` seconds has none."""
    return run_when_asked(work, f"{verb} (about {duration(seconds)})", ask=seconds > at_once)
