"""Rows and documents from any text file: CSV, TSV, JSON Lines, or a document a line.

`read_table` holds a whole table; `read_documents` streams one column. Both say what they detected,
raise `Ambiguous` rather than guess, and leave out no row without counting it.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import PurePath
from typing import NamedTuple

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.limits import Limit
from tokviz.base.phrases import count
from tokviz.files.columns import column_names, find_column, text_column
from tokviz.files.delimited import records
from tokviz.files.json_rows import is_object, json_rows
from tokviz.files.layout import TABLE_SUFFIXES, TableLayout, detect_layout, fits
from tokviz.files.reader import Line, Lines
from tokviz.files.reading import DETECT, KINDS, Ambiguous, BadRow, Reading
from tokviz.files.sources import Source

__all__ = [
    "TABBED",
    "Ambiguous",
    "DataFile",
    "Document",
    "Documents",
    "Reading",
    "Table",
    "read_documents",
    "read_table",
]

Row = tuple[int, dict[str, str]]

TABBED = "tabs kept as text"  # said of plain text whose every line has a tab
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 1_000, 200_000  # what a layout is detected from
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json", ".jsonlines")
_LISTED = 10  # line numbers of bad rows that are kept for the report


@dataclass(frozen=True)
class DataFile:
    """A file with its name and the way to read it."""

    source: Source  # a job can be sent a path or bytes, and not a stream
    name: str
    reading: Reading = DETECT


class Rows:
    """One pass over a file's rows. Making one reads only the start of the file."""

    def __init__(
        self,
        source: Source,
        reading: Reading,
        name: str | None,
        expected: Collection[str],
        need_columns: bool,
    ) -> None:
        self._lines = Lines(source, name, reading.encoding)
        self.name, self._reading = self._lines.name, reading
        self.bad_rows, self.bad_lines = 0, list[int]()
        self._seen: Counter[tuple[str, str]] = Counter()
        stream = islice(self._lines, reading.skip_lines or 0, None)
        head = _head(stream)
        if not head:
            raise TokvizError(f"{self.name} has no text. Check that it was saved whole.")
        suffix = PurePath(self.name.lower().removesuffix(".gz")).suffix
        self.kind = reading.read_as or _kind(head, reading, suffix, need_columns)
        self.layout: TableLayout | None = None
        lines = chain(head, stream)
        if self.kind == "table":
            self.layout = detect_layout(head, reading, self.name, suffix, expected)
            self._rows = self._table_rows(lines, self.layout)
        elif self.kind == "jsonl":
            self._rows = self._json_rows(lines, unwrap=suffix == ".json")
        else:
            self._rows = self._line_rows(lines)
        self.first = list(islice(self._rows, min(len(head), 200) if len(head) > 1 else 200))
        if not self.first:
            raise TokvizError(f"{self.name} has no rows of data. Check that it was saved whole.")
        keys = dict.fromkeys(key for _, cells in self.first for key in cells)
        self.columns = self.layout.columns if self.layout else tuple(keys)
        self.tabbed = self.kind == "lines" and all("\t" in c["1"] for _, c in self.first)

    @property
    def done(self) -> float:
        """The share of the file read so far."""
        return self._lines.done

    @property
    def detected(self) -> tuple[str, ...]:
        """What was found out so far, in words, with whatever was left out."""
        found = self._lines.detected
        found += self.layout.detected if self.layout else [KINDS[self.kind]]
        found += [f"{count(n, what)} {fate}" for (what, fate), n in self._seen.items()]
        if self.bad_rows:
            lines = ", ".join(map(str, self.bad_lines)) + (", …" if self.bad_rows > _LISTED else "")
            where = "line" if self.bad_rows == 1 else "lines"
            found.append(f"{count(self.bad_rows, 'malformed row')} left out ({where} {lines})")
        return tuple(found)

    def __iter__(self) -> Iterator[Row]:
        return chain(self.first, self._rows)

    def note(self, what: str, fate: str = "left out") -> None:
        """Count one more thing that the reader should own up to."""
        self._seen[what, fate] += 1

    def refuse(self, line: int, fault: str) -> None:
        """Stop at a malformed row, or count it where the user asked to go on."""
        if not self._reading.skip_bad_rows:
            raise BadRow(self.name, line, fault)
        self.bad_rows += 1
        if self.bad_rows <= _LISTED:
            self.bad_lines.append(line)

    def _line_rows(self, lines: Iterator[Line]) -> Iterator[Row]:
        for number, text, _ in lines:
            if text.strip(" \t"):
                yield number, {"1": text}
            else:
                self.note("blank line")

    def _json_rows(self, lines: Iterator[Line], unwrap: bool) -> Iterator[Row]:
        for number, cells in json_rows(lines, self.name, unwrap):
            if isinstance(cells, str):
                self.refuse(number, cells)
            else:
                yield number, cells

    def _table_rows(self, lines: Iterator[Line], layout: TableLayout) -> Iterator[Row]:
        columns, width = layout.columns, len(layout.columns)
        rows = records((ln for ln in lines if ln.number >= layout.start), layout.dialect, width)
        header = next(rows).cells if layout.header else None
        for row in rows:
            if row.blank:
                self.note("blank row")
            elif width > 1 and row.cells == header:
                self.note("repeated header")
            elif fits(row.cells, width):
                if row.stray:
                    self.note("stray quotation mark", "kept as text")
                yield row.line, dict(zip(columns, row.cells, strict=False))
            else:
                cause = ", and a quotation mark is not closed" if row.stray else ""
                self.refuse(
                    row.line, f"{count(len(row.cells), 'cell')} where the table has {width}{cause}"
                )


