"""Ordinary, unrelated prose to put in front of a text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import regex

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.paths import asset_text
from tokviz.tokens.tokenizer import Tokenizer

_PARAGRAPH = regex.compile(r"\n\s*\n\s*(?=\S)")
_SENTENCE = regex.compile(r"(?:[.!?।]\s|[。！？\n])\s*(?=\S)")


@dataclass(frozen=True)
class Filler:
    """Prose as ids, and the line break that parts it from the text."""

    ids: tuple[int, ...]
    ending: tuple[int, ...]  # empty where line breaks do not reach the model

    def lead(self, length: int) -> tuple[int, ...]:
        """Exactly `length` tokens: the prose, repeated if it is too short, then the line break.

        >>> Filler((5, 6), (9,)).lead(4), Filler((5, 6), (9,)).lead(0)
        ((5, 6, 5, 9), ())
        """
        ending = self.ending if length >= len(self.ending) else ()
        return (*islice(cycle(self.ids), length - len(ending)), *ending)


def shipped_prose() -> str:
    """Four model-written passages on everyday subjects."""
    return asset_text("samples/filler.txt")


def make_fillers(tokenizer: Tokenizer, count: int, prose: str | None = None) -> list[Filler]:
    """Up to `count` fillers: the prose begun at evenly spaced paragraphs, or else sentences."""
    limits.FILLERS.check(count)
    if count < 1:
        raise TokvizError(f"The number of fillers is {count}. Ask for one or more.")
    prose = shipped_prose() if prose is None else prose
    limits.PAGE_TEXT.check(len(prose), "The filler")
    rows = tokenizer.encode_batch(rotations(prose.strip(), count))
    if not prose.strip() or not all(rows):
        raise TokvizError("The filler gives no tokens. Give some prose, or use the shipped filler.")
    ending = _line_break(tokenizer)
    return [Filler(tuple(ids), tuple(ending)) for ids in rows]


def rotations(prose: str, count: int) -> list[str]:
    """The same prose begun at different places, wrapping round.

    >>> rotations("One. Two.", 3)
    ['One. Two.\\n\\n', 'Two.\\n\\nOne. ']
    """
    starts = [0, *(match.end() for match in _PARAGRAPH.finditer(prose))]
    if len(starts) < count:
        starts = [0, *(match.end() for match in _SENTENCE.finditer(prose))]
    chosen = sorted({starts[index * len(starts) // count] for index in range(count)})
    return [f"{prose[start:]}\n\n{prose[:start]}" for start in chosen]


def _line_break(tokenizer: Tokenizer) -> Sequence[int]:
    """A line break's ids after a word, so without the space that some tokenizers put first."""
    word, both = tokenizer.encode_batch(["a", "a\n"])
    ids = both[len(word) :]
    return ids if any(b"\n" in tokenizer.entry(token_id).data for token_id in ids) else ()
