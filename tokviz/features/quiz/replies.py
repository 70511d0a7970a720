"""Putting a quiz to its models: each question as written, and then with each change."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tokviz.base import limits, names
from tokviz.base.errors import LimitError, MemoryLimitError, TokvizError
from tokviz.base.phrases import count, duration
from tokviz.base.progress import Cancelled, Progress, silent
from tokviz.features.quiz.changes import CHANGES, CUTS, NONE, SEEDED, other_cuts
from tokviz.features.quiz.questions import Questions
from tokviz.models.info import Kind, describe
from tokviz.models.writing.any_model import has_chat_template, takes_ids, write
from tokviz.models.writing.generation import Steering
from tokviz.models.writing.prompt import build_prompt
from tokviz.models.writing.question import Side
from tokviz.text.changes import changed
from tokviz.text.visible import excerpt

WRITERS: tuple[Kind, ...] = ("causal", "encoder-decoder")

_FIRST_LINE = re.compile(r"\s*+[^\n]+(?=\n)")
_SENT_A_SECOND = 2_000  # replies in partial results, each of which holds all so far


class Call(NamedTuple):
    """All that a reply depends on. Equal calls are made once."""

    model: str
    text: str
    cuts: str  # one of CUTS, or "" for the usual ones
    seed: int
    chat: bool  # if the model has a template
    max_new_tokens: int


class Reply(NamedTuple):
    """What a model wrote, and the question's own tokens, unless its server does not tell them.

    However the model marked its thinking, in `text` it stands first, between <think> tags.
    """

    text: str
    ended: bool  # and did not run out of tokens
    chat: bool
    ids: tuple[int, ...] = ()
    labels: tuple[str, ...] = ()
    split: str | None = None  # the cuts, as Ask takes them

    @property
    def said(self) -> str:
        """The reply itself, which is what is marked."""
        return self._parts[1]

    @property
    def thought(self) -> str:
        """What it thought aloud before that, where it may try several answers."""
        return self._parts[0]

    @property
    def _parts(self) -> tuple[str, str]:
        if not self.text.lstrip().startswith("<think>"):
            return "", self.text
        thought, _, said = self.text.partition("<think>")[2].partition("</think>")
        return thought, said


Replies = dict[Call, Reply]


@dataclass(frozen=True)
class Plan:
    """A quiz before it is taken."""

    questions: Questions
    models: tuple[str, ...]
    changes: tuple[str, ...] = ()
    max_new_tokens: int = 64
    chat: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        if len(set(self.models)) < len(self.models):
            raise TokvizError("The two models are the same. Change one, or leave it out.")
        if not 1 <= len(self.models) <= 2:
            raise TokvizError(
                f"A quiz is for one or two models, not {len(self.models)}. Name those."
            )
        if unknown := [change for change in self.changes if change not in CHANGES]:
            raise TokvizError(
                f"There is no change “{excerpt(unknown[0])}”. Choose from {', '.join(CHANGES)}."
            )
        if not isinstance(self.max_new_tokens, int) or self.max_new_tokens < 1:
            raise TokvizError(
                f"max_new_tokens is {self.max_new_tokens}. Give a whole number from 1."
            )
        if not isinstance(self.seed, int):
            raise TokvizError(f"seed is {self.seed}. Give a whole number.")
        limits.ANSWER_TOKENS.check(self.max_new_tokens)

    @property
    def titles(self) -> dict[str, str]:
        """Each model's short name."""
        return dict(zip(self.models, names.short_names(self.models), strict=True))

    def call(self, model: str, question: str, change: str) -> Call:
        """A text that a change leaves as it was gives the same call as no change does."""
        cuts = change if change in CUTS else ""
        text = question if cuts or change == NONE else changed(question, change, self.seed)
        seed = self.seed if cuts in SEEDED else 0
        return Call(model, text, cuts, seed, self.chat, self.max_new_tokens)

    def missing(self, replies: Replies) -> dict[Call, Call]:
        """The calls still to make, each with that of its question as written, which comes first."""
        return {call: usual for call, usual in self._calls() if call not in replies}

    def _calls(self) -> Iterator[tuple[Call, Call]]:
        # Question by question, so that a quiz that is stopped has whole pairs to compare.
        for model in self.models:
            for item in self.questions.items:
                calls = [self.call(model, item.question, one) for one in (NONE, *self.changes)]
                yield from ((call, calls[0]) for call in calls)


