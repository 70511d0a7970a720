"""A sheet of an Excel workbook as lines of CSV, so that the rules for any table apply to it."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, time
from typing import Any

from tokviz.base import limits
from tokviz.base.errors import TokvizError, first_line
from tokviz.files.decoding import NotText
from tokviz.files.reader import Line
from tokviz.files.reading import Ambiguous
from tokviz.files.sources import Blocks
from tokviz.text.visible import excerpt

ZIP = b"PK\x03\x04"

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?r="([A-Z]{1,3})([0-9]{1,9})"[^<>]*(?<!/)>')


class SheetLines:
    """One line for each row of a sheet, numbered as Excel numbers them."""

    def __init__(self, blocks: Blocks, sheet: str | None = None) -> None:
        self.name, self.done = blocks.name, 0.0
        title, self._rows = _chosen(_sheets(blocks.whole(), self.name), sheet, self.name)
        self.detected = ["Excel workbook", f"sheet '{excerpt(title)}'"]

    def __iter__(self) -> Iterator[Line]:
        for number, row in enumerate(self._rows, 1):
            self.done = number / len(self._rows)
            cells = [_written(value) for value in row]
            quoted = ['"' + cell.replace('"', '""') + '"' for cell in cells]
            yield Line(number, ",".join(quoted) if any(cells) else "", "\n")


def _sheets(content: bytes, name: str) -> dict[str, Any]:
    """The visible sheets that hold anything, by title."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        _check_size(zipfile.ZipFile(io.BytesIO(content)), name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [
            book.get_sheet_by_name(about.name)
            for about in book.sheets_metadata
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
        ]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise TokvizError(
            f"{name} is a damaged Excel workbook or zip archive ({first_line(error)}). "
            "Save it again as .xlsx or CSV."
        ) from None
    return {sheet.name: sheet for sheet in sheets if sheet.height}


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    """The library lays a sheet out in memory up to its farthest cell, however empty it is."""
    if "xl/workbook.xml" not in archive.namelist():
        raise NotText(
            f"{name} is a zip archive, or an office file other than an Excel .xlsx. "
            "Unpack it, or save it as .xlsx, CSV or plain text."
        )
    limits.WORKBOOK_SIZE.check(sum(p.file_size for p in archive.infolist()), f"{name}, unpacked")
    for part in archive.namelist():
        if part.startswith("xl/worksheets/"):
            columns, last = set(), 0
            for cell in _FILLED_CELL.finditer(archive.read(part)):
                columns.add(cell[1])
                last = max(last, int(cell[2]))
            widest = max(map(_column_number, columns), default=0)
            limits.SHEET_CELLS.check(widest * last, f"{name}, up to its farthest cell")


def _column_number(letters: bytes) -> int:
    """A column's number from 1.

    >>> _column_number(b"C"), _column_number(b"AA")
    (3, 27)
    """
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _chosen(sheets: dict[str, Any], wanted: str | None, name: str) -> tuple[str, list[list[Any]]]:
    if not sheets:
        raise NotText(f"{name} has no text. Check that it was saved whole.")
    listed = ", ".join(f"'{excerpt(title)}'" for title in sheets)
    if wanted is None and len(sheets) > 1:
        choices = {title: title for title in sheets}
        question = f"Which sheet of {name} holds the rows?"
        raise Ambiguous(question, "sheet", choices, f"--sheet, one of {listed}", name)
    for title, sheet in sheets.items():
        if wanted is None or title.casefold() == wanted.casefold():
            return title, sheet.to_python(skip_empty_area=False)
    raise TokvizError(f"{name} has no sheet {wanted!r} with rows in it. Choose from {listed}.")


def _written(value: Any) -> str:
    """A cell's value as text. Excel keeps every number as a float, to 15 digits.

    >>> [_written(value) for value in (5.0, 0.1 + 0.2, True, date(2024, 5, 1))]
    ['5', '0.3', 'TRUE', '2024-05-01']
    """
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    return value.isoformat() if isinstance(value, date | time) else str(value)
