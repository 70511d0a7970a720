"""A class's answers, in one SQLite file that several servers can share.

Every call opens the file anew and is one transaction, so threads and replicas need no other lock.
No work is ever deleted: joining and removing rows only mark them, so both can be undone.

A nameless vote has no time and no place in an order. Its `voter` is a mark that the browser makes
for that one vote, so it leads neither to a student's row nor to their other votes.
"""

import secrets
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.formats import CLASS_VERSION, check_version

_APPLICATION = int.from_bytes(b"tkvz")  # tells our file from another program's database
_PATIENCE = 1.5  # seconds to wait for a lock; a page says so then, and tries again later
_GLANCE = 0.05  # the wait while the last try found the file locked
BROWSER = 24  # so many characters at the start of a student's id stand for their browser

# A new file starts at version 1 too, and takes the same steps as an old one.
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
_UPGRADES = {
    2: (
        "ALTER TABLE students ADD COLUMN same_as TEXT",
        "ALTER TABLE students ADD COLUMN removed INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE answers ADD COLUMN late TEXT NOT NULL DEFAULT ''",
        "CREATE TABLE closed (lesson TEXT PRIMARY KEY)",
    ),
    3: (
        """CREATE TABLE questions (
            id TEXT PRIMARY KEY, text TEXT, options TEXT, link TEXT, stage TEXT, number INTEGER)""",
        """CREATE TABLE ballots (
            vote TEXT, voter TEXT, answer TEXT, PRIMARY KEY (vote, voter)) WITHOUT ROWID""",
        """CREATE TABLE nameless (
            vote TEXT, voter TEXT, prediction TEXT, late TEXT, ran INTEGER,
            PRIMARY KEY (vote, voter)) WITHOUT ROWID""",
        # Its last row is the lesson that was answered last.
        "CREATE TABLE answered (lesson TEXT PRIMARY KEY)",
        "INSERT INTO answered SELECT lesson FROM answers GROUP BY lesson ORDER BY max(time)",
    ),
}

_started: dict[Path, "Keys"] = {}
_found_locked: set[tuple[Path, str]] = set()


class LockedError(TokvizError):
    """Another program has the file for now. The same call may work later."""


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
    late: str = ""  # a prediction that came after the verdict, and so is not the vote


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
    """One person's work. Two students may have one name, but never one `id`."""

    id: str
    name: str
    answers: list[Answer]
    runs: list[Run]
    joined: tuple[str, ...] = ()  # the ids of their later rows

    @property
    def ids(self) -> tuple[str, ...]:
        """Every id under which they have sent."""
        return (self.id, *self.joined)


class Prediction(NamedTuple):
    """What a browser with no name sends. `ran` is whether it has seen its own result."""

    lesson: str
    voter: str
    prediction: str
    ran: bool


class Class(NamedTuple):
    """All that the file holds of lessons. `closed` has those whose verdict has been shown."""

    students: list[Student]
    removed: list[Student]
    closed: frozenset[str]
    nameless: Sequence[Answer] = ()
    answered: Sequence[str] = ()  # lessons, the one that was answered last first
    has_ballots: bool = False  # on any of the teacher's own questions

    @property
    def attended(self) -> bool:
        """Whether anybody has given a name or a vote."""
        return bool(self.students or self.nameless or self.has_ballots)

    @property
    def answers(self) -> list[Answer]:
        """All that count, with a name or without."""
        return [*(answer for one in self.students for answer in one.answers), *self.nameless]


class Receipt(NamedTuple):
    """The file holds a student's work. `late` has the lessons where it is not their vote."""

    removed: bool
    late: tuple[str, ...]
    named: tuple[str, ...] = ()  # where a nameless vote is left out, as the browser has a named one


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
    with transaction(path, "IMMEDIATE") as db:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            for table in _TABLES:
                db.execute(table)
            made = Keys(secrets.token_hex(4), secrets.token_hex(16))
            db.execute("INSERT INTO class VALUES (?, ?)", made)
            db.execute(f"PRAGMA application_id = {_APPLICATION}")
            db.execute("PRAGMA user_version = 1")
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise _not_a_class(path)
        [found] = db.execute("PRAGMA user_version").fetchone()
        for version in range(check_version(found, CLASS_VERSION, "class file"), CLASS_VERSION):
            for step in _UPGRADES[version + 1]:
                db.execute(step)
            db.execute(f"PRAGMA user_version = {version + 1}")
        # This changes nothing, but finds a read-only file now, and not during the class.
        db.execute("UPDATE class SET id = id")
        started = Keys(*db.execute("SELECT id, secret FROM class").fetchone())
    _started[path] = started
    return started


