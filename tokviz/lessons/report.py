"""A lesson's result, and all of a student's, as a Report and as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from tokviz.base import private
from tokviz.base.phrases import count
from tokviz.lessons.attempt import Attempt
from tokviz.lessons.course import Lesson
from tokviz.lessons.evidence import evidence_json
from tokviz.lessons.experiment import Outcome
from tokviz.lessons.experiments import EXPERIMENTS
from tokviz.lessons.runner import downloads
from tokviz.render.report import Block, Note, Report, Sentence, Table


def attempt_report(attempt: Attempt, answer: str = "") -> Report:
    """The claim, its verdict, the checks that gave it, the evidence, and the student's words."""
    checks = [Sentence(f"{c.statement}: {c.verdict}. {c.evidence}") for c in attempt.checks]
    verdict = " ".join(
        filter(None, [f"Verdict: {attempt.verdict}.", attempt.comment, attempt.meaning])
    )
    blocks: list[Block]
    if attempt.unable:
        headline = attempt.unable
        blocks = [Note(_way_out(attempt), "info"), Sentence(verdict), *checks]
    else:
        headline, blocks = verdict, [Report(attempt.report.headline, checks)]
    blocks += [
        *attempt.report.blocks,
        Note(f"Lesson {attempt.lesson}, on {attempt.ran_on}, with {attempt.settings}"),
    ]
    if answer.strip():
        blocks.append(Sentence(f"Your answer: {' '.join(answer.split())}"))
    return Report(headline, blocks, attempt.claim, EXPERIMENTS[attempt.experiment].explained)


def _way_out(attempt: Attempt) -> str:
    """What to pass, for a reader who has no button to press."""
    flag = "-m " if attempt.weak == "model" else f"--set {attempt.weak}="
    said = (
        f"A larger model may manage it. Run “tokviz lessons --run {attempt.lesson}” again, and "
        f"pass {flag}{attempt.larger or 'NAME'}"
    )
    said += " (it is downloaded on first use)." if attempt.larger else "."
    if EXPERIMENTS[attempt.experiment].takes_any_served:
        said += f" For a model in llama.cpp or Ollama, pass {flag}http://HOST:PORT#MODEL."
    return said


def results_report(
    attempts: Sequence[Attempt], student: str = "", answers: Mapping[str, str] | None = None
) -> Report:
    """Predictions and results, in the order that they were made. `answers` are by lesson."""
    sections = [attempt_report(one, (answers or {}).get(one.lesson, "")) for one in attempts]
    title = f"Lessons: {student}" if student else "Lessons"
    return Report(score(attempts), [predictions(attempts, student, {}), *sections], title)


def predictions(attempts: Sequence[Attempt], student: str, answers: Mapping[str, str]) -> Table:
    """Each prediction beside its verdict, under the student's name if they gave one."""
    named = {"Student": student} if student else {}
    rows = [
        {
            **named,
            "Lesson": attempt.title,
            "Prediction": attempt.prediction or "none",
            "Verdict": attempt.verdict,
            "Run on": attempt.ran_on,
            "Input": next(iter(attempt.inputs.values()), "").replace("\n", ", "),
            **({"Written answer": answers.get(attempt.lesson, "")} if answers else {}),
        }
        for attempt in attempts
    ]
    return Table("predictions", rows)


def score(attempts: Sequence[Attempt]) -> str:
    """How the predictions fared. A model that could not do the task tested none."""
    made = [attempt for attempt in attempts if attempt.predicted and not attempt.unable]
    right = sum(attempt.prediction == attempt.verdict for attempt in made)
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
        "unable": outcome.unable or None,
        "larger": outcome.larger or None,
        "measured": outcome.measured,
        "control": outcome.control,
        "checks": [
            {"statement": check.statement, "verdict": check.verdict, "evidence": check.evidence}
            for check in outcome.checks
        ],
        **evidence_json(outcome.report),
    }
