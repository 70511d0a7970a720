"""Conversations as data: the prompts that a model receives, and the answers that it learns."""
