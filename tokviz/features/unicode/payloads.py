"""Unicode results as JSON. These keys are released, so each is written out."""

from collections.abc import Iterable, Sequence
from typing import Any

from tokviz.features.unicode.auditing import Audit
from tokviz.features.unicode.twins import TwinGroup, Twins
from tokviz.features.unicode.varying import Variants
from tokviz.text.cleaning import Cleaned

Payload = dict[str, Any]


def audit_payload(result: Audit) -> Payload:
    """The listed findings, each with every tokenizer's effect."""
    findings = [
        {
            "kind": finding.kind,
            "start": finding.start,
            "end": finding.end,
            "severity": finding.severity,
            "message": finding.message,
            "replacement": finding.replacement,
            "hidden": finding.hidden,
            "effects": [
                {
                    "tokenizer": row.tokenizer,
                    "fate": row.effects[number].fate,
                    "ids": row.effects[number].ids,
                    "extra_tokens": row.effects[number].extra,
                }
                for row in result.measured
            ],
        }
        for number, finding in enumerate(result.listed)
    ]
    return {"findings": findings}


def cleaned_payload(cleaned: Cleaned) -> Payload:
    """The cleaned text and every change."""
    changes = [
        {"kind": c.kind, "start": c.start, "end": c.end, "before": c.before, "after": c.after}
        for c in cleaned.changes
    ]
    return {"cleaned": {"text": cleaned.text, "changes": changes, "remaining": cleaned.remaining}}


def variants_payload(results: Sequence[Variants]) -> Payload:
    """Each variant, with its ids under every tokenizer."""
    return {
        "variants": [
            {
                "name": outcomes[0].variant.name,
                "text": outcomes[0].variant.text,
                "look": outcomes[0].variant.look,
                "results": [
                    {"tokenizer": result.tokenizer, "ids": o.ids, "same_ids": o.same_ids}
                    for result, o in zip(results, outcomes, strict=True)
                ],
            }
            for outcomes in zip(*(result.outcomes for result in results), strict=True)
        ]
    }


def twins_payload(twins: Twins, groups: Iterable[TwinGroup]) -> Payload:
    """Some or all of a vocabulary's groups."""
    return {
        "tokenizer": twins.tokenizer,
        "groups": [{"rule": g.rule, "ids": g.ids, "texts": g.texts} for g in groups],
    }
