"""The widgets of the Inside the tokenizer page."""
