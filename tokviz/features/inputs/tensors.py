"""A grid of tensors, masked or not, as HTML, JSON and table rows."""

from collections.abc import Collection
from typing import Any

from tokviz.base.phrases import count
from tokviz.features.inputs.grid import TENSORS, Cut, Grid, Row
from tokviz.features.inputs.masking import ACTIONS, MaskedRow, Masking
from tokviz.features.inputs.strip import Block, Cell, marked_html, strip_html, token_cell
from tokviz.features.inputs.tags import Entity

_LOOKS = {
    "your text": ("", 0),
    "second text": ("second", 1),
    "added by the tokenizer": ("special", None),
    "padding": ("padding", None),
}
_FLAGS = ("attention_mask", "token_type_ids", "special_tokens_mask")


def grid_html(grid: Grid, unread: Collection[str] = ()) -> str:
    """Every tensor under its tokens. Those in `unread` are headed as not read by the model."""
    blocks = []
    for at, row in enumerate(grid.rows):
        lines = {
            "token": [
                token_cell(t, *_LOOKS[p]) for t, p in zip(row.labels, _parts(row), strict=True)
            ]
        }
        for tensor in TENSORS:
            heading = tensor + " (not read)" * (tensor in unread)
            lines[heading] = [_value(tensor, value) for value in getattr(row, tensor)]
        blocks.append(Block(_title(grid, at), dict(lines)))
    seen = {part for row in grid.rows for part in _parts(row)}
    return strip_html(blocks, [(token_cell("a", *_LOOKS[p]), p) for p in _LOOKS if p in seen])


def cut_html(grid: Grid, cut: Cut) -> str:
    """One text, with what truncation left out struck through."""
    text = grid.request.examples[cut.example][cut.sequence]
    return marked_html(text, [Entity(f"{count(cut.tokens, 'token')} cut", cut.start, cut.end)])


def grid_json(grid: Grid) -> dict[str, Any]:
    """Each tensor under transformers' name for it."""
    return {tensor: [getattr(row, tensor) for row in grid.rows] for tensor in TENSORS}


def grid_rows(grid: Grid) -> list[dict[str, Any]]:
    """A table row for each position."""
    return [
        {"row": number, "position": at, "token": label, **{t: getattr(row, t)[at] for t in TENSORS}}
        for number, row in enumerate(grid.rows)
        for at, label in enumerate(row.labels)
    ]


def masking_html(masking: Masking) -> str:
    """The text, what the model sees of it, and what it must predict."""
    pairs = zip(masking.grid.rows, masking.rows, strict=True)
    return strip_html([Block(_title(masking.grid, i), _masked(*p)) for i, p in enumerate(pairs)])


def masking_json(masking: Masking) -> dict[str, Any]:
    """What a trainer would be given."""
    return {key: [getattr(row, key) for row in masking.rows] for key in ("input_ids", "labels")}


def masking_rows(masking: Masking) -> list[dict[str, Any]]:
    """This draw's counts, beside the average of all draws."""
    counts, expected = masking.counts, masking.candidates * masking.rate
    outcomes = [
        *((f"{a} ({s:.0%} of chosen)", counts[a], expected * s) for a, s in ACTIONS.items()),
        ("not chosen", masking.candidates - counts.total(), masking.candidates - expected),
    ]
    return [{"tokens": name, "this seed": n, "expected": mean} for name, n, mean in outcomes]


def _masked(row: Row, masked: MaskedRow) -> dict[str, Any]:
    colours = [None if a is None else list(ACTIONS).index(a) for a in masked.actions]

    def line(values: Any, kind: str = "") -> list[Cell]:
        pairs = zip(values, colours, strict=True)
        return [Cell(str(v), kind if c is None else "strong", c) for v, c in pairs]

    return {
        "text": [token_cell(label, "plain") for label in row.labels],
        "the model sees": [
            token_cell(t, "", c) for t, c in zip(masked.shown, colours, strict=True)
        ],
        "what was done": line(action or "" for action in masked.actions),
        "input_ids": line(masked.input_ids),
        "labels": line(masked.labels, "idle"),
    }


def _parts(row: Row) -> list[str]:
    """What each position is, as a key of `_LOOKS`."""
    first, second, added, padding = _LOOKS
    pairs = zip(row.attention_mask, row.sequence_ids, strict=True)
    return [{0: first, 1: second, None: added}[s] if real else padding for real, s in pairs]


def _value(tensor: str, value: Any) -> Cell:
    if tensor == "offset_mapping":
        return Cell(f"{value[0]}:{value[1]}", "idle" * (value == (0, 0)))
    if tensor in _FLAGS:
        return Cell(str(value), "plain strong" if value else "idle")
    return Cell(str(value), "idle" * (value is None))


def _title(grid: Grid, at: int) -> str:
    if len(grid.rows) == 1:
        return ""
    several = grid.request.windows and len(grid.request.texts) > 1
    return f"Row {at}" + f", from text {grid.rows[at].example}" * several
