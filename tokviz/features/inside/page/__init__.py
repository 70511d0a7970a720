"""The sections of the Inside the tokenizer page."""
