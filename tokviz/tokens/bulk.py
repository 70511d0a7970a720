"""The ids of very many texts, by the quickest way that gives the library's own."""

import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from itertools import chain, pairwise
from typing import Any

import numpy as np

from tokviz.base.errors import TokvizError
from tokviz.tokens.json_tokenizer import JsonTokenizer
from tokviz.tokens.tokenizer import Tokenizer, library_errors

REPAYS = 2  # characters of text for each one of tokenizer.json, which fastokens must read again
_FIRST_CHECK, _SHARE_CHECKED = 30_000, 0.005  # characters, and then a share of all that follow
_BETWEEN = "<|endoftext|>"


@dataclass(frozen=True)
class Encoded:
    """The ids of some texts, end to end, with the number in each text."""

    ids: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Encoded":
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls(np.fromiter(chain.from_iterable(rows), np.int64, lengths.sum()), lengths)

    def rows(self) -> list[list[int]]:
        """A list of ids for each text."""
        ids = self.ids.tolist()
        return [ids[start:end] for start, end in pairwise([0, *self.lengths.cumsum().tolist()])]

    def texts_with(self, token_id: int) -> np.ndarray:
        """For each occurrence of an id, the index of its text."""
        return self.lengths.cumsum().searchsorted(np.flatnonzero(self.ids == token_id), "right")


class LateDifference(TokvizError):
    """fastokens differs from the library, so the ids that it gave before cannot be trusted."""


class BulkEncoder:
    """Encodes one file's texts, a batch at a time, with nothing added.

    fastokens is several times quicker than `tokenizers` at byte-level BPE, but it is another
    program. So a sample of every batch goes through both, and one difference ends its use. If it
    has already answered for a batch, that is a `LateDifference`: start again without `fast`.
    """

    def __init__(self, tok: Tokenizer, fast: bool = True) -> None:
        self._tok = tok
        suits = fast and tok.algorithm == "BPE" and tok.spelling.byte_level
        self._untried = tok if suits and isinstance(tok, JsonTokenizer) else None
        self._fast: Any = None
        self._was_trusted = False
        self._seen = 0
        self._allowance: float = _FIRST_CHECK
        self._random = random.Random(0)

    @property
    def is_fast(self) -> bool:
        """Whether fastokens is in use."""
        return self._fast is not None

    def encode(self, texts: Sequence[str], expected: int = 0, novel: Iterable[str] = ()) -> Encoded:
        """`expected` is the size of the whole file, if known. `novel` passages are checked too."""
        size = sum(map(len, texts))
        self._seen += size
        if self._untried and max(self._seen, expected) > REPAYS * len(self._untried.source):
            self._fast, self._untried = _load(self._untried), None
        if self._fast is not None and texts:
            if checked := self._checked(texts, size, list(novel)):
                self._was_trusted = True
                return checked
            if self._was_trusted:
                raise LateDifference(
                    "The fast counter disagrees with the tokenizer on some of this text, so it "
                    "must all be read again. Save it as a file, and name that."
                )
            self._fast = None
        encoding = getattr(self._tok, "encoding", None)
        joinable = _BETWEEN in getattr(encoding, "special_tokens_set", ())
        if texts and joinable and (at_once := _in_one_call(texts, encoding, self._tok.name)):
            return at_once
        return Encoded.of(self._tok.encode_batch(texts))

    def _checked(self, texts: Sequence[str], size: int, novel: list[str]) -> Encoded | None:
        """What fastokens gives, unless it fails, or differs from the library on the sample."""
        self._allowance += _SHARE_CHECKED * size
        chosen: set[int] = set()
        while self._allowance > 0 and len(chosen) < len(texts):
            if (index := self._random.randrange(len(texts))) not in chosen:
                chosen.add(index)
                self._allowance -= len(texts[index])
        right = self._tok.encode_batch([*(texts[index] for index in chosen), *novel])
        with _any_failure():
            flat, places = self._fast.encode_batch_flat([*texts, *novel])
            ids, ends = np.frombuffer(flat, "<u4"), np.frombuffer(places, "<i8")
            checked = [*chosen, *range(len(texts), len(ends) - 1)]
            if [ids[ends[index] : ends[index + 1]].tolist() for index in checked] == right:
                return Encoded(ids[: ends[len(texts)]], np.diff(ends[: len(texts) + 1]))
        return None


def _load(tok: JsonTokenizer) -> Any:
    """None where fastokens is not installed, or refuses the file."""
    with _any_failure():
        fastokens = import_module("fastokens")  # some platforms have no wheel

        return fastokens.Tokenizer.from_json_str(tok.as_run())
    return None


@contextmanager
def _any_failure() -> Iterator[None]:
    """Whatever goes wrong in fastokens, a Rust panic included, the library can still answer."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise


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
