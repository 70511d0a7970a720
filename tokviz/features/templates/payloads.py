"""The JSON of `template check` and `template search`. Every key here is a promise."""

import json
from collections.abc import Sequence
from typing import Any

from tokviz.base import private
from tokviz.base.stats import Estimate
from tokviz.features.templates.answers import Spelled
from tokviz.features.templates.bill.costing import Charge, cost_payload
from tokviz.features.templates.bill.report import verdict
from tokviz.features.templates.check import Check
from tokviz.features.templates.findings import Finding
from tokviz.features.templates.outlines import Row
from tokviz.features.templates.search.classify import Scores
from tokviz.features.templates.search.cost import Cost, Side
from tokviz.features.templates.search.standings import Search, Trial
from tokviz.features.templates.template import Template
from tokviz.features.templates.token_diff import TokenDiff

Payload = dict[str, Any]


def check_payload(
    template: Template,
    checks: Sequence[Check],
    bills: Sequence[Charge | None],
    diffs: Sequence[TokenDiff] = (),
    costs: Sequence[Cost] | None = None,
) -> Payload:
    """`bills` and any `diffs` have one item for each check."""
    results = [
        _result(check) | {"cost": bill and cost_payload(bill)}
        for check, bill in zip(checks, bills, strict=True)
    ]
    for result, diff in zip(results, diffs, strict=False):
        result["drift"] = _diff(diff)
    return {
        "headline": verdict(checks, bills),
        "read_as": template.how_read,
        "notes": template.notes,
        "findings": [
            {"tokenizer": private.label(check.tokenizer), **_finding(finding)}
            for check in checks
            for finding in check.findings
        ],
        "results": results,
        **({} if costs is None else {"costs": [_cost(cost) for cost in costs]}),
    }


def search_payload(search: Search) -> Payload:
    """A finished search."""
    held = search.held_out
    assert held
    return {
        "model": search.model,
        "answers": search.answers,
        "choosing_rows": search.choosing_rows,
        "held_out_rows": len(held.best.truth),
        "formats": [_trial(trial) for trial in search.trials],
        "best": _finalist(search.best, held.best),
        "baseline": _finalist(search.baseline, held.baseline),
        "majority": {"answer": held.majority_label, "held_out_accuracy": held.majority.value},
        "over_baseline": _estimate(held.over_baseline),
        "over_majority": _estimate(held.over_majority),
        "better": search.better,
        "verdict": search.verdict,
        "notes": [*search.baseline.format.template.notes, *search.skipped],
    }


def values_file(rows: Sequence[Row]) -> str:
    """Rows of values as JSON Lines, which keeps every character of them."""
    return "".join(json.dumps(dict(row), ensure_ascii=False) + "\n" for row in rows)


def _finding(finding: Finding) -> Payload:
    return {
        "kind": finding.kind,
        "severity": finding.severity,
        "message": finding.message,
        "place": finding.place,
        "start": finding.start,
        "end": finding.end,
        "affected": finding.affected,
        "rows": [row + 1 for row in finding.rows],
        "before": _tokens(finding.before),
        "after": finding.after and _tokens(finding.after),
        "fix": finding.fix and finding.fix.description,
    }


def _result(check: Check) -> Payload:
    budget, chat, cache = check.budget, check.chat, check.cache
    return {
        "tokenizer": private.label(check.tokenizer),
        "prompts": check.rows,
        "budget": {
            "fixed": budget.fixed,
            "prefix": budget.prefix,
            "min": budget.least,
            "median": budget.median,
            "p95": budget.p95,
            "max": budget.most,
            "overflow": budget.overflow,
        },
        "estimate": check.estimate,
        "notes": check.notes,
        "parts": [{"name": p.name, "kind": p.kind, "tokens": p.tokens} for p in check.parts],
        "cache": {"slot": cache.slot, "place": cache.place, "if_moved": cache.if_moved},
        "answers": [
            {
                "answer": answer.answer,
                "ids": answer.placed.ids,
                "with_space": answer.spaced.ids,
                "without_space": answer.bare.ids,
            }
            for answer in check.answers
        ],
        "chat": chat
        and {
            "prompt": chat.prompt,
            "ids": chat.ids,
            "added": chat.added,
            "added_texts": chat.added_texts,
            "notes": chat.notes,
        },
    }


def _diff(diff: TokenDiff) -> Payload:
    return {
        "overlap": diff.overlap,
        "distance": diff.distance,
        "length_change": diff.length_change,
        "differences": [
            {"reference": _tokens(stretch.reference), "variant": _tokens(stretch.variant)}
            for stretch in diff.stretches
            if not stretch.same
        ],
    }


def _cost(cost: Cost) -> Payload:
    def side(one: Side) -> Payload:
        top = [{"id": i, "label": label, "probability": share} for i, label, share in one.top]
        return {"top": top, "answer_probability": one.mass}

    return {
        "kind": cost.kind,
        "place": cost.place,
        "written": side(cost.written),
        "fixed": side(cost.fixed),
        "moved": cost.moved,
        "control": cost.control,
    }


def _trial(trial: Trial) -> Payload:
    return {
        "name": trial.format.name,
        "template": trial.format.template.text,
        "accuracy": trial.scores.accuracy.value,
        "rows": len(trial.scores.truth),
        "dropped": trial.dropped,
        "answer_probability": trial.scores.mass,
        "overlap": trial.overlap,
        "scored": [_tokens(answer) for answer in trial.scores.answers],
    }


def _finalist(trial: Trial, scores: Scores) -> Payload:
    return {
        "name": trial.format.name,
        "template": trial.format.template.text,
        "held_out_accuracy": scores.accuracy.value,
        "interval": [scores.accuracy.low, scores.accuracy.high],
        "answer_probability": scores.mass,
    }


def _estimate(estimate: Estimate) -> Payload:
    return {"difference": estimate.value, "interval": [estimate.low, estimate.high]}


def _tokens(spelled: Spelled) -> Payload:
    return {"ids": spelled.ids, "labels": spelled.labels}
