"""The shapes that the pictures of a trace are made of."""

import unicodedata
from collections.abc import Iterable, Sequence
from html import escape
from itertools import accumulate
from typing import Literal, NamedTuple

from tokviz.render.colours import SERIES

MARGIN = 4
_LETTER = 9.7  # the width of one monospace cell
_NARROWEST = 42  # a column has room for an id or a score
_PAINT = {
    "plain": 'fill="currentColor" fill-opacity="0.07"',
    "made": f'fill="{SERIES[0]}" fill-opacity="0.16" stroke="{SERIES[0]}"',
    "token": f'fill="{SERIES[0]}" fill-opacity="0.38" stroke="{SERIES[0]}" stroke-width="2"',
    "failed": 'fill="none" stroke="currentColor" stroke-opacity="0.5" stroke-dasharray="3 3"',
    "ring": f'fill="none" stroke="{SERIES[4]}" stroke-width="3"',
}

Look = Literal["plain", "made", "token", "failed", "ring"]


class Frame(NamedTuple):
    """Where a box lies."""

    left: float
    right: float
    top: float
    height: float

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def bottom(self) -> float:
        return self.top + self.height


def width_of(text: str) -> float:
    """The width of a box that fits a text: an estimate, as the reader's fonts are not known."""
    letters = [c for c in text if unicodedata.category(c) not in ("Mn", "Cf")]
    return 12 + _LETTER * sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in letters)


def columns(widths: Iterable[float]) -> list[float]:
    """The edges of columns that are at least this wide."""
    return list(accumulate((max(width, _NARROWEST) for width in widths), initial=float(MARGIN)))


def box(frame: Frame, label: str, look: Look, note: str = "") -> str:
    """A labelled box, with small print under the label. It hides what lies behind it."""
    outline = (
        f'x="{frame.left + 1.5:.1f}" y="{frame.top:.1f}" rx="5" '
        f'width="{frame.right - frame.left - 3:.1f}" height="{frame.height}"'
    )
    if look == "ring":
        return f"<rect {outline} {_PAINT[look]}/>"
    line = frame.top + frame.height / 2 + (-1 if note else 5)
    return (
        f'<rect class="paper" {outline} fill="#fff"/><rect {outline} {_PAINT[look]}/>'
        + words(frame.middle, line, label, size=16, anchor="middle")
        + (words(frame.middle, line + 14, note, size=11, anchor="middle") if note else "")
    )


def words(x: float, y: float, text: str, size: int = 13, anchor: str = "start") -> str:
    """Any text, made safe."""
    safe = escape(text).replace("\ufffe", "⟨U+FFFE⟩").replace("\uffff", "⟨U+FFFF⟩")
    return f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}" text-anchor="{anchor}">{safe}</text>'


def line(path: str, dashed: bool = False) -> str:
    """A connecting line."""
    dashes = ' stroke-dasharray="2 4"' if dashed else ""
    return f'<path d="{path}" fill="none" stroke="currentColor" stroke-opacity="0.55"{dashes}/>'


def since(step: int, shapes: str) -> str:
    """Shapes that a viewer shows from one step on. A still picture has them all."""
    return f'<g data-since="{step}">{shapes}</g>'


def during(step: int, shapes: str, still: bool = False) -> str:
    """Shapes that a viewer shows at one step only. `still` puts them in a still picture too."""
    return f'<g data-during="{step}" display="{"inline" if still else "none"}">{shapes}</g>'


def svg(shapes: Sequence[str], right: float, bottom: float) -> str:
    """A self-contained picture, black on white."""
    width, height = round(right + MARGIN), round(bottom + MARGIN)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" font-family="ui-monospace, monospace" fill="currentColor">'
        f'<rect class="paper" width="100%" height="100%" fill="#fff"/>{"".join(shapes)}</svg>'
    )
