"""A CoNLL line as cells. Only spaces and tabs are white space: a no-break space can be a word."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tokviz.features.inputs.tags import standard

SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "pipe", " ": "space"}

_BLANK = " \t\r"
_GAP = re.compile(r"[ \t]+")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


@dataclass(frozen=True)
class Splitter:
    """`quotes` matters for tabs and spaces, where a quotation mark is usually just a word."""

    delimiter: str
    quotes: bool = False

    def __call__(self, text: str) -> list[str]:
        if self.delimiter == " " or (self.delimiter == "\t" and "\t" not in text.rstrip(_BLANK)):
            cells = _GAP.split(text.strip(_BLANK))
        elif self.delimiter != "\t" and '"' in text:
            return [cell.strip(_BLANK) for cell in _csv_cells(text, self.delimiter)]
        else:
            cells = [cell.strip(_BLANK) for cell in text.split(self.delimiter)]
        if self.quotes:
            return [c[1:-1].replace('""', '"') if _QUOTED.fullmatch(c) else c for c in cells]
        return cells


def find_splitter(texts: Sequence[str], given: str | None) -> Splitter:
    """Tabs if half of the lines have one, or else the separator that most lines have."""
    shares = {d: sum(d in text.rstrip(_BLANK) for text in texts) for d in SEPARATORS}
    likeliest = "\t" if 2 * shares["\t"] >= len(texts) else max(shares, key=shares.__getitem__)
    plain = Splitter(given or likeliest)
    marked = [cell for text in texts if '"' in text for cell in plain(text) if '"' in cell]
    # A spreadsheet writes the word " as """", and R quotes every cell, tags included.
    quotes = all(map(_QUOTED.fullmatch, marked)) and any(
        cell == '""""' or (standard(cell[1:-1]) and len(marked) >= len(texts)) for cell in marked
    )
    return Splitter(plain.delimiter, quotes)


def _csv_cells(text: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([text], delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:
        return text.split(delimiter)
