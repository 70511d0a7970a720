"""Byte-pair encoding: join the neighbours with the lowest rank, until no pair has a rank."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from heapq import heappop, heappush
from itertools import pairwise
from random import Random
from typing import NamedTuple

from tokviz.features.inside.parts import Fallback, Lookup, Part

Joined = Callable[[str, str], tuple[int, str] | None]  # a pair's rank, and the piece it makes
_Offer = tuple[int, int, str, Part, Part]  # rank, place, the piece that it makes, and its halves


class Merge(NamedTuple):
    """One step: two neighbours become one. Rank 0 is the first merge that training learned."""

    rank: int
    left: Part
    right: Part
    made: Part


def merge(
    letters: list[Part], joined: Joined, id_of: Callable[[str], int | None]
) -> tuple[list[Part], list[Merge]]:
    """The parts that are left, and the merges that made them.

    If e + r has rank 0 and h + er has rank 1, "h e r" becomes "h er", and then "her".
    """
    parts = list(letters)
    merges: list[Merge] = []
    while True:
        # Which neighbours did training learn to join?
        candidates = []
        for at, (left, right) in enumerate(pairwise(parts)):
            if learned := joined(left.piece, right.piece):
                rank, piece = learned
                candidates.append((rank, at, piece))
        if not candidates:
            return parts, merges
        # Join the pair with the lowest rank; among equals, the leftmost.
        rank, at, piece = min(candidates)
        left, right = parts[at], parts[at + 1]
        made = Part(piece, id_of(piece), left.start, right.end)
        parts[at : at + 2] = [made]
        merges.append(Merge(rank, left, right, made))


@dataclass(frozen=True)
class Merges:
    """How a chunk's letters were merged into tokens."""

    chunk: str
    letters: tuple[Part, ...]
    merges: tuple[Merge, ...]
    tokens: tuple[Part, ...]

    def states(self) -> Iterator[list[Part]]:
        """The parts at the start, and after each merge."""
        parts = list(self.letters)
        yield parts
        for step in self.merges:
            at = list(pairwise(parts)).index((step.left, step.right))
            parts = [*parts[:at], step.made, *parts[at + 2 :]]
            yield parts


@dataclass(frozen=True)
class BpeRules:
    """The three libraries differ only in how they begin, rank a pair, and finish."""

    letters: Callable[[str], list[Part]]
    joined: Joined
    id_of: Callable[[str], int | None]
    fallback: Fallback
    whole_first: bool = False  # a chunk that is itself an entry needs no merges

    def trace(self, chunk: str) -> Merges | Lookup:
        """Every merge, in the order in which it is made."""
        letters = self.letters(chunk)
        parts, merges = merge(letters, cache(self.joined), self.id_of)
        if self.whole_first and len(parts) > 1 and (whole := self.id_of(chunk)) is not None:
            why = "This tokenizer looks the whole chunk up first. Merges alone would not reach it."
            return Lookup(chunk, why, (Part(chunk, whole, 0, len(chunk)),))
        return Merges(chunk, tuple(letters), tuple(merges), tuple(self.fallback.apply(parts)))

    def sampler(self, chunk: str, dropout: float) -> Callable[[Random], list[Part]]:
        """BPE dropout: each merge that comes up is skipped with this probability."""
        letters, usual = self.letters(chunk), list(self.trace(chunk).tokens)

        def draw(generator: Random) -> list[Part]:
            return self.fallback.apply(self._drop(letters, lambda: generator.random() < dropout))

        return draw if dropout else lambda _: usual

    def _drop(self, letters: list[Part], skip: Callable[[], bool]) -> list[Part]:
        """Merge from a queue, as the tokenizers library does under dropout.

        Skipped merges go back in the queue whenever one is not skipped, even one that an earlier
        merge has made impossible. So words stay whole more often than by the paper's rule.
        """
        parts = list(letters)
        queue: list[_Offer] = []
        skipped: list[_Offer] = []

        def offer(neighbours: list[Part]) -> None:
            for left, right in pairwise(neighbours):
                if found := self.joined(left.piece, right.piece):
                    heappush(queue, (found[0], left.start, found[1], left, right))

        offer(parts)
        while queue:
            top = heappop(queue)
            if skip():
                skipped.append(top)
                continue
            while skipped:
                heappush(queue, skipped.pop())
            _, _, piece, left, right = top
            if left in parts and parts[(at := parts.index(left)) : at + 2] == [left, right]:
                parts[at : at + 2] = [Part(piece, self.id_of(piece), left.start, right.end)]
                offer(parts[max(at - 1, 0) : at + 2])
        return parts
