"""What a template costs in tokens, over all its values."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from math import ceil

from rapidfuzz.distance import Prefix

from tokviz.features.templates.filling import Prompts
from tokviz.features.templates.skeleton import Span
from tokviz.tokens.record import Token


@dataclass(frozen=True)
class Budget:
    """Counts include any start and end tokens. `lengths` maps a length to its number of prompts."""

    fixed: int  # tokens that hold nothing of a value
    least: int
    median: int
    p95: int
    most: int
    prefix: int  # leading tokens that every prompt shares, and that a server can cache
    window: int | None
    overflow: int  # prompts longer than the window
    lengths: dict[int, int]


def budget(prompts: Prompts, window: int | None = None) -> Budget:
    """Measure filled prompts. Percentiles are by nearest rank, so each is a real length."""
    before, after = prompts.added
    lengths = sorted(len(ids) + len(before) + len(after) for ids in prompts.ids)
    # A row with an empty value would count the space before it, which other rows' values absorb.
    row = next((row for row, given in enumerate(prompts.given) if all(given)), 0)
    spans = prompts.spans(row)
    in_value = [holds_value(token, spans) for token in prompts.tokenization(row).tokens]
    lowest, highest = min(prompts.ids), max(prompts.ids)
    if lowest == highest:
        prefix = [*in_value, True].index(True)
    else:
        prefix = len(before) + Prefix.similarity(lowest, highest)
    return Budget(
        fixed=in_value.count(False),
        least=lengths[0],
        median=lengths[ceil(len(lengths) * 0.5) - 1],
        p95=lengths[ceil(len(lengths) * 0.95) - 1],
        most=lengths[-1],
        prefix=prefix,
        window=window,
        overflow=0 if window is None else len(lengths) - bisect_right(lengths, window),
        lengths=dict(Counter(lengths)),
    )


def holds_value(token: Token, spans: list[Span]) -> bool:
    """Whether a token covers any character of a value."""
    return any(max(token.start, start) < min(token.end, end) for start, end in spans)
