"""Moved to `skeleton`."""

from tokviz.features.templates.skeleton import MARK, Span  # noqa: F401
