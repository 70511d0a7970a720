"""The Unicode page's pictures as HTML. Users' text enters only escaped."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

import regex

from tokviz.base import names
from tokviz.base.phrases import count
from tokviz.features.unicode.audit_report import AuditReport
from tokviz.features.unicode.effects import Effect
from tokviz.features.unicode.twins import RULES, TwinGroup
from tokviz.render import document
from tokviz.text import graphemes
from tokviz.text.finding import KINDS, Finding
from tokviz.text.visible import code_point

CSS = Path(__file__).with_name("markup.css").read_text(encoding="utf-8")

_CONTEXT = 120  # characters drawn on each side of a finding
_LONGEST_SPAN = 60
_LONGEST_HIDDEN = 2_000
_LONGEST_TEXT = 3_000
_MOST_IDS = 6
_UNSEEN = ("invisible", "bidi", "odd_space")
_LEFT_AS_IS = regex.compile(r"([\t\n\r\u200c\u200d\p{Variation_Selector}]+)")


def audit_html(report: AuditReport) -> str:
    """The text with its findings marked and numbered, and a table of them."""
    return f'<div class="unicode">{_marked_text(report)}{_finding_table(report)}</div>'


def audit_document(report: AuditReport) -> str:
    """The audit as one self-contained file."""
    body = f"<p>{document.text(report.headline)}</p>{audit_html(report)}"
    return document.html_document("Unicode audit", body, CSS)


def text_html(text: str) -> str:
    """The start of a text with no stand-ins, so that it can be selected and copied."""
    rest = _gap(len(text) - _LONGEST_TEXT) if len(text) > _LONGEST_TEXT else ""
    return f'<div class="unicode">{_box(escape(text[:_LONGEST_TEXT]) + rest)}</div>'


def twins_html(groups: Iterable[TwinGroup]) -> str:
    """Each group as a card of entries, with their ids."""
    cards = []
    for group in groups:
        entries = "".join(
            f"<span><bdi>{document.text(text[:_LONGEST_SPAN]).replace(' ', '·')}</bdi>"
            f"<small>{token_id}</small></span>"
            for token_id, text in zip(group.ids, group.texts, strict=True)
        )
        title = document.text(group.difference)
        cards.append(f'<li title="{title}">{entries}<small>{RULES[group.rule]}</small></li>')
    return f'<div class="unicode"><ul class="twins">{"".join(cards)}</ul></div>'


def _marked_text(report: AuditReport) -> str:
    """Long stretches between findings are left out, so that any length of text fits."""
    text, done = report.text, 0
    parts: list[str] = []
    for number, finding in enumerate(report.listed, 1):
        start = max(finding.start, done)  # findings can overlap
        parts += _stretch(text[done:start]), _mark(number, finding, text[start : finding.end])
        done = max(done, finding.end)
    return _box("".join(parts) + _stretch(text[done:]))


def _box(content: str) -> str:
    empty = "<em>No text.</em>"
    return f'<div class="text" tabindex="0" role="group" aria-label="Text">{content or empty}</div>'


def _stretch(text: str) -> str:
    if len(text) <= 3 * _CONTEXT:
        return _lines(text)
    head = "".join(graphemes.split(text[:_CONTEXT])[:-1])
    tail = "".join(graphemes.split(text[-_CONTEXT:])[1:])
    return _lines(head) + _gap(len(text) - len(head) - len(tail)) + _lines(tail)


def _lines(text: str) -> str:
    """Joiners and selectors outside a finding are at work, so they get no stand-in."""
    parts = _LEFT_AS_IS.split(text)
    return "".join(part if i % 2 else document.text(part) for i, part in enumerate(parts))


def _gap(length: int) -> str:
    return f'<span class="gap">{count(length, "more character")}</span>'


def _mark(number: int, finding: Finding, span: str) -> str:
    if finding.hidden:
        more = "…" * (len(finding.hidden) > _LONGEST_HIDDEN)
        hidden = document.text(finding.hidden[:_LONGEST_HIDDEN])
        shown = f"<bdi><small>hidden:</small> {hidden}{more}</bdi>"
    elif finding.kind in _UNSEEN and span:
        others = f" +{len(span) - 1:,}" * (len(span) > 1)
        shown = f"<bdi><small>{code_point(span[0])}{others}</small></bdi>"
    else:
        shown = document.text(span[:_LONGEST_SPAN]) + "…" * (len(span) > _LONGEST_SPAN)
    return (
        f'<mark class="{finding.severity}" data-finding="{number}" tabindex="0" '
        f'title="{document.text(finding.message)}">{shown}<sup>{number}</sup></mark>'
    )


def _finding_table(report: AuditReport) -> str:
    if not report.listed:
        return ""
    headings = list(map(document.text, names.short_names([m.tokenizer for m in report.measured])))
    head = "".join(f"<th>{heading}</th>" for heading in ("Finding", *headings))
    rows = []
    for number, finding in enumerate(report.listed, 1):
        cells = "".join(
            f'<td data-heading="{heading}">{_effect(row.effects[number - 1])}</td>'
            for heading, row in zip(headings, report.measured, strict=True)
        )
        rows.append(
            f'<tr class="{finding.severity}" data-finding="{number}"><td><sup>{number}</sup> '
            f"<b>{KINDS[finding.kind]}</b> <small>{finding.severity}</small><br>"
            f"{document.text(finding.message)}</td>{cells}</tr>"
        )
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
    return f'<div class="findings" tabindex="0" role="group" aria-label="Findings">{table}</div>'


def _effect(effect: Effect) -> str:
    ids = " ".join(map(str, effect.ids[:_MOST_IDS])) + " …" * (len(effect.ids) > _MOST_IDS)
    summary = f"<b>{effect.summary}</b>" if effect.changes_ids else effect.summary
    return summary + (f" <small>{'ids' if effect.ids[1:] else 'id'} {ids}</small>" if ids else "")