def keys(path: Path) -> Keys:
    """As `start`, but only once in a process, so that a locked file keeps nobody from a page."""
    return _started.get(path) or start(path)


def save(path: Path, student: Student, voters: Mapping[str, str] | None = None) -> Receipt:
    """See that the file holds a student's work now. It is written only if something is missing.

    `voters` has the browser's mark for each lesson, so that it does not also count without a name.
    """
    student = _storable(student)
    with transaction(path, "DEFERRED") as db:
        if _holds(db, student) and not _replaced(db, student, voters or {}):
            return _receipt(db, student)
    with transaction(path, "IMMEDIATE") as db:
        for sent, voter, in_time in _replaced(db, student, voters or {}):
            _hand_in(db, student.id, sent, voter, in_time)
        db.execute(
            "INSERT INTO students (id, name) VALUES (?, ?) "
            "ON CONFLICT (id) DO UPDATE SET name = excluded.name",
            (student.id, student.name),
        )
        for answer in _updated_answers(db, student):
            db.execute(
                "INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?)", (student.id, *answer)
            )
            db.execute("INSERT OR REPLACE INTO answered VALUES (?)", (answer.lesson,))
        for run in student.runs:
            db.execute(
                "INSERT OR IGNORE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (student.id, *run),
            )
        limits.CLASS_STUDENTS.check(db.execute("SELECT count(*) FROM students").fetchone()[0])
        limits.CLASS_RESULTS.check(len(_runs(db, student.id)))
        return _receipt(db, student)


def predict(path: Path, browser: str, predictions: Sequence[Prediction]) -> Receipt:
    """As `save`, for a student with no name. `browser` is only looked up, and is not stored."""
    with transaction(path, "DEFERRED") as db:
        rows, receipt = _updated_nameless(db, browser, predictions)
    if rows:
        with transaction(path, "IMMEDIATE") as db:
            rows, receipt = _updated_nameless(db, browser, predictions)
            for row in rows:
                put_nameless(db, "nameless", row)
                db.execute("INSERT OR REPLACE INTO answered VALUES (?)", row[:1])
    return receipt


def put_nameless(db: sqlite3.Connection, table: str, row: tuple[object, ...]) -> None:
    """Add or change a vote. All are written anew, or their places on disk would give an order."""
    others = f"SELECT * FROM {table} WHERE vote = ? AND voter != ?"
    rows = sorted([*db.execute(others, row[:2]), row])
    limits.NAMELESS_VOTES.check(len(rows))
    db.execute(f"DELETE FROM {table} WHERE vote = ?", row[:1])
    db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", rows)


def read(path: Path) -> Class:
    """Everyone in the order that they joined, each with their results in the order made.

    Rows are one student's if the teacher joined them, or if one browser sent them under one name.
    """
    people: dict[tuple[bool, str], list[Student]] = {}
    firsts: dict[tuple[str, str], str] = {}
    with transaction(path, "DEFERRED") as db:
        rows = db.execute("SELECT * FROM students ORDER BY rowid").fetchall()
        for key, name, same_as, removed in rows:
            first = firsts.setdefault((key[:BROWSER], name.casefold()), same_as or key)
            row = Student(key, name, list(_answers(db, key).values()), _runs(db, key))
            people.setdefault((bool(removed), same_as or first), []).append(row)
        closed = _closed(db)
        nameless = db.execute("SELECT vote, prediction, late FROM nameless ORDER BY 1, 2, 3")
        answers = [Answer(lesson, vote, late=late) for lesson, vote, late in nameless]
        latest = [name for [name] in db.execute("SELECT lesson FROM answered ORDER BY rowid DESC")]
        has_ballots = bool(db.execute("SELECT 1 FROM ballots").fetchone())
    return Class(
        students=[_as_one(rows) for (removed, _), rows in people.items() if not removed],
        removed=[_as_one(rows) for (removed, _), rows in people.items() if removed],
        closed=closed,
        nameless=answers,
        answered=latest,
        has_ballots=has_ballots,
    )


def students(path: Path) -> list[Student]:
    """Those who count: everyone that the teacher has not removed."""
    return read(path).students


def join(path: Path, ids: Sequence[str]) -> None:
    """Count these rows as one student's, with whatever they send later."""
    _mark(path, "same_as = ?", [(ids[0], key) for key in ids])


