"""The answers as shaded tokens, and the strip of letters that can be cut."""

import math
from collections.abc import Iterator
from html import escape
from itertools import chain, pairwise
from pathlib import Path

from tokviz.base.phrases import count
from tokviz.features.ask.answering import Answer, Answers
from tokviz.models.writing.cutting import Cuts, Strip
from tokviz.models.writing.generation import NO_ID, Step
from tokviz.render.report import Picture
from tokviz.text.visible import visible
from tokviz.tokens import spelling

_FULL_SURPRISE = -math.log(1e-5)  # a prompt's token this unlikely gets the darkest shade
_ENDINGS = {
    "writing": "…",
    "finished": "",
    "length": "stopped at the length limit",
    "window": "stopped: the model has no room for more",
}


def chance(probability: float) -> str:
    """A probability in few words.

    >>> chance(0.62), chance(0.013), chance(0.0002), chance(0.9999)
    ('62%', '1.3%', '1 in 5,000', 'over 99%')
    """
    if probability >= 0.995:
        return "over 99%"
    if probability >= 0.001:
        return f"{100 * probability:.2g}%"
    if probability < 1e-9:
        return "under 1 in a billion"
    return f"1 in {float(f'{1 / probability:.2g}'):,.0f}"


def answers_picture(answers: Answers) -> Picture:
    """Each side's prompt and answer. A click on a token shows the likeliest ones in its place."""
    sides = [_side(answers, number) for number in range(len(answers.question.sides))]
    key = []
    if any(step.probability is not None for side in answers.sides for step in side.written.steps):
        key.append('<span><i class="t" style="--p:.9">sure</i>')
        key.append('<i class="t" style="--p:.15">unsure</i>')
        key.append(" Click a token of the answer to see what else could have come.</span>")
    if any(side.written.expected for side in answers.sides):
        key.append('<span><i class="r" style="--s:.05">expected</i>')
        key.append('<i class="r" style="--s:.9">surprising</i> in the prompt</span>')
    html = f'<div class="sides">{"".join(sides)}</div><p class="key">{"".join(key)}</p>'
    tops = [[_choices(step) for step in side.written.steps] for side in answers.sides]
    css, js = _source("answers.css"), _source("answers.js")
    lines = [*chain.from_iterable(map(_lines, answers.sides, answers.partings))]
    return Picture("answers", f'<div class="ask">{html}</div>', css, js, {"tops": tops}, lines)


def cutter_picture(strip: Strip, cuts: Cuts, problem: str = "") -> Picture:
    """A text's letters, with a button in every gap. It tells the cuts that it would like."""
    parts = []
    edges = [0, *strip.gaps, len(strip.data)]
    for start, end in pairwise(edges):
        letter = spelling.shown(spelling.label(strip.data[start:end]))
        if start:
            before = max((at for at in cuts if at < start), default=0)
            after = min((at for at in cuts if at > start), default=len(strip.data))
            pieces = [(before, after)] if start in cuts else [(before, start), (start, after)]
            classes = ["gap"]
            if all(strip.token(*piece) is not None for piece in pieces):
                classes.append("can")
            if (start in cuts) != (start in strip.usual):
                classes.append("own")
            words = strip.data[before:start].decode(errors="ignore")[-12:]
            label = escape(f"Cut between {visible(words, spaces=True)} and {letter}")
            parts.append(
                f'<button class="{" ".join(classes)}" data-at="{start}" tabindex="-1" '
                f'aria-pressed="{str(start in cuts).lower()}" aria-label="{label}"></button>'
            )
        parts.append(f"<span>{escape(letter)}</span>")
    html = (
        f'<div class="cutter" role="toolbar" aria-label="Cuts of the prompt">{"".join(parts)}</div>'
        f'<p class="problem" role="alert">{escape(visible(problem))}</p>'
    )
    data = {"text": strip.data.hex(), "cuts": sorted(cuts)}
    return Picture("cutter", html, _source("cutter.css"), _source("cutter.js"), data)


