"""The most frequent words of a corpus, in bounded memory, and how a tokenizer splits them."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

from tokviz.features.corpus.counts import SplitWord
from tokviz.text.words import word_spans
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer

FREQUENT = 1_000  # the most frequent words, among which the most fragmented are sought
EXACT = 2_000_000  # characters in which every word is counted
_ONE_IN = 8
_LISTED = 50
_HELD = 60_000  # distinct runs; past this, the rarer half is forgotten
_LONGEST = 60  # characters; a longer run is an address or a whole sentence


class WordCounts:
    """Counts runs between white space, which is quick, and cuts them into words at the end.

    In a large corpus the counts become `estimated`, from one document in eight.
    """

    def __init__(self) -> None:
        self._runs: Counter[str] = Counter()
        self._room, self._weight = EXACT, 1
        self._random = random.Random(0)
        self.estimated = False

    def add(self, texts: Sequence[str]) -> None:
        if self._room <= 0:
            if self._weight == 1:
                self._weight, self.estimated = _ONE_IN, True
                self._runs = +Counter({r: round(n / _ONE_IN) for r, n in self._runs.items()})
            texts = [text for text in texts if self._random.random() < 1 / _ONE_IN]
        self._room -= sum(map(len, texts))
        known = len(self._runs)
        self._runs.update(chain.from_iterable(map(str.split, texts)))
        new = islice(reversed(self._runs), len(self._runs) - known)
        for run in [run for run in new if len(run) > _LONGEST]:
            del self._runs[run]
        if len(self._runs) > _HELD:
            self._runs = Counter(dict(self._runs.most_common()[: _HELD // 2]))

    def frequent(self) -> list[tuple[str, int]]:
        """The most frequent words that start with a letter. Where any repeats, they all do."""
        words: Counter[str] = Counter()
        for run, times in self._runs.most_common(20 * FREQUENT):
            for start, end in (
                [(0, len(run))] if run.isalpha() and run.isascii() else word_spans(run)
            ):
                words[run[start:end]] += times * self._weight
        found = [pair for pair in words.most_common() if pair[0][0].isalpha()][:FREQUENT]
        return [(word, times) for word, times in found if times > 1] or found


def split_words(frequent: Sequence[tuple[str, int]], tok: Tokenizer) -> tuple[SplitWord, ...]:
    """The words that take the most tokens, as they stand after another word."""
    lead = len(tok.encode("a"))
    rows = tok.encode_batch([f"a {word}" for word, _ in frequent])
    split = [(len(ids) - lead, *pair) for ids, pair in zip(rows, frequent, strict=True)]
    return tuple(
        SplitWord(word, times, tokens, _segments(word, tok))
        for tokens, word, times in sorted(split, key=lambda item: -item[0])[:_LISTED]
        if tokens > 1
    )


def _segments(word: str, tok: Tokenizer) -> tuple[tuple[str, int], ...]:
    result = tokenize(f"a {word}", tok)
    return tuple((result.text[s.start : s.end], len(s.tokens)) for s in result.segments[1:])
