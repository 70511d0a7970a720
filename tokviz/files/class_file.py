"""A class's answers, in one SQLite file that several servers can share.

Every call opens the file anew and is one transaction, so threads and replicas need no other lock.
"""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.formats import CLASS_VERSION, check_version

_APPLICATION = int.from_bytes(b"tkvz")  # tells our file from another program's database
_PATIENCE = 30  # seconds to wait for other writers
_TABLES = (
    "CREATE TABLE class (id TEXT NOT NULL, secret TEXT NOT NULL)",
    "CREATE TABLE students (id TEXT PRIMARY KEY, name TEXT NOT NULL)",
    """CREATE TABLE answers (
        student TEXT, lesson TEXT, prediction TEXT, written TEXT, time REAL,
        PRIMARY KEY (student, lesson))""",
    """CREATE TABLE results (
        student TEXT, lesson TEXT, run TEXT, prediction TEXT, verdict TEXT, ran_on TEXT,
        inputs TEXT, changed INTEGER, finding TEXT, time REAL,
        PRIMARY KEY (student, lesson, run))""",
)
# A tab that is behind sends empty fields, which must not wipe what another tab has sent.
_SAVE_ANSWER = """
    INSERT INTO answers VALUES (?, ?, ?, ?, ?) ON CONFLICT (student, lesson) DO UPDATE
    SET prediction = coalesce(nullif(excluded.prediction, ''), prediction),
        written = coalesce(excluded.written, written)"""


class Keys(NamedTuple):
    """`id` tells this class from others at the same address. `secret` is in the teacher's link."""

    id: str
    secret: str


class Answer(NamedTuple):
    """One student's vote on a lesson, and what they wrote about it, if anything."""

    lesson: str
    prediction: str
    written: str | None = None
    time: float = 0  # when it was first saved


class Run(NamedTuple):
    """One result. `run` names its inputs; `changed` is whether they differ from the lesson's."""

    lesson: str
    run: str
    prediction: str
    verdict: str
    ran_on: str
    inputs: str
    changed: bool
    finding: str
    time: float


class Student(NamedTuple):
    """All that one browser has sent. Two students may have one name, but never one `id`."""

    id: str
    name: str
    answers: list[Answer]
    runs: list[Run]


def start(path: Path) -> Keys:
    """Open a class, and make its file if there is none. Another kind of file is left as it is."""
    try:
        if not path.exists():
            path.touch(0o600)  # it holds names and the secret
    except OSError as error:
        raise TokvizError(
            f"The class file {path.name} cannot be made ({error.strerror}). "
            "Give a path in a folder that you can write to."
        ) from None
    with _transaction(path, "IMMEDIATE") as db:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            for table in _TABLES:
                db.execute(table)
            made = Keys(secrets.token_hex(4), secrets.token_hex(16))
            db.execute("INSERT INTO class VALUES (?, ?)", made)
            db.execute(f"PRAGMA application_id = {_APPLICATION}")
            db.execute(f"PRAGMA user_version = {CLASS_VERSION}")
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise _not_a_class(path)
        check_version(db.execute("PRAGMA user_version").fetchone()[0], CLASS_VERSION, "class file")
        # This changes nothing, but finds a read-only file now, and not during the class.
        db.execute("UPDATE class SET id = id")
        return Keys(*db.execute("SELECT id, secret FROM class").fetchone())


def save(path: Path, student: Student) -> None:
    """Add to what a student has sent. Sending the same again changes nothing."""
    with _transaction(path, "IMMEDIATE") as db:
        db.execute(
            "INSERT INTO students VALUES (?, ?) "
            "ON CONFLICT (id) DO UPDATE SET name = excluded.name",
            _storable(student.id, student.name),
        )
        for answer in student.answers:
            db.execute(_SAVE_ANSWER, _storable(student.id, *answer._replace(time=time.time())))
        for run in student.runs:
            db.execute(
                "INSERT OR IGNORE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                _storable(student.id, *run),
            )
        limits.CLASS_STUDENTS.check(db.execute("SELECT count(*) FROM students").fetchone()[0])
        own = db.execute("SELECT count(*) FROM results WHERE student = ?", _storable(student.id))
        limits.CLASS_RESULTS.check(own.fetchone()[0])


def students(path: Path) -> list[Student]:
    """Everyone in the order that they joined, each with their results in the order made."""
    with _transaction(path, "DEFERRED") as db:
        everyone = {
            key: Student(key, name, [], [])
            for key, name in db.execute("SELECT id, name FROM students ORDER BY rowid")
        }
        for key, *answer in db.execute("SELECT * FROM answers ORDER BY time"):
            everyone[key].answers.append(Answer(*answer))
        for key, *run in db.execute("SELECT * FROM results ORDER BY time"):
            everyone[key].runs.append(Run(*run))
    return list(everyone.values())


@contextmanager
def _transaction(path: Path, kind: str) -> Iterator[sqlite3.Connection]:
    """An IMMEDIATE one waits for its turn to write; a DEFERRED one only reads."""
    address = f"{path.absolute().as_uri()}?mode=rw"
    try:
        with closing(sqlite3.connect(address, _PATIENCE, isolation_level=None, uri=True)) as db, db:
            db.execute(f"BEGIN {kind}")
            yield db
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            raise _not_a_class(path) from None
        raise TokvizError(
            f"The class file {path.name} cannot be used ({error}). Check that it is a file, that "
            "it and its folder can be written to, and that the disk has room."
        ) from None


def _not_a_class(path: Path) -> TokvizError:
    return TokvizError(
        f"{path.name} is not a tokviz class file, and was left as it is. "
        "Give --class a new name, such as class.db."
    )


def _storable(*values: object) -> list[object]:
    """SQLite takes only valid Unicode, and a browser can send half of a surrogate pair."""
    return [
        value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
        for value in values
    ]
