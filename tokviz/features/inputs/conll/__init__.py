"""CoNLL files: a word and its tag on each line, and an empty line between sentences."""

from tokviz.features.inputs.conll.layout import ConllReading
from tokviz.features.inputs.conll.reader import Conll, Sentence, read_conll

__all__ = ["Conll", "ConllReading", "Sentence", "read_conll"]
