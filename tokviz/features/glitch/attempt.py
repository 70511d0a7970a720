"""The prompts that ask a model to repeat a token, and what came of them."""

from dataclasses import dataclass

FAILS_BELOW = 0.01  # the probability under which a token counts as not repeated

# The token goes in each slot but the last, where the model is to give it.
PROMPTS = {
    "copy": 'Copy: "ing" = "ing"\nCopy: " table" = " table"\nCopy: "{}" = "{}"',
    "list": "Repeat:{},{},{},{},{},{},",
    "run": "The same again:{}{}{}{}{}{}{}",
}


@dataclass(frozen=True)
class Attempt:
    """One token under its best prompt. If it failed, `said` is what the model copied instead."""

    id: int
    label: str
    probability: float
    prompt: str
    said: str | None

    @property
    def failed(self) -> bool:
        return self.probability < FAILS_BELOW
