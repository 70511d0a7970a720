"""A prompt with a one-character mark for each slot, and the way back to what the user typed.

The marks are lone surrogates. No text may hold one, so nothing typed can be taken for a mark, and
they come through a chat template's filters unchanged.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from tokviz.features.templates.slots import Slot

Span = tuple[int, int]

MARK = re.compile("[\ud800-\udbff]")
_FIRST_MARK = 0xD800


def mark(index: int) -> str:
    """The mark of a template's slot number `index`."""
    return chr(_FIRST_MARK + index)


def slot_index(character: str) -> int:
    """The slot number that a mark stands for."""
    return ord(character) - _FIRST_MARK


class Edit(NamedTuple):
    """Put `text` in place of a span."""

    start: int
    end: int
    text: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """The text after edits that do not overlap.

    >>> apply_edits("a b ", [Edit(3, 4, ""), Edit(0, 0, ">")])
    '>a b'
    """
    pieces, at = [], 0
    for start, end, new in sorted(set(edits)):
        pieces += [text[at:start], new]
        at = max(at, end)
    return "".join(pieces) + text[at:]


@dataclass(frozen=True)
class Skeleton:
    """`sources` has each character's span in the template; a chat template's own have None."""

    text: str
    slots: tuple[Slot, ...]
    sources: tuple[Span | None, ...]

    @cached_property
    def literals(self) -> list[str]:
        """The fixed text before, between and after the slots."""
        return MARK.split(self.text)

    @cached_property
    def marks(self) -> list[int]:
        """Where the slots are in `text`."""
        return [match.start() for match in MARK.finditer(self.text)]

    @cached_property
    def order(self) -> list[Slot]:
        """The slots as they come in the prompt."""
        return [self.slots[slot_index(self.text[at])] for at in self.marks]

    def fill(self, shown: Sequence[str]) -> str:
        """The prompt, given a string for each of `order`."""
        pieces = [""] * (2 * len(shown) + 1)
        pieces[::2], pieces[1::2] = self.literals, shown
        return "".join(pieces)

    def spans(self, shown: Sequence[str]) -> list[Span]:
        """Where those strings are in the prompt."""
        spans, end = [], 0
        for literal, value in zip(self.literals, shown, strict=False):
            start = end + len(literal)
            end = start + len(value)
            spans.append((start, end))
        return spans

    def positions(self, shown: Sequence[str]) -> Callable[[int], int]:
        """A function that tells where a character of `text` is in the filled prompt."""
        growth = list(accumulate((len(value) - 1 for value in shown), initial=0))
        return lambda index: index + growth[bisect_left(self.marks, index)]

    def source(self, start: int, end: int) -> Span | None:
        """The span of the template that wrote a span of `text`, if the user wrote all of it."""
        if start < end:
            found = [span for span in self.sources[start:end] if span]
            whole = len(found) == end - start
            return (min(found)[0], max(found)[1]) if whole else None
        if start < len(self.text) and (after := self.sources[start]):
            return after[0], after[0]
        before = self.sources[start - 1] if start else None
        return (before[1], before[1]) if before else None

    def edited(self, edits: Iterable[Edit]) -> "Skeleton":
        """A skeleton to fill, after edits that leave the marks alone. It has no sources."""
        return Skeleton(apply_edits(self.text, edits), self.slots, ())
