"""The toy model's run, for people. The axes are fixed, so that two runs can be compared."""

from collections.abc import Sequence

import numpy as np

from tokviz.base import phrases
from tokviz.features.glitch.toy.recipe import BATCHES, IDS, USED, Frame, Toy
from tokviz.render.charts import Figure, figure
from tokviz.render.colours import ALERT, CONTROL, series
from tokviz.render.report import Beside, Chart, Report, Table
from tokviz.weights.tensors import Floats

METHOD = """
The model has input rows of 32 numbers, a GRU, and output rows of its own with no bias. It learns
next id = (id + 1) mod 48, by AdamW at 0.003, for 800 batches of 32 runs of 16 ids. A batch that
lets the rare ids in counts mod 56.

The **untrained score** is an output row's cosine to the direction of ids 56 to 63, which no batch
holds; each of those eight is measured against the other seven. An input row's distance is from
where it began, as a share of its length then.
"""
STYLES = {"used": (CONTROL, "dot"), "rare": (series(0), "dash"), "unused": (ALERT, "solid")}
_DASHES = {"dot": "2 3", "dash": "8 4", "solid": "none"}
_FULL_BAR = 0.6  # of a row's length


def toy_headline(toy: Toy) -> str:
    """The latest frame as a sentence or two."""
    at = {name: toy.spread(ids) for name, ids in toy.groups.items()}
    used, unused = at["used"], at["unused"]
    point = "all point one way" if unused.low > used.high else "do not stand apart yet"
    said = (
        f"After {phrases.count(toy.frames[-1].batches, 'batch', 'batches')}, the output rows "
        f"of unused ids {point}. Their untrained score is {unused.mean:z.2f} out of "
        f"1, against {used.mean:z.2f} for used ids."
    )
    if not toy.rare:
        return said
    return f"{said} Ids seen in {toy.rare} of 100 batches have {at['rare'].mean:z.2f}."


def toy_report(toy: Toy) -> Report:
    """The whole run: unused output rows converge, and their input rows stay."""
    history = [
        Chart("toy-output-rows", lambda: output_rows(toy), toy_headline(toy)),
        Chart("toy-input-rows", lambda: input_rows(toy), "How far input rows have moved"),
    ]
    rows = [
        {
            "Ids": f"{name} ({ids[0]}–{ids[-1]})",
            "Untrained score": spread.mean,
            "Lowest": spread.low,
            "Highest": spread.high,
            "Input rows moved": spread.moved,
        }
        for name, ids in toy.groups.items()
        for spread in [toy.spread(ids)]
    ]
    table = Table("toy", rows, {"Input rows moved": "percent"})
    return Report(toy_headline(toy), [Beside(history), table])


def output_rows(toy: Toy) -> Figure:
    """Each output row's cosine to the unused direction, as training goes on."""
    cosines = np.array([frame.cosines for frame in toy.frames])
    return _over_time(toy, cosines, "Output row: untrained score").update_yaxes(range=[-0.6, 1.02])


def input_rows(toy: Toy) -> Figure:
    """How far each input row has moved, as a share of its length."""
    moved = np.array([frame.moved for frame in toy.frames])
    made = _over_time(toy, moved, "Input row: distance moved")
    return made.update_yaxes(tickformat=".0%", range=[-0.01, max(0.5, float(moved.max()))])


def prediction(toy: Toy, after: int) -> Figure:
    """The probability of each next id."""
    made = figure("Next id", "Probability", height=220, bargap=0.1)
    made.add_bar(
        x=list(range(IDS)),
        y=toy.predictions[after],
        marker_color=CONTROL if after in USED else ALERT,
        hovertemplate="id %{x}: %{y:.1%}<extra></extra>",
    )
    return made.update_yaxes(range=[0, 1], tickformat=".0%")


def _over_time(toy: Toy, values: Floats, title: str) -> Figure:
    """A thin line for each id, and a thick one for each group's mean."""
    made = figure("Batches", title, height=320)
    batches = [frame.batches for frame in toy.frames]
    for name, ids in toy.groups.items():
        colour, dash = STYLES[name]
        apart = np.vstack([values[:, ids], np.full(len(ids), np.nan)])  # NaN lifts the pen
        made.add_scatter(
            x=np.tile([*batches, 0], len(ids)),
            y=apart.T.ravel(),
            mode="lines",
            line={"color": colour, "width": 1},
            opacity=0.3,
            hoverinfo="skip",
            legendgroup=name,
            showlegend=False,
        )
        made.add_scatter(
            x=batches,
            y=values[:, ids].mean(axis=1),
            mode="lines",
            line={"color": colour, "width": 4, "dash": dash},
            name=name.capitalize(),
            legendgroup=name,
            hovertemplate="mean %{y:.2f} after %{x} batches<extra></extra>",
        )
    return made.update_xaxes(range=[0, BATCHES])


def needles(toy: Toy, frames: Sequence[Frame]) -> str:
    """Moving SVG, since a Plotly chart goes blank each time that it is replaced.

    There is a needle for each output row, at its angle to the unused direction, which is up.
    An angle has no side, so even ids lean left and odd ones right.
    """
    sides = np.where(np.arange(IDS) % 2, 1, -1)
    angles = sides * np.degrees(np.arccos([frame.cosines for frame in frames]))
    lines = [
        f'<line y2="-130" stroke="{colour}" stroke-dasharray="{_DASHES[dash]}" stroke-width="1.5" '
        f'transform="rotate({angles[-1, i]:.1f})">'
        f'<animateTransform attributeName="transform" type="rotate" {_through(angles[:, i])}/>'
        "</line>"
        for i, colour, dash in _styles(toy)
    ]
    body = f'<g transform="translate(200 155)">{"".join(lines)}</g>'
    return _svg(body + _text(200, 15, "↑ the unused direction"))


def bars(toy: Toy, frames: Sequence[Frame]) -> str:
    """A bar for each input row, as tall as the distance that it has moved."""
    tops = 210 - 180 * np.minimum(np.array([frame.moved for frame in frames]) / _FULL_BAR, 1)
    lines = [
        f'<line x1="{11 + 6 * i}" x2="{11 + 6 * i}" y1="211" y2="{tops[-1, i]:.1f}" '
        f'stroke="{colour}" stroke-width="4">'
        f'<animate attributeName="y2" {_through(tops[:, i])}/></line>'
        for i, colour, _ in _styles(toy)
    ]
    labels = [_text(11 + 3 * (ids[0] + ids[-1]), 230, name) for name, ids in toy.groups.items()]
    return _svg("".join([*lines, *labels, _text(200, 15, "how far each input row has moved")]))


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
