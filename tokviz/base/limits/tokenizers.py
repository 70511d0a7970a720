"""Tokenizers, traces and versions."""

from tokviz.base.limits.limit import MIB, Limit

TOKENIZER_FILE = Limit(
    "Tokenizer file", 100 * MIB, "bytes", "Check that it is a tokenizer.", shared=20 * MIB
)
HUB_WAIT = Limit("Wait for a silent server", 10, "seconds", "Try again later.")
CONVERSION_TIME = Limit(
    "Building a tokenizer with transformers",
    180,
    "seconds",
    "Export it as a tokenizer.json and load that.",
)
FINGERPRINT_FILE = Limit("Fingerprint file", MIB, "bytes", "Check that it is a fingerprint.")
TRACED_TEXT = Limit("Text to trace", 1_000, "characters", "Trace one word or sentence at a time.")
SAMPLED_WORD = Limit("Word to draw or sample", 120, "characters", "Use one word or a short phrase.")
DRAWN_TRIES = Limit("Tries to draw", 400, "tries", "Read the table, or use a shorter word.")
SPLIT_DRAWS = Limit("Splits to sample", 100_000, "draws", "Ask for fewer.", shared=10_000)
TRAINING_TEXT = Limit(
    "Text to train a tokenizer on", 2_000_000, "characters", "Use a sample of it.", shared=200_000
)
TRAINED_SIZE = Limit("Vocabulary to train", 50_000, "entries", "Ask for fewer.", shared=8_000)
