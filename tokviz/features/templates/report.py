"""The rows that the pages and the `template` command both show."""

from collections.abc import Sequence
from typing import Any

from tokviz.base import names
from tokviz.base.stats import Estimate
from tokviz.features.templates.answers import Spelled
from tokviz.features.templates.check import Report
from tokviz.features.templates.drift import Drift
from tokviz.features.templates.examples import Examples
from tokviz.features.templates.search.cost import Cost
from tokviz.features.templates.search.record import HeldOut, Search
from tokviz.text.visible import visible

Rows = list[dict[str, Any]]

FORMATS = {
    "accuracy": "percent",
    "token overlap": "%.2f",
    "edit distance": "%.2f",
    "length change": "%+.1f",
    "tokens": "%.1f",
    "moved by the fix": "percent",
    "moved by another value": "percent",
    "answers' probability": "%.2g",
    "once fixed": "%.2g",
}


def tokens(spelled: Spelled | None) -> str:
    """Tokens in one line of text.

    >>> tokens(Spelled("a b", (1, 2), ("a", " b")))
    '[a][·b]'
    """
    return "".join(f"[{visible(x, spaces=True)}]" for x in spelled.labels) if spelled else ""


def interval(estimate: Estimate, signed: bool = False) -> str:
    """An interval of a share, or of a difference in points.

    >>> interval(Estimate(0.1, -0.02, 0.21), signed=True)
    '-2 to +21 points'
    """
    if signed:
        return f"{100 * estimate.low:+.0f} to {100 * estimate.high:+.0f} points"
    return f"{estimate.low:.0%} to {estimate.high:.0%}"


def finding_rows(reports: Sequence[Report]) -> Rows:
    """Every finding of every tokenizer."""
    return [
        {
            "tokenizer": name,
            "kind": finding.kind,
            "severity": finding.severity,
            "place": finding.place,
            "prompts affected": finding.affected,
            "message": finding.message,
            "tokens": tokens(finding.before),
            "once fixed": tokens(finding.after),
            "fix": finding.fix.description if finding.fix else None,
        }
        for name, report in _named(reports)
        for finding in report.findings
    ]


def budget_rows(reports: Sequence[Report]) -> Rows:
    """A row for each tokenizer."""
    return [
        {
            "tokenizer": name,
            "fixed": (budget := report.budget).fixed,
            "cacheable prefix": budget.prefix,
            "shortest": budget.least,
            "median": budget.median,
            "95th percentile": budget.p95,
            "longest": budget.most,
            **({} if budget.window is None else {"over the window": budget.overflow}),
        }
        for name, report in _named(reports)
    ]


def answer_rows(reports: Sequence[Report]) -> Rows:
    """A row for each answer under each tokenizer."""
    return [
        {
            "tokenizer": name,
            "answer": check.answer,
            "one token here": len(check.placed.ids) == 1,
            "here": tokens(check.placed),
            "with a space": tokens(check.spaced),
            "ids with": _ids(check.spaced),
            "without": tokens(check.bare),
            "ids without": _ids(check.bare),
        }
        for name, report in _named(reports)
        for check in report.answers
    ]


def drift_rows(drifts: Sequence[Drift], headings: Sequence[str]) -> Rows:
    """A row for each variant."""
    return [
        {
            "variant": heading,
            "token overlap": drift.overlap,
            "edit distance": drift.distance,
            "length change": drift.length_change,
        }
        for heading, drift in zip(headings, drifts, strict=True)
    ]


def cost_rows(costs: Sequence[Cost]) -> Rows:
    """A row for each finding that was measured."""
    return [
        {
            "finding": cost.title,
            "moved by the fix": cost.moved,
            "moved by another value": cost.control,
        }
        | (
            {"answers' probability": cost.written.mass, "once fixed": cost.fixed.mass}
            if cost.fixed.mass is not None
            else {}
        )
        for cost in costs
    ]


def example_rows(examples: Examples) -> Rows:
    """The labelled rows."""
    pairs = zip(examples.rows, examples.truth, strict=True)
    return [{**row, "right answer": examples.answers[right]} for row, right in pairs]


def format_rows(search: Search) -> Rows:
    """Each format on the choosing half, best first."""
    return [
        {
            "format": trial.format.name,
            "accuracy": trial.scores.accuracy.value,
            "rows": len(trial.scores.truth),
            "answers' probability": trial.scores.mass,
            "token overlap": trial.overlap,
            "tokens": trial.tokens,
            "scored": " ".join(map(tokens, trial.scores.answers)),
            "template": trial.format.template.text,
        }
        for trial in search.trials
    ]


def held_out_rows(search: Search, held: HeldOut) -> Rows:
    """The winner beside its two controls. Each lead is paired, row by row."""
    sides = [
        (f"winner: {search.best.format.name}", held.best.accuracy, held.best.mass, None),
        ("your template", held.baseline.accuracy, held.baseline.mass, held.over_baseline),
        (f"always “{held.majority_label}”", held.majority, None, held.over_majority),
    ]
    if search.best is search.baseline:
        del sides[1]
    return [
        {
            "on held-out rows": name,
            "accuracy": accuracy.value,
            "95% interval": interval(accuracy),
            "winner's lead": lead and f"{100 * lead.value:+.0f} ({interval(lead, signed=True)})",
            "answers' probability": mass,
        }
        for name, accuracy, mass, lead in sides
    ]


def _named(reports: Sequence[Report]) -> list[tuple[str, Report]]:
    return list(zip(names.short_names([r.tokenizer for r in reports]), reports, strict=True))


def _ids(spelled: Spelled) -> str:
    return " ".join(map(str, spelled.ids))
