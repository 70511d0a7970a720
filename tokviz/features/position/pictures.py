"""Position's charts, the words that got harder, and where each tokenizer's cut falls."""

from pathlib import Path

from tokviz.base.phrases import count, how_likely, times
from tokviz.features.position.cost import Cost
from tokviz.features.position.cuts import Cut, Cuts
from tokviz.features.position.harder import CLEAR, WordChange, WordChanges
from tokviz.models.sweep import Curve, Quantity, Sweep
from tokviz.render.charts import Figure, chart_text, figure
from tokviz.render.colours import CONTROL, series
from tokviz.render.curves import OFFSET_IN_WORDS, add_curve, by_offset, where
from tokviz.render.document import text
from tokviz.render.report import Picture, Table
from tokviz.render.terminal import table_lines
from tokviz.tokens.words import Word

_SHADES = [[0, "#f4f8fc"], [1, "#8ec1ea"]]  # all pale, so that one dark ink reads on every cell
_RANKS = 3  # as many as fit a phone
_TITLES = {"divergence": "Guesses changed", "state_distance": "Inner state changed"}
_COSTS = {
    "seconds": ("Seconds to read the text", 1),
    "attention_bytes": ("Attention memory (MB)", 1e6),
}

_SIGNS = {"harder": "▼", "easier": "▲"}
_DARKEST = 4  # nats
_PRINTED = 10

_AROUND = 220  # characters drawn on either side of a cut


def offset_chart(sweep: Sweep, word: Word | None, quantity: Quantity) -> Figure:
    """The whole text against offset, or one word's change, beside its control."""
    surprise = "Rise in surprise per token" if word else "Surprise (higher is harder)"
    made = by_offset(sweep.mode, sweep.offsets, _TITLES.get(quantity, surprise))

    def add(curve: Curve, name: str, index: int | None = None) -> None:
        add_curve(made, sweep.offsets, curve, name, index)

    if word:
        add(sweep.change(quantity, [word]), chart_text(word.text[:30]), 0)
        if controls := sweep.controls(word):
            add(sweep.change(quantity, controls), "Words that are not split")
    else:
        add(sweep.curve(quantity), "Text moved" if sweep.mode == "shift" else "After a preamble", 0)
        if quantity == "loss" and sweep.together is not None:
            add(Curve.over(sweep.together[None]), "Start token moved too")
        elif quantity == "loss":
            short = sweep.baseline_offset
            control = f"After only its last {short} tokens" if short else "With no preamble"
            unmoved = sweep.baseline.mean().repeat(len(sweep.offsets))
            add(Curve.over(unmoved[None]), control)
    if quantity != "loss":
        made.update_layout(showlegend=False, height=260, margin_t=28)
    return made


def predictions_chart(sweep: Sweep, word: Word | None) -> Figure:
    """The likeliest tokens at each offset, shaded by probability."""
    rows = [sweep.predictions(point, word)[:_RANKS] for point in range(len(sweep.offsets))]
    made = figure(
        "First, second and third guess",
        OFFSET_IN_WORDS[sweep.mode],
        90 + 36 * len(rows),
        margin_t=28,
    )
    made.add_heatmap(
        x=list(range(1, len(rows[0]) + 1)),
        y=list(map(str, sweep.offsets)),
        z=[[top.probability for top in row] for row in rows],
        text=[[chart_text(top.label[:13], spaces=True) for top in row] for row in rows],
        texttemplate="%{text}<br>%{z:.0%}",
        textfont={"size": 13, "color": "#111"},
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


def cost_chart(cost: Cost, field: str) -> Figure:
    """Time or memory against length, on log axes, beside n² growth from the first point."""
    title, unit = _COSTS[field]
    lengths = [point.length for point in cost.points]
    made = figure("Tokens", title, hovermode="x unified")
    made.add_scatter(
        x=lengths,
        y=[value / unit for value in cost.squared(field)],
        name="If twice the tokens cost 4 times as much",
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


def harder_picture(changes: WordChanges) -> Picture:
    """An arrow and a factor stand under each word that clearly changed."""
    words = [change for change in changes.words if change.word.text.strip()]
    runs = len(changes.sweep.loss)
    under = f" after each of the {runs} preambles tried" if runs > 1 else ""
    html = (
        f'<div class="words" dir="auto">{"".join(map(_word, words))}</div>'
        f'<p>{where(changes.sweep)}: <span class="harder">▼ harder: less likely</span> '
        '<span class="easier">▲ easier: more likely</span>. '
        f"A word is marked if it changes {CLEAR} times or more{under}.</p>"
    )
    clear = sorted((w for w in words if w.verdict != "unclear"), key=lambda w: -w.rise)
    rows = [{"word": w.word.text, "becomes": how_likely(w.rise)} for w in clear]
    table = table_lines(Table("", rows, printed=_PRINTED))
    lines = [f"{where(changes.sweep)}:", *table] if rows else []
    return Picture("harder", html, _css("harder"), lines=lines)


def _word(change: WordChange) -> str:
    figure = "&nbsp;"
    if change.verdict != "unclear":
        figure = f"{_SIGNS[change.verdict]} {times(change.rise).replace(' times', '×')}"
    shade = 0.15 + 0.45 * min(abs(change.rise) / _DARKEST, 1)
    return (
        f'<span class="{change.verdict}" style="--shade:{shade:.0%}" '
        f'title="On average {how_likely(change.rise)}"><bdi>{text(change.word.text)}</bdi>'
        f"<small>{figure}</small></span>"
    )


def cuts_picture(cuts: Cuts) -> Picture:
    """A bar and an excerpt for each tokenizer. What is lost is struck through."""
    rows = (
        _row(cuts, cut, name, i)
        for i, (name, cut) in enumerate(zip(cuts.names, cuts.cuts, strict=True))
    )
    return Picture("cut", f'<div class="tokviz-cuts">{"".join(rows)}</div>', _css("cuts"))


def _row(cuts: Cuts, cut: Cut, name: str, index: int) -> str:
    start, end = max(cut.at - _AROUND, 0), cut.at + _AROUND
    kept = ("…" if start else "") + text(cuts.text[start : cut.at])
    said, lost = f"needs {count(cut.tokens, 'token')}, so nothing is cut", ""
    if cut.lost_tokens:
        said = f"needs {count(cut.tokens, 'token')}, so {cut.lost_tokens:,} must go"
        said += f", and the cut falls inside a {cut.inside}" if cut.inside else ""
        more = "…" if end < len(cuts.text) else ""
        lost = f"<mark>cut</mark><del>{text(cuts.text[cut.at : end])}{more}</del>"
    return (
        f'<section style="--row:{series(index)}"><b><bdi>{text(name)}</bdi></b> {said}'
        f'<div class="bar"><div style="width:{cuts.kept(cut):.1%}"></div></div>'
        f'<p dir="auto">{kept}{lost}</p></section>'
    )


def _css(picture: str) -> str:
    return Path(__file__).with_name(f"{picture}_picture.css").read_text(encoding="utf-8")
