"""Answering a question: each side in turn, and then how far apart the two sides are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

from rapidfuzz.distance import Prefix

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress, silent
from tokviz.features.ask.prompt import Prompt, build_prompt
from tokviz.features.ask.question import Question
from tokviz.models.generating import generate
from tokviz.models.generation import Generation
from tokviz.models.variant import VariantEffect, effect_of


class Answer(NamedTuple):
    """One side: what the model read, and what it has written."""

    prompt: Prompt
    written: Generation


@dataclass(frozen=True)
class Answers:
    """The sides that have been answered so far."""

    question: Question
    sides: tuple[Answer, ...]

    @property
    def finished(self) -> bool:
        """Whether no side is still to be written."""
        begun = len(self.sides) == len(self.question.sides)
        return begun and all(side.written.ending != "writing" for side in self.sides)

    @property
    def shared(self) -> bytes:
        """The opening that both answers have. They are compared as text, however they are cut."""
        texts = [b"".join(step.adds for step in side.written.steps) for side in self.sides]
        return texts[0][: Prefix.similarity(texts[0], texts[-1])]

    @property
    def parted(self) -> bool:
        """Whether two answers differ in more than how far they have got."""
        if len(self.sides) < 2 or self.sides[0].written.text == self.sides[1].written.text:
            return False
        return all(
            side.written.ending == "finished" or self._parts_at(side) is not None
            for side in self.sides
        )

    def parting(self, side: Answer) -> int | None:
        """The place of the token at which this answer leaves the other."""
        if not self.parted:
            return None
        place = self._parts_at(side)
        return len(side.written.steps) - 1 if place is None else place

    def _parts_at(self, side: Answer) -> int | None:
        shared = len(self.shared)
        ends = accumulate(len(step.adds) for step in side.written.steps)
        return next((place for place, end in enumerate(ends) if end > shared), None)


class Effect(NamedTuple):
    """The change from one prompt to the other beside its control, or why it was not measured."""

    measured: VariantEffect | None
    why_not: str = ""


def answer(question: Question, progress: Progress = silent) -> Answers:
    """Write each side's answer. Progress carries all that is written so far."""
    prompts = _prompts(question)
    sides: list[Answer] = []

    def report(done: float, message: str, partial: Any = None) -> None:
        so_far = partial and Answers(question, (*sides, Answer(prompts[len(sides)], partial)))
        progress((len(sides) + done) / len(prompts), message, so_far)

    for number, prompt in enumerate(prompts):
        picks = tuple((pick.place, pick.id) for pick in question.picks if pick.side == number)
        written = generate(
            prompt.side.model,
            prompt.ids,
            question.max_new_tokens,
            question.temperature,
            question.seed,
            report,
            prompt.steering._replace(picks=picks),
        )
        sides.append(Answer(prompt, written))
    return Answers(question, tuple(sides))


def has_effect(question: Question) -> bool:
    """Whether one model reads two prompts, so that their effect can be measured."""
    return len({side.model for side in question.sides}) == 1 < len(question.sides)


def measure_effect(question: Question, progress: Progress = silent) -> Effect:
    """How much the second prompt changes the model's expectations."""
    from tokviz.models.loading import load_model

    prompts = _prompts(question)
    start_ids = load_model(question.model).start_ids
    first, second = (prompt.passage(start_ids) for prompt in prompts)
    limit = limits.MEASURED_TOKENS if prompts[0].kind == "causal" else limits.MASKED_TOKENS
    try:
        limit.check(max(len(first.ids), len(second.ids)), "The prompt")
        return Effect(effect_of(first, second, question.model, progress))
    except TokvizError as error:  # the answers stand without it
        return Effect(None, f"The size of the change was not measured. {error}")


def _prompts(question: Question) -> Sequence[Prompt]:
    return [build_prompt(side, question.chat, question.heal) for side in question.sides]
