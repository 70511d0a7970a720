"""A comparison as a Report, as rows and as JSON."""

from collections.abc import Sequence

from tokviz.base import names, private
from tokviz.features.compare import charts
from tokviz.features.compare.comparison import cost, gaps, headline, summarize
from tokviz.render import commands
from tokviz.render.report import Block, Chart, Details, Note, Report, Sentence, Table, Tokens
from tokviz.render.tables import Row
from tokviz.render.tokenview import View
from tokviz.text.visible import visible
from tokviz.tokens.record import Tokenization
from tokviz.tokens.tokenizer import Entry, Tokenizer

_METHOD = """
Each row is one tokenizer's published file, run by its own library. A box holds whole characters of
your text, with a number where they take several tokens. Rows are lined up wherever all of them
cut. Point at a box, or use the arrow keys, to see its ids.

A **word** is a run of text between white space, with punctuation at its edges counted apart.
**Dropped** characters are deleted without trace; lower-casing and collapsed spaces are not counted
there, but do stop the ids from decoding to the text. **Cuts in common** divides the places where
both tokenizers cut by the places where either does.
"""


def comparison_report(view: View, toks: Sequence[Tokenizer], special: bool) -> Report:
    """The whole comparison."""
    results = view.alignment.rows
    blocks: list[Block] = [Tokens("tokens", view), summary(results, toks)]
    if len(results) > 1:
        blocks.append(Details("Why counts differ", differences(view).blocks))
    return Report(headline(results), [*blocks, method(results, special)])


def method(results: Sequence[Tokenization], special: bool) -> Report:
    """How the comparison is made, and the command that makes it."""
    words = ["compare", *commands.text_argument(results[0].text)]
    words += commands.flags("-t", [result.tokenizer for result in results])
    return Report(method=_METHOD, command=[*words, "--special"] if special else words)


def summary(results: Sequence[Tokenization], toks: Sequence[Tokenizer]) -> Table:
    """A row for each tokenizer."""
    summaries = map(summarize, results, toks)
    rows = [
        {
            "Tokenizer": name,
            "Tokens": counted.count,
            "Characters per token": counted.characters_per_token,
            "Tokens per word": counted.tokens_per_word,
            "Unknown": counted.unknown,
            "Dropped": counted.dropped,
            "Decodes to the text": counted.round_trip,
            "File": str(tok.origin),
        }
        for name, tok, counted in zip(_shorts(results), toks, summaries, strict=True)
    ]
    return Table("summary", rows, {"Characters per token": "%.2f", "Tokens per word": "%.2f"})


def differences(view: View) -> Report:
    """Where the tokenizers agree, and the spans that explain their counts."""
    results = view.alignment.rows
    if len(results) < 2:
        return Report(blocks=[Note("Add a second tokenizer to see where they differ.", "info")])
    shorts = _shorts(results)
    rows = [
        {
            "Span": visible(gap.text, spaces=True) or "(start and end tokens)",
            "Times": gap.occurrences,
            **dict(zip(shorts, gap.counts, strict=True)),
            "Difference": gap.spread,
        }
        for gap in gaps(view.alignment)
    ]
    said = "These parts cost one tokenizer more than another. All other text costs the same."
    chart = Chart("agreement", lambda: charts.agreement_chart(results), "Cuts shared by each pair")
    sentence = Sentence(said if rows else "No part costs one tokenizer more than another.")
    return Report(blocks=[chart, sentence, Table("differences", rows)])


def second_text(first: Sequence[Tokenization], view: View) -> Report:
    """The counts of two texts, and their ratio, beside what each tokenizer loses of the second."""
    second = view.alignment.rows
    rows: list[Row] = [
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
    ratios = [f"{r['Ratio']:.2f}× under {r['Tokenizer']}" for r in rows if r["Ratio"] is not None]
    said = f"Beside the first text, this one costs {', '.join(ratios)}." if ratios else ""
    chart = Chart("second", lambda: charts.two_texts_chart(first, second), "Both texts' tokens")
    table = Table("second_text", rows, {"Ratio": "%.2f"})
    return Report(said, [Tokens("second_tokens", view), chart, table])


def cost_and_fit(texts: Sequence[Sequence[Tokenization]], price: float, window: int) -> Table:
    """Cost at a price per million tokens, and fit in a window. Zero leaves either out."""
    rows = []
    for which, results in zip(("first", "second"), texts, strict=False):
        for name, result in zip(_shorts(results), results, strict=True):
            tokens = len(result.tokens)
            row: Row = {"Text": which} if len(texts) > 1 else {}
            row |= {"Tokenizer": name, "Tokens": tokens}
            if price:
                row |= {"Cost": cost(tokens, price), "Cost of 1,000": cost(1000 * tokens, price)}
            if window:
                row |= {"Fits": tokens <= window, "Share of window": tokens / window}
            rows.append(row)
    formats = {"Cost": "%.3g", "Cost of 1,000": "%.4f", "Share of window": "percent"}
    return Table("cost", rows, formats)


def entries_table(name: str, entries: Sequence[Entry]) -> Table:
    """A row for each vocabulary entry."""
    rows = [
        {"Id": e.id, "Label": visible(e.label, True), "Piece": e.piece, "Bytes": e.data.hex(" ")}
        for e in entries
    ]
    return Table(name, rows)


def token_rows(results: Sequence[Tokenization]) -> list[Row]:
    """A row for every token of every tokenizer."""
    return [
        {"tokenizer": private.label(result.tokenizer), "index": index, **token._asdict()}
        for result in results
        for index, token in enumerate(result.tokens)
    ]


def comparison_json(results: Sequence[Tokenization], toks: Sequence[Tokenizer]) -> Row:
    """What `tokviz compare --json` prints, and what the page exports."""
    return {"text": results[0].text, "results": list(map(_result_json, results, toks))}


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
