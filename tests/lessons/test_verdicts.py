"""Each rule, on results that should give each verdict."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokviz.base import stats
from tokviz.base.stats import Estimate, mean, proportion
from tokviz.lessons import verdicts
from tokviz.lessons.verdicts import FAILS, HOLDS, INCONCLUSIVE, PARTLY, Check, exact

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("effect", "verdict"),
    [
        ((0.5, 0.3, 0.7), HOLDS),
        ((0.1, 0.01, 0.2), HOLDS),
        ((0.05, 0.01, 0.3), PARTLY),
        ((0.0, -0.05, 0.05), FAILS),
        ((0.0, 0.0, 0.0), FAILS),
        ((-2.0, -3.0, -1.0), FAILS),
        ((0.5, -0.1, 1.1), INCONCLUSIVE),
        ((0.05, 0.0, 0.1), INCONCLUSIVE),
        ((math.nan,) * 3, INCONCLUSIVE),
    ],
)
def test_an_effect_must_be_clear_of_zero_and_large_enough(effect, verdict):
    assert verdicts.by_margin("", Estimate(*effect), matters=0.1).verdict == verdict


@pytest.mark.parametrize(
    ("measured", "verdict"),
    [
        ((0.26, 0.2, 0.3), HOLDS),
        ((0.1, 0.05, 0.15), HOLDS),
        ((0.6, 0.55, 0.65), PARTLY),
        ((0.94, 0.9, 1.0), FAILS),
        ((1.4, 1.3, 1.5), FAILS),
        ((0.6, 0.3, 0.9), INCONCLUSIVE),
        ((math.inf,) * 3, INCONCLUSIVE),
    ],
)
def test_a_measurement_is_placed_between_no_effect_and_the_claim(measured, verdict):
    assert verdicts.by_scale("", Estimate(*measured), exact(1), exact(0.25)).verdict == verdict


@pytest.mark.parametrize(
    ("effect", "style", "said"),
    [
        ((0.16, 0.04, 0.28), ".0%", "is 16 percentage points (4 to 28, allowing"),
        ((0.02, 0.01, 0.03), ".0%", "would take 10 percentage points to matter"),
        ((0.693, -0.693, 2.303), verdicts.FACTOR, "is a factor of 2 (0.5 to 10, allowing"),
        ((-2.303, -4.605, -0.693), verdicts.FACTOR, "other way round, by a factor of 10 (2 to 100"),
    ],
)
def test_a_difference_is_said_in_points_or_as_a_factor(effect, style, said):
    assert said in verdicts.by_margin("", Estimate(*effect), 0.1, style).evidence


def test_a_scale_whose_ends_overlap_decides_nothing():
    check = verdicts.by_scale("", exact(2), Estimate(1, 0.5, 1.6), Estimate(2, 1.5, 2.5))
    assert check.verdict == INCONCLUSIVE


@given(st.integers(-5, 15), st.sampled_from([-4, -1, 2, 8]), st.integers(-20, 20))
def test_a_scale_does_not_depend_on_its_unit(value, factor, shift):
    def verdict(a, b):
        return verdicts.by_scale("", *(exact(a * x + b) for x in (value, 0, 10))).verdict

    assert verdict(factor, shift) == verdict(1, 0)


@pytest.mark.parametrize(
    ("cases", "verdict"),
    [([True, True], HOLDS), ([True, False], PARTLY), ([False], FAILS), ([], INCONCLUSIVE)],
)
def test_cases_are_counted(cases, verdict):
    assert verdicts.by_cases("", cases).verdict == verdict


@pytest.mark.parametrize(
    ("parts", "verdict"),
    [
        ([HOLDS, HOLDS], HOLDS),
        ([FAILS, FAILS], FAILS),
        ([HOLDS, FAILS], PARTLY),
        ([PARTLY, FAILS], PARTLY),
        ([HOLDS, FAILS, INCONCLUSIVE], PARTLY),
        ([HOLDS, INCONCLUSIVE], INCONCLUSIVE),
        ([FAILS, INCONCLUSIVE], INCONCLUSIVE),
        ([], INCONCLUSIVE),
    ],
)
def test_parts_give_one_verdict(parts, verdict):
    assert verdicts.overall(Check("", part, "") for part in parts) == verdict


def test_no_change_in_a_few_rows_does_not_rule_out_an_effect():
    def verdict(rows):
        effect = stats.difference(proportion(0, rows), proportion(0, rows))
        return verdicts.by_margin("", effect, verdicts.POINTS).verdict

    assert (verdict(20), verdict(200)) == (INCONCLUSIVE, FAILS)


def test_one_value_gives_no_interval_and_no_verdict():
    assert not verdicts.spread([3.0]).has_interval
    for one in (mean([9.0]), proportion(1, 1), stats.difference(mean([9.0]), exact(0))):
        for check in (
            verdicts.by_margin("", one, 0.1),
            verdicts.by_scale("", one, exact(0), exact(1)),
        ):
            assert check.verdict == INCONCLUSIVE and "only one measurement" in check.evidence


def test_a_spread_holds_most_controls_and_not_just_their_mean():
    assert verdicts.spread(range(1001)) == Estimate(500, 25, 975)
