"""One tokenizer's running counts over a corpus. Their size does not grow with the corpus."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import chain

import numpy as np

from tokviz.features.corpus.chunks import Characters, Chunk
from tokviz.features.corpus.counts import Example, TokenizerCounts, Totals
from tokviz.features.corpus.lengths import Batches, Lengths
from tokviz.features.corpus.losses import Losses, Occurrences
from tokviz.features.corpus.words import split_words
from tokviz.tokens.tokenizer import Tokenizer


class Encoded:
    """A chunk's ids, end to end, with the number in each document."""

    def __init__(self, rows: Sequence[Sequence[int]]) -> None:
        self.lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        self.ids = np.fromiter(chain.from_iterable(rows), np.int64, self.lengths.sum())

    def documents_with(self, token_id: int) -> np.ndarray:
        """For each occurrence of an id, the index of its document."""
        return self.lengths.cumsum().searchsorted(np.flatnonzero(self.ids == token_id), "right")


class Tally:
    """Takes each chunk's ids with nothing added. `special` adds the model's own to the lengths."""

    def __init__(self, tok: Tokenizer, special: bool, batch_sizes: Collection[int]) -> None:
        self.tok = tok
        self._added = len(tok.start_ids) + len(tok.end_ids) if special else 0
        self._ids = np.zeros(tok.size, np.int64)
        self._lengths: Counter[tuple[str, int]] = Counter()
        self._batches = {size: Batches(size) for size in batch_sizes}
        self._unknown: Counter[str] = Counter()
        self._dropped: Counter[str] = Counter()
        self._unknown_example: Example | None = None
        self._losses, self._specials = Losses(tok), Occurrences()
        self._special_ids = np.array(sorted(tok.special_ids), np.int64)

    def add(self, chunk: Chunk, characters: Characters, encoded: Encoded) -> None:
        lengths = (encoded.lengths + self._added).tolist()
        self._lengths.update(zip(chunk.groups, lengths, strict=True))
        for batches in self._batches.values():
            batches.add(lengths)
        counts = np.bincount(encoded.ids, minlength=len(self._ids))
        self._ids += counts
        for token_id in self._special_ids[counts[self._special_ids] > 0].tolist():
            example = partial(self._special_example, chunk, encoded, token_id)
            self._specials.add(self.tok.entry(token_id).label, int(counts[token_id]), example)
        if self.tok.unknown_id is not None and counts[self.tok.unknown_id]:
            self._add_unknown(chunk, np.bincount(encoded.documents_with(self.tok.unknown_id)))
        self._dropped += self._losses.add_dropped(chunk, characters)

    def _special_example(self, chunk: Chunk, encoded: Encoded, token_id: int) -> Example:
        index = int(encoded.documents_with(token_id)[0])
        return chunk.example(index, chunk.texts[index].find(self.tok.entry(token_id).label))

    def _add_unknown(self, chunk: Chunk, by_document: np.ndarray) -> None:
        indexes = np.flatnonzero(by_document).tolist()
        for index, times in zip(indexes, by_document[indexes].tolist(), strict=True):
            self._unknown[chunk.groups[index]] += times
        self._unknown_example = self._unknown_example or chunk.example(indexes[0])
        self._losses.add_unknown(chunk, indexes)

    def result(
        self, sizes: Mapping[str, int], frequent: Sequence[tuple[str, int]], grouped: bool
    ) -> TokenizerCounts:
        """`sizes` is the characters in each group, and `frequent` the corpus's frequent words."""
        lengths: defaultdict[str, Counter[int]] = defaultdict(Counter)
        every: Counter[int] = Counter()
        for (group, length), documents in self._lengths.items():
            lengths[group][length] = documents
            every[length] += documents
        groups = {
            group: Totals(
                Lengths.of(lengths[group]), size, self._unknown[group], self._dropped[group]
            )
            for group, size in sizes.items()
        }
        whole = Totals(
            Lengths.of(every), sum(sizes.values()), self._unknown.total(), self._dropped.total()
        )
        running = np.sort(self._ids[self._ids > 0])[::-1].cumsum()
        covering = np.searchsorted(running, 0.9 * running[-1]) + 1 if len(running) else 0
        return TokenizerCounts(
            tokenizer=self.tok.name,
            whole=whole,
            groups=groups if grouped else {},
            batched={size: batches.result() for size, batches in self._batches.items()},
            uncased=self.tok.normalize("A") == self.tok.normalize("a"),
            vocabulary=self.tok.size,
            used=len(running),
            covering=int(covering),
            unknown_characters=self._losses.unknown.result(),
            unknown_example=self._unknown_example,
            dropped_characters=self._losses.dropped.result(),
            special_tokens=self._specials.result(),
            split_words=split_words(frequent, self.tok),
        )
