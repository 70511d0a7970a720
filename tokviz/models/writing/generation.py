"""What a model wrote, token by token."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tokviz.base.errors import TokvizError
from tokviz.models.facts import ModelFacts

TOP = 10
NO_ID = -1  # of a token from a server that gives only its text

Ending = Literal["writing", "finished", "length", "window"]
ServerTrouble = Literal[
    "down",
    "slow",
    "busy",
    "loading",
    "stopped",
    "key",
    "redirect",
    "too_long",
    "refused",
    "garbled",
]


class Choice(NamedTuple):
    """A token that could stand in some place, and the model's probability for it there."""

    id: int
    label: str
    probability: float


class Step(NamedTuple):
    """One token of an answer. `own` is the id that the model chose: another, if this was picked."""

    id: int
    label: str
    probability: float | None  # None if a server does not say
    top: tuple[Choice, ...]
    own: int
    adds: bytes  # to the answer's text

    @property
    def picked(self) -> bool:
        return self.id != self.own


class Steering(NamedTuple):
    """What shapes an answer, besides the prompt and the dice."""

    framed: bool = False  # the prompt holds its own start tokens, as a chat template's does
    picks: tuple[tuple[int, int], ...] = ()  # places in the answer, each with the id to put there
    taken_back: tuple[int, ...] = ()  # the end of the prompt, which the answer must write again
    stop_ids: tuple[int, ...] = ()  # besides the model's own end tokens


UNSTEERED = Steering()


def owed_tokens(taken_back: tuple[int, ...], steps: Sequence[Step]) -> tuple[int, ...]:
    """The tokens taken back from the prompt whose text has not been written again yet."""
    as_typed = all(step.id == i for step, i in zip(steps, taken_back, strict=False))
    return taken_back[len(steps) :] if as_typed else ()


def without_owed(step: Step, owed: tuple[int, ...], typed: bytes) -> Step:
    """Leave out of the answer's text what the prompt held: `typed` is the text of `owed`."""
    if step.id != owed[0] and not step.adds.startswith(typed):
        raise TokvizError("A picked token does not spell the end of the prompt. Pick another.")
    return step._replace(adds=step.adds[len(typed) :])


@dataclass(frozen=True)
class Generation:
    """An answer so far. For a masked model, each step fills one blank.

    `expected` is the probability that a causal model gave each token of the prompt; the first has
    none. `reused` counts the steps that came from an earlier answer.

    A served model has no `expected`, and no `prompt_ids` unless it takes ids. `prompt_tokens` is
    the server's own count. `reasoning` is what the model thought aloud in a chat: its steps add
    nothing to the `text`.
    """

    model: ModelFacts
    prompt_ids: tuple[int, ...]  # all that the model read, start and end tokens included
    expected: tuple[float | None, ...]
    steps: tuple[Step, ...]
    ending: Ending
    reused: int = 0
    prompt_tokens: int | None = None
    reasoning: str = ""
    notes: tuple[str, ...] = ()

    @property
    def ids(self) -> list[int]:
        """The ids written, with the end token if it came."""
        return [step.id for step in self.steps]

    @property
    def text(self) -> str:
        """What follows the prompt, without special tokens."""
        return b"".join(step.adds for step in self.steps).decode(errors="replace")


class ServerError(TokvizError):
    """A model server failed; `trouble` says how. `written` is what had arrived by then."""

    def __init__(self, message: str, trouble: ServerTrouble = "refused") -> None:
        super().__init__(message)
        self.trouble = trouble
        self.written: Generation | None = None
        self.status = 0  # of HTTP, if it answered
        self.words = ""  # its own
