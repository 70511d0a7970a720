"""Ask a model."""

from tokviz.base.limits.limit import Limit

PROMPT_TOKENS = Limit("A prompt to answer", 2_048, "tokens", "Shorten it.", shared=512)
ANSWER_TOKENS = Limit("An answer", 1_024, "tokens", "Ask for fewer.", shared=128)
