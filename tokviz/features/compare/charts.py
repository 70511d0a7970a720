"""The Compare page's charts."""

from collections.abc import Sequence
from typing import Any

from tokviz.base import names
from tokviz.features.compare.comparison import agreement
from tokviz.render.charts import PATTERNS, chart_text, figure
from tokviz.render.colours import SERIES
from tokviz.tokens.record import Tokenization


def agreement_chart(results: Sequence[Tokenization]) -> Any:
    """A bar for each pair of tokenizers: the share of their boundaries that they have in common."""
    labels = _labels(results)
    pairs = [(a, b) for a in range(len(results)) for b in range(a + 1, len(results))]
    shares = [agreement(results[a], results[b]) for a, b in pairs]
    chart = figure("Cuts in common", height=110 + 52 * len(pairs))
    chart.add_bar(
        y=[f"{labels[a]}<br>{labels[b]}" for a, b in pairs],
        x=shares,
        orientation="h",
        texttemplate="%{x:.0%}",
        hoverinfo="skip",
        marker_color=SERIES[0],
    )
    return chart.update_layout(
        xaxis={"range": [0, 1], "tickformat": ".0%"}, yaxis_autorange="reversed"
    )


def two_texts_chart(first: Sequence[Tokenization], second: Sequence[Tokenization]) -> Any:
    """Each tokenizer's count for two texts."""
    chart = figure("Tokens", height=110 + 60 * len(first), barmode="group")
    for index, (name, results) in enumerate((("First text", first), ("Second text", second))):
        chart.add_bar(
            y=_labels(results),
            x=[len(result.tokens) for result in results],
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


def _labels(results: Sequence[Tokenization]) -> list[str]:
    return [chart_text(name) for name in names.short_names([r.tokenizer for r in results])]
