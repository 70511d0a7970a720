"""Every head as a thumbnail of a few hundred bytes, and one head as SVG lines over the text."""

import base64
import math
from collections.abc import Iterator
from functools import cache
from html import escape
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex
from rich.cells import cell_len

from tokviz.features.attention.ranking import Ranking
from tokviz.features.attention.weights import Heads, Level, Matrix, Side, by_word
from tokviz.models.heads import Head
from tokviz.render.colours import series
from tokviz.render.report import Picture, Table
from tokviz.render.terminal import table_lines
from tokviz.text.visible import code_point, visible

_SIDE = 24
_BADGES = 3
_HABITS = {
    "previous_token": ("P", "previous-token head", "looks at the token just before"),
    "induction": ("I", "induction head", "looks at what followed this token last time"),
}
FAINTEST = 0.02
MOST_LINES = 6  # from one token or word
_LETTER, _PADDING, _ARCH, _ROW = 9.1, 8, 120, 44
_PRINTED = 3  # of a row's largest weights, as a whole matrix does not fit a terminal
_NOT_XML = regex.compile(r"[\ufffe\uffff]")


def overview_picture(
    pictures: dict[str, Any], heads: Heads, ranking: Ranking, chosen: Head
) -> Picture:
    """Every head, from `thumbnails`, with its marks. A click tells its layer and head."""
    marks = [
        {"at": list(scored.which), "kind": "rank", "sign": rank, "said": f"ranked {rank}"}
        for rank, scored in enumerate(ranking.heads[:_BADGES], 1)
    ]
    key = ['<b class="rank">1</b> best at joining split words'] if marks else []
    lines = []
    for habit, (sign, name, meaning) in _HABITS.items():
        if having := heads.with_habit(habit):
            marks += [{"at": list(at), "kind": habit, "sign": sign, "said": name} for at in having]
            key.append(f'<b class="{habit}">{sign}</b> {name}: {meaning}')
            places = ", ".join(f"{layer}.{head}" for layer, head in having)
            lines.append(f"{name.capitalize()}s (layer.head): {places}")
    html = (
        "<p>Every head: layers down, heads across</p>"
        '<div class="overview" role="group" aria-label="Every head"></div>'
        f'<p class="key">{"<br>".join(key)}</p>'
    )
    data = {**pictures, "chosen": list(chosen), "marks": marks}
    return Picture("overview", html, *_style("overview"), data, lines)


def thumbnails(heads: Heads, level: Level, hide_sink: bool) -> dict[str, Any]:
    """One byte a pixel, layer by layer and head by head, in base 64.

    A pixel keeps the largest weight in its block, so a thin diagonal survives, and its shade is
    the weight's square root, so small weights show.
    """
    rows, columns = (
        axis.side(level, hide_sink, None).indexes for axis in (heads.rows, heads.columns)
    )
    layers = []
    for weights in heads.weights if rows and columns else ():
        if level == "word":
            weights = by_word(weights, heads.rows.starts(level), heads.columns.starts(level))
        small = _shrink(_shrink(weights[:, rows], 1)[:, :, columns], 2)
        layers.append((np.sqrt(small.clip(0, 1)) * 255).round().astype(np.uint8).tobytes())
    return {
        "layers": heads.layers,
        "heads": heads.shape[1],
        "height": min(len(rows), _SIDE),
        "width": min(len(columns), _SIDE),
        "pixels": base64.b64encode(b"".join(layers)).decode(),
    }


