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
    shipped_words: int = 0  # counted beside the text's own `words`, when those are too few
    first_layer: int = 0

    def best(self, layer: int | None = None, head: int | None = None) -> Head:
        """The best head with the numbers that are given; with no ranking, the first."""
        fitting = (s for s in self.heads if layer in (None, s.layer) and head in (None, s.head))
        first = Head(self.first_layer if layer is None else layer, head or 0)
        return next((scored.which for scored in fitting), first)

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
        said = f"{str(best.which).capitalize()} does most to join split words: {figures}."
        if best.low <= 0:
            said = f"No head clearly joins split words here. In the best, {best.which}, {figures}."
        if not self.shipped_words:
            return said
        return (
            f"{said} This text has only {phrases.count(self.words, 'split word')}, so "
            f"{self.shipped_words} more from shipped sentences were counted too."
        )


def rank_heads(heads: Heads) -> Ranking:
    """Rank by attention from a word's later pieces to its earlier ones, minus the control.

    A pair of pieces d tokens apart is matched by the head's mean weight over all pairs d apart
    that lie in different words. Start and end tokens are in no pair.
    """
    own, first = len(heads.rows.fragmented), heads.layers[0]
    texts = (heads, *heads.helpers)
    sizes = np.array([len(word.tokens) for text in texts for word in text.rows.fragmented])
    if heads.part == "cross":
        reason = "Cross attention runs between two texts, so its heads are not ranked."
        return Ranking((), 0, reason, first_layer=first)
    if len(sizes) < FEWEST_WORDS:
        reason = (
            f"Too few split words to rank the heads: this text has {own or 'none'}. "
            "Add a rare word or a name."
        )
        return Ranking((), own, reason, first_layer=first)
    within = np.zeros((*heads.shape, len(sizes)))
    control = np.zeros_like(within)
    for distance in range(1, sizes.max()):
        inside, across = zip(*(_pairs(text, distance) for text in texts), strict=True)
        within += np.concatenate(inside, axis=-1)
        if (between_words := np.concatenate(across, axis=-1)).size:
            pairs_in_word = (sizes - distance).clip(min=0)
            control += between_words.mean(-1, keepdims=True) * pairs_in_word
    pieces = sizes - 1
    low, high = _interval(within - control, pieces)
    share, expected = within.sum(-1) / pieces.sum(), control.sum(-1) / pieces.sum()
    rows = np.stack([share - expected, share, expected, low, high], axis=-1).reshape(-1, 5).tolist()
    scores = [HeadScore(*head, *row) for head, row in zip(heads.every, rows, strict=True)]
    scores.sort(key=lambda scored: -scored.score)
    return Ranking(tuple(scores), own, None, len(sizes) - own, first)


def _pairs(text: Heads, distance: int) -> tuple[np.ndarray, np.ndarray]:
    """The weights that go so far back: summed in each split word, and each one across words."""
    axis = text.rows
    word_of = np.array(axis.word_ids)
    own = ~np.isin(np.arange(len(word_of)), axis.added)
    weights = np.diagonal(text.weights, -distance, axis1=2, axis2=3)
    later, earlier = word_of[distance:], word_of[:-distance]
    split = np.array([word_of[word.tokens[0]] for word in axis.fragmented])
    inside = (later == earlier)[:, None] & (later[:, None] == split)  # by pair and word
    across = (later != earlier) & own[distance:] & own[:-distance]
    return weights @ inside.astype(weights.dtype), weights[..., across]


def _interval(totals: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """Resample the words, with a fixed seed."""
    count = len(pieces)
    drawn = np.random.default_rng(0).multinomial(count, [1 / count] * count, _RESAMPLES).T
    return np.percentile(totals @ drawn / (pieces @ drawn), [2.5, 97.5], axis=-1)
