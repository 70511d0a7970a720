"""Which words of a text got harder to predict at the last offset, and which easier."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tokviz.base import phrases
from tokviz.models.odds import how_likely
from tokviz.models.sweep.curves import Sweep
from tokviz.text.visible import excerpt
from tokviz.tokens.words import Word

CLEAR = 1.5  # times less or more likely, under every preamble


class WordChange(NamedTuple):
    """The rise in a word's loss from offset 0, in nats: the mean and range over the preambles."""

    word: Word
    rise: float
    low: float
    high: float

    @property
    def verdict(self) -> Literal["harder", "easier", "unclear"]:
        """A change counts only if every preamble causes it."""
        if self.low >= math.log(CLEAR):
            return "harder"
        return "easier" if self.high <= -math.log(CLEAR) else "unclear"


@dataclass(frozen=True)
class WordChanges:
    """Every word of a sweep's text, punctuation included, at the sweep's last offset."""

    sweep: Sweep
    point: int
    words: tuple[WordChange, ...]

    @property
    def headline(self) -> str:
        """The result in one line."""
        real = set(self.sweep.passage.choices)
        words = [change for change in self.words if change.word in real]
        if not words or not self.sweep.offsets[self.point]:
            return self.sweep.headline
        harder, easier = ([w for w in words if w.verdict == v] for v in ("harder", "easier"))
        said = (
            f"{self.sweep.where(self.point)}, {self.sweep.model.short} finds "
            f"{len(harder) or 'none'} of your {phrases.count(len(words), 'word')} clearly harder "
            f"to predict, and {len(easier) or 'none'} easier."
        )
        if not harder:
            return said
        worst = max(harder, key=lambda change: change.rise)
        return f"{said} “{excerpt(worst.word.text)}” suffers most: it is {how_likely(worst.rise)}."


def word_changes(sweep: Sweep) -> WordChanges:
    """A word's probability is the product of its tokens', so their rises add up."""
    point = int(np.argmax(sweep.offsets))
    rises = sweep.loss[:, point] - sweep.baseline  # preambles by tokens
    changes = []
    for word in sweep.passage.words:
        by_preamble = rises[:, list(word.tokens)].sum(-1).tolist()
        changes.append(
            WordChange(word, float(np.mean(by_preamble)), min(by_preamble), max(by_preamble))
        )
    return WordChanges(sweep, point, tuple(changes))
