"""From the first lines of a table to its layout: delimiter, quoting, title and header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count
from tokviz.files.columns import column_names, could_name, is_header, is_number, usual_names
from tokviz.files.delimited import Dialect, Record, records
from tokviz.files.reader import Line
from tokviz.files.reading import DELIMITER_NAMES, DELIMITERS, Ambiguous, Reading
from tokviz.text.visible import excerpt

_USUAL = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
TABLE_SUFFIXES = frozenset(_USUAL)
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\1*')  # Excel's own
_TITLE_ROWS = 20  # how far down a header is looked for


@dataclass(frozen=True)
class TableLayout:
    """How a table is written. `start` is the line of its header, or else of its first row."""

    dialect: Dialect
    columns: tuple[str, ...]
    header: bool
    start: int

    def detected(self, delimited: bool = True) -> list[str]:
        """The layout in words. A spreadsheet's cells are not `delimited`."""
        found = [count(len(self.columns), "column")]
        if delimited and self.dialect.delimiter:
            found[0] += f" {self.dialect.described}"
        found.append(f"header on line {self.start}" if self.header else "no header")
        if self.start > 1:
            found.append(f"{count(self.start - 1, 'line')} above the table left out")
        return found if self.dialect.quotes else [*found, "quotation marks kept as text"]


@dataclass(frozen=True)
class Trial:
    """The sample under one dialect: its rows from the table's top, and how well they fit."""

    dialect: Dialect
    rows: list[Record]
    above: list[Record]
    width: int
    header: bool | None

    @property
    def fit(self) -> float:
        """The share of rows that have the table's width and sound quoting."""
        good = sum(0.9 if row.stray else 1 for row in self.rows if fits(row.cells, self.width))
        return good / len(self.rows)

    @property
    def prose(self) -> bool:
        """Whether the delimiter is used as punctuation is: before a space, or inside a number."""
        inner = [
            cell.startswith(" ") or (before[-1:].isdigit() and cell[:1].isdigit())
            for row in self.rows
            for before, cell in zip(row.cells, row.cells[1:], strict=False)
        ]
        return self.dialect.delimiter != "\t" and (
            self.dialect.spaced or sum(inner) > 0.8 * len(inner)
        )


def fits(cells: Sequence[str], width: int) -> bool:
    """Whether a row has a table's width, but for empty cells at its end."""
    return len(cells) == width or (len(cells) > width and not "".join(cells[width:]).strip())


def detect_layout(
    sample: Sequence[Line], reading: Reading, name: str, suffix: str, expected: Collection[str]
) -> TableLayout:
    """Work out what `reading` leaves open. `expected` names columns that the caller looks for."""
    trial = best_trial(sample, reading, name, suffix, expected)
    limits.TABLE_COLUMNS.check(trial.width, name)
    top = trial.rows[0]
    header = trial.header if reading.header is None else reading.header
    if header is None and trial.width == 1 and suffix not in _USUAL:
        header = False  # a plain list
    if header is None:
        shown = excerpt(", ".join(top.cells), 60)
        raise Ambiguous(
            f"Is line {top.line} of {name} ({shown}) a header?",
            "header",
            {"It names the columns": True, "It is a row like the others": False},
            "--header or --no-header",
            name,
        )
    if trial.above and not header and not _set_apart(trial.above[-1], top):
        raise Ambiguous(
            f"Line {trial.above[0].line} of {name} has fewer cells than the rows below it. "
            "Is it a title?",
            "skip_lines",
            {"It is a title": top.line - 1, "It is a row": 0},
            f"--skip-lines {top.line - 1}, or fix the row",
            name,
        )
    names = column_names(top.cells[: trial.width] if header else [""] * trial.width)
    return TableLayout(trial.dialect, names, header, top.line)


