"""The cacheable prefix: the tokens that all prompts begin with, and a server reads only once."""

import re
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz.distance import Prefix

from tokviz.base.phrases import count, some
from tokviz.prompts.filled import Prompts
from tokviz.prompts.templates.slots import Edit, Span, apply_edits
from tokviz.text.visible import excerpt
from tokviz.tokens.tokenizer import Tokenizer

_SENTENCE_END = re.compile(r"[.!?。](?: +|$)|\n")
_WORTH_CACHING = 0.25  # of the longest stretch of fixed text; a shorter one may stay behind a slot


@dataclass(frozen=True)
class Cache:
    """The prefix in tokens, and the character of the first prompt at which it ends.

    `slot` is the one that ends it, if one does, and `span` is that place in the skeleton.
    `if_moved` is the prefix once the sentences with the slots `to_move` come after the fixed text.
    """

    prefix: int
    end: int
    slot: str | None = None
    span: Span | None = None
    place: str | None = None
    to_move: tuple[str, ...] = ()
    if_moved: int = 0

    @property
    def saving(self) -> int:
        """The tokens that moving those slots would add to the prefix."""
        return self.if_moved - self.prefix

    @property
    def advice(self) -> str | None:
        """What to do, if anything would help."""
        if self.saving <= 0:
            return None
        slots = some([f"“{excerpt(name)}”" for name in self.to_move], 8)
        what = f"what holds {slots}" if slots else "that logic"
        return (
            f"Move {what} below the text that never changes, and about "
            f"{count(self.if_moved, 'token')} can be cached, in place of {self.prefix:,}."
        )


def cache_of(prompts: Prompts) -> Cache:
    """What the rows share. If all are alike, as one row is, every slot is taken to vary."""
    skeleton, tokens = prompts.skeleton, prompts.tokens(0)
    shown = prompts.shown[0] or prompts.given[0]
    position, text = skeleton.positions(shown), prompts.texts[0]
    lowest, highest = min(prompts.ids), max(prompts.ids)
    varying = _varying(prompts, every=lowest == highest)
    if lowest != highest:
        prefix = len(prompts.added[0]) + Prefix.similarity(lowest, highest)
    elif varying:
        edge, before = position(varying[0][0]), len(prompts.added[0])
        inner = tokens[before : len(tokens) - len(prompts.added[1])]
        prefix = before + next((i for i, one in enumerate(inner) if one.end > edge), len(inner))
    else:
        prefix = len(tokens)
    end = tokens[prefix].start if prefix < len(tokens) else len(text)
    later = [span for span in varying if position(span[1]) >= end]
    if not later:
        return Cache(prefix, end, if_moved=prefix)
    names = dict(zip(skeleton.marks, (slot.name for slot in skeleton.order), strict=True))
    source = skeleton.source(*later[0])
    moved, stop = _to_move(prompts, later)
    cut, reach = [], 0
    for span in moved:
        if span[1] > reach:  # or it is in the sentence before
            start, reach = _sentence(prompts, span)
            cut.append(Edit(position(start), position(reach), ""))
    kept = apply_edits(text[: position(stop)], cut).rstrip(" ")
    if_moved = len(prompts.added[0]) + _length(kept, prompts.tok) if moved else prefix
    return Cache(
        prefix=prefix,
        end=end,
        slot=names[later[0][0]] if later[0][0] < later[0][1] else None,
        span=later[0],
        place=source and prompts.template.place(source[0]),
        to_move=tuple(dict.fromkeys(names[start] for start, after in moved if start < after)),
        if_moved=max(if_moved, prefix),
    )


@lru_cache(maxsize=8)
def _length(text: str, tok: Tokenizer) -> int:
    """Kept, because a check and the bill both ask."""
    return len(tok.encode(text))


def constant_slots(prompts: Prompts) -> list[str]:
    """The slots that have one value in all rows, and so count as fixed text."""
    values: dict[str, set[str]] = {}
    for _, route in prompts.alike:
        for slot, column in zip(route.skeleton.order, zip(*route.given, strict=True), strict=True):
            values.setdefault(slot.name, set()).update(column)
    return [name for name, seen in values.items() if len(seen) == 1]


def _varying(prompts: Prompts, every: bool) -> list[Span]:
    """The places in the skeleton that differ between rows: slots, and where logic branches."""
    skeleton, alike = prompts.skeleton, prompts.alike[0][1]
    columns = zip(*alike.given, strict=True)
    constant = constant_slots(prompts) if prompts.routes else []
    spans = [
        (at, at + 1)
        for at, slot, values in zip(skeleton.marks, skeleton.order, columns, strict=True)
        if slot.name not in prompts.template.variables
        and (len(set(values)) > 1 or every or (prompts.routes and slot.name not in constant))
    ]
    if prompts.routes:
        texts = [route.skeleton.text for _, route in prompts.routes]
        branch = Prefix.similarity(min(texts), max(texts))
        spans.append((branch, branch))
    elif every and (tags := [at for one in prompts.template.programs for at in one.branches]):
        after = (i for i, source in enumerate(skeleton.sources) if source and source[0] > tags[0])
        branch = next(after, len(skeleton.text))
        spans.append((branch, branch))
    return sorted(spans, key=lambda span: (span[0], -span[1]))


def _to_move(prompts: Prompts, varying: list[Span]) -> tuple[list[Span], int]:
    """The places that stand before the last long stretch of fixed text, and where that one ends."""
    sources = prompts.skeleton.sources
    last = next((i for i in range(len(sources), 0, -1) if sources[i - 1]), 0)
    starts = [0, *(end for _, end in varying)]
    ends = [*(start for start, _ in varying), max(last, starts[-1])]
    lengths = [end - start for start, end in zip(starts, ends, strict=True)]
    least = max(lengths) * _WORTH_CACHING
    chosen = max(number for number, length in enumerate(lengths) if length >= least)
    return varying[:chosen], ends[chosen]


def _sentence(prompts: Prompts, span: Span) -> Span:
    """The sentence or line of the author's own text around a place in the skeleton."""
    text, sources = prompts.skeleton.text, prompts.skeleton.sources
    start, end = span
    while start and sources[start - 1] and not _SENTENCE_END.fullmatch(text[start - 1]):
        start -= 1
    stop = _SENTENCE_END.search(text, end)
    limit = stop.end() if stop else len(text)
    while end < limit and sources[end]:
        end += 1
    return start, end
