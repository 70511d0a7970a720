"""A tiktoken encoding."""

import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import tiktoken

from tokviz.base.errors import TokvizError
from tokviz.text.visible import require_encodable
from tokviz.tokens.spelling import Spelling, to_alphabet
from tokviz.tokens.tokenizer import Origin, Span, Tokenizer, library_errors

_THREADED_FROM = 100_000  # characters; below this, starting threads costs more than it saves


class TiktokenTokenizer(Tokenizer):
    """Pieces are written in the byte alphabet, and text that spells a special token becomes it."""

    algorithm = "BPE"
    spelling = Spelling(byte_level=True)

    def __init__(
        self,
        encoding: tiktoken.Encoding,
        origin: Origin,
        read_config: Callable[[], dict[str, Any]] = dict,
    ) -> None:
        super().__init__(origin, read_config)
        self.encoding = encoding
        # o200k_harmony has two names for one id. Either can be typed; the first in order is shown.
        self.typed = {
            text: encoding.encode_single_token(text) for text in sorted(encoding.special_tokens_set)
        }
        self.added = {token_id: text for text, token_id in reversed(self.typed.items())}
        self.special_ids = frozenset(self.added)
        self._openings = re.compile("|".join({re.escape(t[:2]) for t in self.typed}) or "(?!)")

    @property
    def size(self) -> int:
        return self.encoding.n_vocab

    def piece(self, token_id: int) -> str | None:
        if token_id in self.added:
            return self.added[token_id]
        try:
            return to_alphabet(self.encoding.decode_single_token_bytes(token_id))
        except KeyError:
            return None

    def encode_plain(self, texts: Sequence[str]) -> list[list[int]]:
        cores = os.cpu_count() or 1
        if len(texts) < cores or sum(map(len, texts)) < _THREADED_FROM:
            return self._encode_each(texts)
        step = -(-len(texts) // cores)
        with ThreadPoolExecutor(cores) as pool:
            shares = [texts[at : at + step] for at in range(0, len(texts), step)]
            return [ids for share in pool.map(self._encode_each, shares) for ids in share]

    def _encode_each(self, texts: Sequence[str]) -> list[list[int]]:
        for text in texts:
            require_encodable(text)  # tiktoken would swap a lone surrogate for U+FFFD unasked
        try:
            with library_errors(self.name):
                return list(map(self._encode, texts))
        except ValueError:
            raise TokvizError(
                f"{self.name} gave up on this text. Shorten any very long run of one character."
            ) from None

    def _encode(self, text: str) -> list[int]:
        if self._openings.search(text):  # this call copies every special token, so it is slower
            return self.encoding.encode(text, allowed_special="all")
        return self.encoding.encode_ordinary(text)

    def encode_spans(self, text: str) -> tuple[list[int], list[Span]]:
        """`locate` counts bytes instead, and comes here only if a splitting rule has lost some."""
        raise TokvizError(
            f"The splitting rule of {self.origin.file} skips part of this text, so the file is "
            "damaged. Download it again."
        )

    def decode_known(self, ids: Sequence[int]) -> str:
        data = b"".join(self.entry(token_id).data for token_id in ids)
        return data.decode(errors="replace")