def separate(path: Path, ids: Sequence[str]) -> None:
    """Count each of these rows as a student of its own."""
    _mark(path, "same_as = ?", [(key, key) for key in ids])


def remove(path: Path, ids: Sequence[str]) -> None:
    """Leave these rows out of every tally and table, whatever they send later."""
    _mark(path, "removed = ?", [(True, key) for key in ids])


def bring_back(path: Path, ids: Sequence[str]) -> None:
    """Undo `remove`."""
    _mark(path, "removed = ?", [(False, key) for key in ids])


def close_vote(path: Path, lesson: str) -> None:
    """Call this before the class sees a verdict. Later predictions are kept, but are not votes."""
    with transaction(path, "IMMEDIATE") as db:
        db.execute("INSERT OR IGNORE INTO closed VALUES (?)", (lesson,))


def reopen_vote(path: Path, lesson: str) -> None:
    """Undo `close_vote`. A student who had no vote gets their late one."""
    with transaction(path, "IMMEDIATE") as db:
        db.execute("DELETE FROM closed WHERE lesson = ?", (lesson,))
        for table, column in (("answers", "lesson"), ("nameless", "vote")):
            change = "SET prediction = late, late = '' WHERE prediction = ''"
            db.execute(f"UPDATE {table} {change} AND {column} = ?", (lesson,))


def _mark(path: Path, change: str, rows: Sequence[tuple[object, str]]) -> None:
    with transaction(path, "IMMEDIATE") as db:
        db.executemany(f"UPDATE students SET {change} WHERE id = ?", rows)


def _answers(db: sqlite3.Connection, key: str) -> dict[str, Answer]:
    rows = db.execute("SELECT * FROM answers WHERE student = ? ORDER BY time", (key,))
    return {row[1]: Answer(*row[1:]) for row in rows}


def _runs(db: sqlite3.Connection, key: str) -> list[Run]:
    rows = db.execute("SELECT * FROM results WHERE student = ? ORDER BY time", (key,))
    return [Run(*row[1:]) for row in rows]


def _closed(db: sqlite3.Connection) -> frozenset[str]:
    return frozenset(lesson for [lesson] in db.execute("SELECT lesson FROM closed"))


def _updated_answers(db: sqlite3.Connection, student: Student) -> list[Answer]:
    """The answers that this sending changes, as they are to be stored."""
    stored, closed = _answers(db, student.id), _closed(db)
    already_run = {run.lesson for run in _runs(db, student.id)}
    updated = []
    for sent in student.answers:
        new = old = stored.get(sent.lesson) or Answer(sent.lesson, "", None, time.time())
        # A tab that is behind sends empty fields, which must not wipe what another tab has sent.
        if sent.written is not None:
            new = new._replace(written=sent.written)
        new = _voted(new, sent.prediction, sent.lesson in closed, sent.lesson in already_run)
        if new != old:
            updated.append(new)
    return updated


def _voted(old: Answer, prediction: str, closed: bool, ran: bool) -> Answer:
    """A prediction is the vote, unless its student has seen the class's verdict or their own."""
    if not prediction or prediction == (old.late or old.prediction):
        return old
    if (closed or (old.prediction and ran)) and prediction != old.prediction:
        return old._replace(late=prediction)
    return old._replace(prediction=prediction, late="")


def _nameless(db: sqlite3.Connection, lesson: str, voter: str) -> tuple[Answer, bool]:
    """A browser's vote, which may be empty, and whether it has seen its own result."""
    asked = "SELECT prediction, late, ran FROM nameless WHERE vote = ? AND voter = ?"
    prediction, late, ran = db.execute(asked, (lesson, voter)).fetchone() or ("", "", False)
    return Answer(lesson, prediction, late=late), bool(ran)


def _updated_nameless(
    db: sqlite3.Connection, browser: str, predictions: Sequence[Prediction]
) -> tuple[list[tuple[object, ...]], Receipt]:
    """The rows that this sending changes, as they are to be stored, and what then holds."""
    own = "SELECT lesson FROM answers WHERE substr(student, 1, ?) = ? AND prediction != ''"
    with_name = {lesson for [lesson] in db.execute(own, (BROWSER, browser[:BROWSER]))}
    rows: list[tuple[object, ...]] = []
    closed, late = _closed(db), []
    for sent in (one for one in predictions if one.lesson not in with_name):
        old, ran = _nameless(db, sent.lesson, sent.voter)
        new = _voted(old, sent.prediction, sent.lesson in closed, ran)
        if new != old or (sent.ran and not ran):
            rows.append((sent.lesson, sent.voter, new.prediction, new.late, ran or sent.ran))
        if new.late:
            late.append(sent.lesson)
    named = tuple(one.lesson for one in predictions if one.lesson in with_name)
    return rows, Receipt(False, tuple(late), named)