def take(plan: Plan, replies: Replies, progress: Progress = silent) -> Replies:
    """Add to `replies` what the plan still lacks. Progress carries all of them so far."""
    _require_able(plan)
    missing = plan.missing(replies)
    began = sent = time.monotonic()
    for number, (call, usual) in enumerate(missing.items()):
        done, message = number / len(missing), f"Answer {number + 1:,} of {len(missing):,}"
        if number == 1:  # the first answer also loads the model, so it is not timed
            began = time.monotonic()
        elif number > 2:
            left = (time.monotonic() - began) / (number - 1) * (len(missing) - number)
            message += f", about {duration(left)} left"
        if due := time.monotonic() - sent > len(replies) / _SENT_A_SECOND:
            sent = time.monotonic()
        progress(done, message, dict(replies) if due and number else None)
        try:
            replies[call] = _reply(call, replies.get(usual), _Watch(progress, done, message))
        except MemoryLimitError:
            raise
        except LimitError as error:
            raise LimitError(f"“{excerpt(call.text)}” cannot be asked. {error}") from None
    return replies


def cost_warnings(plan: Plan, replies: Replies) -> Iterator[str]:
    """What must be said before calls that a server may charge for."""
    for model in filter(names.is_served, plan.models):
        from tokviz.models.writing import servers

        calls = sum(call.model == model for call in plan.missing(replies))
        if calls and servers.find(model).may_cost:
            yield (
                f"This makes {count(calls, 'call')} to {names.short(model)}, with up to "
                f"{count(plan.max_new_tokens, 'token')} in each answer, and may cost money."
            )


def _require_able(plan: Plan) -> None:
    """Refuse now what would fail only after the first model's whole turn."""
    for model in plan.models:
        if not names.is_served(model):
            describe(model).require(WRITERS, "A quiz")
        elif (cuts := [one for one in plan.changes if one in CUTS]) and not takes_ids(model):
            raise TokvizError(
                f"{cuts[0]} keeps the text and changes its token ids, and the server of "
                f"{names.short(model)} takes only text. Leave that change out, or use llama.cpp."
            )


class _LineEnded(Cancelled):
    """The answer is complete, though the model would write on. Its argument is the text."""


@dataclass(frozen=True)
class _Watch:
    """The progress of one reply: it keeps the quiz's own message, and hears when to stop."""

    progress: Progress
    done: float
    message: str
    one_line: bool = False

    def __call__(self, done: float, message: str, partial: Any = None) -> None:
        if self.one_line and partial and _FIRST_LINE.match(partial.text):
            raise _LineEnded(partial.text)
        # The first answer may have to wait for the model's download.
        self.progress(self.done, self.message if self.done else f"{self.message}: {message}")


def _reply(call: Call, usual: Reply | None, watch: _Watch) -> Reply:
    chat = call.chat and has_chat_template(call.model)
    # The prompt is built as Ask builds it, so that a question gives the same answer there.
    side = Side("", call.model, call.text)
    prompt = build_prompt(side, chat)
    if call.cuts:
        strip = prompt.strip  # the question's own tokens, without the chat template's
        if split := strip.write(other_cuts(strip, call.cuts, call.seed)):
            prompt = build_prompt(side._replace(split=split), chat)
    own = prompt.tokenization.tokens[prompt.own.start : prompt.own.stop]
    ids, labels = tuple(token.id for token in own), tuple(token.label for token in own)
    if ids and usual and usual.ids == ids:  # the model would not see the change
        return usual
    text, ended = _written(call, prompt.sent, prompt.steering, chat, watch)
    return Reply(text, ended, chat, ids, labels, prompt.side.split)


def _written(
    call: Call, prompt: Any, steering: Steering, chat: bool, watch: _Watch
) -> tuple[str, bool]:
    """A reply's text, and whether it ended. Outside a chat, its first line is all of it."""
    watch = replace(watch, one_line=not chat)
    try:
        written = write(
            call.model, prompt, call.max_new_tokens, progress=watch, steering=steering, top=0
        )
        thought = written.reasoning.replace("</think>", "")
        text = f"<think>{thought}</think>{written.text}" if thought else written.text
        ended = written.ending == "finished"
    except _LineEnded as enough:
        text, ended = enough.args[0], True
    line = None if chat else _FIRST_LINE.match(text)
    return (line[0], True) if line else (text, ended)
