"""The widgets of Ask a model."""
