"""CoNLL files: a word and its tag on each line, and an empty line between sentences."""
