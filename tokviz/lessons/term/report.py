"""A term's sections as one Report, and as JSON. What matters most comes first."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tokviz.base import names, private
from tokviz.base.phrases import count
from tokviz.lessons.evidence import evidence_json, quoted
from tokviz.lessons.term.parts import TermRequest
from tokviz.lessons.term.sections import WEIGHTS, Section, by_weight
from tokviz.render.report import Block, Note, Report, Sentence


def headline(term: str, sections: Sequence[Section]) -> str:
    """What matters most. It is an all-clear only for the sections that were measured."""
    first, *rest = by_weight(sections)
    if first.flagged:
        also = "Also needs attention" if first.weight == "warning" else "Also worth knowing"
        tied = [section.title for section in rest if section.weight == first.weight]
        return first.report.headline + (f" {also}: {quoted(tied)}." if tied else "")
    measured = sum(section.weight != "failed" for section in sections)
    if not measured:
        return f"Nothing could be measured for “{term}”."
    said = f"Nothing is flagged for “{term}” in {count(measured, 'section')}."
    if undecided := [section.title for section in sections if not section.cleared]:
        said += f" But {quoted(undecided)} could not rule out a problem."
    missed = len(sections) - measured
    return f"{said} {missed} more could not be measured." if missed else said


def summary(sections: Sequence[Section]) -> list[Sentence]:
    """What each section found, if that is worth reading, and what to do about it."""
    lines = []
    for section in by_weight(sections):
        line = f"{WEIGHTS[section.weight]}. {section.title}"
        if section.flagged:
            line += f": {section.report.headline} What to do: {section.advice}"
        lines.append(Sentence(line))
    return lines


def term_report(request: TermRequest, sections: Sequence[Section]) -> Report:
    """The summary, then the sections."""
    model = names.short(request.model) or "none"
    tokenizers = ", ".join(names.short_names(request.tokenizers))
    blocks: list[Block] = [
        Note(f"Model: {model}. Tokenizers: {tokenizers}."),
        *summary(sections),
        *(replace(s.report, title=s.title, method=s.method) for s in by_weight(sections)),
    ]
    return Report(headline(request.term, sections), blocks, f"Term report: {request.term}")


def term_json(request: TermRequest, sections: Sequence[Section]) -> dict[str, Any]:
    """What `tokviz term --json` prints."""
    return {
        "term": request.term,
        "model": request.model,
        "tokenizers": [private.label(name) for name in request.tokenizers],
        "sections": [
            {
                "name": s.name,
                "title": s.title,
                "weight": s.weight,
                "advice": s.advice,
                **evidence_json(s.report),
            }
            for s in by_weight(sections)
        ],
    }
