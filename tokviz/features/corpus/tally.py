"""One tokenizer's running counts over a corpus. Their size does not grow with the corpus."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tokviz.base import names
from tokviz.features.corpus.chat.tally import ChatTally
from tokviz.features.corpus.chat_counts import Place, RowList
from tokviz.features.corpus.counts import Example, TokenizerCounts, Totals
from tokviz.features.corpus.losses import Losses, Occurrences
from tokviz.features.corpus.samples import example_in
from tokviz.features.corpus.words import split_words
from tokviz.prompts.chat import delivery
from tokviz.prompts.counter import Counted, CountedChat, DocumentCounter
from tokviz.prompts.documents import Chunk, UnreadTally
from tokviz.prompts.lengths import BATCH_SIZE, Batches, Lengths
from tokviz.prompts.request import Unread, text_of
from tokviz.prompts.row_faults import beyond_contents
from tokviz.prompts.rows import Exchange
from tokviz.tokens.bulk import Encoded
from tokviz.tokens.tokenizer import Tokenizer

# What a tokenizer can lose with no unknown token: two texts that differ in it, and a test for it.
_FEATURES: dict[str, tuple[str, str, Callable[[str], object]]] = {
    "capitals": ("An", "an", lambda text: text != text.lower()),
    "indentation": ("a\n    a", "a\na", re.compile(r"^(?:  |\t)", re.MULTILINE).search),
}


@dataclass(frozen=True)
class Counting:
    """How documents are counted."""

    special: bool = False  # add the model's start and end tokens; a chat template has its own
    batch_sizes: Collection[int] = (BATCH_SIZE,)
    chat_template: str | None = None  # in place of each tokenizer's own
    trained: bool = True  # find the answers in conversations


class Tally:
    """Takes each chunk with what its `counter` made of it."""

    def __init__(self, tok: Tokenizer, counting: Counting, fast: bool) -> None:
        self.tok, self._counting = tok, counting
        self.counter = DocumentCounter(tok, counting.special, counting.chat_template, fast)
        self._ids = np.zeros(tok.size, np.int64)
        self._lengths: Counter[tuple[str, int, int]] = Counter()  # by group, as counted, as sent
        self._batches = {size: Batches(size) for size in counting.batch_sizes}
        self._unknown: Counter[str] = Counter()
        self._dropped: Counter[str] = Counter()
        self._unknown_example: Example | None = None
        self._losses, self._specials = Losses(tok), Occurrences()
        self._special_ids = np.array(sorted(tok.special_ids), np.int64)
        self._doubled, self._unread = RowList(), UnreadTally()
        self._chat: ChatTally | None = None
        self._blind_to = {
            name: has for name, (a, b, has) in _FEATURES.items() if tok.encode(a) == tok.encode(b)
        }
        self._flattened: set[str] = set()

    def add(self, chunk: Chunk, counted: Counted) -> None:
        encoded, chats, sent = counted.encoded, counted.chats, counted.sent.tolist()
        self._lengths.update(zip(chunk.groups, counted.lengths.tolist(), sent, strict=True))
        for batches in self._batches.values():
            batches.add(sent)
        # OpenAI's unpublished chat tokens have stand-ins, whose ids lie past the vocabulary.
        counts = np.bincount(encoded.ids, minlength=len(self._ids))[: len(self._ids)]
        self._ids += counts
        special_ids = self._special_ids[counts[self._special_ids] > 0].tolist()
        if chats:
            self._chat = self._chat or ChatTally(self.counter, self._counting.trained)
            self._chat.add(chunk, chats)
            self._add_typed_specials(chunk, special_ids)
        else:
            for token_id in special_ids:
                example = partial(self._special_example, chunk, encoded, token_id)
                self._specials.add(self.tok.entry(token_id).label, int(counts[token_id]), example)
        if special_ids:
            self._add_doubled(chunk, counted, special_ids)
        if self.tok.unknown_id is not None and counts[self.tok.unknown_id]:
            self._add_unknown(chunk, np.bincount(encoded.texts_with(self.tok.unknown_id)))
        if chats or any(chunk.unread):
            self._add_unread(chunk, counted)
        self._dropped += self._losses.add_dropped(chunk)
        for name, has in self._blind_to.items():
            if name not in self._flattened and any(map(has, chunk.texts)):
                self._flattened.add(name)

    def _add_unread(self, chunk: Chunk, counted: Counted) -> None:
        for index, (unread, chat) in enumerate(zip(chunk.unread, chunk.chats, strict=True)):
            if chat and (unread or counted.chats[index].ends):
                unread = self._still_unread(unread, chat, counted.chats[index])
            if unread:
                self._unread.add(unread, chunk.files[index], chunk.lines[index])

    def _still_unread(
        self, unread: Sequence[Unread], chat: Exchange, row: CountedChat
    ) -> list[Unread]:
        """A chat template may print a field that no reader knows. With none, more is left out."""
        if row.rendering is None:
            why = f"text that no chat template of {names.short(self.tok.name)} wrote"
            return [*unread, *(Unread(path, why) for path in beyond_contents(chat.request))]
        source = self.counter.source_for(chat)
        left = delivery.unread(chat.request, row.rendering.text, self.tok, source)
        printed = {placed for own, placed in (chat.placed or {}).items() if own not in left}
        return [one for one in unread if one not in printed]

    def _special_example(self, chunk: Chunk, encoded: Encoded, token_id: int) -> Example:
        index = int(encoded.texts_with(token_id)[0])
        return example_in(chunk, index, chunk.texts[index].find(self.tok.entry(token_id).label))

    def _add_typed_specials(self, chunk: Chunk, special_ids: Sequence[int]) -> None:
        """A chat template's own special tokens are no fault. Those inside a message are."""
        if special_ids:
            typed = re.compile("|".join(re.escape(self.tok.entry(i).label) for i in special_ids))
            for index, text in enumerate(chunk.texts):
                for match in typed.finditer(text):
                    self._specials.add(
                        match[0], 1, partial(example_in, chunk, index, match.start())
                    )

    def _add_doubled(self, chunk: Chunk, counted: Counted, special_ids: Sequence[int]) -> None:
        """Documents that open with the start token, which the tokenizer or template adds too."""
        tok, bos = self.tok, self.tok.config.get("bos_token") if counted.chats else None
        for token_id in special_ids:
            start, added = tok.entry(token_id).piece, token_id in tok.start_ids
            if not (added or start == bos) or start not in chunk.characters.joined:
                continue
            for index, (text, chat) in enumerate(zip(chunk.texts, chunk.chats, strict=True)):
                texts, again = [text], added
                if chat and (rendering := counted.chats[index].rendering):
                    texts = list(map(text_of, chat.request.messages))
                    prompt = rendering.text
                    again = prompt.startswith(start) and prompt.count(start) > text.count(start)
                if again and any(one.lstrip().startswith(start) for one in texts):
                    self._doubled.add(Place.of(chunk, index))

    def _add_unknown(self, chunk: Chunk, by_document: np.ndarray) -> None:
        indexes = np.flatnonzero(by_document).tolist()
        for index, times in zip(indexes, by_document[indexes].tolist(), strict=True):
            self._unknown[chunk.groups[index]] += times
        self._unknown_example = self._unknown_example or example_in(chunk, indexes[0])
        self._losses.add_unknown(chunk, indexes)

    def result(
        self, sizes: Mapping[str, int], frequent: Sequence[tuple[str, int]], grouped: bool
    ) -> TokenizerCounts:
        """`sizes` is the characters in each group, and `frequent` the corpus's frequent words."""
        lengths: defaultdict[str | None, Counter[int]] = defaultdict(Counter)
        sent: defaultdict[str | None, Counter[int]] = defaultdict(Counter)
        for (group, length, with_ends), documents in self._lengths.items():
            for part in (group, None):  # None stands for the whole corpus
                lengths[part][length] += documents
                sent[part][with_ends] += documents

        def totals(part: str | None, size: int, unknown: int, dropped: int) -> Totals:
            return Totals(Lengths.of(lengths[part]), Lengths.of(sent[part]), size, unknown, dropped)

        groups = {
            g: totals(g, size, self._unknown[g], self._dropped[g]) for g, size in sizes.items()
        }
        whole = totals(None, sum(sizes.values()), self._unknown.total(), self._dropped.total())
        running = np.sort(self._ids[self._ids > 0])[::-1].cumsum()
        covering = np.searchsorted(running, 0.9 * running[-1]) + 1 if len(running) else 0
        return TokenizerCounts(
            tokenizer=self.tok.name,
            whole=whole,
            groups=groups if grouped else {},
            batched={size: batches.result() for size, batches in self._batches.items()},
            flattens=tuple(name for name in _FEATURES if name in self._flattened),
            vocabulary=self.tok.size,
            used=len(running),
            covering=int(covering),
            unknown_characters=self._losses.unknown.result(),
            unknown_example=self._unknown_example,
            dropped_characters=self._losses.dropped.result(),
            special_tokens=self._specials.result(),
            split_words=split_words(frequent, self.tok),
            uncounted=self.counter.uncounted,
            unread=self._unread.result(),
            double_start=self._doubled.result(),
            limit=self.counter.limit,
            chat=self._chat.result() if self._chat else None,
        )
