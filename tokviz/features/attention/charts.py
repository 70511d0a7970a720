"""One head as a heat map, and heads beside their controls."""

from collections.abc import Sequence

import numpy as np

from tokviz.features.attention.ablation import Ablation
from tokviz.features.attention.ranking import HeadScore
from tokviz.features.attention.respelling import HeadChange
from tokviz.features.attention.weights import Matrix, Side
from tokviz.render.charts import PATTERNS, Figure, chart_text, figure
from tokviz.render.colours import CONTROL, series

ALL_LABELLED = 32  # the most rows that each get a label; past that, labels appear on zooming in
HEADS_DRAWN = 8

_SHADES = [[0, "rgba(47,134,201,0.04)"], [1, "rgba(47,134,201,1)"]]  # for light and dark alike
_BRACKET = {"color": series(4), "width": 2}


def heat_map(matrix: Matrix, beside: Matrix | None = None) -> Figure:
    """Rows attend to columns. A matrix that is drawn `beside` it shares its scale and height."""
    both = (matrix, beside or matrix)
    tallest = max(len(one.rows.names) for one in both)
    rows, columns = len(matrix.rows.names), len(matrix.columns.names)
    made = figure(
        "A row looks at its blue columns",
        "",
        min(max(160 + 15 * tallest, 360), 640),
        margin_t=28,
    )
    made.add_heatmap(
        x=[f"t{index}" for index in matrix.columns.indexes],
        y=[f"t{index}" for index in matrix.rows.indexes],
        z=np.ascontiguousarray(matrix.values),
        colorscale=_SHADES,
        zmin=0,
        zmax=max(float(one.values.max(initial=1e-6)) for one in both),
        colorbar={"thickness": 8, "tickfont": {"size": 12}, "outlinewidth": 0, "xpad": 2},
        hovertemplate="%{y} → %{x}: %{z:.4f}<extra></extra>",
    )
    # Brackets stand just outside the cells, in a strip as wide whatever the number of cells.
    left, under = max(columns / 30, 0.25), max(rows / 30, 0.25)
    x, y = -0.5 - left * 0.7, rows - 0.5 + under * 0.7
    paths = [
        f"M{x + left / 2},{a - 0.4}L{x},{a - 0.4}L{x},{b + 0.4}L{x + left / 2},{b + 0.4}"
        for a, b in matrix.rows.brackets
    ] + [
        f"M{a - 0.4},{y - under / 2}L{a - 0.4},{y}L{b + 0.4},{y}L{b + 0.4},{y - under / 2}"
        for a, b in matrix.columns.brackets
    ]
    if paths:
        made.add_shape(type="path", path="".join(paths), line=_BRACKET)
    made.update_xaxes(_axis(matrix.columns), range=[-0.5 - left, columns - 0.5], tickangle=-90)
    return made.update_yaxes(_axis(matrix.rows), range=[rows - 0.5 + under, -0.5])


def ranking_chart(heads: Sequence[HeadScore]) -> Figure:
    """Attention inside words, beside that across word boundaries."""
    names = ("Inside a split word", "Between words that are as near")
    return _beside(heads, [head.within for head in heads], names, "Share of attention")


def change_chart(heads: Sequence[HeadChange]) -> Figure:
    """What a split moves, beside what another word moves."""
    names = ("The other spelling", "A similar word instead")
    return _beside(heads, [head.change for head in heads], names, "Share of attention that moves")


def ablation_chart(ablation: Ablation) -> Figure:
    """Every head that was switched off, in order of its effect, with the chosen one marked."""
    changes = ablation.changes
    places = changes.argsort().argsort()
    made = figure("Heads, in order of effect", "How much harder the text gets")
    hover = "%{text}: %{y:+.4f}<extra></extra>"
    made.add_bar(
        x=places[1:],
        y=changes[1:],
        text=[str(head) for head in ablation.heads[1:]],
        textposition="none",
        name="Other heads",
        marker_color=CONTROL,
        hovertemplate=hover,
    )
    made.add_scatter(
        x=places[:1],
        y=changes[:1],
        text=[str(ablation.heads[0])],
        name=str(ablation.heads[0]).capitalize(),
        mode="markers",
        marker={"color": series(0), "symbol": "diamond", "size": 15},
        hovertemplate=hover,
    )
    return made.update_xaxes(showticklabels=False).update_layout(showlegend=True)


def _axis(side: Side) -> dict[str, object]:
    """Categories are named by index and shown by alias, as two tokens can share a label."""
    pairs = zip(side.indexes, side.names, strict=True)
    return {
        "type": "category",
        "labelalias": {f"t{index}": chart_text(name[:16], spaces=True) for index, name in pairs},
        "dtick": 1 if len(side.names) <= ALL_LABELLED else None,
        "tickfont": {"size": 12},
        "showgrid": False,
        "zeroline": False,
    }


def _beside(
    heads: Sequence[HeadScore] | Sequence[HeadChange],
    values: Sequence[float],
    names: tuple[str, str],
    title: str,
) -> Figure:
    made = figure("Head (2.3 is layer 2, head 3)", title, 300, hovermode="x unified")
    ticks = [f"{head.layer}.{head.head}" for head in heads]
    made.add_bar(x=ticks, y=values, name=names[0], marker_color=series(0))
    marker = {"color": CONTROL, "pattern": {"shape": PATTERNS[1]}}
    made.add_bar(x=ticks, y=[head.control for head in heads], name=names[1], marker=marker)
    return made.update_xaxes(type="category").update_yaxes(tickformat=".0%", hoverformat=".1%")
