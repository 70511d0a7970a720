"""The statistics that several features share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

CHANCE = 0.05  # what a 95% interval leaves out

_Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations


@dataclass(frozen=True)
class Estimate:
    """A measured value with its 95% interval.

    One observation gives no interval. Its ends are then NaN, which passes no comparison, and which
    JSON writes as null.
    """

    value: float
    low: float
    high: float

    @property
    def has_interval(self) -> bool:
        """Whether there is an interval to show."""
        return not math.isnan(self.low)

    def written(self, style: str = ".2f") -> str:
        """The figure, with its interval if it has one.

        >>> Estimate(0.5, 0.4, 0.6).written(".0%"), mean([2.0]).written()
        ('50% (40% to 60%)', '2.00')
        """
        value, low, high = (f"{x:{style}}" for x in (self.value, self.low, self.high))
        return f"{value} ({low} to {high})" if self.has_interval and low != high else value


def proportion(hits: float, trials: int) -> Estimate:
    """A share, with Wilson's interval, which stays sound at 0 and at 1.

    >>> round(proportion(0, 100).high, 3)
    0.037
    """
    if trials == 0:
        return Estimate(0.0, 0.0, 1.0)
    if trials == 1:
        return Estimate(float(hits), math.nan, math.nan)
    share, pull = hits / trials, _Z**2 / trials
    middle = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(share, max(0.0, min(share, middle - half)), min(1.0, max(share, middle + half)))


def mean(values: "ArrayLike", seed: int = 0, resamples: int = 2000) -> Estimate:
    """A mean, with a seeded bootstrap interval. Pass differences for a paired interval.

    >>> mean([2.0, 2.0, 2.0])
    Estimate(value=2.0, low=2.0, high=2.0)
    """
    import numpy as np

    sample = np.asarray(values, dtype=float)
    if len(sample) == 1:
        return Estimate(float(sample[0]), math.nan, math.nan)
    generator = np.random.default_rng(seed)
    means = [generator.choice(sample, len(sample)).mean() for _ in range(resamples)]
    low, high = np.percentile(means, [2.5, 97.5])
    return Estimate(float(sample.mean()), float(low), float(high))


def difference(first: Estimate, second: Estimate, correlation: float = 0.0) -> Estimate:
    """One estimate minus another, with an interval built from both of theirs (Newcombe's way).

    >>> difference(Estimate(5, 2, 5), Estimate(1, 1, 5))
    Estimate(value=4, low=-1.0, high=4.0)
    """

    def together(one: float, other: float) -> float:
        return math.sqrt(one**2 + other**2 - 2 * correlation * one * other)

    value = first.value - second.value
    below = together(first.value - first.low, second.high - second.value)
    above = together(first.high - first.value, second.value - second.low)
    return Estimate(value, value - below, value + above)


def sign_test(one_way: int, other_way: int) -> float:
    """How often tosses of a fair coin fall at least as unevenly as this.

    >>> sign_test(5, 0), sign_test(6, 0), sign_test(3, 3)
    (0.0625, 0.03125, 1.0)
    """
    tosses, ways, as_uneven = one_way + other_way, 1, 0
    for heads in range(min(one_way, other_way) + 1):
        as_uneven += ways
        ways = ways * (tosses - heads) // (heads + 1)
    return min(1.0, 2 * as_uneven / (1 << tosses))


def paired(first: Sequence[bool], second: Sequence[bool]) -> Estimate:
    """The share right on one side minus that on the other, when both had the same questions.

    >>> paired([True, True, False, False], [True, False, False, False]).value
    0.25
    """
    pairs = list(zip(first, second, strict=True))
    return paired_counts(pairs.count((True, False)), pairs.count((False, True)), len(pairs))


def paired_counts(only_first: int, only_second: int, pairs: int) -> Estimate:
    """`paired`, from the questions that one side alone got right: only they tell the two apart.

    Counts move in whole steps, so each is given half a question of room either way. Without that,
    the interval for a dozen questions would miss the truth up to one time in seven.

    >>> paired_counts(5, 0, 5).low > 0, paired_counts(6, 0, 6).low > 0
    (False, True)
    """
    if pairs < 3:
        return Estimate((only_first - only_second) / max(pairs, 1), -1.0, 1.0)

    def share(hits: int) -> Estimate:
        low = proportion(hits - 0.5, pairs).low if hits else 0.0
        high = proportion(hits + 0.5, pairs).high if hits < pairs else 1.0
        return Estimate(hits / pairs, low, high)

    # If every question flips one way, each that did not might have flipped the other way.
    correlation = _opposed(only_first, only_second, pairs)
    found = difference(
        share(only_first), share(only_second), -1.0 if correlation is None else correlation
    )
    return _held_by_sign_test(found, only_first, only_second)


def _opposed(one: int, other: int, pairs: int) -> float | None:
    """The correlation of two counts of flips, or None if one of them has every question.

    No question can be in both counts, so when one is high by chance, the other is low.
    """
    rest = (pairs - one) * (pairs - other)
    return -math.sqrt(one * other / rest) if rest else None


def _held_by_sign_test(found: Estimate, one: int, other: int) -> Estimate:
    """With a handful of flips an interval is too bold, so the exact test has the last word."""
    low, high = max(found.low, -1.0), min(found.high, 1.0)
    if sign_test(one, other) > CHANCE:
        low, high = min(low, 0.0), max(high, 0.0)
    return Estimate(found.value, low, high)


def total_variation(one: Any, other: Any) -> Any:
    """The share of probability that must move to turn one distribution into the other.

    Both are NumPy arrays or torch tensors, with the probabilities along the last axis.

    >>> import numpy as np
    >>> float(total_variation(np.array([0.75, 0.25]), np.array([0.25, 0.75])))
    0.5
    """
    return abs(one - other).sum(-1) / 2


def overlap(reference: Sequence[int], variant: Sequence[int]) -> float:
    """The distinct ids in both, as a share of those in either (Jaccard). Order plays no part.

    >>> overlap([1, 2, 3], [3, 2, 4])
    0.5
    """
    a, b = set(reference), set(variant)
    return len(a & b) / len(a | b) if a | b else 1.0
