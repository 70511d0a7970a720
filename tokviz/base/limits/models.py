"""Position and attention."""

from tokviz.base.limits.limit import MIB, Limit

MODEL_CONFIG = Limit("A model's config or index", 32 * MIB, "bytes", "Check that it is a model.")
MEASURED_TOKENS = Limit("Text measured by a model", 2_048, "tokens", "Shorten it.", shared=512)
MASKED_TOKENS = Limit(
    "Text measured by masking",
    128,
    "tokens",
    "Shorten it, or use a causal model: this kind needs a pass for each token or word.",
    shared=48,
)
OFFSETS = Limit("Offsets in a sweep", 32, "offsets", "Give fewer.", shared=16)
FILLERS = Limit("Fillers in a sweep", 8, "fillers", "Give fewer.", shared=4)
RUN_LENGTH = Limit(
    "One pass through a model", 8_192, "tokens", "Use smaller offsets.", shared=2_048
)
ATTENTION_TOKENS = Limit("Text for attention", 1_024, "tokens", "Shorten it.", shared=512)
RESPELLED_TOKENS = Limit(
    "Text for a whole and a split word", 256, "tokens", "Keep a few sentences round the word."
)
ATTENTION_BYTES = Limit(
    "Attention weights", 1_200 * MIB, "bytes", "Shorten the text.", shared=160 * MIB
)
ASSEMBLED_WORD = Limit("A word to put back together", 64, "characters", "Give one word.")
SURVEYED_WORDS = Limit("Words in a survey of assembly", 1_000, "words", "Survey fewer.", shared=400)
