"""The names that docs/glitch.md teaches. Their code is in `tokviz.models.weights`."""
