"""The teacher's own questions in the class file, and the nameless votes on them.

A question is `ready`, then `open`, then `shown`; one that is taken back is `withdrawn`. Its votes
leave this module only once it is shown, so no page and no download can give the tally away.
"""

import json
import secrets
import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.files.class_file import put_nameless, transaction
from tokviz.lessons.classroom.numbers import read_number
from tokviz.text.visible import excerpt, require_encodable

Stage = Literal["ready", "open", "shown"]


class ClosedError(TokvizError):
    """A vote has come too late."""


@dataclass(frozen=True)
class Question:
    """One with no `options` asks for a number. `link` is a page of the app, with no host."""

    id: str
    text: str
    options: tuple[str, ...] = ()
    link: str = ""
    stage: Stage = "ready"
    number: int = 0  # counts from 1, in the order that questions were put to the class
    voters: int = 0
    answers: tuple[str, ...] = ()  # sorted, and empty until the tally is shown


def written(text: str, options: str | None, link: str = "") -> Question:
    """A new question from what the teacher typed: `options` one a line, or None for a number."""
    require_encodable(text + (options or ""))
    text = " ".join(_lines(text))
    if not text:
        raise TokvizError("There is no question yet. Type one in the box “Your question”.")
    limits.QUESTION.check(len(text), "Your question")
    listed = _lines(options or "")
    if options is not None and len(listed) < 2:
        raise TokvizError("Give at least two options, one a line, or ask for a number.")
    limits.QUESTION_OPTIONS.check(len(listed), "Options")
    for option, times in Counter(listed).items():
        limits.QUESTION_OPTION.check(len(option), f"The option “{excerpt(option, 20)}”")
        if times > 1:
            raise TokvizError(
                f"The option “{excerpt(option)}” is there more than once. Remove the copy. "
                "If a space at its edge matters, put the option in quotation marks."
            )
    return Question(secrets.token_hex(6), text, tuple(listed), link)


def add(path: Path, question: Question, opened: bool) -> None:
    """Keep a new question for later, or open its vote at once."""
    with transaction(path, "IMMEDIATE") as db:
        db.execute(
            "INSERT INTO questions VALUES (?, ?, ?, ?, 'ready', 0)",
            (question.id, question.text, json.dumps(question.options), question.link),
        )
        kept = db.execute("SELECT count(*) FROM questions WHERE stage != 'withdrawn'")
        limits.CLASS_QUESTIONS.check(kept.fetchone()[0])
        if opened:
            _open(db, question.id)


def open_vote(path: Path, key: str) -> None:
    """Put a question that is ready to the class."""
    with transaction(path, "IMMEDIATE") as db:
        _open(db, key)


def show_tally(path: Path, key: str) -> None:
    """Close a vote for good."""
    with transaction(path, "IMMEDIATE") as db:
        db.execute("UPDATE questions SET stage = 'shown' WHERE id = ? AND stage = 'open'", (key,))


def withdraw(path: Path, key: str) -> None:
    """Take back a question whose tally has not been shown. Its votes then count nowhere."""
    with transaction(path, "IMMEDIATE") as db:
        change = "UPDATE questions SET stage = 'withdrawn', number = 0"
        db.execute(f"{change} WHERE id = ? AND stage != 'shown'", (key,))


def vote(path: Path, key: str, voter: str, given: str) -> None:
    """Cast or change one browser's vote: an option, or a number as it was typed."""
    with transaction(path, "IMMEDIATE") as db:
        row = db.execute("SELECT options, stage FROM questions WHERE id = ?", (key,)).fetchone()
        if not row or row[1] != "open":
            raise ClosedError(
                f"Too late: the vote had closed, so your answer “{excerpt(given)}” was not counted."
            )
        options = json.loads(row[0])
        if options and given not in options:
            raise TokvizError(f"“{excerpt(given)}” is not an option. Pick one from the list.")
        put_nameless(db, "ballots", (key, voter, given if options else f"{read_number(given):f}"))


def vote_of(path: Path, key: str, voter: str) -> str | None:
    """What the file holds as one browser's vote."""
    with transaction(path, "DEFERRED") as db:
        rows = db.execute("SELECT answer FROM ballots WHERE vote = ? AND voter = ?", (key, voter))
        return next((str(answer) for [answer] in rows), None)


def read(path: Path) -> list[Question]:
    """Those that are ready, and then those put to the class, each in their order."""
    found = []
    with transaction(path, "DEFERRED") as db:
        kept = "SELECT * FROM questions WHERE stage != 'withdrawn' ORDER BY number, rowid"
        for key, text, options, link, stage, number in db.execute(kept).fetchall():
            votes = db.execute("SELECT answer FROM ballots WHERE vote = ? ORDER BY 1", (key,))
            answers = tuple(answer for [answer] in votes)
            asked = (key, text, tuple(json.loads(options)), link, stage, number)
            found.append(Question(*asked, len(answers), answers if stage == "shown" else ()))
    return found


def latest(path: Path) -> tuple[str, Stage] | None:
    """The id and stage of the last question put to the class. Every phone keeps asking for this."""
    with transaction(path, "DEFERRED") as db:
        rows = db.execute("SELECT id, stage FROM questions WHERE number ORDER BY number DESC")
        return next(((key, stage) for key, stage in rows.fetchall()), None)


def put_to_class(questions: Sequence[Question]) -> list[Question]:
    """Those that students may see. Only the last can be open."""
    return [question for question in questions if question.stage != "ready"]


def _open(db: sqlite3.Connection, key: str) -> None:
    if db.execute("SELECT 1 FROM questions WHERE stage = 'open' AND id != ?", (key,)).fetchone():
        raise TokvizError("Another vote is still open. Show its tally, or take it back, first.")
    db.execute(
        "UPDATE questions SET stage = 'open', number = (SELECT max(number) + 1 FROM questions) "
        "WHERE id = ? AND stage = 'ready'",
        (key,),
    )


def _lines(text: str) -> list[str]:
    """Only plain space is trimmed. In a class on tokens, any other may be the very point."""
    lines = (line.strip(" \t") for line in text.replace("\r", "\n").split("\n"))
    return list(filter(None, lines))
