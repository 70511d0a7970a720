"""Curves against offset and length, and bars for words and next tokens."""

from collections.abc import Sequence

import plotly.graph_objects as go

from tokviz.features.position.cost import Cost
from tokviz.models.sweep.curves import Curve, Quantity, Sweep
from tokviz.models.two_models import TwoModels
from tokviz.models.variant import VariantEffect
from tokviz.render.charts import DASHES, PATTERNS, SYMBOLS, chart_text, figure
from tokviz.render.colours import CONTROL, series
from tokviz.tokens.words import Word

MOST_WORDS = 60

_SHADES = [[0, "#eef5fb"], [1, "#1660a8"]]  # opaque, so that Plotly can pick a legible ink
_RANKS = 3  # as many as fit a phone
_TITLES = {"divergence": "Prediction moved (KL, nats)", "drift": "States moved (cosine distance)"}
_COSTS = {
    "seconds": ("Time of one pass (s)", 1),
    "attention_bytes": ("Attention weights (MB)", 1e6),
}


def text_chart(sweep: Sweep, quantity: Quantity) -> go.Figure:
    """The whole text against offset, beside its loss at offset 0 and the shift's control."""
    made = _by_offset(sweep, sweep.offsets, _TITLES.get(quantity, "Loss (nats a token)"))
    name = "Start token stays" if sweep.mode == "shift" else "Mean and range of the fillers"
    _curve(made, sweep.offsets, sweep.curve(quantity), name, 0)
    if quantity != "loss":
        return made.update_layout(showlegend=False, height=260, margin_t=28)
    if sweep.together is not None:
        together = Curve(sweep.together, sweep.together, sweep.together)
        _curve(made, sweep.offsets, together, "Control: start token moves too", None)
    else:
        unmoved = sweep.baseline.mean().repeat(len(sweep.offsets))
        _curve(made, sweep.offsets, Curve(unmoved, unmoved, unmoved), "Control: no filler", None)
    return made


def word_chart(sweep: Sweep, quantity: Quantity, word: Word) -> go.Figure:
    """One word's change from offset 0, beside the single-token words'."""
    made = _by_offset(sweep, sweep.offsets, _TITLES.get(quantity, "Change in loss (nats a token)"))
    _curve(made, sweep.offsets, sweep.change(quantity, [word]), chart_text(word.text[:30]), 0)
    if controls := sweep.controls(word):
        name = "Control: single-token words"
        _curve(made, sweep.offsets, sweep.change(quantity, controls), name, None)
    if quantity != "loss":
        made.update_layout(showlegend=False, height=260, margin_t=28)
    return made


def predictions_chart(sweep: Sweep, word: Word | None) -> go.Figure:
    """The likeliest tokens at each offset, shaded by probability."""
    rows = [sweep.predictions(point, word)[:_RANKS] for point in range(len(sweep.offsets))]
    made = figure("Rank", "Offset", 90 + 36 * len(rows), margin_t=28)
    made.add_heatmap(
        x=list(range(1, len(rows[0]) + 1)),
        y=_ticks(sweep.offsets),
        z=[[top.probability for top in row] for row in rows],
        text=[[chart_text(top.label[:13], spaces=True) for top in row] for row in rows],
        texttemplate="%{text}<br>%{z:.0%}",
        textfont={"size": 12},
        hovertemplate="%{text}: %{z:.4f}<extra></extra>",
        colorscale=_SHADES,
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=2,
        ygap=2,
    )
    made.update_xaxes(dtick=1, showgrid=False, fixedrange=True)
    return made.update_yaxes(type="category", autorange="reversed", showgrid=False, fixedrange=True)


def models_chart(pair: TwoModels) -> go.Figure:
    """Both models' position curves, in a unit that neither tokenizer can change."""
    offsets = sorted({offset for sweep in pair.sweeps for offset in sweep.offsets})
    made = _by_offset(pair.sweeps[0], offsets, "Bits per byte")
    for index, (name, sweep) in enumerate(zip(pair.names, pair.sweeps, strict=True)):
        _curve(made, sweep.offsets, sweep.bits_per_byte(), chart_text(name), index)
    return made


