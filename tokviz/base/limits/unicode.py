"""Unicode."""

from tokviz.base.limits.limit import Limit

VARIANT_TEXT = Limit("Text for variants", 20_000, "characters", "Compare a shorter passage.")
