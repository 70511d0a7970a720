"""Charts of sampled splits and of trained vocabularies."""

from tokviz.features.inside.splits import Splits
from tokviz.features.inside.study import Study
from tokviz.render.charts import SYMBOLS, Figure, chart_text, figure, whiskers
from tokviz.render.colours import CONTROL, series
from tokviz.text.visible import excerpt
from tokviz.tokens.spelling import spelled

_BARS = 12
_LONGEST_TICK = 34


def splits_chart(result: Splits) -> Figure:
    """The most frequent splits, under the one that inference gives."""
    others = [split for split in result.splits if split.ids != result.usual.ids][: _BARS - 1]
    ticks = [spelled(split.labels).replace(" | ", "|") for split in (result.usual, *others)]
    made = figure("Share of draws", height=130 + 28 * len(ticks))
    groups = ("Usual split", [result.usual], CONTROL, 0), ("Other splits", others, series(0), 1)
    for name, splits, colour, first in groups:
        shares = [split.share for split in splits]
        made.add_bar(
            name=name,
            x=[share.value for share in shares],
            y=list(range(first, first + len(splits))),
            orientation="h",
            marker={
                "color": colour,
                "pattern": {"shape": "" if first else "/", "fillmode": "overlay"},
            },
            error_x=whiskers(shares) | {"color": CONTROL},
            customdata=[chart_text(spelled(split.labels)) for split in splits],
            hovertemplate="%{customdata}: %{x:.1%}<extra></extra>",
        )
    made.update_yaxes(
        tickvals=list(range(len(ticks))),
        ticktext=[chart_text(excerpt(tick, _LONGEST_TICK)) for tick in ticks],
        autorange="reversed",
    )
    return made.update_xaxes(tickformat=".0%", rangemode="tozero").update_layout(barmode="overlay")


def study_chart(result: Study) -> Figure:
    """Tokens per word against size: solid on held-out text, dotted on the training text."""
    made = figure("Entries in the vocabulary", "Tokens per word", height=400)
    for index, trained in enumerate(result.trained):
        shared = {
            "x": [point.size for point in trained.points],
            "legendgroup": trained.title,
            "mode": "lines+markers",
        }
        made.add_scatter(
            **shared,
            y=[point.held_out for point in trained.points],
            name=trained.title,
            line={"color": series(index), "width": 3},
            marker={"symbol": SYMBOLS[index], "size": 9},
            hovertemplate="%{y:.2f} on unseen text, with %{x:,} entries",
        )
        made.add_scatter(
            **shared,
            y=[point.training for point in trained.points],
            name=trained.title,
            showlegend=False,
            line={"color": series(index), "width": 1.5, "dash": "dot"},
            marker={"symbol": f"{SYMBOLS[index]}-open", "size": 6},
            hovertemplate="%{y:.2f} on its training text, with %{x:,} entries",
        )
    return made
