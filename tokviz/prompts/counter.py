"""From a file's documents to the ids that a model receives for each."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, islice
from typing import NamedTuple, TypeVar

import numpy as np

from tokviz.base import names
from tokviz.base.errors import LimitError, TokvizError
from tokviz.files.reading import DataFile
from tokviz.files.sources import is_pipe
from tokviz.prompts.chat.rendering import Rendering, can_render, reader, render_each
from tokviz.prompts.documents import Chunk
from tokviz.prompts.request import text_of
from tokviz.prompts.rows import Exchange
from tokviz.tokens.bulk import BulkEncoder, Encoded, LateDifference
from tokviz.tokens.model_limit import model_limit
from tokviz.tokens.roles import role_id
from tokviz.tokens.tokenizer import Tokenizer

Renderings = dict[int, Rendering]  # by a document's index in its chunk

_AROUND = 20  # characters on each side of a new one

Result = TypeVar("Result")


def fast_if_exact(one_pass: Callable[[bool], Result], files: Sequence[DataFile]) -> Result:
    """Count with `fast` counters, and once more without if one of them proves wrong part-way."""
    try:
        return one_pass(True)
    except LateDifference:
        if any(is_pipe(file.source) for file in files):
            raise
        return one_pass(False)


class CountedChat(NamedTuple):
    """One document's ids, start and end tokens included.

    It has a `rendering` if a chat template wrote it, and an `error` if the template refused. Where
    only its contents were counted, `ends` has the index at which each begins, and the last ends.
    """

    ids: list[int]
    rendering: Rendering | None = None
    error: str | None = None
    ends: Sequence[int] = ()


@dataclass(frozen=True)
class Counted:
    """A chunk's tokens. `lengths` are reported; `sent` always has the start and end tokens."""

    encoded: Encoded
    lengths: np.ndarray
    sent: np.ndarray
    chats: Sequence[CountedChat] = ()  # empty where every document is a plain text

    @property
    def ids(self) -> np.ndarray:
        return self.encoded.ids


class DocumentCounter:
    """Counts one corpus for one tokenizer.

    `special` puts the start and end tokens in a plain text's length. `chat_template` takes the
    place of the tokenizer's own, and of any row's. `fast` allows fastokens; see `fast_if_exact`.
    """

    def __init__(
        self,
        tok: Tokenizer,
        special: bool = False,
        chat_template: str | None = None,
        fast: bool = True,
    ) -> None:
        self.tok, self._special, self.chat_template = tok, special, chat_template
        self._around = len(tok.start_ids) + len(tok.end_ids)
        self.uncounted = 0  # the start and end tokens that some lengths so far leave out
        self._bulk = BulkEncoder(tok, fast)
        self._met: set[str] = set()

    @cached_property
    def templated(self) -> bool:
        """Whether there is a chat template. With none, only a conversation's contents count."""
        return bool(self.chat_template) or can_render(self.tok)

    @cached_property
    def end_token(self) -> str:
        """What a trainer puts after a plain completion; empty if the tokenizer has none."""
        token_id = role_id(self.tok, "eos_token")
        return "" if token_id is None else self.tok.entry(token_id).piece

    @cached_property
    def limit(self) -> int | None:
        """The most tokens that the model takes: by its own files, or else by its seller's list."""
        if names.openai_model(self.tok.name):
            from tokviz.prompts.prices import input_limit

            return input_limit(self.tok.name)
        return model_limit(self.tok)

    def source_for(self, chat: Exchange) -> str | None:
        """A conversation's chat template, unless that is the tokenizer's own."""
        return self.chat_template or chat.chat_template

    def render(self, chunk: Chunk) -> Renderings:
        """The prompt of each conversation that has a chat template."""
        by_source: defaultdict[str | None, dict[int, Exchange]] = defaultdict(dict)
        for at, chat in enumerate(chunk.chats if any(chunk.chats) else ()):
            if chat and not chat.plain and (chat.chat_template or self.templated):
                by_source[self.source_for(chat)][at] = chat
        renderings: Renderings = {}
        for source, chats in by_source.items():
            try:
                made = render_each([chat.request for chat in chats.values()], self.tok, source)
            except TokvizError as error:
                if source == self.chat_template or isinstance(error, LimitError):
                    raise
                made = [Rendering("", str(error))] * len(chats)  # a fault of those rows alone
            renderings.update(zip(chats, made, strict=True))
        return renderings

    def encode(self, chunk: Chunk, renderings: Renderings | None = None) -> Counted:
        """The slow part. Given what `render` made, it can run in another thread."""
        left_out = 0 if self._special else self._around
        if not any(chunk.chats):
            encoded = self._encode(chunk.texts, chunk)
            self.uncounted, sent = left_out, encoded.lengths + self._around
            return Counted(encoded, sent - left_out, sent)
        chats = self._chats(chunk, self.render(chunk) if renderings is None else renderings)
        encoded = Encoded.of([chat.ids for chat in chats])
        bare = np.array([bool(chat.ends) for chat in chats])
        self.uncounted = left_out if bare.any() else self.uncounted
        return Counted(encoded, encoded.lengths - left_out * bare, encoded.lengths, chats)

    def _chats(self, chunk: Chunk, renderings: Renderings) -> list[CountedChat]:
        done = dict(self._rendered(chunk, renderings))
        others = [at for at in range(len(chunk.texts)) if at not in done]
        each = [self._texts(chunk.texts[at], chunk.chats[at]) for at in others]
        rows = iter(self._encode(list(chain.from_iterable(each)), chunk).rows())
        start, end = self.tok.start_ids, self.tok.end_ids
        for at, texts in zip(others, each, strict=True):
            own, chat = list(islice(rows, len(texts))), chunk.chats[at]
            ends = [] if chat and chat.plain else [*accumulate(map(len, own), initial=len(start))]
            error = renderings[at].error if at in renderings else None
            done[at] = CountedChat([*start, *chain.from_iterable(own), *end], None, error, ends)
        return [done[at] for at in range(len(chunk.texts))]

    def _rendered(self, chunk: Chunk, renderings: Renderings) -> Iterator[tuple[int, CountedChat]]:
        """A chat template writes its own start token, so none is added."""
        by_source: defaultdict[str | None, Renderings] = defaultdict(dict)
        for at, one in renderings.items():
            if not one.error and (chat := chunk.chats[at]):
                by_source[self.source_for(chat)][at] = one
        for source, some in by_source.items():
            tok, texts = reader([*some.values()], self.tok, source), [o.text for o in some.values()]
            rows = self._encode(texts, chunk).rows() if tok is self.tok else tok.encode_batch(texts)
            for (at, one), ids in zip(some.items(), rows, strict=True):
                yield at, CountedChat(ids, one)

    def _texts(self, text: str, chat: Exchange | None) -> list[str]:
        """What is encoded of a document that no chat template wrote."""
        if chat is None:
            return [text]
        if chat.plain:
            return [text if text.endswith(self.end_token) else text + self.end_token]
        return list(map(text_of, chat.request.messages))

    def _encode(self, texts: Sequence[str], chunk: Chunk) -> Encoded:
        return self._bulk.encode(texts, chunk.size, self._novel(chunk))

    def _novel(self, chunk: Chunk) -> Iterator[str]:
        """A passage around each new character. Two encoders differ most readily on a rare one."""
        characters = chunk.characters
        for character in characters.counts.keys() - self._met:
            self._met.add(character)
            at = characters.joined.index(character)
            yield characters.joined[max(at - _AROUND, 0) : at + _AROUND]
