"""`tokviz.quiz`, and the JSON of `tokviz quiz`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokviz.base import catalog, names
from tokviz.features.quiz import questions
from tokviz.features.quiz.changes import NONE
from tokviz.features.quiz.replies import Plan, take
from tokviz.features.quiz.report import answer_rows, quiz_report, summary
from tokviz.features.quiz.results import Marked, Score, scores_of
from tokviz.files.tables import read_table
from tokviz.prompts.request import unread_payload
from tokviz.render.report import Report, Result
from tokviz.render.tables import to_csv


@dataclass(frozen=True)
class Quiz(Result):
    """A quiz, as far as it has been taken."""

    plan: Plan
    scores: tuple[Score, ...]

    def report(self) -> Report:
        return quiz_report(self.plan, self.scores)

    def csv(self) -> str:
        """Every reply with its mark, and every question that has none yet."""
        return to_csv(answer_rows(self.plan, self.scores))

    def payload(self) -> dict[str, Any]:
        plan = self.plan
        asked = sum(len(score.pairs) for score in self.scores if score.change == NONE)
        return {
            "finished": asked == len(plan.models) * len(plan.questions.items),
            "max_new_tokens": plan.max_new_tokens,
            "seed": plan.seed,
            "headline": summary(plan, self.scores).headline,
            "unread": unread_payload(plan.questions.unread),
            "results": [_score_json(score) for score in self.scores],
        }


def quiz(
    rows: Iterable[Any] | str | os.PathLike[str],
    models: Sequence[str] | str = (catalog.CHAT_MODEL,),
    changes: Sequence[str] | str = (),
    *,
    max_new_tokens: int = Plan.max_new_tokens,
    chat: bool = True,
    seed: int = 0,
    key_env: str | None = None,
) -> Quiz:
    """Ask one or two models the same questions, as written and with each change.

    `rows` holds mappings with a `question` and an `answer`, or pairs, or it names a file. A model
    may be a server's address. `key_env` names the variable with the key for the first such server.
    """
    if isinstance(rows, str) and rows.startswith(questions.EXAMPLE):
        asked = questions.shipped(rows.removeprefix(questions.EXAMPLE))
    elif isinstance(rows, str | os.PathLike):
        asked = questions.from_table(read_table(Path(rows), expected=questions.COLUMNS))
    else:
        asked = questions.from_rows(rows)
    named = []
    for model in map(str, [models] if isinstance(models, str | os.PathLike) else models):
        if names.is_address(model):
            from tokviz.models.writing import servers

            model, key_env = servers.named(model, key_env), None
        named.append(model)
    plan = Plan(asked, tuple(named), wanted(changes), max_new_tokens, chat, seed)
    return Quiz(plan, scores_of(plan, take(plan, {})))


def wanted(changes: Sequence[str] | str) -> tuple[str, ...]:
    """Each change once. `none` is always asked, so it need not be named."""
    given = [changes] if isinstance(changes, str) else changes
    return tuple(change for change in dict.fromkeys(given) if change != NONE)


def _score_json(score: Score) -> dict[str, Any]:
    found = score.difference
    return {
        "model": score.model,
        "change": score.change,
        "questions": len(score.pairs),
        "right": score.count("right"),
        "unfinished": score.count("unfinished"),
        "altered": len(score.altered),
        "compared": len(score.compared),
        "lost": score.lost,
        "gained": score.gained,
        "difference": found.value if found else None,
        "interval": [found.low, found.high] if found else None,
        "verdict": None if score.change == NONE else score.verdict,
        "needed": score.needed,
        "flipped": [
            {
                "number": pair.number,
                "answers": pair.item.answers,
                "before": _side_json(pair.before),
                "after": _side_json(pair.after),
            }
            for pair in score.flips
            if pair.finished
        ],
    }


def _side_json(side: Marked) -> dict[str, Any]:
    return {
        "question": side.text,
        "ids": side.reply.ids,
        "tokens": side.reply.labels,
        "split": side.reply.split,
        "reply": side.reply.said,
        "reasoning": side.reply.thought,
        "mark": side.mark,
    }
