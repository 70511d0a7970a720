"""The lessons' charts. Each is plain data that draws itself when called, so it can be pickled."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokviz.base.stats import Estimate
from tokviz.lessons.verdicts import FACTOR, written
from tokviz.render.charts import DASHES, SYMBOLS, Figure, chart_text, figure, whiskers
from tokviz.render.colours import CONTROL, series
from tokviz.render.report import Table
from tokviz.text.visible import excerpt

_ROW = 36  # pixels
_LABEL, _TITLE = 18, 27  # characters on a line, beside and under the bars on a phone
_FACTORS = (1.05, 1.1, 1.5, 2, 3, 10, 100, 1_000)  # from one tick to the next


class Bar(NamedTuple):
    """One figure."""

    label: str
    estimate: Estimate
    control: bool = False


@dataclass(frozen=True)
class Bars:
    """Figures in one unit. `style` is how to write them, as a format such as ".0%".

    Figures in nats have `as_factors`, the title under which people see them as "so many times".
    """

    unit: str
    bars: Sequence[Bar]
    style: str = ".2f"
    as_factors: str = ""

    @property
    def title(self) -> str:
        """What the figures are, as they are shown."""
        return self.as_factors or self.unit

    def table(self) -> Table:
        """The figures with their intervals, for those who cannot see the chart."""
        rows = [
            {"Figure": label + " (for comparison)" * control, self.title: self._with_range(e)}
            for label, e, control in self.bars
        ]
        return Table("figures", rows)

    def _written(self, value: float) -> str:
        return written(value, FACTOR if self.as_factors else self.style)

    def _with_range(self, e: Estimate) -> str:
        value, low, high = map(self._written, (e.value, e.low, e.high))
        return f"{value} ({low} to {high})" if e.has_interval and low != high else value

    def __call__(self) -> Figure:
        """A bar for each figure, with its interval. Controls are grey and hatched."""
        made = figure(_wrapped(self.title, _TITLE), height=_ROW * len(self.bars) + 160)
        for control, name in ((False, "Measured"), (True, "For comparison (the control)")):
            own = {at: bar.estimate for at, bar in enumerate(self.bars) if bar.control == control}
            made.add_bar(
                name=name,
                orientation="h",
                width=0.7,
                y=list(own),
                x=[e.value for e in own.values()],
                error_x={
                    **whiskers(list(own.values())),
                    "visible": any(e.low < e.high for e in own.values()),
                    "thickness": 2,
                    "color": series(1),  # shows on both kinds of bar, in light and dark
                },
                marker={
                    "color": CONTROL if control else series(0),
                    "pattern": {"shape": "/" if control else "", "fillmode": "overlay"},
                },
                hovertext=[chart_text(self._with_range(e)) for e in own.values()],
                hoverinfo="text",
            )
        if any(e.low < e.high for _, e, _ in self.bars):
            made.add_scatter(  # error bars have no legend of their own
                name="Range of chance", x=[None], y=[None], mode="lines", line_color=series(1)
            )
        # A missing end is NaN, which `min` and `max` pass over when it does not come first.
        ends = [0, *(x for _, e, _ in self.bars for x in (e.value, e.low, e.high))]
        lowest, highest, places = min(ends), max(ends), list(range(len(self.bars)))
        values = [f"  {self._written(bar.estimate.value)}" for bar in self.bars]
        room = 0.05 * max(map(len, values), default=0) * ((highest - lowest) or 1)
        made.add_scatter(  # the values stand in a column, clear of the intervals
            x=[highest] * len(places),
            y=places,
            text=list(map(chart_text, values)),
            mode="text",
            textposition="middle right",
            cliponaxis=False,
            showlegend=False,
            hoverinfo="skip",
        )
        made.update_xaxes(
            range=[1.05 * lowest, highest + room],
            tickformat=".0%" if self.style.endswith("%") else "",
        )
        if self.as_factors:
            ticks = _factor_ticks(lowest, highest)
            made.update_xaxes(tickvals=ticks, ticktext=list(map(self._written, ticks)))
        made.update_yaxes(
            range=[len(places) - 0.4, -0.6],
            tickvals=places,
            ticktext=[_wrapped(excerpt(bar.label, 32), _LABEL) for bar in self.bars],
            showgrid=False,
            zeroline=False,
        )
        return made.update_layout(barmode="overlay")


def _wrapped(text: str, width: int) -> str:
    """Plotly cuts off what does not fit, and breaks no line by itself."""
    return "<br>".join(map(chart_text, textwrap.wrap(text, width)))


def _factor_ticks(lowest: float, highest: float) -> list[float]:
    """A few places on an axis in nats, each a round factor above the last.

    >>> [written(tick, FACTOR) for tick in _factor_ticks(0, 6)]
    ['1', '10', '100']
    """
    steps = [math.log(factor) for factor in _FACTORS]
    step = next((one for one in steps if highest - lowest < 3 * one), steps[-1])
    return [n * step for n in range(-4, 5) if lowest <= n * step <= highest]


class Line(NamedTuple):
    """A value for each layer, from 0."""

    label: str
    values: Sequence[float]
    control: bool = False


@dataclass(frozen=True)
class Layers:
    """Figures in one unit, layer by layer."""

    unit: str
    lines: Sequence[Line]

    def __call__(self) -> Figure:
        """A line for each, told apart by more than colour."""
        made = figure("Layer", chart_text(self.unit), height=300)
        for at, line in enumerate(self.lines):
            made.add_scatter(
                name=chart_text(line.label),
                y=list(line.values),
                line={"color": CONTROL if line.control else series(at), "dash": DASHES[at]},
                marker={"symbol": SYMBOLS[at]},
                mode="lines+markers",
            )
        return made
