"""The sections of the Versions page."""
