"""The Compare page's charts."""

from collections.abc import Mapping, Sequence

from tokviz.render.charts import PATTERNS, Figure, chart_text, figure
from tokviz.render.colours import SERIES
from tokviz.render.tables import Rows


def agreement_chart(names: Sequence[str], pairs: Mapping[tuple[int, int], float]) -> Figure:
    """A bar for each pair of tokenizers: the share of their cuts that they have in common."""
    labels = [chart_text(name) for name in names]
    chart = figure("Share of their cuts that both make", height=110 + 52 * len(pairs))
    chart.add_bar(
        y=[f"{labels[a]}<br>{labels[b]}" for a, b in pairs],
        x=list(pairs.values()),
        orientation="h",
        texttemplate="%{x:.0%}",
        hoverinfo="skip",
        marker_color=SERIES[0],
    )
    return chart.update_layout(
        xaxis={"range": [0, 1], "tickformat": ".0%"}, yaxis_autorange="reversed"
    )


def two_texts_chart(rows: Rows) -> Figure:
    """Each tokenizer's count for two texts."""
    chart = figure("Tokens", height=110 + 60 * len(rows), barmode="group")
    for index, name in enumerate(("First text", "Second text")):
        chart.add_bar(
            y=[chart_text(row["Tokenizer"]) for row in rows],
            x=[row[name] for row in rows],
            name=name,
            orientation="h",
            texttemplate="%{x:,}",
            hoverinfo="skip",
            marker={
                "color": SERIES[index],
                "pattern": {"shape": PATTERNS[index], "fillmode": "overlay"},
            },
            textposition="outside",
            cliponaxis=False,
        )
    return chart.update_layout(yaxis={"autorange": "reversed", "type": "category"}, margin_r=40)
