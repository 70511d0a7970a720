"""Model inputs."""

from tokviz.base.limits.limit import Limit

INPUT_TEXT = Limit("Text for model inputs", 10_000, "characters", "Shorten it.")
INPUT_CELLS = Limit(
    "Grid of model inputs",
    20_000,
    "positions",
    "Use fewer texts, a smaller stride or another maximum length.",
)
CONLL_WORDS = Limit("CoNLL file", 2_000_000, "words", "Split the file.", shared=100_000)
CONLL_SENTENCE = Limit("CoNLL sentence", 20_000, "words", "Put an empty line between sentences.")
CONLL_TAGS = Limit(
    "Different tags in a CoNLL file", 2_000, "tags", "Check which column holds the tags."
)
NER_TEXT = Limit("Text for entity recognition", 50_000, "characters", "Shorten it.", shared=5_000)
# The library builds every window even when only the first is wanted, and a pair's multiply.
INPUT_WINDOWS = Limit("Truncation", 20_000, "windows", "Raise the maximum length, or cut the text.")
