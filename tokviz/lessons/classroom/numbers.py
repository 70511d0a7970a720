"""Numbers in a vote: read as people type them, and counted in ranges that fit on a screen."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from math import floor

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.text.visible import excerpt

_MOST_BARS = 12
_MOST_RANGES = 10
_POWERS = {"k": 3, "thousand": 3, "million": 6, "billion": 9}
# Other keyboards' minus, apostrophe, decimal mark and group mark, and the marks of direction.
_PLAIN = str.maketrans("−–’٫٬", "--'.'", "\u200e\u200f\u061c")
_TYPED = re.compile(
    rf"([-+]?) ?([\d.,' ]*\d[.,]?) ?({'|'.join(_POWERS)}|e[-+]?\d\d?)? ?(?:%|tokens?)?"
)
# Digits in threes, or in twos before the last three as in India, and then any fraction.
_GROUPED = re.compile(r"([1-9]\d{0,2}([,.' ])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d*))?")
_UNGROUPED = re.compile(r"(\d*)()(?:[.,](\d*))?")


def read_number(typed: str) -> Decimal:
    """A comma before three digits groups them. Any other single comma or point is a decimal mark.

    >>> [shown(read_number(one)) for one in ("1,000", " 12.50 ", "12,5", "1 000,5", "−50k")]
    ['1,000', '12.5', '12.5', '1,000.5', '-50,000']
    """
    text = " ".join(unicodedata.normalize("NFKC", typed).translate(_PLAIN).lower().split())
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), text)
    parts = None
    if whole := _TYPED.fullmatch(text):
        sign, digits, scale = whole.groups("")
        one_point = re.fullmatch(r"\d*\.\d*", digits)
        parts = (not one_point and _GROUPED.fullmatch(digits)) or _UNGROUPED.fullmatch(digits)
    if not parts:
        raise TokvizError(
            f"“{excerpt(typed)}” is not a number that can be counted. "
            "Type one number in digits, such as 7, 12.5 or 1,000."
        )
    units, fraction = re.sub(r"\D", "", parts[1]), parts[3] or ""
    power = f"e{_POWERS[scale]}" if scale in _POWERS else scale
    number = Decimal(f"{sign}0{units}.{fraction}{power}")
    limits.VOTED_NUMBER.check(sum(map(str.isdigit, shown(number))), "Your number")
    return number.normalize() if number else Decimal(0)


def shown(number: Decimal) -> str:
    """A number in full, with commas and no idle zeros."""
    text = f"{number:,f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def counted(numbers: Sequence[Decimal]) -> list[tuple[str, int]]:
    """A label and a count for each bar, from low to high. Every number is in exactly one."""
    numbers, times = sorted(numbers), Counter(numbers)
    if len(times) <= _MOST_BARS:
        return _each(numbers)
    # One wild guess must not squeeze everybody else into a single bar.
    lower, upper = numbers[len(numbers) // 4], numbers[-1 - len(numbers) // 4]
    reach = 3 * (upper - lower)
    usual = [one for one in numbers if lower - reach <= one <= upper + reach]
    if len(set(usual)) <= _MOST_RANGES:
        bars = _each(usual)
        under, over = f"under {shown(usual[0])}", f"over {shown(usual[-1])}"
        below, above = sum(n < usual[0] for n in numbers), sum(n > usual[-1] for n in numbers)
    else:
        width = _round_width((usual[-1] - usual[0]) / _MOST_RANGES)
        first, last = floor(usual[0] / width), floor(usual[-1] / width)
        places = Counter(floor(one / width) for one in numbers)
        whole = _all_whole(numbers)
        bars = [(_range(at * width, width, whole), places[at]) for at in range(first, last + 1)]
        under, over = f"under {shown(first * width)}", f"{shown((last + 1) * width)} or more"
        below = sum(n for at, n in places.items() if at < first)
        above = sum(n for at, n in places.items() if at > last)
    return [(under, below)] * bool(below) + bars + [(over, above)] * bool(above)


def _each(numbers: Sequence[Decimal]) -> list[tuple[str, int]]:
    """A bar for each of these sorted numbers. Whole ones that lie close keep their gaps."""
    times = Counter(numbers)
    values = list(times)
    if numbers and _all_whole(numbers) and numbers[-1] - numbers[0] < _MOST_BARS:
        values = [Decimal(n) for n in range(int(numbers[0]), int(numbers[-1]) + 1)]
    return [(shown(value), times[value]) for value in values]


def _all_whole(numbers: Sequence[Decimal]) -> bool:
    return all(number == int(number) for number in numbers)


def _round_width(least: Decimal) -> Decimal:
    """The smallest of 1, 2, 5, 10, 20 and so on, or of their tenths, that is wide enough."""
    widths = (Decimal(step).scaleb(least.adjusted()) for step in (1, 2, 5, 10))
    return next(width for width in widths if width >= least)


def _range(start: Decimal, width: Decimal, whole: bool) -> str:
    if not whole:
        return f"{shown(start)} to under {shown(start + width)}"
    return shown(start) if width == 1 else f"{shown(start)} to {shown(start + width - 1)}"