def best_trial(
    sample: Sequence[Line], reading: Reading, name: str, suffix: str, expected: Collection[str]
) -> Trial:
    """Try every delimiter that `reading` allows, and keep the one that fits best."""
    if hint := SEPARATOR_LINE.fullmatch(sample[0].text):
        sample, reading = sample[1:], replace(reading, delimiter=reading.delimiter or hint[1])
    delimiters = DELIMITERS.values() if reading.delimiter is None else [reading.delimiter]
    trials = [trial for d in delimiters if (trial := _try(sample, d, reading, expected))]
    if not trials:
        raise TokvizError(f"{name} has no rows. Check that it was saved whole.")
    return trials[0] if len(trials) == 1 else _best(trials, name, suffix)


def _try(
    sample: Sequence[Line], delimiter: str, reading: Reading, expected: Collection[str]
) -> Trial | None:
    quotes = _uses_quotes(sample, delimiter) if reading.quotes is None else reading.quotes
    dialect = Dialect(delimiter, quotes)
    if delimiter not in ("", "\t") and _always_spaced(sample, dialect):
        dialect = replace(dialect, spaced=True)
    rows = [row for row in records(sample, dialect) if not row.blank]
    if not rows:
        return None
    top = 0 if reading.skip_lines is not None else _top(rows, expected, reading.header)
    rows, above = rows[top:], rows[:top]
    width = len(rows[0].cells)
    while width > 1 and not any("".join(row.cells[width - 1 : width]).strip() for row in rows):
        width -= 1
    header = is_header([row.cells[:width] for row in rows], expected)
    return Trial(dialect, rows, above, width, header)


def _uses_quotes(sample: Sequence[Line], delimiter: str) -> bool:
    """A program that quotes cells leaves no bare quotation mark. Many with tabs never quote."""
    if delimiter not in ("", "\t"):
        return True
    wrapped = []
    for line, row in _with_lines(sample, Dialect(delimiter)):
        if '"' in line.text:
            literal = Dialect(delimiter).split(line.text)
            kept = row.stray or any('"' in cell and cell in literal for cell in row.cells)
            wrapped.append(not kept)
    return wrapped.count(True) >= wrapped.count(False)


def _with_lines(sample: Sequence[Line], dialect: Dialect) -> list[tuple[Line, Record]]:
    return [(sample[row.line - sample[0].number], row) for row in records(sample, dialect)]


def _always_spaced(sample: Sequence[Line], dialect: Dialect) -> bool:
    spaced = replace(dialect, spaced=True)
    lines = [line.text for line, row in _with_lines(sample, spaced) if len(row.cells) > 1]
    tight = re.compile(re.escape(dialect.delimiter) + r'[^ "]')
    bare = "\n".join(re.sub(r'"[^"]*"?', '"', text) for text in lines)
    return dialect.delimiter + " " in bare and not tight.search(bare)


def _filled(row: Record) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _set_apart(title: Record, top: Record) -> bool:
    return top.line - title.line > 1 or title.cells[0].startswith("#")


def _top(rows: list[Record], expected: Collection[str], header: bool | None) -> int:
    """The index of the table's first row. Only rows that cannot be its own are passed over."""
    width = Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]
    if width == 1 and len(rows[0].cells) > 1:
        return 0
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        if width == 1:
            titled = index and _set_apart(rows[index - 1], row) and len(rows) > index + 1
            if titled and not is_header([r.cells for r in rows], expected):
                return index if is_header([r.cells for r in rows[index:]], expected) else 0
            continue
        below = [r.cells for r in rows[index:]]
        comment = row.cells[0].startswith("# ")
        if comment and is_header(below[1:] or below, expected):
            continue
        if _filled(row) < 2 and not (fits(row.cells, width) and _is_own(rows, index, expected)):
            continue
        if _spans_columns(row, below[1:], expected):
            continue
        if (later := _after_notes(rows, index, expected)) > index:
            return later
        if len(row.cells) >= width - 1 and _is_header_at(below, expected, header):
            return index
        if len(row.cells) != width and _is_header_at(below[1:], expected, None):
            continue
        return index
    return 0


def _spans_columns(row: Record, below: Sequence[Sequence[str]], expected: Collection[str]) -> bool:
    """Whether a row is the upper half of a header, whose merged cells were saved as empty ones."""
    return (
        _is_header_at(below, expected, None)
        and all(cell.strip() and could_name(cell) and not is_number(cell) for cell in below[0])
        and _filled(row) < len(below[0]) == len(row.cells)
        and usual_names(row.cells, expected) <= usual_names(below[0], expected)
    )


