"""The old name of `standings`."""

from tokviz.features.templates.search.standings import Search, Trial

__all__ = ["Search", "Trial"]
