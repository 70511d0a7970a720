"""Tokenizer files of every kind. `reading` tells them apart by what they hold."""
