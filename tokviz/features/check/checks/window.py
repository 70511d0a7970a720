"""`over_budget` and `over_window`: prompts that are longer than the user or the model allows."""

from collections.abc import Iterator, Sequence
from functools import partial

from tokviz.base.phrases import count
from tokviz.features.check.checks.draft import Column, Draft, columns, trial
from tokviz.features.check.findings import Swaps
from tokviz.prompts.filled import Prompts
from tokviz.prompts.named_model import Window, is_estimate, model_window, own_window
from tokviz.prompts.templates.structure import is_same_json
from tokviz.text.visible import excerpt

_MOST_CUTS = 12


def over_budget(prompts: Prompts, every: Prompts, budget: int | None) -> Iterator[Draft]:
    """`prompts` share a skeleton, and are some or all of `every`."""
    return (
        _over("over_budget", prompts, every, Window(budget, "the window")) if budget else iter(())
    )


def over_window(prompts: Prompts, every: Prompts, budget: int | None) -> Iterator[Draft]:
    """A user's own `budget` replaces the model's limit, which a seller may have raised."""
    model = None if budget else model_window(every, max(map(len, every.ids)))
    limit = min(filter(None, (own_window(prompts), model)), default=None)
    return _over("over_window", prompts, every, limit) if limit else iter(())


def _over(kind: str, prompts: Prompts, every: Prompts, limit: Window) -> Iterator[Draft]:
    """The rows that overflow, placed at the slot that is longest in them."""
    window = limit.tokens
    room = window - sum(map(len, prompts.added))
    rows = [row for row, ids in enumerate(prompts.ids) if len(ids) > room]
    if not rows:
        return
    over = [len(ids) + window - room for ids in every.ids if len(ids) > room]
    message = (
        f"{count(len(over), 'prompt')} of {len(every.ids):,} {'is' if len(over) == 1 else 'are'} "
        f"over {limit.whose}{' of' if kind == 'over_budget' else ','} {count(window, 'token')}. "
        f"The longest takes {'about ' * is_estimate(prompts)}{max(over):,}."
    )
    summary = f"The prompt is over {limit.whose}, {count(window, 'token')}."
    draft = partial(Draft, kind, message, summary=summary if kind == "over_window" else "")
    end = len(prompts.texts[rows[0]])
    if not prompts.skeleton.marks:
        texts = [one.span for one in prompts.chat.placed if one.span] if prompts.chat else []
        longest = max(texts, key=lambda span: span[1] - span[0], default=(0, end))
        yield draft(longest, rows, (end, end))
        return
    column = max(columns(prompts), key=lambda c: sum(len(prompts.given[r][c.number]) for r in rows))
    length = len(column.values[rows[0]])
    focus = column.focus(rows[0], (length, length))
    remedy = f"Cut the values for “{excerpt(column.name)}” to fit"
    swaps = _shortened(column, rows, room)
    yield draft(column.span, rows, focus, remedy, swaps=swaps)


def _shortened(column: Column, rows: Sequence[int], room: int) -> Swaps:
    """Cut each value by the share that overflows until it fits. Empty if one never does."""
    prompts, name = column.prompts, column.name
    formatted = any(slot.spec for slot in prompts.skeleton.order if slot.name == name)
    if formatted or not all(type(prompts.rows[row].get(name)) is str for row in rows):
        return {}
    emptied = trial(prompts, rows[:1], (), column.swaps(rows[:1], lambda value: ""))
    fixed = len(emptied.ids[0])
    cut: dict[str, str] = {}
    lengths = {row: len(prompts.ids[row]) for row in rows}
    for _ in range(_MOST_CUTS if fixed < room else 0):
        for row, length in lengths.items():
            value: str = prompts.rows[row][name]
            now = cut.get(value, value)
            kept = now[: len(now) * (room - fixed) // (length - fixed)]
            whole_words = kept if now[len(kept) :][:1].isspace() else kept.rpartition(" ")[0]
            cut[value] = (whole_words or kept).rstrip()
        tried = trial(prompts, list(lengths), (), {name: cut})
        pairs = zip(lengths, tried.ids, strict=True)
        if not (lengths := {row: len(ids) for row, ids in pairs if len(ids) > room}):
            return {name: cut} if all(map(is_same_json, cut, cut.values())) else {}
    return {}
