"""Answering a question: each side in turn, and then how far apart the two sides are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

from rapidfuzz.distance import Prefix

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress, part, silent
from tokviz.models.variant import VariantEffect, effect_of
from tokviz.models.writing.any_model import write
from tokviz.models.writing.generation import Generation
from tokviz.models.writing.prompt import Prompt, build_prompt
from tokviz.models.writing.question import Question

_HEALING_TOKENS = 12  # enough to write again all that was taken back, and to catch up


class Answer(NamedTuple):
    """One side: what the model read, and what it has written."""

    prompt: Prompt
    written: Generation

    @property
    def data(self) -> bytes:
        """The answer's text, which may stop inside a character."""
        return b"".join(step.adds for step in self.written.steps)

    @property
    def steered(self) -> bool:
        """Whether the user put a token in place of the model's own."""
        return any(step.picked for step in self.written.steps)


@dataclass(frozen=True)
class Answers:
    """The sides that have been answered so far.

    If one of two is steered, `unsteered` holds what both would have been without the picks.
    """

    question: Question
    sides: tuple[Answer, ...]
    unsteered: "Answers | None" = None

    @property
    def finished(self) -> bool:
        """Whether no side is still to be written."""
        begun = len(self.sides) == len(self.question.sides)
        return begun and all(side.written.ending != "writing" for side in self.sides)

    @property
    def head_starts(self) -> list[bytes]:
        """For each side, the end of its prompt that the other side had to write for itself.

        After "Salt and " comes "Pepper", and after "Salt and" " Pepper": the whole texts are equal.
        """
        starts = [b""] * len(self.sides)
        if len(self.sides) < 2 or not all(side.prompt.continued for side in self.sides):
            return starts
        if self.sides[0].data == self.sides[1].data:
            return starts
        for number, (side, other) in enumerate((self.sides, self.sides[::-1])):
            longer, shorter = side.prompt.side.text, other.prompt.side.text
            if longer.startswith(shorter):
                extra = longer.removeprefix(shorter).encode()
            else:  # they differ earlier too, so only their closing spaces can be lined up
                spaces = [text[len(text.rstrip()) :] for text in (longer, shorter)]
                extra = spaces[0].removeprefix(spaces[1]).encode()
            if other.data.startswith(extra):
                starts[number] = extra
        return starts

    @property
    def texts(self) -> list[bytes]:
        """What is compared: each side's text from one and the same place, however it is cut."""
        return [start + side.data for start, side in zip(self.head_starts, self.sides, strict=True)]

    @property
    def shared(self) -> bytes:
        """The opening that both texts have."""
        texts = self.texts
        return texts[0][: Prefix.similarity(texts[0], texts[-1])]

    @property
    def parted(self) -> bool:
        """Whether two answers differ in more than how far they have got."""
        if len(set(self.texts)) < 2:
            return False
        return all(
            side.written.ending == "finished" or len(text) > len(self.shared)
            for side, text in zip(self.sides, self.texts, strict=True)
        )

    @property
    def partings(self) -> Sequence[int | None]:
        """For each side, the place of the token at which it leaves the other of its own accord."""
        nowhere = [None] * len(self.sides)
        if not self.parted:
            return nowhere
        places = []
        for side, start in zip(self.sides, self.head_starts, strict=True):
            steps, shared = side.written.steps, len(self.shared) - len(start)
            ends = accumulate(len(step.adds) for step in steps)
            place = next((at for at, end in enumerate(ends) if end > shared), len(steps) - 1)
            if any(step.picked for step in steps[: place + 1]):
                return nowhere
            places.append(place)
        return places


class Effect(NamedTuple):
    """The change from one prompt to the other beside its control, or why it was not measured."""

    measured: VariantEffect | None
    why_not: str = ""
    healed: bool = False


def answer(question: Question, progress: Progress = silent) -> Answers:
    """Write each side's answer. Progress carries all that is written so far."""
    if not question.picks or len(question.sides) < 2:
        return _write(question, progress)
    answers = _write(question, part(progress, 0, 0.5))
    if not any(side.steered for side in answers.sides):
        return answers

    # A pick is a second difference between the sides, so they are compared without it.
    def report(done: float, message: str, partial: Any = None) -> None:
        progress(0.5 + done / 2, message, partial and answers)

    return replace(answers, unsteered=_write(replace(question, picks=()), report))


def _write(question: Question, progress: Progress) -> Answers:
    prompts = _prompts(question)
    sides: list[Answer] = []

    def report(done: float, message: str, partial: Any = None) -> None:
        so_far = partial and Answers(question, (*sides, Answer(prompts[len(sides)], partial)))
        progress((len(sides) + done) / len(prompts), message, so_far)

    for number, prompt in enumerate(prompts):
        picks = tuple((pick.place, pick.id) for pick in question.picks if pick.side == number)
        steering = prompt.steering._replace(picks=picks)
        asked = (prompt.side.model, prompt.sent, question.max_new_tokens)
        written = write(*asked, question.temperature, question.seed, report, steering)
        report(1, "Writing", written)  # it stays on the screen if the other side's server fails
        sides.append(Answer(prompt, written))
    return Answers(question, tuple(sides))


def has_effect(question: Question) -> bool:
    """Whether the effect of a second prompt can be measured, which takes every probability."""
    return one_model_twice(question) and not question.served


def one_model_twice(question: Question) -> bool:
    """Whether one model reads two prompts."""
    return len({side.model for side in question.sides}) == 1 < len(question.sides)


def measure_effect(question: Question, progress: Progress = silent) -> Effect:
    """How much the second prompt changes the model's expectations, once both are healed."""
    from tokviz.models.loading import load_model

    prompts = _prompts(question)
    if healed := any(prompt.steering.taken_back for prompt in prompts):
        greedy = replace(question, picks=(), temperature=0.0, max_new_tokens=_HEALING_TOKENS)
        prompts = _as_healed(answer(greedy))
    start_ids = load_model(question.model).start_ids
    first, second = (prompt.passage(start_ids) for prompt in prompts)
    limit = limits.MEASURED_TOKENS if prompts[0].kind == "causal" else limits.MASKED_TOKENS
    try:
        limit.check(max(len(first.ids), len(second.ids)), "The prompt")
        return Effect(effect_of(first, second, question.model, progress), healed=healed)
    except TokvizError as error:  # the answers stand without it
        return Effect(None, f"The size of the change was not measured. {error}")


def _as_healed(answers: Answers) -> Sequence[Prompt]:
    """Each prompt with the end that the model gave it.

    Where one then reaches further into the same text, the other is let catch up, so that both are
    measured at the same place.
    """
    endings, reached = [], []
    for (prompt, written), start in zip(answers.sides, answers.head_starts, strict=True):
        owed = prompt.steering.taken_back
        # The ending is complete at the first token that is not as it was typed.
        differ = (at + 1 for at, i in enumerate(owed) if written.ids[at : at + 1] != [i])
        endings.append(list(written.steps[: next(differ, len(owed))]))
        reached.append(start + b"".join(step.adds for step in endings[-1]))
    if any(answers.head_starts):
        for side, ending, text, goal in zip(
            answers.sides, endings, reached, reached[::-1], strict=True
        ):
            for step in takewhile(lambda step: step.adds, side.written.steps[len(ending) :]):
                if text == goal or not goal.startswith(text):
                    break
                ending.append(step)
                text += step.adds
    return [side.prompt.with_ending(e) for side, e in zip(answers.sides, endings, strict=True)]


def _prompts(question: Question) -> Sequence[Prompt]:
    return [build_prompt(side, question.chat, question.heal) for side in question.sides]
