"""Differences between tokenizers, and their fingerprints."""
