"""Filled prompts and findings, drawn as tokens."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from tokviz.base import names
from tokviz.features.templates.answers import Spelled
from tokviz.features.templates.check import Options, findings
from tokviz.features.templates.filling import Prompts
from tokviz.features.templates.findings import Finding
from tokviz.render.tokenview import Mark, View
from tokviz.text.visible import visible
from tokviz.tokens.alignment import align

CHIPS_CSS = Path(__file__).with_name("chips.css").read_text(encoding="utf-8")


def prompt_view(filled: Sequence[Prompts], row: int) -> View:
    """One row's prompt under each tokenizer, with its values and its warnings marked."""
    marks = {}
    for index, prompts in enumerate(filled):
        found = [f for f in findings(prompts.only(row), Options()) if f.severity == "warning"]
        # A seam has no width: it lies inside the token that the next character is in.
        alerts = [Mark(f.focus[0], max(f.focus[1], f.focus[0] + 1)) for f in found]
        marks[index] = [*(Mark(*span, "value") for span in prompts.spans(row)), *alerts]
    headings = names.short_names([prompts.tok.name for prompts in filled])
    return View(align([prompts.tokenization(row) for prompts in filled]), headings, marks=marks)


def difference_view(filled: Sequence[Prompts], headings: Sequence[str]) -> View:
    """The first prompt of several templates under one tokenizer, aligned by their ids."""
    marks = {i: [Mark(*span, "value") for span in one.spans(0)] for i, one in enumerate(filled)}
    rows = [prompts.tokenization(0) for prompts in filled]
    return View(align(rows, by_ids=True), headings, marks=marks)


def finding_html(finding: Finding) -> str:
    """The tokens around a finding, now and once fixed. Those that change stand out."""
    before, after = finding.before, finding.after
    steps = Levenshtein.opcodes(before.ids, after.ids).as_list() if after else []
    changes = [step for step in steps if step[0] != "equal"]
    lines = _line("Now", before, {i for c in changes for i in range(c[1], c[2])}, "old")
    if after:
        lines += _line("Fixed", after, {i for c in changes for i in range(c[3], c[4])}, "new")
    return f'<div class="tokviz-chips">{lines}</div>'


def _line(heading: str, spelled: Spelled, changed: set[int], style: str) -> str:
    chips = "".join(
        f'<bdi class="{style * (index in changed)}" title="id {token_id}">'
        f"{escape(visible(label, spaces=True))}</bdi>"
        for index, (token_id, label) in enumerate(zip(spelled.ids, spelled.labels, strict=True))
    )
    return f"<small>{heading}</small><div>{chips}</div>"
