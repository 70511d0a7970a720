"""The widgets of the Choose a model page."""
