"""A toy model that grows its own glitch tokens. Only `training` imports torch."""