def _is_header_at(
    rows: Sequence[Sequence[str]], expected: Collection[str], header: bool | None
) -> bool:
    if len(rows) < 2 or not fits(rows[0], len(rows[1])):
        return False
    found = is_header(rows, expected)
    return bool(found or (header and found is None))


def _is_own(rows: list[Record], index: int, expected: Collection[str]) -> bool:
    """Whether a full-width row with one filled cell belongs to the table, or is a padded title."""
    if all(_filled(row) < 2 for row in rows) or not rows[index].cells[0].strip():
        return True
    wider = next((i for i in range(index, len(rows)) if _filled(rows[i]) > 1), None)
    if wider is None:
        return True
    cells = rows[wider].cells
    names = all(could_name(cell) and not is_number(cell) for cell in cells)
    below = is_header([row.cells for row in rows[wider:]], expected)
    return not (_set_apart(rows[wider - 1], rows[wider]) or below or (names and below is None))


def _after_notes(rows: list[Record], index: int, expected: Collection[str]) -> int:
    """The index of a sure header that a blank line sets apart from notes, or else `index`."""
    top = rows[index].cells
    sound = is_header([row.cells for row in rows[index:]], expected) and not any(
        ":" in cell or is_number(cell) for cell in top
    )
    for later in range(index + 1, min(len(rows) - 1, _TITLE_ROWS)):
        below = [row.cells for row in rows[later:]]
        if _set_apart(rows[later - 1], rows[later]) and _filled(rows[later]) > 1:
            better = not sound or usual_names(below[0], expected) > usual_names(top, expected)
            return later if better and _is_header_at(below, expected, None) else index
    return index


def _best(trials: list[Trial], name: str, suffix: str) -> Trial:
    """The delimiter that gives the most even table, or one column where none gives a table."""
    single = trials[-1]
    tables = [t for t in trials[:-1] if len(t.rows[0].cells) > 1 and _is_table(t, single, suffix)]
    if not tables:
        return single

    def merit(trial: Trial) -> tuple[float, ...]:
        even = round(trial.fit * len(trial.rows) / max(len(t.rows) for t in tables), 1)
        tab = trial.dialect.delimiter == "\t" and bool(trial.header or not trial.above)
        return trial.fit > 0.8, tab, bool(trial.header), not trial.prose, even, trial.fit

    best = max(tables, key=merit)
    rivals = [trial for trial in tables if merit(trial) == merit(best)]
    if len(rivals) > 1 and best.header:
        rivals = [t for t in rivals if t.width == max(rival.width for rival in rivals)]
    if len(rivals) == 1:
        return rivals[0]
    names = [DELIMITER_NAMES[trial.dialect.delimiter] for trial in rivals]
    raise Ambiguous(
        f"What separates the columns of {name}?",
        "delimiter",
        {word.capitalize(): DELIMITERS[word] for word in names},
        " or ".join(f"--delimiter {word}" for word in names),
        name,
    )


def _is_table(trial: Trial, single: Trial, suffix: str) -> bool:
    """Whether a delimiter makes columns, or only happens to stand in the text."""
    delimiter = trial.dialect.delimiter
    above = single.header and single.rows[0].line < trial.rows[0].line and not trial.header
    if above and (trial.prose or trial.fit < 0.9):
        return False  # the supposed title is the name of the only column
    if trial.header:
        return trial.fit >= 0.5 or delimiter in ("\t", _USUAL.get(suffix))
    if len(trial.rows) < len(single.rows) / 2 and trial.above:
        return False
    columns = zip(*(row.cells for row in trial.rows if fits(row.cells, trial.width)), strict=False)
    if trial.prose and not any(all(map(is_number, column)) for column in columns):
        return False
    if suffix in _USUAL or delimiter == "\t":
        return trial.fit >= 0.5 or (not trial.prose and delimiter == _USUAL.get(suffix))
    return trial.fit >= 0.9 and not (trial.prose and not trial.dialect.spaced)
