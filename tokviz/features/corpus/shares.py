"""A share of 1 in words."""


def percent(share: float) -> str:
    """A share, in which a little is never rounded to none.

    >>> percent(0), percent(0.00002), percent(0.0123), percent(0.5)
    ('0%', '<0.01%', '1.2%', '50%')
    """
    if 0 < share < 0.0001:
        return "<0.01%"
    return f"{share:.{0 if share >= 0.1 or not share else 1 if share >= 0.01 else 2}%}"
