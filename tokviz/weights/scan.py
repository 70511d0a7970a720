"""The glitch scan, from Python."""

from tokviz.models.weights.scan import scan, score_row, scores

__all__ = ["scan", "score_row", "scores"]
