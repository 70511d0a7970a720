"""Moved to `token_diff`."""

from tokviz.features.templates.token_diff import TokenDiff, overlap, token_diff  # noqa: F401

Drift, drift = TokenDiff, token_diff
