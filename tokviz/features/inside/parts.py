"""The small records that every trace is made of."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from tokviz.tokens import spelling
from tokviz.tokens.tokenizer import Tokenizer


class Chunk(NamedTuple):
    """A stretch that the algorithm splits on its own, written as the vocabulary writes text.

    An added token, such as [CLS], is a chunk that already has its id.
    """

    text: str
    added_id: int | None = None


class Part(NamedTuple):
    """Letters `start` to `end` of a chunk. `id` is None when the vocabulary lacks the piece."""

    piece: str
    id: int | None
    start: int
    end: int


@dataclass(frozen=True)
class Lookup:
    """A chunk that is found, or not found, in one look. `why` says which rule allows that."""

    chunk: str
    why: str
    tokens: tuple[Part, ...]


@dataclass(frozen=True)
class Labeller:
    """Makes a piece readable, whether or not it is in the vocabulary. Marks such as ## stay."""

    marks: spelling.Spelling
    added: frozenset[str]

    @classmethod
    def of(cls, tok: Tokenizer) -> "Labeller":
        """The labeller for one tokenizer's pieces."""
        marks = replace(tok.spelling, continuation="", word_end="")
        return cls(marks, frozenset(tok.added.values()))

    def __call__(self, piece: str) -> str:
        return piece if piece in self.added else spelling.label(self.marks.to_bytes(piece))


def byte_pieces(text: str) -> list[str]:
    """The pieces that byte fallback spells a text with.

    >>> byte_pieces("é")
    ['<0xC3>', '<0xA9>']
    """
    return [f"<0x{byte:02X}>" for byte in text.encode()]


@dataclass(frozen=True)
class Fallback:
    """What becomes of text with no entry: its bytes, the unknown token, or nothing."""

    unknown: tuple[str, int] | None = None
    byte_ids: dict[str, int] | None = None
    fuse: bool = True  # whether neighbouring unknown tokens become one

    def apply(self, parts: list[Part]) -> list[Part]:
        """The parts, with each that has no id replaced."""
        settled: list[Part] = []
        for part in parts:
            if part.id is not None:
                settled.append(part)
            elif spelled := self._as_bytes(part):
                settled += spelled
            elif self.unknown:
                fused = self.fuse and settled and settled[-1].id == self.unknown[1]
                start = settled.pop().start if fused else part.start
                settled.append(Part(*self.unknown, start, part.end))
        return settled

    def _as_bytes(self, part: Part) -> list[Part]:
        known, pieces = self.byte_ids or {}, byte_pieces(part.piece)
        if not all(piece in known for piece in pieces):
            return []
        return [Part(piece, known[piece], part.start, part.end) for piece in pieces]
