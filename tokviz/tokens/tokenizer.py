"""What every kind of tokenizer offers. One is shared between threads, so it never changes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tokviz.base import names
from tokviz.base.errors import TokvizError, first_line
from tokviz.text.visible import require_encodable
from tokviz.tokens import spelling
from tokviz.tokens.spelling import Spelling

Span = tuple[int, int]


@dataclass(frozen=True)
class Origin:
    """The name that a tokenizer was asked for by, and the file and commit that answered.

    `assembled` means that the file is not in a library's own format, so tokviz put the tokenizer
    together. `assumptions` says, in sentences, what the file left open and what was assumed.
    `promoted` has the markers that the file stores as ordinary text, and that are taken for control
    tokens all the same.
    """

    name: str
    file: str
    revision: str | None = None
    assembled: bool = False
    assumptions: tuple[str, ...] = ()
    promoted: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.file + (f" at {self.revision[:7]}" if self.revision else "")


class Entry(NamedTuple):
    """One line of a vocabulary. `data` is the bytes that it stands for, without markers."""

    id: int
    piece: str
    label: str
    data: bytes
    special: bool
    unknown: bool


class Tokenizer(ABC):
    """A loaded tokenizer. Get one from `load_tokenizer`."""

    algorithm: str  # "BPE", "WordPiece", "Unigram" or "WordLevel"
    spelling: Spelling
    unknown_id: int | None = None
    special_ids: frozenset[int] = frozenset()  # the unknown token is not one
    added: Mapping[int, str] = {}  # entries matched as whole text, before the algorithm runs
    start_ids: tuple[int, ...] = ()  # what `special=True` puts before and after a text
    end_ids: tuple[int, ...] = ()

    def __init__(self, origin: Origin, read_config: Callable[[], dict[str, Any]] = dict) -> None:
        self.origin = origin
        self.name = origin.name
        self.assumptions = origin.assumptions
        self._read_config = read_config
        self._entries: dict[int, Entry] = {}

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name!r}: {self.algorithm}, {self.size:,} ids>"

    @property
    @abstractmethod
    def size(self) -> int:
        """One more than the highest id."""

    @abstractmethod
    def piece(self, token_id: int) -> str | None:
        """An id as the vocabulary writes it, or None when it has no entry."""

    @abstractmethod
    def encode_plain(self, texts: Sequence[str]) -> list[list[int]]:
        """The library's ids for each text, with nothing added."""

    @abstractmethod
    def encode_spans(self, text: str) -> tuple[list[int], list[Span]]:
        """The library's ids and its own offsets, which only `locate` knows how to read."""

    @abstractmethod
    def decode_known(self, ids: Sequence[int]) -> str:
        """The library's decoding of ids that all have entries, special tokens included."""

    def normalize(self, text: str) -> str:
        """The text after the tokenizer's normalizer."""
        return text

    def encode_batch(self, texts: Sequence[str], special: bool = False) -> list[list[int]]:
        """Ids alone, on all cores: the fast path when no offsets are needed."""
        try:
            rows = self.encode_plain(texts)
        except (TypeError, ValueError, RuntimeError):
            for text in texts:
                require_encodable(text)
            raise
        if special and (self.start_ids or self.end_ids):
            return [[*self.start_ids, *ids, *self.end_ids] for ids in rows]
        return rows

    def encode(self, text: str, special: bool = False) -> list[int]:
        """The ids of one text."""
        return self.encode_batch([text], special)[0]

    def decode(self, ids: Sequence[int]) -> str:
        """Ids back to text. An id with no entry is an error, where libraries skip it."""
        for token_id in set(ids):
            self.entry(token_id)
        return self.decode_known(ids)

    def has(self, token_id: int) -> bool:
        """Whether an id has an entry."""
        return 0 <= token_id < self.size and self.piece(token_id) is not None

    def label(self, token_id: int) -> str:
        """An id's label, or a stand-in for a model's row that has no entry, such as padding."""
        return self.entry(token_id).label if self.has(token_id) else f"⟨row {token_id}⟩"

    def entry(self, token_id: int) -> Entry:
        """All that is known about an id."""
        if found := self._entries.get(token_id):
            return found
        piece = self.piece(token_id) if 0 <= token_id < self.size else None
        if piece is None:
            raise TokvizError(
                f"Id {token_id} has no entry in this tokenizer, whose ids run up to "
                f"{self.size - 1:,}. Check that the ids come from the same tokenizer."
            )
        data = piece.encode() if token_id in self.added else self.spelling.to_bytes(piece)
        special, unknown = token_id in self.special_ids, token_id == self.unknown_id
        found = Entry(token_id, piece, spelling.label(data), data, special, unknown)
        self._entries[token_id] = found
        return found

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        """The whole vocabulary in id order. Ids can have gaps, so look one up with `entry`."""
        return tuple(self.entry(i) for i in range(self.size) if self.piece(i) is not None)

    def spelled(self, token_id: int) -> bytes:
        """An entry's bytes as they stand in running text: a key that tells entries apart.

        WordPiece marks the pieces that continue a word, where others mark those that begin one.
        Here both come out alike: "er" is b" er", and "##er" is b"er".
        """
        entry, marks = self.entry(token_id), self.spelling
        if token_id in self.added:
            return entry.data
        if marks.continuation and entry.piece.removeprefix(marks.continuation) in (entry.piece, ""):
            return b" " + entry.data
        if marks.word_end and entry.piece.endswith(marks.word_end):
            return entry.data + b" "
        return entry.data

    @cached_property
    def config(self) -> Mapping[str, Any]:
        """The repository's `tokenizer_config.json`: token roles, chat template and the like.

        Roles such as `bos_token` are plain strings here. A bare file has an empty config.
        """
        return self._read_config()

    @cached_property
    def missing_bytes(self) -> frozenset[int]:
        """The bytes that a byte-level vocabulary has no entry for, and so drops."""
        return frozenset()


@contextmanager
def library_errors(name: str) -> Iterator[None]:
    """Explain the bare Exception and the Rust panic by which libraries give up on a text."""
    try:
        yield
    except BaseException as error:
        if type(error) is not Exception and type(error).__name__ != "PanicException":
            raise
        raise TokvizError(
            f"{names.short(name)} gave up on this text ({first_line(error, 100)}). "
            "Shorten any very long run of one character, or use another tokenizer."
        ) from None
