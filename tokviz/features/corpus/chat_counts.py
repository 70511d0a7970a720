"""What a scan finds in the conversations of a corpus, under one tokenizer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tokviz.features.corpus.lengths import Lengths

LISTED = 1_000  # rows that are kept for each kind of fault

# What can be wrong with a row, in words that follow "2 conversations have".
FAULTS = {
    "cut": "an answer that is cut off",
    "empty": "an empty answer, or none",
    "unended": "an answer with no end token",
    "lost": "tools or tool calls that the chat template leaves out",
    "rejected": "messages that the chat template rejects",
}


class Place(NamedTuple):
    """Where a row is."""

    file: str
    line: int


class FaultyRows(NamedTuple):
    """How many rows have a fault, and where up to `LISTED` of them are."""

    total: int
    places: tuple[Place, ...]


class Shown(NamedTuple):
    """One conversation, token by token. `trained` holds ranges of tokens."""

    place: Place
    labels: tuple[str, ...]
    trained: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Trained:
    """The answers. Nothing here depends on a maximum length, so that can change."""

    starts: Lengths  # how many tokens stand before each answer
    ends: Lengths  # the same, through its last token
    reach: Lengths  # of each conversation, through its last answer
    farthest: tuple[tuple[int, Place], ...]  # the rows of greatest reach, in the files' order
    empty: FaultyRows
    unended: FaultyRows
    shown: Mapping[str, Shown]  # by why: "first", "longest", or a kind of fault

    @property
    def tokens(self) -> int:
        return self.ends.tokens - self.starts.tokens

    def kept(self, maximum: int) -> int:
        """The trained tokens that are left when every conversation is cut at a maximum."""
        return self.ends.kept(maximum) - self.starts.kept(maximum)

    def cut(self, maximum: int) -> FaultyRows:
        """The rows in which a maximum cuts off some of an answer."""
        total = sum(rows for length, rows in self.reach.counts if length > maximum)
        return FaultyRows(
            total, tuple(place for length, place in self.farthest if length > maximum)
        )


@dataclass(frozen=True)
class ChatCounts:
    """`templated` is false where only the messages' contents were counted."""

    conversations: int
    templated: bool
    estimate: bool  # by OpenAI's rule, as its chat template is not published
    lost: FaultyRows
    rejected: FaultyRows
    rejection: str  # the chat template's words for the first
    trained: Trained | None  # None where it was not asked for

    def faults(self, maximum: int) -> dict[str, FaultyRows]:
        """The rows with each of the `FAULTS` that was looked for."""
        if (trained := self.trained) is None:
            return {"lost": self.lost, "rejected": self.rejected}
        rows = trained.cut(maximum), trained.empty, trained.unended, self.lost, self.rejected
        return dict(zip(FAULTS, rows, strict=True))