def _side(answers: Answers, number: int) -> str:
    if number >= len(answers.sides):
        title = _text(answers.question.sides[number].title)
        return f'<section><h4>{title}</h4><p class="end">Not written yet</p></section>'
    side, parting = answers.sides[number], answers.partings[number]
    title = f"<h4>{_text(_title(side))}</h4>"
    tokens = []
    for place, step in enumerate(side.written.steps):
        marks = {"parts": place == parting, "picked": step.picked, "special": not step.adds}
        classes = " ".join(["t", *(name for name, applies in marks.items() if applies)])
        if step.probability is None:  # the server gave none, so there is nothing to open
            tokens.append(f'<i class="{classes}" style="--p:0">{_token(step.label)}</i>')
        else:
            tokens.append(
                f'<button class="{classes}" style="--p:{step.probability:.2f}" tabindex="-1" '
                f'data-side="{number}" data-place="{place}" title="{chance(step.probability)}">'
                f"{_token(step.label)}</button>"
            )
        if "\n" in step.label:
            tokens.append("<br>")
    ending = _ENDINGS[side.written.ending]
    return (
        f'<section>{title}<p class="prompt" dir="auto">{"".join(_prompt(side))}</p>'
        f'<p class="answer" dir="auto">{"".join(tokens)} <span class="end">{ending}</span></p>'
        "</section>"
    )


def _title(side: Answer) -> str:
    return side.prompt.side.title + (" (steered by you)" if side.steered else "")


def _prompt(side: Answer) -> Iterator[str]:
    """The user's own tokens, and those around them, which are folded away if they are many."""
    prompt, written = side
    if prompt.as_text is not None:
        yield f'<i class="r">{_text(prompt.side.text)}</i>'
        if written.prompt_tokens is not None:
            read = count(written.prompt_tokens, "token")
            yield f' <span class="end">the server read {read}</span>'
        return
    label = prompt.tokenizer.label
    ids = written.prompt_ids
    expected = written.expected or (None,) * len(ids)
    first = 0 if prompt.steering.framed else _start_tokens(side)
    start, end = first + prompt.own.start, min(first + prompt.own.stop, first + len(prompt.ids))

    def tokens(places: range, kind: str) -> str:
        drawn = []
        for at in places:
            p = expected[at]
            surprise = 0 if p is None else min(-math.log(max(p, 1e-30)) / _FULL_SURPRISE, 1)
            hint = f"id {ids[at]}" if p is None else f"id {ids[at]}; the model gave it {chance(p)}"
            drawn.append(
                f'<i class="{kind}" style="--s:{surprise:.2f}" title="{hint}">'
                f"{_token(label(ids[at]))}</i>"
            )
        return "".join(drawn)

    if start > 3:
        yield f'<button class="more" aria-expanded="false">{start} template tokens</button>'
    yield f'<span class="{"folded" if start > 3 else ""}">{tokens(range(start), "r frame")}</span>'
    yield tokens(range(start, end), "r")
    yield tokens(range(end, len(ids)), "r frame")
    for token_id in prompt.steering.taken_back:
        yield f'<del class="r" title="taken back">{_token(label(token_id))}</del>'


def _start_tokens(side: Answer) -> int:
    ends = 0 if side.prompt.kind == "causal" else len(side.prompt.tokenizer.end_ids)
    return len(side.written.prompt_ids) - len(side.prompt.ids) - ends


def _choices(step: Step) -> list[tuple[int, str, float, str, bool]]:
    if step.probability is None:
        return []
    # Where a server gives no ids, only its label tells the token that was written.
    listed = [(*c, c.id == step.id and (c.id != NO_ID or c.label == step.label)) for c in step.top]
    if not any(written for *_, written in listed):
        listed.append((step.id, step.label, step.probability, True))
    return [(i, spelling.shown(label), round(p, 3), chance(p), own) for i, label, p, own in listed]


def _lines(side: Answer, parting: int | None) -> Iterator[str]:
    prompt, written = side
    own = prompt.tokenization.tokens[prompt.own.start : prompt.own.stop]
    labels = [spelling.shown(step.label) for step in written.steps]
    if parting is not None:
        labels[parting] = f"»{labels[parting]}"
    yield _title(side)
    read = "|".join(spelling.shown(token.label) for token in own)
    yield f"  Prompt: {read or visible(prompt.side.text)}"
    yield f"  Tokens: {'|'.join(labels)}"
    yield f"  Answer: {written.text}"


def _token(label: str) -> str:
    return escape(spelling.shown(label))


def _text(words: str) -> str:
    return escape(visible(words))


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
