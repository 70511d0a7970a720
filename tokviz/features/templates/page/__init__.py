"""The Template check and Template search pages."""
