"""What the Unicode audit reports."""

from dataclasses import dataclass
from typing import Literal

from tokviz.base import findings

Severity = Literal["warning", "note"]

KINDS = {
    "invisible": "Invisible",
    "bidi": "Writing direction",
    "odd_space": "Odd space",
    "confusable": "Look-alike",
    "compatibility": "Has a plainer form",
    "not_nfc": "Unusually stored",
    "mojibake": "Garbled",
}


@dataclass(frozen=True, slots=True)
class Finding(findings.Finding):
    """One span of a text. A note is normal writing that may still change the tokens.

    `replacement` is the span's plain form, or None when that cannot be known.
    `hidden` is any text that the span's invisible characters spell.
    """

    start: int
    end: int
    replacement: str | None = None
    hidden: str = ""
