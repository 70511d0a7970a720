"""Charts of prompt lengths, of what a finding costs, and of a format search."""

from collections.abc import Sequence

from tokviz.base import names
from tokviz.features.templates.check import Check
from tokviz.features.templates.search.cost import Cost
from tokviz.features.templates.search.standings import Search, Trial
from tokviz.render import colours
from tokviz.render.charts import PATTERNS, Figure, chart_text, figure

_LONGEST_TICK = 12


def lengths(checks: Sequence[Check]) -> Figure:
    """How many prompts take each number of tokens, with the window."""
    chart = figure("Tokens in a prompt", "Prompts", 260, barmode="group", showlegend=True)
    headings = names.short_names([check.tokenizer for check in checks])
    least = min(check.budget.least for check in checks)
    size = 1 + (max(check.budget.most for check in checks) - least) // 40
    for index, (heading, check) in enumerate(zip(headings, checks, strict=True)):
        chart.add_histogram(
            x=list(check.budget.lengths),
            y=list(check.budget.lengths.values()),
            histfunc="sum",
            xbins={"start": least - 0.5, "size": size},
            name=chart_text(heading),
            marker={"color": colours.series(index), "pattern": {"shape": PATTERNS[index]}},
        )
    if (window := checks[0].budget.window) is not None:
        line = {"color": colours.ALERT, "dash": "dash"}
        chart.add_vline(window + 0.5, line=line, annotation_text="window")
    return chart


def next_tokens(cost: Cost) -> Figure:
    """The likeliest next tokens as written, above those of the control: the fixed prompt."""
    chart = figure("Probability of the next token", height=300)
    sides = [("as written", cost.written, colours.ALERT), ("fixed", cost.fixed, colours.CONTROL)]
    ticks: dict[int, str] = {}
    for index, (name, side, colour) in enumerate(sides):
        places = [index * (len(side.top) + 1) + rank for rank in range(len(side.top))]
        labels = [
            chart_text(label if len(label) <= _LONGEST_TICK else label[:_LONGEST_TICK] + "…", True)
            for _, label, _ in side.top
        ]
        ticks |= dict(zip(places, labels, strict=True))
        chart.add_bar(
            x=[guess.probability for guess in side.top],
            y=places,
            orientation="h",
            name=name,
            marker={"color": colour, "pattern": {"shape": PATTERNS[index]}},
            texttemplate="%{x:.2f}",
            textposition="outside",
            hovertemplate="%{x:.4f}",
        )
    tallest = max(side.top[0].probability for _, side, _ in sides)
    chart.update_xaxes(range=[0, 1.2 * tallest])
    return chart.update_yaxes(
        tickvals=list(ticks), ticktext=list(ticks.values()), autorange="reversed"
    )


def formats(search: Search) -> Figure:
    """Each format's accuracy on the choosing half, with its interval, best on top."""
    chart = figure("Rows answered correctly, while choosing", height=120 + 24 * len(search.trials))
    for name, trials, marker in _groups(search):
        scores = [trial.scores.accuracy for trial in trials]
        chart.add_scatter(
            x=[score.value for score in scores],
            y=[search.trials.index(trial) for trial in trials],
            error_x={
                "array": [score.high - score.value for score in scores],
                "arrayminus": [score.value - score.low for score in scores],
                "color": marker["color"],
                "thickness": 1,
                "width": 0,
            },
            **_points(name, trials, marker, "%{x:.1%}"),
        )
    labels = [chart_text(trial.format.name) for trial in search.trials]
    chart.update_xaxes(tickformat=".0%")
    return chart.update_yaxes(
        tickvals=list(range(len(labels))),
        ticktext=labels,
        range=[len(labels) - 0.5, -0.5],
        zeroline=False,
    )


def overlap(search: Search) -> Figure:
    """Accuracy against the share of tokens that a format has in common with the original."""
    chart = figure("Token overlap with your template", "Accuracy", 380)
    for name, trials, marker in _groups(search):
        chart.add_scatter(
            x=[trial.overlap for trial in trials],
            y=[trial.scores.accuracy.value for trial in trials],
            **_points(name, trials, marker, "%{y:.1%}, overlap %{x:.2f}"),
        )
    level = search.baseline.scores.accuracy.value
    chart.add_hline(level, line={"color": colours.CONTROL, "dash": "dot", "width": 1})
    return chart.update_yaxes(tickformat=".0%")


def _groups(search: Search) -> list[tuple[str, list[Trial], dict[str, object]]]:
    best, baseline = search.best, search.baseline
    others = [trial for trial in search.trials if trial is not best and trial is not baseline]
    groups = [
        ("winner", [] if best is baseline else [best], colours.series(2), "star", 15),
        ("yours", [baseline], colours.CONTROL, "square", 12),
        ("others", [t for t in others if not t.dropped], colours.series(0), "circle", 9),
        ("dropped early", [t for t in others if t.dropped], colours.series(0), "circle-open", 9),
    ]
    return [
        (name, trials, {"color": colour, "symbol": symbol, "size": size})
        for name, trials, colour, symbol, size in groups
        if trials
    ]


def _points(name: str, trials: Sequence[Trial], marker: object, figures: str) -> dict[str, object]:
    return {
        "mode": "markers",
        "name": name,
        "marker": marker,
        "text": [f"{chart_text(t.format.name)} ({len(t.scores.truth)} rows)" for t in trials],
        "hovertemplate": f"%{{text}}: {figures}<extra></extra>",
    }
