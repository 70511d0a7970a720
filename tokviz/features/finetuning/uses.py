"""Other uses of a term's pieces, each with a control of the same origin.

Real sentences come first. Few texts hold a piece such as "VID", so for those the untouched model
writes what follows it. Any training makes a model worse at its own former words, so the control
of such a use is written the same way, after an unrelated token.
"""

from collections.abc import Sequence
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from tokviz.features.finetuning import sentences, training
from tokviz.features.finetuning.record import Source
from tokviz.features.finetuning.sentences import Example, Term
from tokviz.models.loaded import LoadedModel

_IN_ALL = 32
_FEWEST, _MOST = 4, 8  # for one piece
_LIKELIEST = 20  # the tokens that a written use is drawn from
_LEADS = (
    "The label on the box read",
    "In the corner of the page was",
    "The next word in the list is",
    "She pointed at the word",
    "The message began with",
    "On the screen it said",
    "He typed in",
    "The sign by the road said",
)


class Probe(NamedTuple):
    """An example that measures the token after a piece, and its control."""

    piece: int
    use: Example
    control: Example
    source: Source


def gather(
    model: LoadedModel, term: Term, own: Sequence[tuple[int, ...]], seed: int
) -> list[Probe]:
    """Uses of each distinct piece: from `own` if it has any, else the sample text or the model."""
    pieces, sample = list(dict.fromkeys(term.pieces)), sentences.everyday(model.tokenizer)
    wanted = max(_FEWEST, min(_MOST, _IN_ALL // len(pieces)))
    plain = sentences.unrelated([*sample, *own], pieces)
    controls, generator = cycle(plain), Random(seed)
    probes: list[Probe] = []
    for piece in pieces:
        yours = list(islice(sentences.other_uses(piece, term, own), _IN_ALL))
        found = list(islice(sentences.other_uses(piece, term, sample), wanted))
        if plain and (yours or len(found) >= _FEWEST):
            source: Source = "yours" if yours else "sample"
            probes += [Probe(piece, use, next(controls), source) for use in yours or found]
        else:
            probes += _written(model, piece, term, wanted, generator)
    return probes


def next_piece(piece: int, term: Term) -> int | None:
    """What follows a piece where the term first has it."""
    at = term.pieces.index(piece) + 1
    return term.pieces[at] if at < len(term.pieces) else None


def _written(
    model: LoadedModel, piece: int, term: Term, wanted: int, generator: Random
) -> list[Probe]:
    tok = model.tokenizer
    spaced = tok.spelled(piece).startswith(b" ")
    # A piece with no space in front would be glued to the lead's last word.
    leads = tok.encode_batch([lead if spaced else f'{lead} "' for lead in _LEADS[:wanted]])
    stand_ins = [
        entry.id
        for entry in tok.entries
        if entry.data.startswith(b" ") == spaced
        and entry.id not in term.pieces
        and entry.id not in tok.added
    ]
    barred = {*term.pieces, *tok.added}

    def finish(log_probs: Tensor, example: Example) -> Example:
        allowed = log_probs[0, : tok.size].index_fill(0, model.tensor([*barred]), -torch.inf)
        top = allowed.softmax(0).topk(_LIKELIEST)
        [drawn] = generator.choices(top.indices.tolist(), top.values.tolist())
        return example._replace(ids=(*example.ids, drawn))

    def write(tokens: list[int]) -> list[Example]:
        rows = [(*lead, token) for lead, token in zip(leads, tokens, strict=True)]
        return training.measure(model, [Example(r, len(r), len(r) + 1) for r in rows], finish)

    uses, controls = write([piece] * wanted), write(generator.choices(stand_ins, k=wanted))
    return [Probe(piece, *pair, "model") for pair in zip(uses, controls, strict=True)]
