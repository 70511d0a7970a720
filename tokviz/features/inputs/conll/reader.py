"""From a CoNLL file's lines to its sentences. No row is left out without being counted."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from tokviz.base import limits
from tokviz.base.phrases import count
from tokviz.features.inputs.conll.columns import (
    DOCUMENT_START,
    NO_TAG,
    Columns,
    cells_of,
    find_columns,
)
from tokviz.features.inputs.tags import OUTSIDE, Sentence, standard
from tokviz.files.layout import SEPARATOR_LINE
from tokviz.files.reader import Line, Lines
from tokviz.files.reading import BadRow, Reading
from tokviz.files.workbooks import SheetLines
from tokviz.text.visible import excerpt

_SAMPLE = 3_000  # lines that the columns are judged from
_SAMPLED_CHARACTERS = 2_000  # of each
_NEW_SENTENCE = re.compile(r"# *(sent_id|text) *=")


class ConllSentences:
    """One pass over a file's sentences. In place of a malformed one come its faulty rows."""

    def __init__(self, file: Lines | SheetLines, reading: Reading) -> None:
        self._file = file
        lines = (line for line in file if line.number > (reading.skip_lines or 0))
        head = list(islice(lines, _SAMPLE))
        sample = [line._replace(text=line.text[:_SAMPLED_CHARACTERS]) for line in head]
        if isinstance(file, SheetLines):
            reading = replace(reading, delimiter=",", quotes=True)
        self._columns = find_columns(sample, file.name, reading)
        self._rows = _Rows(self._columns, file.name)
        self._lines = chain(head, lines)

    @property
    def detected(self) -> list[str]:
        """How the file was read, in words."""
        columns, comments = self._columns, self._rows.comments
        return [
            *self._file.detected,
            *([columns.dialect.described] if isinstance(self._file, Lines) else []),
            *([f"header on line {columns.header.number}"] if columns.header else []),
            f"words in column {columns.word + 1}",
            f"tags in column {columns.tag + 1}",
            *([count(comments, "comment line")] if comments else []),
        ]

    def __iter__(self) -> Iterator[Sentence | BadRow]:
        for at, block in enumerate(self._rows.blocks(self._lines)):
            faults = [row for row in block if isinstance(row, BadRow)]
            if at == 0 and faults and block[0] is faults[0]:
                faults[0] = _maybe_title(faults[0])
            yield from faults
            if not faults:
                yield Sentence(*zip(*block, strict=True))


def _maybe_title(first: BadRow) -> BadRow:
    hint = f"if it is a title or header, use --skip-lines {first.line}"
    return BadRow(first.name, first.line, f"{first.fault} ({hint})")


class _Row(NamedTuple):
    word: str
    tag: str
    line: int


