"""The questions of a quiz and their answers: from a table, typed, from Python, or shipped."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.paths import ASSETS
from tokviz.files.columns import key
from tokviz.files.json_rows import Values
from tokviz.files.reader import Lines
from tokviz.files.tables import Reading, Table, read_table
from tokviz.prompts import labels
from tokviz.prompts.request import Unread, at, is_prose, texts_in
from tokviz.prompts.values import listed
from tokviz.render.tables import to_csv
from tokviz.text.visible import excerpt, require_encodable

COLUMNS = ("question", "answer")
EXAMPLE = "example:"  # before a shipped set's name, where a command takes a file
SETS = ("letters", "facts", "sums")

_NAMES = (
    ("question", "questions", "q", "prompt", "problem", "input"),
    (
        *("answer", "answers", "answers.text", "right_answer", "correct_answer", "correct"),
        *("expected", "target", "output", "a"),
    ),
)
# Beside the labels of any data set, these say how hard a question is, or how its answer is found.
_NOT_FOR_THE_MODEL = re.compile(
    r"(.*_)?(difficulty|level|grade|points|marks|score|weight|explanation|solution|rationale)s?"
    r"|#|no\.?|nr\.?|number|index|idx|row|unnamed:_\d+|answers\.answer_start"
)
_BESIDE = "a column beside the question, which the model is not given"


class Item(NamedTuple):
    """A question, and the answers of which any one is right."""

    question: str
    answers: tuple[str, ...]


@dataclass(frozen=True)
class Questions:
    """What will be asked. `notes` says what was assumed in reading it.

    `unread` has the other columns that a question may depend on. The model does not get them.
    """

    items: tuple[Item, ...]
    notes: tuple[str, ...] = ()
    unread: tuple[Unread, ...] = ()

    def __post_init__(self) -> None:
        if not self.items:
            raise TokvizError("There are no questions. Give some, each with its answer.")
        limits.QUIZ_QUESTIONS.check(len(self.items))


def from_table(table: Table) -> Questions:
    """The columns `question` and `answer`. A table of two columns may call them anything."""
    found = [_named(table.columns, names) for names in _NAMES]
    question, answer = found
    notes: tuple[str, ...] = ()
    if question is None or answer is None:
        in_order = all(one in (None, own) for one, own in zip(found, table.columns, strict=False))
        if len(table.columns) != 2 or not in_order:
            raise TokvizError(
                f"{table.name} needs the columns 'question' and 'answer', and has "
                f"{listed(table.columns)}. Name them so in its first row."
            )
        question, answer = table.columns
        notes = ("The first column was read as the questions, and the second as the answers.",)
    items, others = [], []
    for row, values, line in zip(table.rows, table.values, table.lines, strict=True):
        held = {name: _held(values, name) if table.typed else None for name in table.columns}
        cells = {name: one if _is_nested(one) else row.get(name) for name, one in held.items()}
        items.append(_item(cells.pop(question), cells.pop(answer), f"{table.name}, line {line},"))
        others.append(cells)
    return _accounted(items, others, notes)


def from_typed(text: str) -> Questions:
    """A question a line, then a bar or a tab, then its answer. A table with a header works too.

    >>> from_typed("2 + 5? | 7 | seven").items
    (Item(question='2 + 5?', answers=('7', 'seven')),)
    """
    lines = (
        [line for line in Lines(text.encode(), encoding="utf-8") if line.text.strip()]
        if text.strip()
        else []
    )
    for delimiter in "\t,;|" if lines else "":
        cells = [cell.strip('" ') for cell in lines[0].text.split(delimiter)]
        if all(_named(cells, names) for names in _NAMES):
            if delimiter == "|" and len(cells) == 2 and key(cells[0]) in _NAMES[0]:
                del lines[0]  # a further bar on a line then starts another right answer
                break
            reading = Reading(delimiter=delimiter, header=True)
            return from_table(read_table(text.encode(), reading, "The box", COLUMNS))
    items, notes = [], set()
    for line in lines:
        question, _, answer = line.text.partition("\t" if "\t" in line.text.strip() else "|")
        if not answer.strip():
            raise TokvizError(
                f"Line {line.number} of the questions (“{excerpt(line.text)}”) has no answer. "
                "Put | after the question, and then the answer."
            )
        if "\t" in answer.strip():
            notes.add(
                "Every column after the first was read as a right answer. If one is something "
                "else, paste the table with its header."
            )
        items.append(_item(question, answer.replace("\t", "|"), f"Line {line.number}"))
    return Questions(tuple(items), tuple(notes))


def from_rows(rows: Iterable[Any]) -> Questions:
    """Mappings with a `question` and an `answer`, pairs of the two, or a data frame."""
    items, others = [], []
    records = rows.to_dict("records") if hasattr(rows, "to_dict") else rows
    for number, row in enumerate(records, 1):
        cells: Values = {}
        if isinstance(row, Mapping):
            cells = {str(name): _plain(value) for name, value in row.items()}
            row = [cells.pop(name, None) if (name := _named([*cells], n)) else None for n in _NAMES]
        if not isinstance(row, list | tuple) or len(row) != 2:
            raise TokvizError(
                f"Row {number} is not a question with its answer. Give each as "
                '{"question": …, "answer": …}.'
            )
        items.append(_item(row[0], row[1], f"Row {number}"))
        others.append(cells)
    return _accounted(items, others)


def shipped(name: str) -> Questions:
    """One of the `SETS`."""
    if name not in SETS:
        known = ", ".join(EXAMPLE + one for one in SETS)
        raise TokvizError(f"There is no example quiz “{excerpt(name)}”. Choose from {known}.")
    read = from_table(read_table(ASSETS / "quizzes" / f"{name}.csv", expected=COLUMNS))
    return replace(read, notes=(f"An example: model-written questions on {name}.",))


def as_typed(questions: Questions) -> str:
    """What `from_typed` reads, for questions of one line."""
    return "\n".join(" | ".join([item.question, *item.answers]) for item in questions.items)


def as_csv(questions: Questions) -> str:
    """The same as a file, for the command."""
    return to_csv(
        [{"question": q, "answer": " | ".join(answers)} for q, answers in questions.items]
    )


def _named(columns: Sequence[str], names: Sequence[str]) -> str | None:
    if any(key(column) == "b" for column in columns):  # then "a" is the first of some choices
        names = [name for name in names if name != "a"]
    return next((column for name in names for column in columns if key(column) == name), None)


def _accounted(items: list[Item], others: list[Values], notes: tuple[str, ...] = ()) -> Questions:
    """The questions, with each other column either known to be no part of them, or unread."""
    unread: dict[str, Unread] = {}
    for number, (item, cells) in enumerate(zip(items, others, strict=True)):
        for name, value in cells.items():
            if name not in unread and _may_be_needed(name, value, item, number):
                unread[name] = Unread((name,), _BESIDE)
    named = dict.fromkeys(name for cells in others for name in cells if _filled(cells[name]))
    if rest := [name for name in named if name not in unread]:
        notes += (f"Not sent to the model, as no question needs them: {listed(rest)}.",)
    return Questions(tuple(items), notes, tuple(unread[name] for name in named if name in unread))


def _may_be_needed(name: str, value: Any, item: Item, number: int) -> bool:
    """Whether a value may belong to its question. One choice of four is a single word or number,
    so the column's name decides, and not the value's length."""
    if not _filled(value) or _NOT_FOR_THE_MODEL.fullmatch(key(name)):
        return False
    if any(map(labels.is_named_as_label, name.split("."))):
        return bool(labels.uncounted({name.partition(".")[0]: value}, (), item.question))
    if name.isdecimal() and _text(value) in (str(number), str(number + 1)):
        return False  # a column with no name that numbers the rows
    # A passage may stand in the question already. A few words may do so by chance.
    texts = [text.strip() for text in texts_in(value)]
    return not texts or not all(is_prose(text) and text in item.question for text in texts)


def _held(values: Values, column: str) -> Any:
    """A value as the file holds it. The column of a nested one has a dot between its keys."""
    return values[column] if column in values else at(values, tuple(column.split(".")))


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple | dict)


def _filled(value: Any) -> bool:
    return bool(value) if _is_nested(value) else bool(_text(value))


def _plain(value: Any) -> Any:
    """A data frame holds a list as an array."""
    return value.tolist() if hasattr(value, "tolist") else value


def _item(question: Any, answer: Any, where: str) -> Item:
    if isinstance(answer, dict):  # as in SQuAD, beside each answer's place in the passage
        answer = _plain(answer.get("text", [answer]))
    given = answer if isinstance(answer, list | tuple) else _text(answer).split("|")
    if any(map(_is_nested, [question, *given])):
        raise TokvizError(
            f"{where} has a list or an object where a text should be. Give the question as one "
            "text, and the answer as a text or a list of texts."
        )
    item = Item(_text(question), tuple(filter(None, map(_text, given))))
    for what, value in zip(COLUMNS, item, strict=True):
        if not value:
            raise TokvizError(f"{where} has no {what}. Fill it in, or delete the row.")
    for one in item.answers:
        limits.ANSWER_LENGTH.check(len(one), f"{where} has an answer that is too long")
    require_encodable("".join([item.question, *item.answers]))
    return item


def _text(cell: Any) -> str:
    """A cell without what its editor added. A data frame's empty cell is NaN, unlike itself."""
    return "" if cell is None or cell != cell else str(cell).replace("\r\n", "\n").strip()
