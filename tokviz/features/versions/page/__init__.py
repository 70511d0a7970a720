"""The widgets of the Versions page."""
