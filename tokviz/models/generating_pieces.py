"""A vocabulary by its bytes: which token spells a piece, and which tokens begin with one."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, takewhile

from tokviz.tokens.tokenizer import Tokenizer

_MOST_TAKEN_BACK = 8  # tokens


@lru_cache(maxsize=4)
def ids_by_bytes(tokenizer: Tokenizer) -> Mapping[bytes, int]:
    """Every entry that stands for text. Of "a" and the byte token <0x61>, the first counts."""
    entries = [entry for entry in tokenizer.entries if not entry.special and not entry.unknown]
    entries.sort(key=lambda entry: not entry.piece.startswith("<0x"))
    return {tokenizer.spelled(entry.id): entry.id for entry in entries}


def beginning_with(tokenizer: Tokenizer, start: bytes) -> Iterator[int]:
    """The ids of the entries that begin with these bytes."""
    ordered = _in_order(tokenizer)
    later = islice(ordered, bisect_left(ordered, start), None)
    return map(ids_by_bytes(tokenizer).__getitem__, takewhile(lambda b: b.startswith(start), later))


def unfinished_end(tokenizer: Tokenizer, ids: Sequence[int]) -> tuple[int, ...]:
    """The longest run of a prompt's last tokens whose text is the start of a longer token.

    For GPT-2, the ":" of "https:" is the start of "://".
    """
    unfinished: tuple[int, ...] = ()
    for count in range(1, min(len(ids), _MOST_TAKEN_BACK) + 1):
        if ids[-count] in tokenizer.special_ids:
            break
        end = b"".join(map(tokenizer.spelled, ids[-count:]))
        if any(tokenizer.spelled(i) != end for i in beginning_with(tokenizer, end)):
            unfinished = tuple(ids[-count:])
    return unfinished


@lru_cache(maxsize=4)
def _in_order(tokenizer: Tokenizer) -> list[bytes]:
    return sorted(ids_by_bytes(tokenizer))
