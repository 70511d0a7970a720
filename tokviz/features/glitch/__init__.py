"""Glitch scan: the tokens that a model never learned."""