def surprisal_chart(pair: TwoModels) -> go.Figure:
    """The first words' bits under each model."""
    words = pair.words[:MOST_WORDS]
    made = _bars([word.text for word in words], "Surprisal (bits)")
    for index, name in enumerate(pair.names):
        _bar(made, [word.bits[index] for word in words], chart_text(name), index, ".2f")
    return made


def next_token_chart(effect: VariantEffect) -> go.Figure:
    """The likeliest next tokens after either spelling."""
    tokens = effect.next_tokens
    made = _bars([token.label for token in tokens], "Probability of the next token")
    _bar(made, [token.original for token in tokens], "Original", 0, ".2%")
    _bar(made, [token.variant for token in tokens], "Variant", 1, ".2%")
    return made.update_yaxes(tickformat=".0%")


def cost_chart(cost: Cost, field: str) -> go.Figure:
    """Time or memory against length, on log axes, beside n² growth from the first point."""
    title, unit = _COSTS[field]
    lengths = [point.length for point in cost.points]
    made = figure("Tokens", title, hovermode="x unified")
    made.add_scatter(
        x=lengths,
        y=[value / unit for value in cost.squared(field)],
        name="n²",
        mode="lines",
        line={"color": CONTROL, "dash": "dash"},
    )
    made.add_scatter(
        x=lengths,
        y=[getattr(point, field) / unit for point in cost.points],
        name="Measured",
        mode="markers",
        marker={"color": series(0), "size": 11},
    )
    made.update_xaxes(type="log", tickvals=lengths)
    return made.update_yaxes(type="log", dtick=1, hoverformat=".3g")


def _ticks(offsets: Sequence[int]) -> list[str]:
    return [str(offset) for offset in offsets]


def _by_offset(sweep: Sweep, offsets: Sequence[int], title: str) -> go.Figure:
    """Offsets are evenly spaced, as they run from 0 over several powers of ten."""
    what = "Offset" if sweep.mode == "shift" else "Tokens of filler"
    made = figure(f"{what} (not to scale)", title, hovermode="x unified", showlegend=True)
    made.update_xaxes(type="category", categoryorder="array", categoryarray=_ticks(sorted(offsets)))
    return made.update_yaxes(hoverformat=".3f")


def _curve(
    made: go.Figure, offsets: Sequence[int], curve: Curve, name: str, index: int | None
) -> None:
    """A line with its range as a band. With no index it is a control."""
    ticks, colour = _ticks(offsets), CONTROL if index is None else series(index)
    if (curve.high > curve.low).any():
        made.add_scatter(
            x=[*ticks, *ticks[::-1]],
            y=[*curve.high, *curve.low[::-1]],
            fill="toself",
            fillcolor=colour,
            opacity=0.2,
            mode="none",
            hoverinfo="skip",
            showlegend=False,
        )
    made.add_scatter(
        x=ticks,
        y=curve.mean,
        name=name,
        mode="lines" if index is None and len(ticks) > 1 else "lines+markers",
        line={"color": colour, "dash": "dash" if index is None else DASHES[index]},
        marker={"symbol": SYMBOLS[index or 0], "size": 8},
    )


def _bars(labels: Sequence[str], title: str) -> go.Figure:
    """Bars stand at numbers, since equal labels would share one category."""
    made = figure("", title, hovermode="x unified")
    ticks = [chart_text(label[:20], spaces=True) for label in labels]
    return made.update_xaxes(tickvals=list(range(len(ticks))), ticktext=ticks, tickangle=-45)


def _bar(made: go.Figure, values: Sequence[float], name: str, index: int, style: str) -> None:
    marker = {"color": series(index), "pattern": {"shape": PATTERNS[index], "fillmode": "overlay"}}
    made.add_bar(y=values, name=name, marker=marker, yhoverformat=style)