def _head(lines: Iterator[Line]) -> list[Line]:
    """The first lines, from the first that is not blank."""
    head: list[Line] = []
    size = 0
    for line in lines:
        if head or line.text.strip(" \t"):
            head.append(line)
            size += len(line.text)
        if len(head) >= _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(head) >= 5):
            break
    return head


def _kind(head: Sequence[Line], reading: Reading, suffix: str, need_columns: bool) -> str:
    if suffix in _JSON_SUFFIXES:
        return "jsonl"
    asked = need_columns or reading.delimiter is not None or reading.header is not None
    if (asked or suffix != ".txt") and is_object(head[0].text):
        return "jsonl"
    return "table" if asked or suffix in TABLE_SUFFIXES else "lines"


@dataclass(frozen=True)
class Table:
    """A whole table. With no header, columns go by their numbers: "1", "2" and so on.

    `lines` holds each row's line number. A row from JSON lacks the keys that it had no value for.
    """

    name: str
    columns: tuple[str, ...]
    rows: tuple[dict[str, str], ...]
    lines: tuple[int, ...]
    header: bool
    detected: tuple[str, ...]

    def column(self, wanted: str) -> str:
        """The column that a user means by a name, in any case, or by a number from 1."""
        return find_column(self.columns, wanted, self.name)


def read_table(
    source: Source,
    reading: Reading = DETECT,
    name: str | None = None,
    expected: Collection[str] = (),
    limit: Limit = limits.TABLE_TEXT,
) -> Table:
    """Read every row. `expected` names columns that the caller looks for, to tell a header by.

    >>> table = read_table(b"Reviews\\n\\ntext;stars\\nGood, cheap;5\\n")
    >>> table.rows, table.lines
    (({'text': 'Good, cheap', 'stars': '5'},), (4,))
    """
    found = Rows(source, reading, name, expected, need_columns=True)
    lines, rows, size = [], [], 0
    for line, cells in found:
        size += sum(map(len, cells.values())) + len(cells)
        limit.check(size, f"{found.name}, up to line {line}")
        lines.append(line)
        rows.append(cells)
    columns = tuple(dict.fromkeys(chain(found.columns, *rows)))
    limits.TABLE_COLUMNS.check(len(columns), found.name)
    if found.layout:  # a spreadsheet saves its empty margin too
        unnamed = set(columns) & set(column_names([""] * len(columns)))
        for column in [c for c in unnamed if not any(row[c] for row in rows)]:
            columns = tuple(c for c in columns if c != column)
            for row in rows:
                del row[column]
    header = found.layout.header if found.layout else found.kind == "jsonl"
    return Table(found.name, columns, tuple(rows), tuple(lines), header, found.detected)


class Document(NamedTuple):
    """One text, with its line number and, if asked for, its cell in another column."""

    line: int
    text: str
    group: str = ""


class Documents:
    """One pass over the texts of a file. See `read_documents`."""

    def __init__(self, rows: Rows, column: str | None, group: str | None) -> None:
        self.rows, self.name, self.columns = rows, rows.name, rows.columns
        self.group = None if group is None else find_column(rows.columns, group, rows.name)
        if column is not None:
            self.column = find_column(rows.columns, column, rows.name)
        elif others := [c for c in rows.columns if c != self.group]:
            self.column = text_column(others, [cells for _, cells in rows.first], rows.name)
        else:
            raise TokvizError(f"{rows.name} has no column left for text. Check its delimiter.")

    @property
    def done(self) -> float:
        """The share of the file read so far."""
        return self.rows.done

    @property
    def detected(self) -> tuple[str, ...]:
        """What was found out so far, in words. It is complete once every document is read."""
        if self.rows.tabbed:
            return (*self.rows.detected, TABBED)
        chosen = [f"text from column '{self.column}'"] if len(self.columns) > 1 else []
        return (*self.rows.detected, *chosen)

    def __iter__(self) -> Iterator[Document]:
        column, group, found = self.column, self.group, False
        for line, cells in self.rows:
            text = cells.get(column)
            if text is None:
                self.rows.refuse(line, f"no value for '{column}'")
            elif text.strip(" \t"):
                found = True
                yield Document(line, text, cells.get(group, "").strip() if group else "")
            else:
                self.rows.note("row", "with no text left out")
        if not found:
            raise TokvizError(f"Column '{column}' of {self.name} is empty. Choose another.")


def read_documents(
    source: Source, reading: Reading = DETECT, name: str | None = None, group: str | None = None
) -> Documents:
    """Stream a file's texts in constant memory, each with its cell in the column `group`.

    A file is a document a line, unless its name says CSV, TSV or JSON or a column is asked for.

    >>> [document.text for document in read_documents(b"Yes, please \\nNo, thanks", name="a.txt")]
    ['Yes, please ', 'No, thanks']
    """
    wanted = [column for column in (reading.column, group) if column is not None]
    return Documents(Rows(source, reading, name, wanted, bool(wanted)), reading.column, group)
