"""A chunk of documents as one array of ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from tokviz.tokens.library import library_errors
from tokviz.tokens.tokenizer import Tokenizer

_BETWEEN = "<|endoftext|>"


@dataclass(frozen=True)
class Encoded:
    """A chunk's ids, end to end, with the number in each document."""

    ids: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Encoded":
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls(np.fromiter(chain.from_iterable(rows), np.int64, lengths.sum()), lengths)

    def documents_with(self, token_id: int) -> np.ndarray:
        """For each occurrence of an id, the index of its document."""
        return self.lengths.cumsum().searchsorted(np.flatnonzero(self.ids == token_id), "right")


def encode(texts: Sequence[str], tok: Tokenizer) -> Encoded:
    """The ids of each text, with nothing added."""
    encoding = getattr(tok, "encoding", None)
    joinable = _BETWEEN in getattr(encoding, "special_tokens_set", ())
    if texts and joinable and (at_once := _in_one_call(texts, encoding, tok.name)):
        return at_once
    return Encoded.of(tok.encode_batch(texts))


def _in_one_call(texts: Sequence[str], encoding: Any, name: str) -> Encoded | None:
    """tiktoken takes one text a call, and a call costs as much as a line does. So join the texts.

    It cuts at a special token before it does anything else, so each text keeps its own ids.
    """
    try:
        with library_errors(name):
            ids = encoding.encode_to_numpy(_BETWEEN.join(texts), allowed_special="all")
    except ValueError:
        return None  # the plain way explains it
    found = np.append(np.flatnonzero(ids == encoding.encode_single_token(_BETWEEN)), len(ids))
    # A text may hold that token itself, and then keeps it.
    ends = found[np.cumsum([text.count(_BETWEEN) + 1 for text in texts]) - 1]
    return Encoded(np.delete(ids, ends[:-1]), np.diff(ends, prepend=-1) - 1)
