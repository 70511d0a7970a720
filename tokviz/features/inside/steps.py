"""A trace told step by step, in the same words for the page and the command line."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from tokviz.base import names
from tokviz.base.phrases import count, listed
from tokviz.features.inside.bpe import Merges
from tokviz.features.inside.parts import Labeller, Lookup, Part
from tokviz.features.inside.trace import ChunkTrace, Trace
from tokviz.features.inside.unigram import Lattice
from tokviz.features.inside.wordpiece import Matches
from tokviz.text.visible import excerpt
from tokviz.tokens.spelling import shown, spelled

_LISTED = 12  # tokens that a headline spells out


class Step(NamedTuple):
    """`labels` is the split so far. The other fields are None where a kind has no such thing."""

    kind: Literal["letters", "merge", "try", "path", "lookup"]
    said: str
    labels: tuple[str, ...]
    id: int | None = None
    rank: int | None = None
    score: float | None = None


def steps(chunk: ChunkTrace, label: Labeller) -> list[Step]:
    """One chunk's steps. A lattice's are its paths, the winner first."""
    if isinstance(chunk, Merges):
        return list(_merges(chunk, label))
    if isinstance(chunk, Matches):
        return list(_tries(chunk, label))
    if isinstance(chunk, Lattice):
        return list(_paths(chunk, label))
    token_id = chunk.tokens[0].id if len(chunk.tokens) == 1 else None
    return [Step("lookup", chunk.why, _labels(chunk.tokens, label), token_id)]


def narration(told: Sequence[Step]) -> list[str]:
    """Each step as a caption that says where in the trace it is."""
    merges = sum(step.kind == "merge" for step in told)

    def caption(at: int, step: Step) -> str:
        if step.kind == "merge":
            done = " No rule joins any other pair, so it stops." if at == merges else ""
            return f"Merge {at} of {merges}, rank {step.rank}: {step.said}{done}"
        return f"Try {at + 1} of {len(told)}: {step.said}" if step.kind == "try" else step.said

    return [caption(at, step) for at, step in enumerate(told)]


def headline(result: Trace, chunk: ChunkTrace) -> str:
    """What became of one chunk, and how."""
    who, word = names.short(result.tokenizer), excerpt(result.label(chunk.chunk).strip(" ") or " ")
    tokens = len(chunk.tokens)
    if not tokens:
        return f"{who} has no entry for “{word}”, and drops it."
    if isinstance(chunk, Matches) and chunk.gave_up:
        return f"{who} finds no match for one letter, so the whole of “{word}” is unknown."
    if tokens == 1 and chunk.tokens[0].id == result.unknown_id:
        return f"{who} cannot spell “{word}”, so all of it is one unknown token."
    split = spelled(_labels(chunk.tokens, result.label))
    made = f"{who} turns “{word}” into " + (
        split if 1 < tokens <= _LISTED else count(tokens, "token")
    )
    if isinstance(chunk, Lookup):
        return f"{made}, by looking it up whole."
    if isinstance(chunk, Merges):
        if not chunk.merges:
            return f"{made}, with nothing to join."
        return f"{made}, by joining {count(len(chunk.merges), 'pair')} of neighbours."
    if isinstance(chunk, Matches):
        return f"{made}, by always taking the longest piece that it knows."
    return f"{made}, {_best_of(chunk, result.label)}."


def _best_of(lattice: Lattice, label: Labeller) -> str:
    ways = lattice.path_count
    if ways == 1:
        return "the only way to spell it"
    among = f"of {f'{ways:,}' if ways < 10**9 else 'over a billion'} ways to spell it"
    # The same pieces in another order have the same score, as in "0 | 00" and "00 | 0".
    best, *rivals = lattice.paths
    if not (tied := [path for path in rivals if math.isclose(path.score, best.score)]):
        return f"the likeliest {among}"
    if len(tied) == len(rivals) < ways - 1 or len(best.edges) > _LISTED:
        return f"one of several that tie as the likeliest {among}"  # more than were kept, or fit
    named = listed(spelled(_labels((edge.part for edge in path.edges), label)) for path in tied)
    return f"which ties with {named} as the likeliest {among}"


def percent(share: float) -> str:
    """A share, never rounded to all or nothing.

    >>> percent(0.9964), percent(0.99999), percent(1e-9), percent(1.0), percent(0)
    ('99.6%', 'over 99.9%', 'under 0.001%', '100%', '0%')
    """
    if 0.999 < share < 1:
        return "over 99.9%"
    return "under 0.001%" if 0 < share < 1e-5 else f"{100 * share:.3g}%"


def _labels(parts: Iterable[Part], label: Labeller) -> tuple[str, ...]:
    return tuple(label(part.piece) for part in parts)


def _quoted(part: Part, label: Labeller) -> str:
    return f"“{shown(label(part.piece))}”"


def _merges(chunk: Merges, label: Labeller) -> Iterator[Step]:
    states = (_labels(parts, label) for parts in chunk.states())
    unit = "byte" if label.marks.byte_level else "letter"
    yield Step("letters", f"Start from {count(len(chunk.letters), unit)}.", next(states))
    for merge, labels in zip(chunk.merges, states, strict=True):
        left, right, made = (_quoted(part, label) for part in merge[1:])
        said = f"Join {left} and {right} into {made}."
        yield Step("merge", said, labels, merge.made.id, merge.rank)


def _tries(chunk: Matches, label: Labeller) -> Iterator[Step]:
    kept: tuple[str, ...] = ()
    for at, part in enumerate(chunk.tries, 1):
        said = f"{_quoted(part, label)} is not an entry."
        if part.id is not None:
            said, kept = f"{_quoted(part, label)} is an entry: keep it.", (*kept, label(part.piece))
        elif at == len(chunk.tries):
            said, kept = f"{said} The whole chunk is unknown.", _labels(chunk.tokens, label)
        yield Step("try", said, kept, part.id)


def _paths(chunk: Lattice, label: Labeller) -> Iterator[Step]:
    for place, path in enumerate(chunk.paths):
        which = f"Runner-up {place}" if place else "The best path"
        said = f"{which} has {percent(path.share)} of the probability."
        yield Step("path", said, _labels((e.part for e in path.edges), label), score=path.score)
