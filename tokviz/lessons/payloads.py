"""The objects that `tokviz lessons --json` and `tokviz term --json` print."""

from collections.abc import Sequence
from typing import Any

from tokviz.base import private
from tokviz.lessons.exhibit import Exhibit
from tokviz.lessons.experiment import Outcome
from tokviz.lessons.files import Lesson
from tokviz.lessons.running import downloads
from tokviz.lessons.term.record import Request, Section, by_weight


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
        **_exhibit_json(outcome.exhibit),
    }


def report_json(request: Request, sections: Sequence[Section]) -> dict[str, Any]:
    """A term report, with what matters most first."""
    return {
        "term": request.term,
        "model": request.model,
        "tokenizers": [private.label(name) for name in request.tokenizers],
        "sections": [
            {"name": s.name, "title": s.title, "weight": s.weight, **_exhibit_json(s.exhibit)}
            for s in by_weight(sections)
        ],
    }


def _exhibit_json(exhibit: Exhibit) -> dict[str, Any]:
    return {
        "finding": exhibit.headline,
        "unit": exhibit.bars.unit if exhibit.bars else None,
        "figures": [
            {"label": label, "value": e.value, "low": e.low, "high": e.high, "control": control}
            for label, e, control in (exhibit.bars.bars if exhibit.bars else ())
        ],
        "rows": exhibit.rows,
        "notes": exhibit.notes,
    }
