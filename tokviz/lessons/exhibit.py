"""What a lesson or a section of the term report has to show, before it is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tokviz.base.stats import Estimate
from tokviz.tokens.record import Tokenization
from tokviz.tokens.spelling import spelled
from tokviz.tokens.tokenizer import Tokenizer


class Bar(NamedTuple):
    """One figure."""

    label: str
    estimate: Estimate
    control: bool = False


@dataclass(frozen=True)
class Bars:
    """Figures in one unit. `style` is how to write them, as a format such as ".0%"."""

    unit: str
    bars: Sequence[Bar]
    style: str = ".2f"

    def written(self, estimate: Estimate) -> str:
        """A figure, with its interval if it has one.

        >>> Bars("", [], ".0%").written(Estimate(0.5, 0.4, 0.6))
        '50% (40% to 60%)'
        """
        value, low, high = (f"{x:{self.style}}" for x in vars(estimate).values())
        return value if low == high else f"{value} ({low} to {high})"


class Line(NamedTuple):
    """A value for each layer, from 0."""

    label: str
    values: Sequence[float]
    control: bool = False


class Spelling(NamedTuple):
    """A word to step through, as a detail."""

    text: str
    tokenizer: str


class Link(NamedTuple):
    """The page that shows more, and its URL parameters."""

    route: str
    settings: Mapping[str, object]


@dataclass(frozen=True)
class Exhibit:
    """A headline and its evidence. `details` are records that other pages' views can draw."""

    headline: str
    bars: Bars | None = None
    layers: Mapping[str, Sequence[Line]] = field(default_factory=dict)  # cosines, by title
    tokens: Mapping[str, Tokenization] = field(default_factory=dict)  # by heading
    rows: Sequence[Mapping[str, Any]] = ()
    notes: Sequence[str] = ()
    link: Link | None = None
    details: Sequence[object] = ()


def split_of(ids: Sequence[int], tok: Tokenizer) -> str:
    """Ids as one line of labels, for a table."""
    return spelled(tok.entry(token_id).label for token_id in ids)
