"""A lesson's result, and all of a student's, as a Report and as JSON."""

from collections.abc import Sequence
from typing import Any

from tokviz.base import names, private
from tokviz.base.phrases import count
from tokviz.lessons.evidence import evidence_json
from tokviz.lessons.experiment import Outcome
from tokviz.lessons.files import Lesson
from tokviz.lessons.running import Attempt, downloads
from tokviz.render.report import Block, Note, Report, Sentence, Table


def attempt_report(attempt: Attempt) -> Report:
    """The claim, its verdict, the checks that gave it, and the evidence."""
    lesson, outcome = attempt.lesson, attempt.outcome
    given = {lesson.test.needs: names.short(lesson.subject), **lesson.inputs}
    ran_on = "; ".join(f"{name}: {value}" for name, value in given.items() if value)
    blocks: list[Block] = [
        *(Sentence(f"{c.statement}: {c.verdict}. {c.evidence}") for c in outcome.checks),
        outcome.report,
        Note(f"Lesson: {lesson.name}; {ran_on}".replace("\n", ", ")),
    ]
    headline = f"Verdict: {outcome.verdict}. {attempt.comment}".strip()
    return Report(headline, blocks, lesson.claim, lesson.test.explained)


def results_report(attempts: Sequence[Attempt], student: str = "") -> Report:
    """Predictions and results, in the order that they were made."""
    title = f"Lessons: {student.strip()}" if student.strip() else "Lessons"
    return Report(score(attempts), [predictions(attempts), *map(attempt_report, attempts)], title)


def predictions(attempts: Sequence[Attempt]) -> Table:
    """Each prediction beside its verdict."""
    rows = [
        {
            "Lesson": attempt.lesson.title,
            "Prediction": attempt.prediction or "none",
            "Verdict": attempt.outcome.verdict,
            "Run on": names.short(attempt.lesson.subject),
            "Input": next(iter(attempt.lesson.inputs.values())).replace("\n", ", "),
        }
        for attempt in attempts
    ]
    return Table("predictions", rows)


def score(attempts: Sequence[Attempt]) -> str:
    """How the predictions fared."""
    made = [attempt for attempt in attempts if attempt.prediction]
    right = sum(attempt.prediction == attempt.outcome.verdict for attempt in made)
    ran = f"{count(len(attempts), 'experiment')} run"
    return f"{ran}; {right} of {count(len(made), 'prediction')} came true." if made else f"{ran}."


def lesson_json(lesson: Lesson, outcome: Outcome | None = None) -> dict[str, Any]:
    """A lesson, with its result if it was run."""
    payload = {
        "name": lesson.name,
        "title": lesson.title,
        "claim": lesson.claim,
        "experiment": lesson.experiment,
        lesson.test.needs: private.label(lesson.subject),
        "inputs": lesson.inputs,
        "downloads": downloads(lesson),
    }
    if outcome is None:
        return payload
    return payload | {
        "verdict": outcome.verdict,
        "measured": outcome.measured,
        "control": outcome.control,
        "checks": [
            {"statement": check.statement, "verdict": check.verdict, "evidence": check.evidence}
            for check in outcome.checks
        ],
        **evidence_json(outcome.report),
    }
