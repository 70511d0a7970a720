"""What a check reports, and the fixes that it offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tokviz.base import findings
from tokviz.prompts.answers import Spelled
from tokviz.prompts.templates.outlines import Row
from tokviz.prompts.templates.slots import Edit, Span, apply_edits

Swaps = Mapping[str, Mapping[str, str]]


class Kind(NamedTuple):
    """A kind of finding: a label for it, and what it means in a sentence."""

    title: str
    summary: str


# By what is at stake: the model misses text, then misreads turns, then words; last come savings.
ABOUT = {
    "server_truncates": Kind("Cut by the server", "The server drops or refuses some text."),
    "server_differs": Kind("The server differs", "The server builds another prompt."),
    "content_lost": Kind("Never sent", "Part of the request never reaches the model."),
    "over_window": Kind("Too long for the model", "The prompt is too long for the model."),
    "over_budget": Kind("Over the window", "The prompt is too long for the window."),
    "special_token": Kind("Special token in a value", "A value can end or forge a turn."),
    "double_encoded": Kind("Encoded twice", "Some data reaches the model encoded twice."),
    "double_start": Kind("Two start tokens", "The model gets its start token twice."),
    "foreign_marker": Kind("Another model's marker", "Chat markers reach the model as plain text."),
    "unknown_token": Kind("Unknown token", "The model cannot read some of the characters."),
    "partial_token": Kind("Cut-off token", "The prompt stops in the middle of a token."),
    "trailing_space": Kind("Trailing space", "The prompt ends in a stray space."),
    "whitespace_lost": Kind("Lost white space", "The model never sees the prompt's layout."),
    "cost_rise": Kind("Costs more", "The bill rises by more than is allowed."),
    "short_prefix": Kind("Little can be cached", "Little of the prompt can be cached."),
    "invisible": Kind("Invisible character", "The prompt holds characters that you cannot see."),
    "line_ending": Kind("Line ending", "Windows line endings change the tokens."),
    "seam": Kind("Merged value", "A value merges with the text beside it."),
    "literal_escape": Kind("Stray backslash", "A backslash stands where white space was meant."),
    "fragmented": Kind("Fragmented word", "A word takes more tokens than it needs."),
    "logit_bias": Kind("Biased tokens", "The request favours or bans some tokens."),
}
KINDS = tuple(ABOUT)
TITLES = {kind: about.title for kind, about in ABOUT.items()}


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
    in the first of `rows`, as they are and after the fix. Text that is in no prompt has none.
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
    summary: str = ""  # one short sentence, for a headline

    @property
    def rank(self) -> tuple[bool, int, int]:
        """A key that sorts the finding with the most at stake first."""
        return self.severity == "note", KINDS.index(self.kind), -self.affected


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
