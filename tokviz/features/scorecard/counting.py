"""Each sample under each tokenizer: its tokens, whether the text survives, and who needs fewest."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean
from typing import NamedTuple

import regex

from tokviz.base import limits, names
from tokviz.base.errors import TokvizError
from tokviz.features.scorecard.digits import NumberRule, number_rule
from tokviz.features.scorecard.samples import ENGLISH, Sample, samples
from tokviz.text.characters import normalize
from tokviz.tokens.loading import as_tokenizer
from tokviz.tokens.tokenizer import Tokenizer

_SPACING = regex.compile(r"[\s\p{Cf}]+")


class Count(NamedTuple):
    """`relative` is to the English passage, for a language. `loss` says what is lost, if any."""

    tokenizer: str
    tokens: int
    relative: float | None
    loss: str

    @property
    def loses_text(self) -> bool:
        """Whether the model receives less than was written, which makes a low count worthless."""
        return bool(self.loss)


class Row(NamedTuple):
    """One sample, with a count for each tokenizer."""

    sample: Sample
    results: tuple[Count, ...]

    @property
    def best(self) -> list[str]:
        """Of those that keep the text, the ones with the fewest tokens. Numbers have no winner."""
        keeping = [count for count in self.results if not count.loses_text]
        if not keeping or self.sample.kind == "numbers":
            return []
        fewest = min(count.tokens for count in keeping)
        return [count.tokenizer for count in keeping if count.tokens == fewest]


@dataclass(frozen=True)
class Scorecard:
    """A row for each sample. `numbers` has each tokenizer's way with digits."""

    tokenizers: tuple[str, ...]
    rows: tuple[Row, ...]
    numbers: tuple[NumberRule, ...]

    @property
    def headings(self) -> list[str]:
        """A short name for each tokenizer."""
        return names.short_names(self.tokenizers)

    @property
    def judged(self) -> list[Row]:
        """The rows on which fewer tokens is better."""
        return [row for row in self.rows if row.sample.kind != "numbers"]

    def ranking(self) -> list[tuple[int, float]]:
        """The columns that lose nothing, best first, each with its geometric mean of tokens.

        That mean gives every row the same weight, however long its text is.
        """
        columns = enumerate(zip(*(row.results for row in self.judged), strict=True))
        means = [
            (column, geometric_mean(count.tokens for count in counts))
            for column, counts in columns
            if not any(count.loses_text for count in counts)
        ]
        return sorted(means, key=lambda pair: pair[1])


def count_samples(tokenizers: Sequence[Tokenizer | str], chosen: Sequence[Sample]) -> Scorecard:
    """Count every sample, with no start or end tokens."""
    if not tokenizers:
        raise TokvizError("No tokenizer was given. Name at least one.")
    limits.TOKENIZERS.check(len(tokenizers))
    toks = list(dict.fromkeys(map(as_tokenizer, tokenizers)))
    columns = [_column(tok, chosen) for tok in toks]
    rows = map(Row, chosen, zip(*columns, strict=True))
    return Scorecard(tuple(tok.name for tok in toks), tuple(rows), tuple(map(number_rule, toks)))


def loss_in(sample: Sample, ids: Sequence[int], tok: Tokenizer) -> str:
    """What the ids no longer hold. Prose can spare its case and spacing, and code cannot."""
    if tok.unknown_id in ids:
        return "has no token for some characters"
    decoded = tok.decode_known(ids)
    if decoded == sample.text:
        return ""
    if not ids or _letters(decoded) != _letters(sample.text):
        return "drops characters or accents"
    if sample.kind in ("code", "data") and decoded.strip() != sample.text.strip():
        return "changes line breaks, indentation or case"
    return ""


def _column(tok: Tokenizer, chosen: Sequence[Sample]) -> list[Count]:
    english, *encoded = tok.encode_batch([s.text for s in (samples()[ENGLISH], *chosen)])
    return [
        Count(
            tok.name,
            len(ids),
            len(ids) / len(english) if sample.kind == "language" and english else None,
            loss_in(sample, ids, tok),
        )
        for sample, ids in zip(chosen, encoded, strict=True)
    ]


def _letters(text: str) -> str:
    return _SPACING.sub("", normalize("NFKC", text)).casefold()
