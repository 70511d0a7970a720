"""What is asked: one prompt for one model, and perhaps a second side to set beside it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from tokviz.base import catalog, limits, names
from tokviz.base.errors import TokvizError

MAX_NEW_TOKENS = 40


class Pick(NamedTuple):
    """A token put in place of the model's own. Sides and places count from 0."""

    side: int
    place: int
    id: int


class Side(NamedTuple):
    """One prompt for one model. `split` is part of the prompt, with a bar at each cut."""

    title: str
    model: str
    text: str
    split: str | None = None


@dataclass(frozen=True)
class Question:
    """`versus`, `against` and `split` all change the second side. With none, there is only one."""

    prompt: str
    model: str = catalog.CHAT_MODEL
    max_new_tokens: int = MAX_NEW_TOKENS
    chat: bool = False
    versus: str | None = None
    against: str | None = None
    split: str | None = None
    heal: bool = False
    temperature: float = 0.0
    seed: int = 0
    picks: tuple[Pick, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.max_new_tokens, int) or self.max_new_tokens < 1:
            raise TokvizError(
                f"An answer cannot have {self.max_new_tokens} tokens. Give 1 or more."
            )
        limits.ANSWER_TOKENS.check(self.max_new_tokens)
        if not math.isfinite(self.temperature) or self.temperature < 0:
            raise TokvizError(
                f"The temperature is {self.temperature}. Give 0 for the likeliest token each time, "
                "or more for chance."
            )
        if any(not 0 <= pick.side < len(self.sides) for pick in self.picks):
            raise TokvizError("A token was picked for a side that is not there. Leave it out.")

    @property
    def sides(self) -> tuple[Side, ...]:
        """The first side, and the second if there is one."""
        titles: list[list[str]] = []
        if self.against is not None:
            titles.append(names.short_names([self.model, self.against]))
        if self.versus is not None:
            titles.append(["Original", "Variant"])
        if self.split is not None:
            titles.append(["Usual cuts", "Your cuts"])
        if not titles:
            return (Side(names.short(self.model), self.model, self.prompt),)
        first, second = (", ".join(words) for words in zip(*titles, strict=True))
        text = self.prompt if self.versus is None else self.versus
        return (
            Side(first, self.model, self.prompt),
            Side(second, self.against or self.model, text, self.split),
        )
