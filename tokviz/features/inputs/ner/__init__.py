"""Named entities from a token classifier."""
