"""An exhibit's figures as Plotly charts."""

from collections.abc import Sequence

import plotly.graph_objects as go

from tokviz.lessons.exhibit import Bars, Line
from tokviz.render.charts import DASHES, SYMBOLS, chart_text, figure
from tokviz.render.colours import CONTROL, series
from tokviz.text.visible import excerpt

_ROW = 34  # pixels
_INTERVAL = series(1)  # shows on both kinds of bar, in light and dark


def bar_chart(chart: Bars) -> go.Figure:
    """A bar for each figure, with its interval. Controls are grey and hatched."""
    made = figure(chart_text(chart.unit), height=_ROW * len(chart.bars) + 110)
    for control, name in ((False, "Measured"), (True, "Control")):
        own = {at: bar.estimate for at, bar in enumerate(chart.bars) if bar.control == control}
        sampled = any(e.low < e.high for e in own.values())
        made.add_bar(
            name=name,
            orientation="h",
            width=0.7,
            y=list(own),
            x=[e.value for e in own.values()],
            error_x={
                "array": [e.high - e.value for e in own.values()],
                "arrayminus": [e.value - e.low for e in own.values()],
                "visible": sampled,
                "thickness": 2,
                "color": _INTERVAL,
            },
            marker={
                "color": CONTROL if control else series(0),
                "pattern": {"shape": "/" if control else "", "fillmode": "overlay"},
            },
            hovertext=[chart_text(chart.written(e)) for e in own.values()],
            hoverinfo="text",
        )
    ends = [max(bar.estimate.high, 0) for bar in chart.bars]
    made.add_scatter(  # the values stand in a column, clear of the intervals
        x=[max(ends)] * len(ends),
        y=list(range(len(ends))),
        text=[chart_text(f"  {bar.estimate.value:{chart.style}}") for bar in chart.bars],
        mode="text",
        textposition="middle right",
        cliponaxis=False,
        showlegend=False,
        hoverinfo="skip",
    )
    lowest = min(0, *(bar.estimate.low for bar in chart.bars))
    room = (max(ends) - lowest) or 1
    made.update_xaxes(
        range=[lowest - 0.03 * room * (lowest < 0), lowest + 1.2 * room],
        tickformat=".0%" if chart.style.endswith("%") else "",
    )
    made.update_yaxes(
        range=[len(ends) - 0.4, -0.6],
        tickvals=list(range(len(ends))),
        ticktext=[chart_text(excerpt(bar.label, 32)) for bar in chart.bars],
        showgrid=False,
        zeroline=False,
    )
    return made.update_layout(barmode="overlay")


def layer_chart(title: str, lines: Sequence[Line]) -> go.Figure:
    """Cosines to one word, layer by layer."""
    made = figure("Layer", chart_text(f"Cosine to {excerpt(title, 16)}"), height=300)
    for at, line in enumerate(lines):
        made.add_scatter(
            name=chart_text(line.label),
            y=list(line.values),
            line={"color": CONTROL if line.control else series(at), "dash": DASHES[at]},
            marker={"symbol": SYMBOLS[at]},
            mode="lines+markers",
        )
    return made
