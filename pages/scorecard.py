"""Choose a model: languages, code and numbers under several tokenizers."""
