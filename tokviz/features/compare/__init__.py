"""Compare: one text under several tokenizers."""
