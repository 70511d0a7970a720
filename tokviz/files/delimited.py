"""Lines to cells, for one known delimiter. A stray quotation mark never swallows other rows."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tokviz.base import limits
from tokviz.files.reader import Line
from tokviz.files.reading import DELIMITER_NAMES

csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_LINE.local))
_NO_DELIMITER = "\ud800"  # no decoded text holds a lone surrogate


@dataclass(frozen=True)
class Dialect:
    """How cells are written. `spaced` means that a space follows every delimiter."""

    delimiter: str
    quotes: bool = True
    spaced: bool = False

    @property
    def described(self) -> str:
        """The delimiter in words, such as "split at each comma and space"."""
        name = DELIMITER_NAMES.get(self.delimiter, repr(self.delimiter))
        return f"split at each {name}" + (" and space" if self.spaced else "")

    def split(self, text: str) -> list[str]:
        """A line's cells, with quotation marks taken as text."""
        cells = text.split(self.delimiter) if self.delimiter else [text]
        return [cells[0], *(c.removeprefix(" ") for c in cells[1:])] if self.spaced else cells


class Record(NamedTuple):
    """The cells of one row and its first line. `stray` if a quotation mark opened no cell."""

    line: int
    cells: list[str]
    stray: bool = False

    @property
    def blank(self) -> bool:
        return not "".join(self.cells).strip(" \t")


def records(lines: Iterable[Line], dialect: Dialect, width: int | None = None) -> Iterator[Record]:
    """Each row by RFC 4180. A line that breaks its rules is split with its quotes as text.

    >>> lines = [Line(1, '"a, b",1', "\\n"), Line(2, '"oops,0', "\\n"), Line(3, 'c,1', "")]
    >>> [record.cells for record in records(lines, Dialect(","))]
    [['a, b', '1'], ['"oops', '0'], ['c', '1']]
    """
    source = iter(lines)
    again: deque[Line] = deque()  # lines that an unclosed quotation mark read ahead

    def take() -> Line | None:
        return again.popleft() if again else next(source, None)

    def feed(taken: list[Line]) -> Iterator[str]:
        yield taken[0].text + taken[0].ending
        room = limits.FILE_LINE.value
        while room > 0 and (following := take()):
            taken.append(following)
            room -= len(following.text) + 1
            yield following.text + following.ending

    delimiter = dialect.delimiter or _NO_DELIMITER
    while line := take():
        if not dialect.quotes or '"' not in line.text:
            yield Record(line.number, dialect.split(line.text))
            continue
        taken = [line]
        reader = csv.reader(
            feed(taken), delimiter=delimiter, strict=True, skipinitialspace=dialect.spaced
        )
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        if cells is None or (len(taken) > 1 and _swallows(taken, cells, dialect, width)):
            again.extendleft(reversed(taken[1:]))
            yield Record(line.number, _lenient(line.text, dialect), stray=True)
        else:
            yield Record(line.number, cells)


def _swallows(taken: list[Line], cells: list[str], dialect: Dialect, width: int | None) -> bool:
    """Whether a row of several lines is really whole rows between two stray quotation marks."""
    split = [dialect.split(line.text) for line in taken if line.text]
    if len(cells) < 2 or any(len(row) != (width or len(cells)) for row in split):
        return False
    if len(cells) != len(split[0]):
        return True
    if any(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in split[0] + split[-1]):
        return False  # whatever wrote the row does quote its cells
    numbers = [{cell.isdecimal() for cell in column} for column in zip(*split, strict=True)]
    if dialect.delimiter == "\t":
        return {True, False} not in numbers
    # Commas are common in prose, so ask for more: a number in the same column of every line,
    # or a bare label at the end of each.
    labelled = {True, False} not in numbers and all(row[-1].isidentifier() for row in split)
    return labelled or {True} in numbers


def _lenient(text: str, dialect: Dialect) -> list[str]:
    """Split a line whose quoting is broken, keeping whole the cells that are quoted rightly."""
    parts, cells = deque(dialect.split(text)), []
    while parts:
        cell = parts.popleft()
        if cell.startswith('"'):
            joined = cell
            for used in range(min(len(parts), 200) + 1):
                inner = joined.rstrip(" ")[1:]
                if '"' in inner.replace('""', "") or used == len(parts):
                    break
                joined += dialect.delimiter + (" " if dialect.spaced else "") + parts[used]
            if inner.endswith('"') and '"' not in inner[:-1].replace('""', ""):
                cell = inner[:-1].replace('""', '"')
                for _ in range(used):
                    parts.popleft()
        cells.append(cell)
    return cells
