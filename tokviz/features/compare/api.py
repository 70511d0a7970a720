"""`tokviz.compare`."""

from collections.abc import Iterable, Mapping
from typing import Any

from tokviz.base import catalog, limits
from tokviz.base.errors import TokvizError
from tokviz.features.compare.comparison import Comparison
from tokviz.features.compare.report import comparison_json, comparison_report
from tokviz.render.report import Report, Result
from tokviz.tokens.loading import as_tokenizer
from tokviz.tokens.tokenizer import Tokenizer


class ComparisonResult(Comparison, Result):
    """`results` holds a Tokenization for each tokenizer, and `tallies` its counts."""

    def report(self) -> Report:
        """The result for people."""
        return comparison_report(self)

    def payload(self) -> Mapping[str, Any]:
        """The result for programs."""
        return comparison_json(self)


def compare(
    text: str,
    tokenizers: Iterable[Tokenizer | str] | Tokenizer | str = catalog.DEFAULT_TOKENIZERS,
    special: bool = False,
) -> ComparisonResult:
    """One text under several tokenizers. `special=True` adds their start and end tokens."""
    given = [tokenizers] if isinstance(tokenizers, Tokenizer | str) else list(tokenizers)
    if not given:
        raise TokvizError('No tokenizer was given. Pass a list such as ["gpt2", "gpt-4o"].')
    limits.TOKENIZERS.check(len(given))
    result = ComparisonResult(text, tuple(map(as_tokenizer, given)), special)
    _ = result.results  # so that bad text is refused here, and not at its first use
    return result
