"""Which heads put split words back together, beyond a mere taste for nearby tokens."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tokviz.base import phrases
from tokviz.features.attention.weights import Heads
from tokviz.models.heads import Head

FEWEST_WORDS = 3

_RESAMPLES = 1_000


class HeadScore(NamedTuple):
    """`score` is `within` minus `control`; `low` and `high` are its 95% interval over the words."""

    layer: int
    head: int
    score: float
    within: float  # the share of a later piece's attention that goes to its word's earlier pieces
    control: float  # the share that goes as far back, but to other words
    low: float
    high: float

    @property
    def which(self) -> Head:
        """The head that was scored."""
        return Head(self.layer, self.head)


@dataclass(frozen=True)
class Ranking:
    """The heads, best first; or none, and `reason` says why."""

    heads: tuple[HeadScore, ...]
    words: int
    reason: str | None = None

    def best(self, layer: int | None = None, head: int | None = None) -> Head:
        """The best head with the numbers that are given; with no ranking, the rest are 0."""
        fitting = (s for s in self.heads if layer in (None, s.layer) and head in (None, s.head))
        return next((scored.which for scored in fitting), Head(layer or 0, head or 0))

    @property
    def uncontrolled(self) -> HeadScore:
        """The head that would win without the control."""
        return max(self.heads, key=lambda scored: scored.within)

    @property
    def headline(self) -> str:
        """The result in one line."""
        if self.reason:
            return self.reason
        best = self.heads[0]
        figures = (
            f"a word's later pieces give {best.within:.0%} of their attention to its earlier ones, "
            f"against {best.control:.0%} to other words that are as near"
        )
        if best.low <= 0:
            return f"No head clearly joins split words here. In the best, {best.which}, {figures}."
        return f"{str(best.which).capitalize()} does most to join split words: {figures}."


def rank_heads(heads: Heads) -> Ranking:
    """Rank by attention from a word's later pieces to its earlier ones, minus the control.

    A pair of pieces d tokens apart is matched by the head's mean weight over all pairs d apart
    that lie in different words. Start and end tokens are in no pair.
    """
    if heads.part == "cross":
        return Ranking(
            (), 0, "Cross attention runs between two texts, so its heads are not ranked."
        )
    axis = heads.rows
    word_of = np.array(axis.word_ids)
    own = np.ones(len(word_of), dtype=bool)
    own[list(axis.added)] = False
    fragmented = [word_of[word.tokens[0]] for word in axis.fragmented]
    sizes = np.array([len(word.tokens) for word in axis.fragmented])
    if len(fragmented) < FEWEST_WORDS:
        reason = (
            f"Too few fragmented words to rank the heads: this text has "
            f"{phrases.count(len(fragmented), 'word')} in pieces, and it takes {FEWEST_WORDS}. "
            "Add some rare words or names."
        )
        return Ranking((), len(fragmented), reason)
    within = np.zeros((*heads.shape, len(fragmented)))
    control = np.zeros_like(within)
    for distance in range(1, sizes.max()):
        weights = np.diagonal(heads.weights, -distance, axis1=2, axis2=3)
        later, earlier = word_of[distance:], word_of[:-distance]
        across = (later != earlier) & own[distance:] & own[:-distance]
        pairs = (later == earlier)[:, None] & (later[:, None] == fragmented)  # by pair and word
        within += weights @ pairs.astype(weights.dtype)
        control += weights[..., across].mean(-1, keepdims=True) * pairs.sum(0)
    pieces = sizes - 1
    low, high = _interval(within - control, pieces)
    inside, outside = within.sum(-1) / pieces.sum(), control.sum(-1) / pieces.sum()
    columns = (inside - outside, inside, outside, low, high)
    scores = [HeadScore(*at, *(float(c[at]) for c in columns)) for at in np.ndindex(heads.shape)]
    return Ranking(tuple(sorted(scores, key=lambda scored: -scored.score)), len(fragmented))


def _interval(totals: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """Resample the words, with a fixed seed."""
    count = len(pieces)
    drawn = np.random.default_rng(0).multinomial(count, [1 / count] * count, _RESAMPLES).T
    return np.percentile(totals @ drawn / (pieces @ drawn), [2.5, 97.5], axis=-1)
