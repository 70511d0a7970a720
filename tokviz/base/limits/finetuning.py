"""Fine-tuning."""

from tokviz.base.limits.limit import Limit

TUNED_MODEL = Limit(
    "Model to fine-tune",
    400_000_000,
    "parameters",
    "Choose a smaller one, such as distilbert/distilgpt2.",
    shared=140_000_000,
)
TUNING_STEPS = Limit("Fine-tuning", 200, "steps", "Ask for fewer.", shared=30)
TUNED_TERM = Limit("Term to fine-tune on", 60, "characters", "Use one word or a short name.")
TUNED_PIECES = Limit("Pieces of that term", 16, "tokens", "Use a shorter term.")
TUNING_SENTENCES = Limit("Sentences for fine-tuning", 64, "sentences", "Remove some.", shared=32)
TUNING_SENTENCE = Limit("Sentence for fine-tuning", 64, "tokens", "Shorten it.")
NEW_TOKENS = Limit("Tokens to add", 8, "terms", "Remove some.")
