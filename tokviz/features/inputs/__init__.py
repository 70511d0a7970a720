"""The tensors that a model receives: padding, truncation, masking and token labels."""
