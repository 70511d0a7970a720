"""The sections of the Unicode page."""
