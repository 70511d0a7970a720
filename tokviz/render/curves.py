"""What the reports of a sweep, a variant and two models share: its headline, rows and curves."""

import math
from collections.abc import Sequence

import numpy as np

from tokviz.base.phrases import SLIGHT, count, how_likely
from tokviz.models.facts import model_json
from tokviz.models.sweep import Curve, Mode, Sweep
from tokviz.render.charts import DASHES, PATTERNS, SYMBOLS, Figure, chart_text, figure
from tokviz.render.colours import CONTROL, series
from tokviz.render.tables import Row
from tokviz.tokens.words import Word

OFFSET_IN_WORDS = {"shift": "Places moved", "filler": "Tokens of preamble"}

# Factors by which a probability changes, as rises in loss.
_HARDLY, _LITTLE, _MUCH = math.log(1.1), math.log(1.5), math.log(3)


def sweep_headline(sweep: Sweep) -> str:
    """Whether the last offset matters, in plain words, and then by how much."""
    if not max(sweep.offsets):
        return "The text was not moved, so there is nothing to compare."
    rise, name = float(sweep.rises[:, sweep.last].mean()), sweep.model.short
    figure = f"finds the average token {how_likely(rise)}"
    if abs(rise) < SLIGHT:
        figure = "predicts it just as well on average"
    cause = "Moving the text" if sweep.mode == "shift" else "A longer preamble"
    return f"{cause} {_verdict(sweep)}. {where(sweep)}, {name} {figure}."


def _verdict(sweep: Sweep) -> str:
    """An average can hide large changes, so each run and each word has a say."""
    by_token = sweep.rises[:, sweep.last]  # runs by tokens
    rises = by_token.mean(-1)
    by_word = (by_token[:, list(word.tokens)].sum(-1) for word in sweep.passage.choices)
    some_words = any(word.min() >= _MUCH or word.max() <= -_MUCH for word in by_word)
    if np.abs(rises).max() < _HARDLY and not some_words:
        return "changes almost nothing"
    if rises.min() < -SLIGHT and rises.max() > SLIGHT:
        return "makes no clear change: some help and some hurt"
    if abs(rise := rises.mean()) < _LITTLE:
        return "changes little overall" + (", but some words a lot" if some_words else "")
    much = "much " if abs(rise) >= _MUCH else ""
    return f"makes your words {much}{'harder' if rise > 0 else 'easier'} to predict"


def where(sweep: Sweep) -> str:
    """The last offset and its baseline, as the opening of a sentence."""
    offset = sweep.offsets[sweep.last]
    if sweep.mode == "shift":
        return f"With the text moved {count(offset, 'place')} along"
    prose = f"After {count(offset, 'token')} of unrelated prose"
    return f"{prose} instead of {sweep.baseline_offset or 'none'}"


def point_rows(sweep: Sweep, word: Word | None = None) -> list[Row]:
    """A row for each offset, for the whole text or one word."""
    loss = sweep.curve("loss", word)
    columns = {"loss": loss.mean}
    if sweep.mode == "filler":
        columns |= {"loss_low": loss.low, "loss_high": loss.high}
    if word is None and sweep.together is not None:
        columns["loss_together"] = sweep.together
    if word is not None:
        columns["change"] = sweep.change("loss", [word]).mean
        if controls := sweep.controls(word):
            columns["control_change"] = sweep.change("loss", controls).mean
    columns["divergence"] = sweep.curve("divergence", word).mean
    columns["drift"] = sweep.curve("state_distance", word).mean  # its promised name in JSON
    rows: list[Row] = [
        {"offset": offset, **{name: float(values[point]) for name, values in columns.items()}}
        for point, offset in enumerate(sweep.offsets)
    ]
    if sweep.mode == "filler" and len(sweep.loss) == 1:  # one preamble has no range
        return [{**row, "loss_low": None, "loss_high": None} for row in rows]
    return rows


def sweep_json(sweep: Sweep, word: Word | None = None) -> Row:
    """A sweep, with one word's curve if a word is given."""

    def points(chosen: Word | None) -> list[Row]:
        rows = enumerate(point_rows(sweep, chosen))
        return [{**row, "top": sweep.predictions(point, chosen)} for point, row in rows]

    payload = {
        **model_json(sweep.model),
        "mode": sweep.mode,
        "measure": sweep.measure.name,
        "ids": sweep.passage.ids,
        "baseline": {"offset": sweep.baseline_offset, "loss": float(sweep.baseline.mean())},
        "points": points(None),
    }
    if word is not None:
        controls = [control.text for control in sweep.controls(word)]
        payload["word"] = {"text": word.text, "controls": controls, "points": points(word)}
    return payload


def by_offset(mode: Mode, offsets: Sequence[int], title: str) -> Figure:
    """An empty chart. Offsets are evenly spaced, as they run over several powers of ten."""
    across = f"{OFFSET_IN_WORDS[mode]} (not to scale)"
    made = figure(across, title, hovermode="x unified", showlegend=True)
    ticks = [str(offset) for offset in sorted(offsets)]
    made.update_xaxes(type="category", categoryorder="array", categoryarray=ticks)
    return made.update_yaxes(hoverformat=".3f")


def add_curve(
    made: Figure, offsets: Sequence[int], curve: Curve, name: str, index: int | None
) -> None:
    """A line with its range as a band. With no index it is a control."""
    ticks, colour = list(map(str, offsets)), CONTROL if index is None else series(index)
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


def bars(
    labels: Sequence[str], title: str, heights: Sequence[tuple[str, Sequence[float]]], style: str
) -> Figure:
    """A group of bars for each label. They stand at numbers, since labels can repeat."""
    made = figure("", title, hovermode="x unified")
    for index, (name, values) in enumerate(heights):
        pattern = {"shape": PATTERNS[index], "fillmode": "overlay"}
        marker = {"color": series(index), "pattern": pattern}
        made.add_bar(y=values, name=chart_text(name), marker=marker, yhoverformat=style)
    ticks = [chart_text(label[:20], spaces=True) for label in labels]
    return made.update_xaxes(tickvals=list(range(len(ticks))), ticktext=ticks, tickangle=-45)
