"""A comparison as table rows and as JSON."""

from collections.abc import Sequence
from typing import Any

from tokviz.base import names, private
from tokviz.features.compare.comparison import Gap, cost, summarize
from tokviz.text.visible import visible
from tokviz.tokens.record import Tokenization
from tokviz.tokens.tokenizer import Entry, Tokenizer

Row = dict[str, Any]


def comparison_json(results: Sequence[Tokenization], toks: Sequence[Tokenizer]) -> Row:
    """What `tokviz compare --json` prints, and what the page exports."""
    return {"text": results[0].text, "results": list(map(_result_json, results, toks))}


def summary_rows(results: Sequence[Tokenization], toks: Sequence[Tokenizer]) -> list[Row]:
    """A row for each tokenizer."""
    return [
        {
            "Tokenizer": name,
            "Tokens": summary.count,
            "Characters per token": summary.characters_per_token,
            "Tokens per word": summary.tokens_per_word,
            "Unknown": summary.unknown,
            "Dropped": summary.dropped,
            "Decodes to the text": summary.round_trip,
            "File": str(tok.origin),
        }
        for name, tok, summary in zip(
            _shorts(results), toks, map(summarize, results, toks), strict=True
        )
    ]


def gap_rows(found: Sequence[Gap], results: Sequence[Tokenization]) -> list[Row]:
    """A row for each span, with each tokenizer's tokens there."""
    shorts = _shorts(results)
    return [
        {
            "Span": visible(gap.text, spaces=True) or "(start and end tokens)",
            "Times": gap.occurrences,
            **dict(zip(shorts, gap.counts, strict=True)),
            "Difference": gap.spread,
        }
        for gap in found
    ]


def token_rows(results: Sequence[Tokenization]) -> list[Row]:
    """A row for every token of every tokenizer."""
    return [
        {"tokenizer": private.label(result.tokenizer), "index": index, **token._asdict()}
        for result in results
        for index, token in enumerate(result.tokens)
    ]


def second_text_rows(first: Sequence[Tokenization], second: Sequence[Tokenization]) -> list[Row]:
    """The counts of two texts, and their ratio, beside what each tokenizer loses of the second."""
    return [
        {
            "Tokenizer": name,
            "First text": len(a.tokens),
            "Second text": len(b.tokens),
            "Ratio": len(b.tokens) / len(a.tokens) if a.tokens else None,
            "Unknown in second": sum(token.unknown for token in b.tokens),
            "Dropped in second": len(b.dropped),
        }
        for name, a, b in zip(_shorts(first), first, second, strict=True)
    ]


def cost_rows(results: Sequence[Tokenization], price: float, window: int) -> list[Row]:
    """Cost at a price per million tokens, and fit in a window. Zero leaves either out."""
    rows = []
    for name, result in zip(_shorts(results), results, strict=True):
        tokens = len(result.tokens)
        row: Row = {"Tokenizer": name, "Tokens": tokens}
        if price:
            row |= {"Cost": cost(tokens, price), "Cost of 1,000": cost(1000 * tokens, price)}
        if window:
            row |= {"Fits": tokens <= window, "Share of window": tokens / window}
        rows.append(row)
    return rows


def entry_rows(entries: Sequence[Entry]) -> list[Row]:
    """A row for each vocabulary entry."""
    return [
        {
            "Id": entry.id,
            "Label": visible(entry.label, spaces=True),
            "Piece": entry.piece,
            "Bytes": entry.data.hex(" "),
        }
        for entry in entries
    ]


def _shorts(results: Sequence[Tokenization]) -> list[str]:
    return names.short_names([result.tokenizer for result in results])


def _result_json(result: Tokenization, tok: Tokenizer) -> Row:
    summary = summarize(result, tok)
    return {
        "tokenizer": private.label(tok.name),
        "file": tok.origin.file,
        "revision": tok.origin.revision,
        "count": summary.count,
        "ids": result.ids,
        "labels": [token.label for token in result.tokens],
        "offsets": [[token.start, token.end] for token in result.tokens],
        "unknown": summary.unknown,
        "dropped": result.dropped,
        "round_trip": summary.round_trip,
    }
