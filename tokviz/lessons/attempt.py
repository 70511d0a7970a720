"""A lesson as a student ran it, and the small record of it that their browser keeps."""

import math
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from tokviz.base import names
from tokviz.base.phrases import listed
from tokviz.base.stats import Estimate
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.course import Lesson
from tokviz.lessons.evidence import bars_of, evidence, evidence_json
from tokviz.lessons.experiment import Outcome
from tokviz.lessons.experiments import EXPERIMENTS
from tokviz.lessons.larger import OFFERED
from tokviz.lessons.verdicts import Check, Verdict, overall
from tokviz.render.report import Report
from tokviz.render.tables import plain

NO_IDEA = "no idea"
PREDICTIONS = (*get_args(Verdict), NO_IDEA)

_SAID = {  # of one part of a claim, and of several
    "holds": ("holds", "hold"),
    "partly": ("holds partly", "hold partly"),
    "does not hold": ("does not hold", "do not hold"),
    "inconclusive": ("is not settled", "are not settled"),
}


@dataclass(frozen=True)
class Attempt:
    """It holds its lesson's words, so it still reads when the lesson's file has changed."""

    lesson: str
    title: str
    claim: str
    experiment: str
    ran_on: str
    inputs: Mapping[str, str]
    prediction: str  # one of PREDICTIONS, or "" if nobody was asked
    checks: Sequence[Check]
    report: Report
    time: float
    upload: str = ""  # the name of the student's own file of rows
    unable: str = ""  # why the model cannot do the task at all, if it cannot
    weak: str = "model"  # the input that names that model
    larger: str = ""  # one to try in its place

    @property
    def verdict(self) -> Verdict:
        """The verdict on the whole claim."""
        return overall(self.checks)

    @property
    def predicted(self) -> bool:
        """Whether the student named a verdict."""
        return self.prediction not in ("", NO_IDEA)

    @property
    def comment(self) -> str:
        """The prediction beside the verdict."""
        if self.unable and self.predicted:
            return f"You predicted “{self.prediction}”, which is still open."
        if self.prediction == self.verdict:
            return f"You predicted “{self.prediction}”, and the result agrees."
        if self.predicted:
            return f"You predicted “{self.prediction}”."
        return "You made no prediction." if self.prediction else ""

    @property
    def meaning(self) -> str:
        """What the verdict's one word would hide."""
        if self.unable:
            return "This says nothing for or against the claim, or about tokenization."
        found = Counter(check.verdict for check in self.checks)
        if len(found) < 2:
            return ""
        parts = (f"{n} {_SAID[v][n > 1]}" for v in get_args(Verdict) if (n := found[v]))
        return f"Of the claim's {len(self.checks)} parts, {listed(parts)}."

    @property
    def settings(self) -> str:
        """The inputs on one line."""
        inputs = {**self.inputs, "data": self.upload}
        given = (f"{name}: {value}" for name, value in inputs.items() if value)
        return "; ".join(given).replace("\n", ", ")


def attempt_of(lesson: Lesson, outcome: Outcome, prediction: str = "") -> Attempt:
    """A run that has just ended. `lesson` has the student's inputs and model."""
    return Attempt(
        lesson=lesson.name,
        title=lesson.title,
        claim=lesson.claim,
        experiment=lesson.experiment,
        ran_on=names.short(lesson.subject),
        inputs=lesson.inputs,
        prediction=prediction,
        checks=outcome.checks,
        report=outcome.report,
        time=time.time(),
        unable=outcome.unable,
        weak=outcome.weak,
        larger=outcome.larger,
    )


def to_stored(attempt: Attempt) -> dict[str, Any]:
    """An attempt as JSON, with its headline, bars and notes. Tokens and tables are left out."""
    shown, bars = evidence_json(attempt.report), bars_of(attempt.report)
    unable = {"unable": attempt.unable, "weak": attempt.weak, "larger": attempt.larger}
    stored: dict[str, Any] = plain(
        {
            "lesson": attempt.lesson,
            "title": attempt.title,
            "claim": attempt.claim,
            "experiment": attempt.experiment,
            "ran_on": attempt.ran_on,
            "inputs": attempt.inputs,
            "prediction": attempt.prediction,
            "checks": attempt.checks,
            "time": attempt.time,
            "upload": attempt.upload,
            **(unable if attempt.unable else {}),
            **({"as_factors": bars.as_factors} if bars and bars.as_factors else {}),
            "style": bars.style if bars else ".2f",
            **{key: shown[key] for key in ("finding", "unit", "figures", "notes")},
        }
    )
    return stored


def from_stored(stored: Any) -> Attempt | None:
    """The attempt in a record, or None if it is damaged: a browser can send anything."""
    try:
        figures = [
            Bar(str(f["label"]), _estimate(f), bool(f["control"])) for f in stored["figures"]
        ]
        if not re.fullmatch(r"\.\d[f%]", stored["style"]):  # before any number is written in it
            return None
        bars = Bars(
            str(stored["unit"]), figures, stored["style"], str(stored.get("as_factors", ""))
        )
        attempt = Attempt(
            lesson=str(stored["lesson"]),
            title=str(stored["title"]),
            claim=str(stored["claim"]),
            experiment=str(stored["experiment"]),
            ran_on=str(stored["ran_on"]),
            inputs={name: str(value) for name, value in stored["inputs"].items()},
            prediction=stored["prediction"],
            checks=[
                Check(str(c["statement"]), c["verdict"], str(c["evidence"]))
                for c in stored["checks"]
            ],
            report=evidence(
                str(stored["finding"]),
                bars if figures else None,
                notes=[str(note) for note in stored["notes"]],
            ),
            time=float(stored["time"]),
            upload=str(stored["upload"]),
            unable=str(stored.get("unable", "")),
            weak=str(stored.get("weak", "model")),
            larger=stored["larger"] if stored.get("larger") in OFFERED else "",
        )
        sound = (
            attempt.experiment in EXPERIMENTS
            and attempt.weak in ("model", *attempt.inputs)
            and attempt.prediction in PREDICTIONS
            and all(check.verdict in get_args(Verdict) for check in attempt.checks)
            and 0 <= attempt.time < 2**35
        )
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        return None
    return attempt if sound else None


def _estimate(figure: Mapping[str, Any]) -> Estimate:
    """JSON has null where a figure had no interval."""
    numbers = (figure[key] for key in ("value", "low", "high"))
    return Estimate(*(math.nan if number is None else float(number) for number in numbers))
