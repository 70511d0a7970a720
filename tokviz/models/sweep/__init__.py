"""One text at later positions, under one model."""