class _Rows:
    """One pass over the lines, which counts comments and holds the file to its limits."""

    def __init__(self, columns: Columns, name: str) -> None:
        self._columns, self._name = columns, name
        self.comments = self._words = 0
        self._tags: set[str] = set()
        self._index = -1
        self._groups: dict[int, str] = {}

    def blocks(self, lines: Iterable[Line]) -> Iterator[list[_Row | BadRow]]:
        """The rows of each sentence."""
        columns = self._columns
        block: list[_Row | BadRow] = []
        for line in lines:
            if line.number == 1 and SEPARATOR_LINE.fullmatch(line.text):
                continue
            if columns.header and (
                line.number <= columns.header.number or line.text == columns.header.text
            ):
                continue
            cells = cells_of(line, columns.dialect)
            if self._is_gap(cells):
                if block:
                    yield block
                block = []
                continue
            cells = self._repaired(cells)
            row = self._row(cells, line.number)
            if self._is_comment(line.text, cells, isinstance(row, _Row), bool(block)):
                self.comments += 1
                if block and _NEW_SENTENCE.match(line.text):
                    yield block
                    block = []
            elif not self._is_no_word(cells):
                if isinstance(row, _Row) and self._begins_sentence(cells) and block:
                    yield block
                    block = []
                block.append(row)
                self._check_limits(row, len(block))
        if block:
            yield block

    def _is_gap(self, cells: list[str]) -> bool:
        """An empty row, even one that a table's own columns still number, or a new document."""
        columns = self._columns
        numbering = (columns.index, *columns.groups) if len(cells) >= columns.width else ()
        return DOCUMENT_START in cells[: columns.word + 1] or not any(
            cell for i, cell in enumerate(cells) if i not in numbering
        )

    def _repaired(self, cells: list[str]) -> list[str]:
        """Undo tabs that only line columns up, and a split at an unquoted comma in the word."""
        columns = self._columns
        extra = len(cells) - columns.width
        if extra <= 0 or not any(cells[columns.width :]):
            return cells
        if columns.dialect.delimiter == "\t":
            packed = [cell for cell in cells if cell]
            return packed if len(packed) == columns.width else cells
        word = cells[columns.word : columns.word + extra + 1]
        if columns.dialect.delimiter == " " or (any(word) and not "".join(word).isdigit()):
            return cells
        joined = columns.dialect.delimiter.join(word)
        return [*cells[: columns.word], joined, *cells[columns.word + extra + 1 :]]

    def _row(self, cells: list[str], line: int) -> _Row | BadRow:
        columns = self._columns
        cell = cells[columns.tag] if len(cells) > max(columns.word, columns.tag) else ""
        tag: str | None = cell
        if columns.prefixed:
            tag = OUTSIDE if cell in NO_TAG else standard(cell)
        surplus = cells[columns.width :]
        if not cell:
            fault = f"“{excerpt(' '.join(cells).strip())}” has no tag in column {columns.tag + 1}"
        elif any(map(standard if columns.prefixed else bool, surplus)):
            fault = f"it has {len(cells)} columns, where other rows have {columns.width}"
        elif tag is None:
            fault = f"“{excerpt(cell)}” is not a tag such as O, B-PER or I-PER"
        else:
            return _Row(cells[columns.word], tag, line)
        return BadRow(self._name, line, fault)

    def _is_comment(self, text: str, cells: list[str], valid: bool, inside: bool) -> bool:
        """A comment starts with #, and so can a word. Where unsure, it is a row, so a fault shows.

        `valid` says that the line reads as a row, and `inside` that a sentence has begun.
        """
        columns = self._columns
        if not cells[0].startswith("#"):
            return False
        if columns.word > 0:
            return not inside or text.startswith("# ")
        if cells[0].lstrip("#")[:1].strip():  # a hashtag, or a comment with no space
            wordy = len(cells) > columns.width or "=" in cells[0]
            return wordy and not (valid or inside or any(map(standard, cells)))
        delimiter = columns.dialect.delimiter
        if valid and delimiter in text and (columns.prefixed or cells[columns.tag] in columns.tags):
            return delimiter == " " and len(cells) > columns.width
        return not inside or "=" in text or (delimiter != " " and text.startswith("# "))

    def _is_no_word(self, cells: list[str]) -> bool:
        """CoNLL-U's rows such as 1-2 and 8.1, which only regroup or imply words."""
        at = self._columns.index
        if at is None or at >= len(cells) or cells[at].isdigit():
            return False
        return cells[at].replace("-", "").replace(".", "").isdigit()

    def _begins_sentence(self, cells: list[str]) -> bool:
        columns = self._columns
        named = {at: cells[at] for at in columns.groups if at < len(cells) and cells[at]}
        begins = any(self._groups.get(at) != value for at, value in named.items())
        self._groups |= named
        if columns.index is not None and (cell := cells[columns.index][:9]).isdecimal():
            begins |= int(cell) <= min(self._index, 1)
            self._index = int(cell)
        return begins

    def _check_limits(self, row: _Row | BadRow, length: int) -> None:
        self._words += 1
        if isinstance(row, _Row) and row.tag not in self._tags:
            self._tags.add(row.tag)
            limits.CONLL_TAGS.check(len(self._tags), f"{self._name}, line {row.line}")
        for limit, amount in (
            (limits.CONLL_WORDS, self._words),
            (limits.CONLL_SENTENCE, length),
        ):
            if amount > (limit.shared or limit.local):
                limit.check(amount, f"{self._name}, line {row.line}")
