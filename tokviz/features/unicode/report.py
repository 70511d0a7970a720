"""Unicode results as rows for people: on the page, in CSV and in the terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

from tokviz.base import names
from tokviz.base.phrases import count
from tokviz.features.unicode.audit_report import AuditReport
from tokviz.features.unicode.twins import RULES, TwinGroup
from tokviz.features.unicode.variant_report import LOOKS, Outcome, VariantReport
from tokviz.text import characters
from tokviz.text.cleaning import Change
from tokviz.text.finding import KINDS
from tokviz.text.visible import excerpt, visible

Row = dict[str, Any]


def finding_rows(report: AuditReport) -> list[Row]:
    """A row for each listed finding, with a column for each tokenizer."""
    headings = names.short_names([row.tokenizer for row in report.measured])
    return [
        {
            "No.": number + 1,
            "At": finding.start,
            "Severity": finding.severity,
            "Kind": KINDS[finding.kind],
            "What": finding.message,
            **{
                heading: row.effects[number].summary
                for heading, row in zip(headings, report.measured, strict=True)
            },
        }
        for number, finding in enumerate(report.listed)
    ]


def cost_rows(report: AuditReport) -> list[Row]:
    """Each tokenizer's count for the text, beside its count for the cleaned text."""
    headings = names.short_names([row.tokenizer for row in report.measured])
    return [
        {"Tokenizer": heading, "Tokens as given": row.tokens, "Tokens cleaned": row.cleaned_tokens}
        for heading, row in zip(headings, report.measured, strict=True)
    ]


def change_rows(changes: Iterable[Change]) -> list[Row]:
    """A row for each repair."""
    return [
        {
            "At": change.start,
            "Kind": KINDS[change.kind],
            "Before": excerpt(change.before),
            "After": excerpt(change.after).replace(" ", "·") or "(removed)",
            "Characters replaced": characters.names(change.before),
        }
        for change in changes
    ]


def variant_rows(report: VariantReport) -> list[Row]:
    """The original, then each variant that changes the text."""

    def row(title: str, verdict: str, ids: Sequence[int], changed: int, text: str) -> Row:
        return {
            "Variant": title,
            "Result": verdict,
            "Tokens": len(ids),
            "Changed ids": changed,
            "Text": text,
        }

    return [
        row("Original", "", report.ids, 0, excerpt(report.text, 60)),
        *(
            row(o.variant.title, o.verdict, o.ids, o.changed, _first_change(o))
            for o in report.changing
        ),
    ]


def variant_matrix(reports: Sequence[VariantReport]) -> list[Row]:
    """The original and each variant that changes it, with a column for each tokenizer."""

    def cell(outcome: Outcome) -> str:
        changed = f"{count(len(outcome.ids), 'token')}, {outcome.changed:,} changed"
        return "same ids" if outcome.same_ids else changed

    headings = names.short_names([report.tokenizer for report in reports])
    original = {
        "Variant": "Original",
        "Looks": "",
        **{h: count(len(r.ids), "token") for h, r in zip(headings, reports, strict=True)},
        "Text": excerpt(reports[0].text, 60),
    }
    return [original] + [
        {
            "Variant": outcomes[0].variant.title,
            "Looks": LOOKS[outcomes[0].variant.look],
            **dict(zip(headings, map(cell, outcomes), strict=True)),
            "Text": _first_change(outcomes[0]),
        }
        for outcomes in zip(*(report.changing for report in reports), strict=True)
    ]


def twin_rows(groups: Iterable[TwinGroup]) -> list[Row]:
    """A row for each group."""
    return [
        {
            "Rule": RULES[group.rule],
            "Entries": "  ".join(f"“{visible(text, spaces=True)}”" for text in group.texts),
            "Ids": " ".join(map(str, group.ids)),
            "Differ by": group.difference,
        }
        for group in groups
    ]


def _first_change(outcome: Outcome) -> str:
    """The variant's text from just before its first edit."""
    first = outcome.variant.map.edits[0].new_start
    start = first - 12 if first > 20 else 0
    return ("…" if start else "") + excerpt(outcome.variant.text[start:], 60)
