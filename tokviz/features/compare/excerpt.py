"""The tokens of one part of a long text, without a record for all the others.

The part is tokenized with some of the text around it, which is then cut off where all rows agree.
Its ids must occur among those of the whole text. If they do not, more context is taken.
"""

from array import array
from bisect import bisect_left
from collections.abc import Sequence

from tokviz.tokens.record import Segment, Tokenization
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer

_CONTEXT = 300  # characters on each side, at first


def excerpt(
    text: str,
    toks: Sequence[Tokenizer],
    special: bool,
    whole_ids: "Sequence[array[int]]",
    start: int,
    end: int,
) -> list[Tokenization]:
    """Each tokenizer's tokens, between the first cuts that all share from `start` and `end` on."""
    context = _CONTEXT
    while True:
        left, right = max(start - context, 0), min(end + context, len(text))
        rows = [tokenize(text[left:right], tok, special) for tok in toks]
        shared = set.intersection(*({s.start for s in row.segments} for row in rows))
        cuts = sorted({0, right - left, *shared})
        first, last = (cuts[bisect_left(cuts, min(at, right) - left)] for at in (start, end))
        if first == last and start:  # an earlier part's last column reaches over all of this one
            return [Tokenization("", tok.name, (), (), []) for tok in toks]
        parts = [_between(row, first, last, start == 0, left + last == len(text)) for row in rows]
        far_from_edge = right == len(text) or left + last <= right - context // 2
        if right - left == len(text) or (far_from_edge and all(map(_occurs, parts, whole_ids))):
            return parts
        context *= 8


def _between(row: Tokenization, start: int, end: int, opens: bool, closes: bool) -> Tokenization:
    """A row between two of its cuts. The text's first and last parts keep the added tokens."""
    segments = [segment for segment in row.segments if start <= segment.start < end]
    earlier = [i for s in row.segments if s.start < start for i in s.tokens]
    own = [index for segment in segments for index in segment.tokens]
    later = [i for s in row.segments if s.start >= end for i in s.tokens]
    opening = next(iter([*earlier, *own, *later]), len(row.tokens))  # how many tokens were added
    first = 0 if opens else opening + len(earlier)
    stop = len(row.tokens) if closes else opening + len(earlier) + len(own)
    length = end - start
    return Tokenization(
        row.text[start:end],
        row.tokenizer,
        tuple(
            t._replace(start=max(t.start - start, 0), end=min(max(t.end - start, 0), length))
            for t in row.tokens[first:stop]
        ),
        tuple(
            Segment(s.start - start, s.end - start, tuple([index - first for index in s.tokens]))
            for s in segments
        ),
        [index - start for index in row.dropped if start <= index < end],
    )


def _occurs(part: Tokenization, whole: "array[int]") -> bool:
    own = [part.ids[index] for segment in part.segments for index in segment.tokens]
    return array(whole.typecode, own).tobytes() in whole.tobytes()
