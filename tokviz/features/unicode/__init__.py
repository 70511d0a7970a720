"""Unicode: characters that are not what they seem, and what tokenizers do with them."""
