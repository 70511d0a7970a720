"""Ask a model: what it writes, and how that changes with the way a prompt is cut."""
