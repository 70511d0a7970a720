"""Prompt templates: checks, the format search and locks."""
