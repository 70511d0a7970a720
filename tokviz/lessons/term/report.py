"""A term's sections as one Report, and as JSON. What matters most comes first."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tokviz.base import names, private
from tokviz.lessons.evidence import evidence_json
from tokviz.lessons.term.parts import Request
from tokviz.lessons.term.weighing import WEIGHTS, Section, by_weight
from tokviz.render.report import Block, Note, Report, Sentence


def summary(sections: Sequence[Section]) -> list[Sentence]:
    """A line for each section, with its headline if that is worth reading."""
    lines = []
    for section in by_weight(sections):
        line = f"{WEIGHTS[section.weight]}. {section.title}"
        lines.append(Sentence(f"{line}: {section.report.headline}" if section.flagged else line))
    return lines


def term_report(request: Request, sections: Sequence[Section]) -> Report:
    """The summary, then the sections."""
    model = names.short(request.model) or "none"
    tokenizers = ", ".join(names.short_names(request.tokenizers))
    blocks: list[Block] = [
        Note(f"Model: {model}. Tokenizers: {tokenizers}."),
        *summary(sections),
        *(replace(s.report, title=s.title, method=s.method) for s in by_weight(sections)),
    ]
    return Report(blocks=blocks, title=f"Term report: {request.term}")


def term_json(request: Request, sections: Sequence[Section]) -> dict[str, Any]:
    """What `tokviz term --json` prints."""
    return {
        "term": request.term,
        "model": request.model,
        "tokenizers": [private.label(name) for name in request.tokenizers],
        "sections": [
            {"name": s.name, "title": s.title, "weight": s.weight, **evidence_json(s.report)}
            for s in by_weight(sections)
        ],
    }
