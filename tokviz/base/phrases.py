"""Numbers and odds in words, the same on every page and in every command."""

import math
from collections.abc import Iterable, Sequence

SLIGHT = 0.005  # nats: a factor that would be written as 1
NAT = "A nat measures surprise: 0.7 more means half as likely, and 2.3 more a tenth as likely."
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")


def count(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun.

    >>> count(1, "token"), count(1200, "token"), count(2, "entry", "entries")
    ('1 token', '1,200 tokens', '2 entries')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def nth(number: int, noun: str) -> str:
    """One of a row, counting from 1.

    >>> nth(3, "word"), nth(12, "word")
    ('the third word', 'word 12')
    """
    return f"the {_ORDINALS[number - 1]} {noun}" if number <= len(_ORDINALS) else f"{noun} {number}"


def size(number: float) -> str:
    """A number of bytes.

    >>> size(352_824_413), size(14e9), size(900)
    ('353 MB', '14.0 GB', '1 kB')
    """
    if number >= 1e9:
        return f"{number / 1e9:.1f} GB"
    return f"{number / 1e6:.0f} MB" if number >= 1e6 else f"{number / 1e3:.0f} kB"


def duration(seconds: float) -> str:
    """A rough length of time.

    >>> duration(0.2), duration(42.4), duration(600), duration(9000)
    ('1 s', '42 s', '10 min', '2.5 hours')
    """
    if seconds >= 7200:
        return f"{seconds / 3600:.1f} hours"
    return f"{max(seconds, 1):.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def listed(items: Iterable[str]) -> str:
    """Every item, as people list them.

    >>> listed(["Thai"]), listed(["Thai", "Hindi", "Korean"])
    ('Thai', 'Thai, Hindi and Korean')
    """
    *rest, last = items
    return f"{', '.join(rest)} and {last}" if rest else last


def some(items: Sequence[str], most: int) -> str:
    """The first `most` items, and how many are left. No items give no words.

    >>> some(["Thai", "Hindi"], 2), some(["Thai", "Hindi", "Korean", "Greek"], 2), some([], 2)
    ('Thai and Hindi', 'Thai, Hindi and 2 more', '')
    """
    rest = [f"{len(items) - most:,} more"] if len(items) > most else []
    return listed([*items[:most], *rest]) if items else ""


def percent(share: float) -> str:
    """A share, in which a little is never rounded to none.

    >>> percent(0), percent(0.00002), percent(0.0123), percent(0.5)
    ('0%', '<0.01%', '1.2%', '50%')
    """
    if 0 < share < 0.0001:
        return "<0.01%"
    return f"{share:.{0 if share >= 0.1 or not share else 1 if share >= 0.01 else 2}%}"


def times(nats: float) -> str:
    """The factor by which a probability changes, whichever way it goes.

    >>> times(0.3), times(-2), times(9.4), times(40)
    ('1.3 times', '7.4 times', '12,000 times', 'over a billion times')
    """
    if abs(nats) > math.log(1e9):
        return "over a billion times"
    factor = math.exp(abs(nats))
    rounded = float(f"{factor:.3g}" if factor < 1.2 else f"{factor:.2g}")
    return f"{rounded:,.0f} times" if rounded >= 10 else f"{rounded:g} times"


def how_likely(rise: float) -> str:
    """What a rise in loss, in nats, does to a probability.

    >>> how_likely(1.4), how_likely(-0.1), how_likely(0.001)
    ('4.1 times less likely', '1.11 times more likely', 'just as likely')
    """
    if abs(rise) < SLIGHT:
        return "just as likely"
    return f"{times(rise)} {'less' if rise > 0 else 'more'} likely"
