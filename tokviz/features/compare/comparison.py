"""One text under several tokenizers: what each spends, where they agree, and why counts differ."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tokviz.base import names
from tokviz.base.phrases import count
from tokviz.text.words import count_words
from tokviz.tokens.alignment import Alignment
from tokviz.tokens.record import Tokenization
from tokviz.tokens.tokenizer import Tokenizer


@dataclass(frozen=True)
class Summary:
    """What one tokenizer makes of a text. A ratio with nothing to divide by is None."""

    count: int
    characters_per_token: float | None
    tokens_per_word: float | None
    unknown: int
    dropped: int
    round_trip: bool


@dataclass(frozen=True)
class Gap:
    """A span that costs the rows different numbers of tokens, summed over its occurrences."""

    text: str
    occurrences: int
    counts: tuple[int, ...]

    @property
    def spread(self) -> int:
        """The most that a row spends here, less the least."""
        return max(self.counts) - min(self.counts)


def summarize(result: Tokenization, tok: Tokenizer) -> Summary:
    """Count one result. Added start and end tokens count, but are not decoded."""
    total, words = len(result.tokens), count_words(result.text)
    own = [result.ids[index] for segment in result.segments for index in segment.tokens]
    return Summary(
        count=total,
        characters_per_token=len(result.text) / total if total else None,
        tokens_per_word=total / words if words else None,
        unknown=sum(token.unknown for token in result.tokens),
        dropped=len(result.dropped),
        round_trip=tok.decode(own) == result.text,
    )


def agreement(a: Tokenization, b: Tokenization) -> float:
    """Of the places where either tokenizer cuts the text, the share where both do."""
    cuts_a, cuts_b = ({segment.start for segment in row.segments[1:]} for row in (a, b))
    return len(cuts_a & cuts_b) / len(cuts_a | cuts_b) if cuts_a or cuts_b else 1.0


def gaps(alignment: Alignment) -> list[Gap]:
    """The spans behind the difference in count, largest first. Together they explain all of it.

    Added start and end tokens are a gap with no text.
    """
    text = alignment.rows[0].text
    spans = Counter(
        (text[column.start : column.end], tuple(column.counts))
        for column in alignment.columns
        if column.differs
    )
    added = (len(row.tokens) - sum(len(s.tokens) for s in row.segments) for row in alignment.rows)
    spans["", tuple(added)] = 1
    found = [
        Gap(span, times, tuple(times * tokens for tokens in counts))
        for (span, counts), times in spans.items()
    ]
    return sorted((gap for gap in found if gap.spread), key=lambda gap: -gap.spread)


def headline(rows: Sequence[Tokenization]) -> str:
    """The comparison in a sentence. A low count bought by losing text is called that."""
    shorts = names.short_names([row.tokenizer for row in rows])
    totals = [len(row.tokens) for row in rows]
    least, most = totals.index(min(totals)), totals.index(max(totals))
    if len(rows) == 1:
        said = f"{shorts[0]} makes {count(totals[0], 'token')} of this text."
    elif least == most:
        said = f"Every tokenizer makes {count(totals[0], 'token')} of this text."
    else:
        ratio = f": {totals[most] / totals[least]:.2f}× as many" if totals[least] else ""
        said = (
            f"{shorts[most]} needs {count(totals[most], 'token')} where {shorts[least]} needs "
            f"{totals[least]:,}{ratio}."
        )
    lossy = [
        short
        for short, row in zip(shorts, rows, strict=True)
        if row.dropped or any(token.unknown for token in row.tokens)
    ]
    if not lossy:
        return said
    return f"{said} Part of the text is lost by {', '.join(lossy)}."


def cost(tokens: int, price_per_million: float) -> float:
    """What one request of this length costs.

    >>> cost(500, 2.0)
    0.001
    """
    return tokens * price_per_million / 1_000_000
