"""Ask a model: change how a prompt is cut, and watch the answer change."""
