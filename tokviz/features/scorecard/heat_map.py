"""A scorecard as a heat map: the further a cell is behind its row's winner, the hotter it is."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tokviz.base import names
from tokviz.features.scorecard.counting import Scorecard
from tokviz.features.scorecard.knowledge import Known
from tokviz.features.scorecard.samples import ENGLISH, Sample
from tokviz.render.document import text
from tokviz.render.report import Picture, Table
from tokviz.render.terminal import table_lines

_CSS = Path(__file__).with_name("heat_map.css").read_text(encoding="utf-8")
_JS = Path(__file__).with_name("heat_map.js").read_text(encoding="utf-8")
_HOTTEST = 4  # times the winner


class _Cell(NamedTuple):
    value: float
    relative: float | None
    loss: str
    best: bool


def heat_map(card: Scorecard, name: str = "scorecard") -> Picture:
    """Tokens for each sample."""
    rows = {
        row.sample: [
            _Cell(c.tokens, c.relative, c.loss, c.tokenizer in row.best) for c in row.results
        ]
        for row in card.rows
    }
    return _picture(name, card.headings, rows, ",.0f")


def bits_map(known: Sequence[Known]) -> Picture:
    """Bits per byte for each sample."""
    rows = {
        row.sample: [
            _Cell(b.bits_per_byte, b.relative, b.loss, b.model in row.best) for b in row.results
        ]
        for row in known
    }
    return _picture("bits", names.short_names([b.model for b in known[0].results]), rows, ".2f")


def _picture(
    name: str, headings: Sequence[str], rows: dict[Sample, list[_Cell]], style: str
) -> Picture:
    head = "".join(f'<th scope="col">{text(heading)}</th>' for heading in headings)
    body, printed = [], []
    for sample, cells in rows.items():
        winner = next((cell.value for cell in cells if cell.best), None)
        drawn, line = [], {"": sample.title}
        for heading, cell in zip(headings, cells, strict=True):
            figure = f"{'★ ' if cell.best and len(cells) > 1 else ''}{cell.value:{style}}"
            remark = _remark(sample, cell)
            drawn.append(f"<td {_paint(cell, winner)}>{figure}<small>{remark}</small></td>")
            line[heading] = f"{figure} ({remark})" if remark else figure
        title = f'<th scope="row">{text(sample.title)}</th>'
        body.append(f'<tr data-sample="{sample.name}">{title}{"".join(drawn)}</tr>')
        printed.append(line)
    html = (
        f'<table class="heat"><thead><tr><th scope="col">Text</th>{head}</tr></thead>'
        f"<tbody>{''.join(body)}</tbody></table>"
    )
    return Picture(name, html, _CSS, _JS, lines=table_lines(Table(name, printed)))


def _remark(sample: Sample, cell: _Cell) -> str:
    if cell.loss:
        return "loses text"
    if cell.relative is None or sample.name == ENGLISH:
        return ""
    return f"{cell.relative:.1f}× English"


def _paint(cell: _Cell, winner: float | None) -> str:
    if cell.loss:
        return f'class="lost" title="It {cell.loss}."'
    if cell.best or not winner:
        return 'class="best"' if cell.best else 'class="plain"'
    return f'style="--heat:{min(math.log(cell.value / winner, _HOTTEST), 1):.2f}"'
