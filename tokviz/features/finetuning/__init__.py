"""Short, real training runs on a private copy of a small causal model."""
