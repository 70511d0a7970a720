"""A student's name, predictions, results and answers, which their browser keeps.

The keys are `name`, `name:CLASS`, `id`, `prediction:LESSON`, `answer:LESSON` and `attempt:DIGEST`.
"""

import secrets
from collections.abc import Iterable
from dataclasses import replace

import streamlit as st

from tokviz.base import limits
from tokviz.base.formats import NOTEBOOK_VERSION
from tokviz.base.limits.limit import Limit
from tokviz.lessons.attempt import PREDICTIONS, Attempt, from_stored, to_stored
from tokviz.lessons.experiment import Outcome
from tokviz.ui import state
from tokviz.ui.editor import text_box
from tokviz.ui.session import session
from tokviz.ui.store import Store
from tokviz.ui.visit import slot

STORE = Store("lessons", NOTEBOOK_VERSION)


def attempts() -> dict[str, Attempt]:
    """Every attempt by its key, oldest first. Those of this visit have their whole report."""
    stored = {key: from_stored(value) for key, value in _under("attempt").items()}
    whole = outcomes()
    sound = {
        key: replace(attempt, report=whole[key].report) if key in whole else attempt
        for key, attempt in stored.items()
        if attempt
    }
    return dict(sorted(sound.items(), key=lambda item: item[1].time))


def outcomes() -> dict[str, Outcome]:
    """The whole results of this visit, by key. They are too large for the browser to keep."""
    kept: dict[str, Outcome] = st.session_state.setdefault("tokviz.outcomes", {})
    return kept


def add(key: str, attempt: Attempt, outcome: Outcome) -> None:
    """Keep an attempt. Past the limit, the oldest makes room."""
    STORE.put(f"attempt:{key}", to_stored(attempt))
    outcomes()[key] = outcome
    for oldest in list(attempts())[: -limits.LESSON_RESULTS.value]:
        STORE.remove(f"attempt:{oldest}")
        outcomes().pop(oldest, None)


def predictions() -> dict[str, str]:
    """The predictions that still wait for their result, by lesson."""
    return {name: value for name, value in _texts("prediction").items() if value in PREDICTIONS}


def drop_prediction(lesson: str) -> None:
    """Its result has come, and holds it from now on."""
    STORE.remove(f"prediction:{lesson}")


def answers() -> dict[str, str]:
    """What the student has written, by lesson."""
    return _texts("answer")


def name(key: str = "name") -> str:
    """The student's name, or "" if they gave none."""
    return " ".join(_text(key).split())


def student_id() -> str:
    """What tells this student from another with the same name."""
    if not _text("id"):
        STORE.put("id", secrets.token_hex(12))
    return _text("id")[:24]


def write(label: str, key: str, limit: Limit, lines: int = 1) -> None:
    """A box whose text is the student's own: the browser keeps it, and no link holds it."""
    _take(key)
    limit.check(len(text_box(label, _text(key), key, lines)))


def collect(lessons: Iterable[str]) -> None:
    """Keep what was just chosen or typed, even if the student has since opened another lesson."""
    for lesson in lessons:
        _take(f"prediction:{lesson}")
        _take(f"answer:{lesson}")


def clear() -> None:
    """Forget everything, in every tab."""
    STORE.clear()
    outcomes().clear()


def _take(key: str) -> None:
    """Move a widget's setting into the store."""
    for given in session().visit.values.get(slot("lessons", key), ()):
        STORE.put(key, given)
        state.forget(key)


def _under(kind: str) -> dict[str, object]:
    parted = ((*key.partition(":"), value) for key, value in STORE.items().items())
    return {rest: value for first, _, rest, value in parted if first == kind}


def _texts(kind: str) -> dict[str, str]:
    return {key: value for key, value in _under(kind).items() if isinstance(value, str)}


def _text(key: str) -> str:
    value = STORE.get(key)
    return value if isinstance(value, str) else ""
