"""From a draft to a finding: its place in what the user typed, and its tokens."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein, Prefix

from tokviz.features.templates.answers import Spelled, spelled
from tokviz.features.templates.checks.every import Sighting
from tokviz.features.templates.filling import Prompts
from tokviz.features.templates.findings import ABOUT, Finding
from tokviz.features.templates.fixes import Tried
from tokviz.features.templates.skeleton import Span
from tokviz.tokens.record import Token

_AROUND = 2  # tokens shown on each side of a place
_MOST_SHOWN = 16
_ROWS_LISTED = 10


def finish(sighting: Sighting, tried: Tried | None) -> Finding:
    """The finding that a draft stands for, with its fix if that proved safe."""
    draft, prompts, rows = sighting
    source = draft.source or prompts.skeleton.source(*draft.span)
    ids = prompts.received(draft.row)
    focus = focus_of(sighting)
    start, end = _window(prompts.tokens(draft.row), *focus)
    after = None
    if tried:
        start = min(start, max(Prefix.similarity(ids, tried.ids) - 1, 0))
        end = min(end, start + _MOST_SHOWN)
        after = _spelled(_counterpart(ids[start:], tried.ids[start:], end - start), prompts)
    return Finding(
        kind=draft.kind,
        severity=draft.severity,
        message=draft.message,
        place=prompts.template.place(source[0]) if source else "the chat template",
        start=source[0] if source else None,
        end=source[1] if source else None,
        affected=len(rows),
        rows=tuple(rows[:_ROWS_LISTED]),
        focus=focus,
        before=_spelled([] if draft.kind == "content_lost" else ids[start:end], prompts),
        after=after,
        fix=tried.fix if tried else None,
        summary=draft.summary or ABOUT[draft.kind].summary,
    )


def focus_of(sighting: Sighting) -> Span:
    """Where a draft is in the first prompt that it affects."""
    draft, prompts, _ = sighting
    return draft.focus or prompts.in_prompt(draft.row, draft.span)


def _window(tokens: Sequence[Token], start: int, end: int) -> Span:
    """The indexes of the tokens over a span of their text, with a few on each side."""
    first = next((i for i, token in enumerate(tokens) if token.end > start), len(tokens))
    last = next((i for i in range(first, len(tokens)) if tokens[i].start >= end), len(tokens))
    first = max(first - _AROUND, 0)
    return first, min(last + _AROUND, first + _MOST_SHOWN, len(tokens))


def _counterpart(old: list[int], new: list[int], length: int) -> list[int]:
    """The start of `new` that stands where the first `length` ids of `old` did."""
    if length >= len(old):
        return new[: _MOST_SHOWN + _AROUND]
    steps = Levenshtein.opcodes(old[: 4 * _MOST_SHOWN], new[: 4 * _MOST_SHOWN])
    step = next(step for step in steps if step.src_end >= length)
    end = step.dest_start + length - step.src_start if step.tag == "equal" else step.dest_end
    return new[: min(max(end, 1), _MOST_SHOWN + _AROUND)]


def _spelled(ids: list[int], prompts: Prompts) -> Spelled:
    return spelled(prompts.tok.decode(ids), ids, prompts.tok)
