"""How far apart two sets of documents are in their tokens, and how far chance alone puts them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

SHUFFLES = 60


def jensen_shannon(a: np.ndarray, b: np.ndarray) -> float:
    """The divergence of two lists of counts, in bits: 0 when alike, 1 when they share nothing.

    >>> jensen_shannon(np.array([2, 2]), np.array([1, 1])), jensen_shannon(*np.eye(2))
    (0.0, 1.0)
    """
    if not (a.any() and b.any()):
        return float(a.any() or b.any())
    p, q = a / a.sum(), b / b.sum()
    return max(0.0, _entropy((p + q) / 2) - (_entropy(p) + _entropy(q)) / 2)


def _entropy(shares: np.ndarray) -> float:
    shares = shares[shares > 0]
    return float(-(shares * np.log2(shares)).sum())


class Pool:
    """Documents as token counts, ready to be split into two sets in any way.

    `ids` is the distinct ids that occur, and every list of counts is in its order.
    """

    def __init__(self, rows: Sequence[Sequence[int]]) -> None:
        flat = np.fromiter(chain.from_iterable(rows), np.int64)
        present = np.bincount(flat) > 0
        self.ids = np.flatnonzero(present)
        self._tokens = (present.cumsum() - 1)[flat]
        self._lengths = np.fromiter(map(len, rows), np.int64)
        self._total = np.bincount(self._tokens, minlength=len(self.ids))

    def counts(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The token counts of the documents where `chosen` is true, and of the others."""
        some = np.bincount(self._tokens[np.repeat(chosen, self._lengths)], minlength=len(self.ids))
        return some, self._total - some

    def divergences(self, splits: np.ndarray) -> np.ndarray:
        """The divergence under each split."""
        return np.array([jensen_shannon(*self.counts(chosen)) for chosen in splits])


def splits(first: int, total: int, seed: int) -> np.ndarray:
    """Random ways to choose `first` of `total` documents, a row of truth values for each."""
    generator = np.random.default_rng(seed)
    return np.array([generator.permutation(total) < first for _ in range(SHUFFLES)])


@dataclass(frozen=True)
class Control:
    """What a figure is under random splits: its mean, and the range of 95% of them."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, values: np.ndarray) -> "Control":
        low, high = np.percentile(values, [2.5, 97.5])
        return cls(float(values.mean()), float(low), float(high))