def _shrink(weights: np.ndarray, axis: int) -> np.ndarray:
    size = weights.shape[axis]
    blocks = min(size, _SIDE)
    return np.maximum.reduceat(weights, np.arange(blocks) * size // blocks, axis)


@cache
def _style(name: str) -> tuple[str, str]:
    """A picture's CSS and JavaScript."""
    css, js = (Path(__file__).with_name(name + end).read_text("utf-8") for end in (".css", ".js"))
    return css, js


class _Cell(NamedTuple):
    label: str
    left: float
    right: float

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


def lines_picture(matrix: Matrix, two_texts: bool) -> Picture:
    """One head's strongest weights, with their numbers on hover."""
    html = (
        '<div class="lines" tabindex="0" role="group" aria-label="Attention as lines over the '
        f'text. Arrow keys choose a token.">{lines_svg(matrix, two_texts)}</div><p role="status">'
        f"{'The answer, below, looks at the text' if two_texts else 'Lines above look back'}"
        f", and a thicker line is more attention. Each box shows its {MOST_LINES} strongest, down "
        f"to {FAINTEST:.0%}. Point at one for the numbers.</p>"
    )
    rows = []
    for name, values in zip(matrix.rows.names, matrix.values, strict=True):
        top = [i for i in (-values).argsort()[:_PRINTED] if values[i] >= 0.005]
        targets = (f"{values[i]:.2f} {matrix.columns.names[i]}" for i in top)
        rows.append({"from": name, "looks most at": "   ".join(targets)})
    return Picture("lines", html, *_style("lines"), lines=table_lines(Table("lines", rows)))


def lines_svg(matrix: Matrix, two_texts: bool = False) -> str:
    """Attention to earlier tokens arches above the text, and to later ones below.

    With `two_texts`, as for cross attention, lines run from the lower text to the upper.
    """
    rows, columns = _cells(matrix.rows), _cells(matrix.columns)
    links = list(_links(matrix))
    top = 4 if two_texts else _ARCH + 8
    lower = top + _ROW + _ARCH if two_texts else top
    paths = []
    for row, column, weight in links:
        x, to = rows[row].middle, columns[column].middle
        if two_texts:
            path = f"M{x:.0f} {lower}L{to:.0f} {top + _ROW - 8}"
        elif row == column:
            path = f"M{x - 2:.0f} {top}c-12 -20 16 -20 4 0"
        else:
            rise = min(2 * _ARCH, 11 * math.sqrt(abs(x - to)))
            y, rise = (top, -rise) if column < row else (top + _ROW - 8, rise)
            path = f"M{x:.0f} {y}Q{(x + to) / 2:.0f} {y + rise:.0f} {to:.0f} {y}"
        paths.append(
            f'<path d="{path}" data-link="{row} {column} {weight:.3f}" '
            f'stroke-width="{0.8 + 4 * weight:.1f}" opacity="{0.15 + 0.85 * weight:.2f}"/>'
        )
    below = not two_texts and any(column > row for row, column, _ in links)
    width = max((cell.right for cell in (*rows, *columns)), default=0) + _PADDING
    height = lower + _ROW + 12 + (_ARCH if below else 0)
    if two_texts:
        text = _text(columns, matrix.columns, top, "to") + _text(rows, matrix.rows, lower, "from")
    else:
        text = _text(rows, matrix.rows, top, "from to")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
        f'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="15" '
        f'text-anchor="middle" fill="currentColor">'
        f'<g fill="none" stroke="{series(0)}" stroke-linecap="round">{"".join(paths)}</g>'
        f"{text}</svg>"
    )


def _links(matrix: Matrix) -> Iterator[tuple[int, int, float]]:
    for row, weights in enumerate(matrix.values):
        for column in (-weights).argsort()[:MOST_LINES].tolist():
            if weights[column] >= FAINTEST:
                yield row, column, float(weights[column])


def _cells(side: Side) -> list[_Cell]:
    """Widths are estimates, since the reader's fonts are not known."""
    labels = [
        _NOT_XML.sub(lambda m: code_point(m[0]), visible(name[:24], spaces=True))
        for name in side.names
    ]
    letters = map(cell_len, labels)
    edges = accumulate((max(n, 2) * _LETTER + _PADDING for n in letters), initial=_PADDING * 1.0)
    return [_Cell(label, *span) for label, span in zip(labels, pairwise(edges), strict=True)]


def _text(cells: list[_Cell], side: Side, y: float, role: str) -> str:
    boxes = (
        f'<g class="{role}"><rect x="{cell.left + 1:.0f}" y="{y + 2}" rx="4" height="24" '
        f'width="{cell.right - cell.left - 2:.0f}" fill-opacity="0.09"/>'
        f'<text x="{cell.middle:.0f}" y="{y + 19}">{escape(cell.label)}</text></g>'
        for cell in cells
    )
    brackets = "".join(
        f"M{cells[first].left + 2:.0f} {y + 28}v5H{cells[last].right - 2:.0f}v-5"
        for first, last in side.brackets
    )
    return (
        f'{"".join(boxes)}<path d="{brackets}" fill="none" stroke="{series(4)}" stroke-width="2"/>'
    )
