"""A model's embedding rows, from Python."""

from tokviz.models.weights.embeddings import read_rows

__all__ = ["read_rows"]
