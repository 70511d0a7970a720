"""What a check reports, and the fixes that it offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tokviz.base import findings
from tokviz.features.templates.answers import Spelled
from tokviz.features.templates.filling import Row
from tokviz.features.templates.skeleton import Edit, Span, apply_edits

Swaps = Mapping[str, Mapping[str, str]]

TITLES = {
    "trailing_space": "Trailing space",
    "seam": "Seam",
    "fragmented": "Fragmented word",
    "invisible": "Unseen character",
    "line_ending": "Line ending",
    "special_token": "Control token in a value",
    "foreign_marker": "Foreign marker",
    "double_start": "Double start token",
    "unknown_token": "Unknown token",
    "whitespace_lost": "Lost white space",
    "over_budget": "Over the window",
}
KINDS = tuple(TITLES)


@dataclass(frozen=True)
class Fix:
    """Edits to the template's text, and for each slot the values to swap for others."""

    description: str
    edits: tuple[Edit, ...] = ()
    values: Swaps = field(default_factory=dict, repr=False)

    def template(self, text: str) -> str:
        """The template's text, fixed."""
        return apply_edits(text, self.edits)

    def rows(self, rows: Sequence[Row]) -> list[Row]:
        """The rows of values, fixed."""
        return swap_values(rows, self.values)


@dataclass(frozen=True)
class Finding(findings.Finding):
    """Something in a prompt that its author is unlikely to have meant.

    `start` and `end` index the template's text; a finding in a value points at its slot. They are
    None for text that a chat template wrote. `before` and `after` are the tokens around the place
    in the first of `rows`, as they are and after the fix.
    """

    place: str
    start: int | None
    end: int | None
    affected: int  # how many rows of values
    rows: tuple[int, ...]  # the first few of them, counted from 0
    focus: Span  # the place in the first of those rows' prompts
    before: Spelled
    after: Spelled | None
    fix: Fix | None


def swap_values(rows: Sequence[Row], swaps: Swaps) -> list[Row]:
    """The rows, with every value that `swaps` lists for its slot replaced.

    >>> swap_values([{"a": "x ", "b": "x "}], {"a": {"x ": "x"}})
    [{'a': 'x', 'b': 'x '}]
    """

    def swapped(name: str, value: object) -> object:
        return swaps[name].get(value, value) if name in swaps and type(value) is str else value

    if not swaps:
        return list(rows)
    return [{name: swapped(name, value) for name, value in row.items()} for row in rows]
