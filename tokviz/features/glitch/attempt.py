"""What came of asking a model to repeat one token."""

from dataclasses import dataclass

FAILS_BELOW = 0.01  # the probability under which a token counts as not repeated


@dataclass(frozen=True)
class Attempt:
    """One token under its best prompt. `said` is the model's own answer, if the token failed."""

    id: int
    label: str
    probability: float
    prompt: str
    said: str | None

    @property
    def failed(self) -> bool:
        return self.probability < FAILS_BELOW