def _replaced(
    db: sqlite3.Connection, student: Student, voters: Mapping[str, str]
) -> list[tuple[Answer, str, bool]]:
    """Answers that take the place of a nameless vote, with its voter and whether it was the same.

    A vote that has closed on another prediction stays as it is, and the new one is late.
    """
    closed, found = _closed(db), []
    for sent in (one for one in student.answers if one.prediction and one.lesson in voters):
        old, _ = _nameless(db, sent.lesson, voters[sent.lesson])
        same = old.prediction == sent.prediction
        if same or old.late or (old.prediction and sent.lesson not in closed):
            found.append((sent, voters[sent.lesson], same))
    return found


def _hand_in(db: sqlite3.Connection, key: str, sent: Answer, voter: str, in_time: bool) -> None:
    """Take a nameless vote out. The same prediction under a name then counts, even if closed."""
    row = (sent.lesson, voter)
    if in_time:
        counted = (key, *Answer(sent.lesson, sent.prediction, None, time.time()))
        db.execute("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?, ?)", counted)
    if in_time or sent.lesson not in _closed(db) or not _nameless(db, *row)[0].prediction:
        db.execute("DELETE FROM nameless WHERE vote = ? AND voter = ?", row)
    else:
        db.execute("UPDATE nameless SET late = '' WHERE vote = ? AND voter = ?", row)


def _holds(db: sqlite3.Connection, student: Student) -> bool:
    named = db.execute("SELECT name FROM students WHERE id = ?", (student.id,)).fetchone()
    stored = {(run.lesson, run.run) for run in _runs(db, student.id)}
    return (
        named == (student.name,)
        and all((run.lesson, run.run) in stored for run in student.runs)
        and not _updated_answers(db, student)
    )


def _receipt(db: sqlite3.Connection, student: Student) -> Receipt:
    [removed] = db.execute("SELECT removed FROM students WHERE id = ?", (student.id,)).fetchone()
    late = (answer.lesson for answer in _answers(db, student.id).values() if answer.late)
    return Receipt(bool(removed), tuple(late))


def _as_one(rows: Sequence[Student]) -> Student:
    """One student's rows together: the first name and first vote, and all that they wrote."""
    by_lesson: dict[str, list[Answer]] = {}
    for answer in sorted((a for row in rows for a in row.answers), key=lambda a: a.time):
        by_lesson.setdefault(answer.lesson, []).append(answer)
    answers = [
        given[0]._replace(
            prediction=next((a.prediction for a in given if a.prediction), ""),
            written="\n\n".join(dict.fromkeys(a.written for a in given if a.written)) or None,
            late=next((a.late for a in given if a.late), ""),
        )
        for given in by_lesson.values()
    ]
    runs = sorted((run for row in rows for run in row.runs), key=lambda run: run.time)
    return Student(rows[0].id, rows[0].name, answers, runs, tuple(row.id for row in rows[1:]))


@contextmanager
def transaction(path: Path, kind: str) -> Iterator[sqlite3.Connection]:
    """An IMMEDIATE one waits for its turn to write; a DEFERRED one only reads."""
    address = f"{path.absolute().as_uri()}?mode=rw"
    patience = _GLANCE if (path, kind) in _found_locked else _PATIENCE
    try:
        with closing(sqlite3.connect(address, patience, isolation_level=None, uri=True)) as db, db:
            db.execute("PRAGMA secure_delete = ON")  # no copy of a nameless vote stays behind
            db.execute(f"BEGIN {kind}")
            yield db
        _found_locked.discard((path, kind))
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            _found_locked.add((path, kind))
            raise LockedError(
                f"The class file {path.name} is locked. If another program on the server has it "
                "open, close that program."
            ) from None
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


def _storable(student: Student) -> Student:
    """SQLite takes only valid Unicode, and a browser can send half of a surrogate pair."""

    def valid(values: Sequence[Any]) -> list[Any]:
        return [
            value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
            for value in values
        ]

    key, name = valid([student.id, student.name])
    answers = [Answer(*valid(answer)) for answer in student.answers]
    return Student(key, name, answers, [Run(*valid(run)) for run in student.runs])
