"""Named entities from a token classifier. Only `run` imports torch."""
