"""How a tokenizer cuts numbers, found by trying some."""

from typing import NamedTuple

from tokviz.tokens.tokenizer import Tokenizer

_TRIED = ("9047265", "1000000", "81594", "620318", "2025", "4471902658", "123456789", "58")


class NumberRule(NamedTuple):
    """The rule in words, and the pieces of one long number."""

    rule: str
    example: tuple[str, ...]


def number_rule(tok: Tokenizer) -> NumberRule:
    """The simplest rule that fits every number tried."""
    cuts = [_pieces(ids, tok) for ids in tok.encode_batch(_TRIED)]
    example = tuple(cuts[0])
    if ["".join(pieces) for pieces in cuts] != list(_TRIED):
        return NumberRule("loses some digits", example)
    if all(len(piece) == 1 for pieces in cuts for piece in pieces):
        return NumberRule("one digit at a time", example)
    for size, word in ((2, "twos"), (3, "threes")):
        if all(_in_groups(pieces, size) for pieces in cuts):
            return NumberRule(f"in {word}, from the left", example)
        if all(_in_groups(pieces[::-1], size) for pieces in cuts):
            return NumberRule(f"in {word}, from the right", example)
    return NumberRule("in uneven pieces, which differ from number to number", example)


def _pieces(ids: list[int], tok: Tokenizer) -> list[str]:
    written = (tok.entry(token_id).data.decode(errors="replace").strip() for token_id in ids)
    return [piece for piece in written if piece]


def _in_groups(pieces: list[str], size: int) -> bool:
    """Whether all pieces are of one size, except a shorter last one."""
    return all(len(piece) == size for piece in pieces[:-1]) and len(pieces[-1]) <= size
