"""A student's name, predictions, results and answers, which their browser keeps.

The keys are `name`, `name:CLASS`, `id`, `prediction:LESSON`, `answer:LESSON` and `attempt:DIGEST`.
`vote:CLASS:LESSON` is a prediction that was made in that class with no name.
Under `aside:DIGEST` are all the records of a student who used this browser earlier.
"""

import secrets
from collections.abc import Iterable
from dataclasses import replace

import streamlit as st

from tokviz.base import limits, links
from tokviz.base.formats import NOTEBOOK_VERSION
from tokviz.base.limits import Limit
from tokviz.files.class_file import BROWSER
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


def nameless_votes(class_id: str) -> dict[str, str]:
    """The predictions that were made in this class before their lesson's first result, by lesson.

    Each is noted while it waits for that result, so that those of another day are no votes here.
    """
    ran = {attempt.lesson for attempt in attempts().values()}
    for lesson, prediction in predictions().items():
        if lesson not in ran:
            STORE.put(f"vote:{class_id}:{lesson}", prediction)
    noted = ((*key.partition(":"), vote) for key, vote in _texts("vote").items())
    return {name: vote for at, _, name, vote in noted if at == class_id and vote in PREDICTIONS}


def answers() -> dict[str, str]:
    """What the student has written, by lesson."""
    return _texts("answer")


def name(key: str = "name") -> str:
    """The student's name, or "" if they gave none."""
    return tidy(_text(key))


def tidy(given: str) -> str:
    """A name with single spaces, and none at its ends."""
    return " ".join(given.split())


def owner(key: str) -> str:
    """Whose notebook this is: the name under `key`, or else the one it had in another class."""
    has_work = attempts() or predictions() or answers()
    elsewhere = (tidy(other) for other in _texts("name").values() if has_work)
    return name(key) or next(filter(None, elsewhere), "")


def student_id() -> str:
    """What tells this student from another with the same name, or in the same browser."""
    if not _text("id"):
        STORE.put("id", secrets.token_hex(BROWSER // 2))
    return _text("id")[: 2 * BROWSER]


def write(label: str, key: str, limit: Limit, lines: int = 1) -> None:
    """A box whose text is the student's own: the browser keeps it, and no link holds it."""
    keep(key)
    limit.check(len(text_box(label, _text(key), key, lines)))


def typed(key: str) -> str:
    """What is in a box now, whether or not it has been kept."""
    return session().visit.values.get(slot("lessons", key), [_text(key)])[-1]


def keep(key: str) -> None:
    """Move a widget's setting into the store."""
    for given in session().visit.values.get(slot("lessons", key), ()):
        STORE.put(key, given)
        state.forget(key)


def collect(lessons: Iterable[str]) -> None:
    """Keep what was just chosen or typed, even if the student has since opened another lesson."""
    for lesson in lessons:
        keep(f"prediction:{lesson}")
        keep(f"answer:{lesson}")


def clear() -> None:
    """Forget this student, in every tab.

    The browser's part of the id stays, so the same name joins as the same student again. The rest
    is new, so nothing that is sent from now on can replace what the teacher already has.
    """
    browser, aside = _text("id")[:BROWSER], _under("aside")
    STORE.clear()
    outcomes().clear()
    if browser:
        STORE.put("id", f"{browser}-{secrets.token_hex(4)}")
    for key, records in aside.items():
        STORE.put(f"aside:{key}", records)


def hand_over(leaving: str, coming: str) -> None:
    """Put one student's notebook aside, and take out the other's if they have one here."""
    own = {key: value for key, value in STORE.items().items() if not key.startswith("aside:")}
    STORE.put(_aside(leaving), own)
    clear()
    if isinstance(theirs := STORE.get(_aside(coming)), dict):
        STORE.remove(_aside(coming))
        for key, value in theirs.items():
            STORE.put(key, value)


def _aside(student: str) -> str:
    return f"aside:{links.digest(student.casefold())}"


def _under(kind: str) -> dict[str, object]:
    parted = ((*key.partition(":"), value) for key, value in STORE.items().items())
    return {rest: value for first, _, rest, value in parted if first == kind}


def _texts(kind: str) -> dict[str, str]:
    return {key: value for key, value in _under(kind).items() if isinstance(value, str)}


def _text(key: str) -> str:
    value = STORE.get(key)
    return value if isinstance(value, str) else ""
