"""Where a window of so many tokens ends in a text, under each tokenizer. No model is needed."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokviz.base import limits, names
from tokviz.base.errors import TokvizError
from tokviz.text.words import is_word, word_spans
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.model_limit import model_limit
from tokviz.tokens.tokenization import tokenize


@dataclass(frozen=True)
class Cut:
    """One tokenizer's cut. Counts of tokens include its start and end tokens, which are kept."""

    tokenizer: str
    tokens: int
    lost_tokens: int
    at: int  # the first character that does not wholly reach the model
    lost_words: int  # wholly or in part; punctuation is no word
    inside: str | None  # "word" or "character", when the cut parts one
    own_window: int | None  # of the tokenizer's model, if its files state one


@dataclass(frozen=True)
class Cuts:
    """A text cut to one window by several tokenizers."""

    text: str
    window: int
    cuts: tuple[Cut, ...]
    words: int

    @property
    def names(self) -> list[str]:
        """A short name for each tokenizer."""
        return names.short_names([cut.tokenizer for cut in self.cuts])

    def kept(self, cut: Cut) -> float:
        """The share of the text's characters that fits."""
        return cut.at / len(self.text)


def find_cuts(text: str, tokenizers: Sequence[str], window: int) -> Cuts:
    """Cut the end off, as truncation does, leaving room for the start and end tokens."""
    limits.TOKENIZERS.check(len(tokenizers))
    if not text or not tokenizers:
        raise TokvizError("There is nothing to cut. Give a text and at least one tokenizer.")
    spans = [(a, b) for a, b in word_spans(text) if is_word(text[a:b])]
    cuts = tuple(_cut(text, name, window, spans) for name in tokenizers)
    return Cuts(text, window, cuts, len(spans))


def _cut(text: str, name: str, window: int, spans: Sequence[tuple[int, int]]) -> Cut:
    tokenizer = load_tokenizer(name)
    added = len(tokenizer.start_ids) + len(tokenizer.end_ids)
    room = window - added
    if room < 1:
        raise TokvizError(
            f"A window of {window} leaves no room for text under {names.short(name)}. "
            f"Give {added + 1} or more."
        )
    result = tokenize(text, tokenizer)
    count, own_window = len(result.tokens), model_limit(tokenizer)
    if count <= room:
        return Cut(name, count + added, 0, len(text), 0, None, own_window)
    segment = next(segment for segment in result.segments if room in segment.tokens)
    lost = [start for start, end in spans if end > segment.start]
    inside = "word" if lost and lost[0] < segment.start else None
    if any(result.tokens[i].end > segment.start for i in segment.tokens if i < room):
        inside = "character"
    return Cut(name, count + added, count - room, segment.start, len(lost), inside, own_window)
