"""A term, checked, and the neutral sentences that it is measured in."""

from typing import NamedTuple

from tokviz.base import limits, names
from tokviz.base.errors import TokvizError
from tokviz.features.finetuning.sentences import SLOT, sample_frames
from tokviz.models.passage import Passage
from tokviz.text.visible import excerpt, require_encodable
from tokviz.tokens.record import Tokenization
from tokviz.tokens.words import Word


def checked_term(text: str, noun: str = "term") -> str:
    """A word or a short name, without the spaces around it."""
    limits.TERM.check(len(text.strip()), noun.capitalize())
    require_encodable(text)
    term = text.strip()
    if not term:
        raise TokvizError(f"The {noun} is empty. Type one, such as COVID-19.")
    if "\n" in term or "\r" in term:
        raise TokvizError(f"The {noun} has a line break in it. Give one word or a short name.")
    return term


class TermSentence(NamedTuple):
    """A text, and the span of the term in it."""

    text: str
    start: int
    end: int

    @property
    def opening(self) -> str:
        """The text up to the end of the term."""
        return self.text[: self.end]

    def term(self, result: Tokenization) -> Word:
        """The term as one word, whatever spaces or punctuation it holds."""
        spelling = self.text[self.start : self.end]
        own = [i for i, t in enumerate(result.tokens) if t.start < self.end and t.end > self.start]
        if not own:
            raise TokvizError(
                f"“{excerpt(spelling)}” gives no tokens under {names.short(result.tokenizer)}. "
                "Type another word."
            )
        return Word(spelling, self.start, self.end, tuple(own), True)

    def whole_words(self, passage: Passage) -> list[Word]:
        """The other words that are one token, except the first, which has no text before it."""
        own = self.term(passage.tokenization).tokens
        return [w for w in passage.choices if len(w.tokens) == 1 and w.tokens[0] not in (0, *own)]


def sentences(term: str, number: int) -> list[TermSentence]:
    """The term in the first few of the sample sentences, each time after a space.

    >>> sentences("tea", 1)[0].opening
    'Everyone at work was talking about tea'
    """
    halves = (frame.split(SLOT) for frame in sample_frames().splitlines()[:number])
    return [TermSentence(a + term + b, len(a), len(a) + len(term)) for a, b in halves]
