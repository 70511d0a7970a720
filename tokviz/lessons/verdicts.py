"""The three rules that turn a measurement and its control into a verdict.

No rule knows which lesson it serves, and no lesson file can set one.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tokviz.base.phrases import times
from tokviz.base.stats import Estimate

Verdict = Literal["holds", "partly", "does not hold", "inconclusive"]

HOLDS: Verdict = "holds"
PARTLY: Verdict = "partly"
FAILS: Verdict = "does not hold"
INCONCLUSIVE: Verdict = "inconclusive"

# The smallest effects that count as mattering, the same in every lesson.
NATS = 0.1  # of loss: a token about a tenth less likely
POINTS = 0.05  # of a probability or an accuracy
ABLE = 0.5  # a model that gets less of the control right cannot do the task at all
ROUNDING = 1e-4  # a model's arithmetic is no more exact than this, so less is no difference

FACTOR = "factor"  # the style of a figure in nats, which people read as "so many times"

POINTS_MATTER = f"A difference of {100 * POINTS:.0f} percentage points would matter."
FACTOR_MATTERS = f"Making a token {times(NATS)} less likely would matter."
CONTROL = (
    "A **control** is what a measurement is compared with: the same test, without the one thing "
    "that the claim is about. A range in brackets is a 95% interval: it shows how far chance "
    "could have moved the figure."
)
BY_MARGIN = (
    "The effect is the measurement minus its control. If its whole range is above zero, the claim "
    "**holds**, or holds **partly** when the effect is too small to matter. If the range reaches "
    "zero, the claim **does not hold**, or is **inconclusive** when the range also reaches a size "
    "that would matter."
)
BY_SCALE = (
    "The result is compared with what no effect would give, and with what the claim predicts. If "
    "it gets two thirds of the way to the claim, the claim **holds**. From one third, it holds "
    "**partly**, and below that it **does not hold**. It is **inconclusive** if its range allows "
    "all three, or if the claim predicts about the same as no effect."
)
BY_CASES = (
    "A statement **holds** if it is true in every case, **partly** if in some, and **does not "
    "hold** if in none. With no case to count, it is **inconclusive**."
)
IN_PARTS = (
    "A claim in several parts holds, or does not, only if all parts agree; a mix is **partly**. "
    "Otherwise, one inconclusive part makes the whole claim **inconclusive**."
)

_MEANINGS = {
    HOLDS: "That is more than chance, and enough to matter",
    PARTLY: "That is more than chance, but it would take {} to matter",
    FAILS: "That could be chance, and it would take {} to matter",
    INCONCLUSIVE: "This test cannot tell whether that is chance, or enough to matter",
}
_PLACES = {
    HOLDS: "So it is nearer to the claim",
    PARTLY: "So it falls between the two",
    FAILS: "So it is nearer to no effect",
    INCONCLUSIVE: "It could be near either",
}


class Check(NamedTuple):
    """One part of a claim, with its verdict and the figures that decided it."""

    statement: str
    verdict: Verdict
    evidence: str


def by_margin(statement: str, effect: Estimate, matters: float, style: str = ".2f") -> Check:
    """Judge a measurement minus its control, given the least that would matter.

    >>> by_margin("", Estimate(0.04, 0.02, 0.06), matters=0.1).verdict
    'partly'
    """
    if reason := _unusable(effect):
        return untestable(statement, reason)
    if effect.low > ROUNDING:
        verdict = HOLDS if effect.value >= matters else PARTLY
    else:
        verdict = FAILS if effect.high < matters else INCONCLUSIVE
    if effect.high < -ROUNDING:
        reverse = Estimate(-effect.value, -effect.high, -effect.low)
        return Check(statement, verdict, f"It is the other way round, by {_gap(reverse, style)}.")
    meaning = _MEANINGS[verdict].format(_gap(exact(matters), style))
    return Check(statement, verdict, f"The difference is {_gap(effect, style)}. {meaning}.")


def _gap(effect: Estimate, style: str) -> str:
    """A difference in words. One between two shares is in points: "16%" would be a share of one.

    >>> _gap(Estimate(0.16, -0.04, 0.28), ".0%"), _gap(exact(1.1), FACTOR)
    ('16 percentage points (-4 to 28, allowing for chance)', 'a factor of 3')
    """
    value, low, high = (
        written(x, style).removesuffix("%") for x in (effect.value, effect.low, effect.high)
    )
    if style == FACTOR:
        size = f"a factor of {value}"
    elif style.endswith("%"):
        size = f"{value} percentage {'point' if value == '1' else 'points'}"
    else:
        size = value
    return size if low == high else f"{size} ({low} to {high}, allowing for chance)"


def written(figure: float, style: str) -> str:
    """A figure in a format such as ".0%", or as the FACTOR that so many nats stand for.

    >>> written(0.25, ".0%"), written(2.3, FACTOR), written(-0.7, FACTOR)
    ('25%', '10', '0.5')
    """
    if style != FACTOR:
        return f"{figure:z{style}}"
    return f"{math.exp(figure):.2g}" if figure < 0 else times(figure).removesuffix(" times")


def by_scale(
    statement: str, measured: Estimate, nothing: Estimate, claimed: Estimate, style: str = ".2f"
) -> Check:
    """Place a measurement between its value with no effect and the value that the claim predicts.

    >>> by_scale("", exact(0.95), nothing=exact(1), claimed=exact(0.25)).verdict
    'does not hold'
    """
    if reason := _unusable(measured, nothing, claimed):
        return untestable(statement, reason)
    if nothing.low <= claimed.high + ROUNDING and claimed.low <= nothing.high + ROUNDING:
        return untestable(statement, "Here the claim predicts about the same as no effect would.")
    place, *ends = (
        (x - nothing.value) / (claimed.value - nothing.value)
        for x in (measured.value, measured.low, measured.high)
    )
    low, high = sorted(ends)
    if low <= 1 / 3 and high >= 2 / 3:
        verdict = INCONCLUSIVE
    else:
        verdict = HOLDS if place >= 2 / 3 else FAILS if place <= 1 / 3 else PARTLY
    evidence = (
        f"The result is {measured.written(style)}. If the claim were true, it would be about "
        f"{claimed.value:{style}}, and with no effect {nothing.value:{style}}. {_PLACES[verdict]}."
    )
    return Check(statement, verdict, evidence)


def by_cases(statement: str, cases: Sequence[bool], noun: str = "cases") -> Check:
    """Count the cases in which an exact statement is true.

    >>> by_cases("", [True, False], "words")[1:]
    ('partly', 'True for 1 of 2 words.')
    """
    if not cases:
        return untestable(statement, f"There are no {noun} to count.")
    verdict = HOLDS if all(cases) else PARTLY if any(cases) else FAILS
    if len(cases) == 1:
        return Check(
            statement, verdict, f"{'True' if cases[0] else 'False'} in the one case tried."
        )
    return Check(statement, verdict, f"True for {sum(cases)} of {len(cases)} {noun}.")


def untestable(statement: str, reason: str) -> Check:
    """The check of an experiment whose premise or control failed."""
    return Check(statement, INCONCLUSIVE, reason)


def unjudged(checks: Iterable[Check]) -> list[Check]:
    """The checks of a model that cannot do the task, whose figures are no evidence either way."""
    reason = "It cannot be judged with this model."
    return [untestable(check.statement, reason) for check in checks]


def overall(checks: Iterable[Check]) -> Verdict:
    """The verdict on a whole claim."""
    verdicts = {check.verdict for check in checks}
    if PARTLY in verdicts or {HOLDS, FAILS} <= verdicts:
        return PARTLY
    return verdicts.pop() if len(verdicts) == 1 else INCONCLUSIVE


def exact(value: float) -> Estimate:
    """A value that was not sampled."""
    return Estimate(value, value, value)


def spread(values: ArrayLike) -> Estimate:
    """The mean of some controls, with the range that holds 95% of them.

    One case is judged against this range. The mean's own interval would be far too narrow.
    """
    sample = np.asarray(values, float)
    low, high = np.percentile(sample, [2.5, 97.5]) if len(sample) > 1 else (math.nan, math.nan)
    return Estimate(float(sample.mean()), float(low), float(high))


def _unusable(*estimates: Estimate) -> str:
    if not all(math.isfinite(estimate.value) for estimate in estimates):
        return "The measurement is not a number."
    if not all(estimate.has_interval for estimate in estimates):
        return "There is only one measurement, and one cannot tell an effect from chance."
    return ""
