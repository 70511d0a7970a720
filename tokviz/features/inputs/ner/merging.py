"""From a prediction for each token to entities in the user's own text."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokviz.features.inputs.schemes import spread
from tokviz.features.inputs.tags import entities
from tokviz.tokens.json_tokenizer import JsonTokenizer
from tokviz.tokens.record import Tokenization
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.tokens.words import word_ids, words

Probabilities = NDArray[np.float32]  # a row for each token, a column for each label

# Each turns the rows of one word's tokens into one row.
MERGES: dict[str, Callable[[Probabilities], Probabilities]] = {
    "first": lambda rows: rows[0],
    "max": lambda rows: rows[rows.max(axis=1).argmax()],
    "mean": lambda rows: rows.mean(axis=0),
}
UNMERGED = "none"  # the control: every token speaks for itself


class Found(NamedTuple):
    """An entity. `text` is sliced from the user's text; `decoded` is rebuilt from its ids."""

    type: str
    start: int
    end: int
    score: float
    text: str
    decoded: str


class Merged(NamedTuple):
    """The label that each token ends up with under one way of merging, and the entities."""

    labels: tuple[str, ...]
    entities: tuple[Found, ...]


@dataclass(frozen=True)
class Recognition:
    """`merged` has `UNMERGED` and each of `MERGES`. `scores` are each token's top probability."""

    model: str
    result: Tokenization
    scores: tuple[float, ...] = field(repr=False)
    merged: dict[str, Merged] = field(repr=False)


def merge_pieces(
    result: Tokenization, tok: Tokenizer, probabilities: Probabilities, labels: Sequence[str]
) -> Recognition:
    """Read the entities in every way. `result` has no start or end token."""
    groups = _word_groups(result, tok)
    singles = [range(at, at + 1) for at in range(len(result.ids))]
    merged = {}
    for name, merge in {UNMERGED: MERGES["first"], **MERGES}.items():
        units = singles if name == UNMERGED else groups
        rows = [merge(probabilities[unit.start : unit.stop]) for unit in units]
        tags = [labels[int(row.argmax())] for row in rows]
        found = [
            _found(result, tok, kind, range(units[a].start, units[b - 1].stop), rows[a:b])
            for kind, a, b in entities(tags)
        ]
        pairs = zip(tags, units, strict=True)
        by_token = (label or tag for tag, unit in pairs for label in spread(tag, len(unit), "all"))
        merged[name] = Merged(tuple(by_token), tuple(found))
    return Recognition(tok.name, result, tuple(probabilities.max(axis=1).tolist()), merged)


def _word_groups(result: Tokenization, tok: Tokenizer) -> list[range]:
    """The tokens of each word. The tokenizer's own cuts count too: "Ada's" is not all a name."""
    ours = word_ids(words(result))
    theirs = ours
    if isinstance(tok, JsonTokenizer):
        theirs = tok.backend.encode_batch([result.text], add_special_tokens=False)[0].word_ids
    runs = (list(run) for _, run in groupby(range(len(ours)), lambda i: (ours[i], theirs[i])))
    return [range(run[0], run[-1] + 1) for run in runs]


def _found(
    result: Tokenization, tok: Tokenizer, kind: str, tokens: range, rows: Sequence[Probabilities]
) -> Found:
    start, end = result.tokens[tokens[0]].start, result.tokens[tokens[-1]].end
    # An accent that the tokenizer strips is still the user's, so the last segment is kept whole.
    end = result.segments[bisect_left(result.segments, end, key=lambda s: s.end)].end
    text = result.text[start:end].lstrip()
    score = float(np.mean([row.max() for row in rows]))
    decoded = tok.decode([result.ids[at] for at in tokens]).strip()
    return Found(kind, end - len(text), end, score, text, decoded)
