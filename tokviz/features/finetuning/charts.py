"""The charts of the Fine-tuning page."""

from collections.abc import Mapping, Sequence
from typing import Any

from tokviz.base.stats import Estimate
from tokviz.features.finetuning.record import Adding, Curve, Drift, Gradients
from tokviz.render.charts import DASHES, PATTERNS, SYMBOLS, Figure, chart_text, figure, whiskers
from tokviz.render.colours import ALERT, CONTROL, series
from tokviz.tokens.spelling import shown

STARTS_AS = {"random": "random numbers", "mean": "the average token", "pieces": "their own pieces"}


def gradient_chart(result: Gradients, reading: bool) -> Figure:
    """Each row's gradient, from reading alone or in all, with the line of an even share."""
    rows = (*result.pieces.rows, *result.added.rows)
    *pieces, added = (row.as_input if reading else row.norm for row in rows)
    title = "Push from reading" if reading else "Push from reading and predicting"
    made = figure(y_title=title, barmode="overlay")
    _bars(made, "Pieces", range(len(pieces)), pieces, series(0))
    _bars(made, "One added token", [len(pieces)], [added], CONTROL, "/")
    even = added.value * result.even_share
    _level(made, "An even share", (-0.5, len(pieces) - 0.5), even, ALERT, "dash")
    return _name_ticks(made, [row.label for row in rows])


def curves_chart(curves: Mapping[str, Curve], y_title: str, control: str | None = None) -> Figure:
    """Losses during training, with their intervals. `control` names the curve to draw in grey."""
    made = figure("Training step", y_title)
    for index, (name, curve) in enumerate(curves.items()):
        colour = CONTROL if name == control else series(index)
        made.add_scatter(
            name=chart_text(name),
            x=curve.steps,
            y=[loss.value for loss in curve.losses],
            error_y=whiskers(curve.losses) | {"color": colour, "thickness": 1},
            mode="lines+markers",
            line={"color": colour, "dash": DASHES[index % len(DASHES)]},
            marker={"symbol": SYMBOLS[index % len(SYMBOLS)], "size": 8},
            hovertemplate="%{y:.2f} after %{x} steps",
        )
    return made.update_yaxes(rangemode="tozero").update_layout(showlegend=True)


def drift_chart(result: Drift) -> Figure:
    """The change in loss after each piece, beside its control's."""
    made, places = figure(y_title="Rise in surprise (loss)"), range(len(result.pieces))
    _bars(made, "Other uses", places, [p.curve.change for p in result.pieces], series(0))
    _bars(made, "Unrelated text", places, [p.control.change for p in result.pieces], CONTROL, "/")
    return _name_ticks(made, [piece.label for piece in result.pieces])


def unrelated_chart(result: Adding) -> Figure:
    """The loss on unrelated text in each run, beside the model with nothing added."""
    curves = {f"Start as {STARTS_AS[run.start]}": run.unrelated for run in result.runs}
    made = curves_chart(curves, "Surprise at unrelated text (loss)")
    ends = (0, max(result.schedule.steps, 1))
    _level(made, "Nothing added", ends, result.untouched.value, CONTROL, "dot")
    return made


def terms_chart(result: Adding) -> Figure:
    """The loss of the new tokens themselves in each run."""
    curves = {f"Start as {STARTS_AS[run.start]}": run.terms for run in result.runs}
    return curves_chart(curves, "Surprise at the new tokens (loss)")


def glitch_chart(result: Adding) -> Figure:
    """Each new token's score after training, between a typical row and the scan's threshold."""
    rows = result.runs[0].rows
    made = figure(y_title="Untrained score")
    for index, run in enumerate(result.runs):
        made.add_bar(
            name=f"Start as {STARTS_AS[run.start]}",
            x=list(range(len(rows))),
            y=[row.cosine for row in run.rows],
            marker=_paint(series(index), PATTERNS[index]),
            texttemplate="%{y:.2f}",
            textposition="outside",
            cliponaxis=False,
            hovertemplate="%{y:.3f}",
        )
    ends = (-0.5, len(rows) - 0.5)
    _level(made, "Suspect above", ends, result.threshold, ALERT, "dash")
    _level(made, "A typical token", ends, result.typical, CONTROL, "dot")
    notes = [f"<br>seen {row.seen}×" for row in rows]
    return _name_ticks(made, [row.label for row in rows], notes)


def _bars(
    made: Figure,
    name: str,
    places: Sequence[int],
    values: Sequence[Estimate],
    colour: str,
    pattern: str = "",
) -> None:
    made.add_bar(
        name=name,
        x=list(places),
        y=[estimate.value for estimate in values],
        error_y=whiskers(values) | {"color": CONTROL},
        marker=_paint(colour, pattern),
        hovertemplate="%{y:.2f}",
    )


def _paint(colour: str, pattern: str) -> dict[str, Any]:
    return {"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay"}}


def _level(
    made: Figure, name: str, ends: tuple[float, float], y: float, colour: str, dash: str
) -> None:
    line = {"color": colour, "dash": dash, "width": 2.5}
    made.add_scatter(name=name, x=ends, y=[y, y], mode="lines", line=line, hovertemplate="%{y:.2f}")


def _name_ticks(made: Figure, labels: Sequence[str], notes: Sequence[str] = ()) -> Figure:
    """Bars stand at numbers, as a term can hold the same piece twice."""
    ticks = [chart_text(shown(label)) for label in labels]
    ticks = [tick + note for tick, note in zip(ticks, notes or [""] * len(ticks), strict=True)]
    return made.update_xaxes(tickvals=list(range(len(ticks))), ticktext=ticks)
