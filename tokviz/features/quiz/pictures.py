"""A quiz's bars and intervals, and the card of a question that flipped."""

from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import Path

from tokviz.base.phrases import count
from tokviz.base.stats import Estimate
from tokviz.features.quiz.changes import CHANGES, NONE
from tokviz.features.quiz.judging import Mark
from tokviz.features.quiz.results import Marked, Pair, Score
from tokviz.render.document import text
from tokviz.render.report import Picture
from tokviz.text.visible import excerpt
from tokviz.tokens import spelling

TITLES = {NONE: "As written", **CHANGES}
VERDICTS = {
    "hurts": "hurts",
    "helps": "helps",
    "too_few": "too few questions to tell",
    "unfinished": "too many unfinished to tell",
    "unable": "none right either way",
    "no_difference": "no difference",
    "unchanged": "changed nothing",
}

_SIGNS: dict[Mark, str] = {"right": "✓ Right", "wrong": "✗ Wrong", "unfinished": "… Unfinished"}
_MOST_TOKENS = 400  # of one question, drawn


def points(difference: Estimate) -> str:
    """A difference in percentage points, with its interval.

    >>> points(Estimate(-0.25, -0.531, 0.0))
    '-25 points (-53 to 0)'
    """
    value, low, high = (
        f"{100 * x:+.{0 if abs(x) >= 0.01 else 1}f}" if x else "0"
        for x in (difference.value, difference.low, difference.high)
    )
    return f"{value} points ({low} to {high})"


def scores_picture(
    scores: Sequence[Score], titles: dict[str, str], verdicts: bool = True
) -> Picture:
    """For each model a row for each change: its marks as a bar, and its difference as a range."""
    parts = []
    verdicts &= any(score.change != NONE for score in scores)
    for score in scores:
        if score.change == NONE:
            parts.append(f"<h4>{text(titles[score.model])}</h4>")
        row = _bar(score) + (_range(score) if verdicts else "")
        parts.append(f'<div class="row"><b>{TITLES[score.change]}</b>{row}</div>')
    key = "".join(f'<span><i class="{mark}"></i> {mark}</span>' for mark in _SIGNS)
    if verdicts:
        key += "<span>● the difference, on a line as wide as chance allows</span>"
    return Picture(
        "scores", f'<div class="quiz">{"".join(parts)}<p class="key">{key}</p></div>', _css()
    )


def _bar(score: Score) -> str:
    counts = {mark: score.count(mark) for mark in _SIGNS}
    bar = "".join(f'<i class="{mark}" style="flex:{n}"></i>' for mark, n in counts.items() if n)
    said = ", ".join(f"{n:,} {mark}" for mark, n in counts.items() if n or mark == "right")
    control = " control" if score.change == NONE else ""
    return f'<div><div class="bar{control}">{bar}</div><small>{said}</small></div>'


def _range(score: Score) -> str:
    if score.change == NONE:
        ends = "<small>← worse</small><small>same</small><small>better →</small>"
        return f'<div class="axis">{ends}</div>'
    said, found, drawn = VERDICTS[score.verdict], score.difference, ""
    if found and score.verdict not in ("unchanged", "unable", "unfinished"):
        value, low, high = (50 + 50 * x for x in (found.value, found.low, found.high))
        drawn = f'<s style="left:{low:.1f}%;width:{high - low:.1f}%"></s>'
        drawn += f'<u style="left:{value:.1f}%"></u>'
        said = f"{points(found)}: {said}"
    return f'<div><div class="range">{drawn}</div><small class="verdict">{said}</small></div>'


def flip_picture(name: str, heading: str, change: str, pair: Pair, printed: bool) -> Picture:
    """Both wordings as tokens, each above its reply. A terminal gets it if it is `printed`."""
    sides = {TITLES[NONE]: pair.before, TITLES[change]: pair.after}
    html = (
        f'<div class="quiz"><h4>{text(heading)}</h4><div class="sides">'
        f"{''.join(_side(title, side) for title, side in sides.items())}</div></div>"
    )
    lines = [heading]
    for title, side in sides.items():
        asked = "|".join(map(spelling.shown, side.reply.labels[:_MOST_TOKENS])) or side.text
        lines += [
            f"  {title}: {asked}",
            f"    {side.mark}: {excerpt(_said(side), 200)}",
        ]
    return Picture(name, html, _css(), lines=lines if printed else ())


def _side(title: str, side: Marked) -> str:
    labels = side.reply.labels
    asked = "".join(f"<code>{escape(spelling.shown(one))}</code>" for one in labels[:_MOST_TOKENS])
    asked += " …" if len(labels) > _MOST_TOKENS else ""
    size = f", {count(len(labels), 'token')}" if labels else ""
    reply = "\n".join(map(text, _said(side).split("\n")))
    return (
        f'<section><small>{title}{size}</small><p dir="auto">{asked or text(side.text)}</p>'
        f'<p class="reply"><b class="is-{side.mark}">{_SIGNS[side.mark]}</b> '
        f'<span dir="auto">{reply}</span></p></section>'
    )


def _said(side: Marked) -> str:
    nothing = "(It only thought aloud.)" if side.reply.thought else "(It wrote nothing.)"
    return side.reply.said.strip() or nothing


@cache
def _css() -> str:
    return Path(__file__).with_name("quiz.css").read_text(encoding="utf-8")
