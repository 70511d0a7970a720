"""The toy model's rows as moving SVG. A Plotly chart goes blank each time it is replaced."""

from collections.abc import Sequence

import numpy as np

from tokviz.features.glitch.toy.charts import STYLES
from tokviz.features.glitch.toy.recipe import IDS, Frame, Toy
from tokviz.render.colours import CONTROL

_DASHES = {"dot": "2 3", "dash": "8 4", "solid": "none"}
_FULL_BAR = 0.6  # of a row's length


def output_rows(toy: Toy, frames: Sequence[Frame]) -> str:
    """A needle for each output row, at its angle to the unused direction, which is up.

    An angle has no side, so even ids lean left and odd ones right.
    """
    sides = np.where(np.arange(IDS) % 2, 1, -1)
    angles = sides * np.degrees(np.arccos([frame.cosines for frame in frames]))
    needles = [
        f'<line y2="-130" stroke="{colour}" stroke-dasharray="{_DASHES[dash]}" stroke-width="1.5" '
        f'transform="rotate({angles[-1, i]:.1f})">'
        f'<animateTransform attributeName="transform" type="rotate" {_through(angles[:, i])}/>'
        "</line>"
        for i, colour, dash in _styles(toy)
    ]
    body = f'<g transform="translate(200 155)">{"".join(needles)}</g>'
    return _svg(body + _text(200, 15, "↑ the unused direction"))


def input_rows(toy: Toy, frames: Sequence[Frame]) -> str:
    """A bar for each input row, as tall as the distance that it has moved."""
    tops = 210 - 180 * np.minimum(np.array([frame.moved for frame in frames]) / _FULL_BAR, 1)
    bars = [
        f'<line x1="{11 + 6 * i}" x2="{11 + 6 * i}" y1="211" y2="{tops[-1, i]:.1f}" '
        f'stroke="{colour}" stroke-width="4">'
        f'<animate attributeName="y2" {_through(tops[:, i])}/></line>'
        for i, colour, _ in _styles(toy)
    ]
    labels = [_text(11 + 3 * (ids[0] + ids[-1]), 230, name) for name, ids in toy.groups.items()]
    return _svg("".join([*bars, *labels, _text(200, 15, "how far each input row has moved")]))


def _styles(toy: Toy) -> list[tuple[int, str, str]]:
    return [(i, *STYLES[name]) for name, ids in toy.groups.items() for i in ids]


def _through(values: np.ndarray) -> str:
    steps = ";".join(f"{value:.1f}" for value in values)
    return f'values="{steps}" dur="1s"'


def _text(x: int, y: int, words: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="middle" fill="{CONTROL}">{words}</text>'


def _svg(body: str) -> str:
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 400 236" font-family="sans-serif" '
        f'font-size="13">{body}</svg>'
    )
