"""From a draft to a finding: its place in what the user typed, its tokens, and its fix."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein, Prefix

from tokviz.base.errors import TokvizError
from tokviz.features.templates.answers import Spelled, spelled
from tokviz.features.templates.checks.draft import Draft, trial
from tokviz.features.templates.filling import Prompts, fill
from tokviz.features.templates.findings import Finding, Fix
from tokviz.features.templates.skeleton import Edit, Span, apply_edits
from tokviz.features.templates.template import Template
from tokviz.tokens.record import Token

_AROUND = 2  # tokens shown on each side of a place
_MOST_SHOWN = 16
_ROWS_LISTED = 10


def finish(draft: Draft, prompts: Prompts) -> Finding:
    """The finding that a draft stands for."""
    rows = range(len(prompts.texts)) if draft.rows is None else draft.rows
    source = prompts.skeleton.source(*draft.span)
    fix, fixed = _fix(draft, prompts, rows[0])
    ids = prompts.received(rows[0])
    shown = prompts.shown[rows[0]] or prompts.given[rows[0]]
    left, right = draft.focus or (prompts.skeleton.position(at, shown) for at in draft.span)
    start, end = _window(prompts.tokenization(rows[0]).tokens, left, right)
    after = None
    if fixed is not None:
        start = min(start, max(Prefix.similarity(ids, fixed) - 1, 0))
        end = min(end, start + _MOST_SHOWN)
        after = _spelled(_counterpart(ids[start:], fixed[start:], end - start), prompts)
    return Finding(
        kind=draft.kind,
        severity=draft.severity,
        message=draft.message,
        place=prompts.template.place(source[0]) if source else "the chat template",
        start=source[0] if source else None,
        end=source[1] if source else None,
        affected=len(rows),
        rows=tuple(rows[:_ROWS_LISTED]),
        focus=(left, right),
        before=_spelled(ids[start:end], prompts),
        after=after,
        fix=fix,
    )


def _fix(draft: Draft, prompts: Prompts, row: int) -> tuple[Fix | None, list[int] | None]:
    """The fix in terms of the template's own text, and one row's ids once it is applied."""
    template = prompts.template
    if draft.rewritten is not None:
        try:
            fixed = fill(template.with_text(draft.rewritten), prompts.tok, [prompts.rows[row]])
        except TokvizError:  # this model's chat template rejects such turns
            return None, None
        return Fix(draft.remedy, (Edit(0, len(template.text), draft.rewritten),)), fixed.received(0)
    sources = [prompts.skeleton.source(edit.start, edit.end) for edit in draft.edits]
    own = [(edit, source) for edit, source in zip(draft.edits, sources, strict=True) if source]
    edits = tuple(Edit(*source, template.escape(edit.text)) for edit, source in own)
    if not (edits or draft.swaps) or not _stays_whole(template, edits):
        return None, None
    fixed = trial(prompts, [row], [edit for edit, _ in own], draft.swaps)
    return Fix(draft.remedy, edits, draft.swaps), fixed.received(0)


def _stays_whole(template: Template, edits: Sequence[Edit]) -> bool:
    """Whether edits leave a template with the same slots: they could empty it, or form a slot."""
    try:
        return not edits or (
            template.with_text(apply_edits(template.text, edits)).slots == template.slots
        )
    except TokvizError:
        return False


def _window(tokens: Sequence[Token], start: int, end: int) -> Span:
    """The indexes of the tokens over a span of their text, with a few on each side."""
    first = next((i for i, token in enumerate(tokens) if token.end > start), len(tokens))
    last = max(first, sum(token.start < end for token in tokens))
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
