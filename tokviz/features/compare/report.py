"""A comparison as a Report, as rows and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tokviz.base import private
from tokviz.base.phrases import count
from tokviz.features.compare import charts
from tokviz.features.compare.comparison import Comparison, Gap, Tally, cost, differences, headline
from tokviz.render import commands
from tokviz.render.report import Block, Chart, Details, Note, Report, Sentence, Table, Tokens
from tokviz.render.tables import Row, to_csv
from tokviz.render.tokenview import Options, View, view_of
from tokviz.render.tokenview.view import WINDOW, Whole, parts_in
from tokviz.text.visible import visible
from tokviz.tokens import prices
from tokviz.tokens.record import Tokenization
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Entry

_METHOD = """
Each row is one tokenizer's published file, run by its own library. A box holds whole characters of
your text, with a number where they take several tokens. Rows are lined up wherever all of them
cut. Point at a box, or use the arrow keys, to see its ids.

A **word** is a run of text between white space, with punctuation at its edges counted apart.
**Dropped** characters are deleted without trace; lower-casing and collapsed spaces are not counted
there, but do stop the ids from decoding to the text. The **share of cuts** divides the places where
both tokenizers cut by the places where either does. **As stored** spells each token as the
tokenizer's file does.
"""
_LOSSES = (
    "An unknown token stands in for text that the tokenizer cannot spell. A dropped character is "
    "deleted. The model sees neither, so a low count is no saving there."
)


def comparison_report(comparison: Comparison, ids: bool = False) -> Report:
    """The whole comparison."""
    view = view_of(comparison.results, Options(ids=ids))
    blocks: list[Block] = [Tokens("tokens", view), summary(comparison)]
    if len(comparison.toks) > 1:
        blocks.append(Details("Why counts differ", why_counts_differ(comparison).blocks))
    return replace(method(comparison), headline=headline(comparison.tallies), blocks=blocks)


def part_view(comparison: Comparison, options: Options, part: int) -> View:
    """One part of the text, under the counts of all of it."""
    length = len(comparison.text)
    if length <= WINDOW:
        return view_of(comparison.results, options)
    part = min(part, parts_in(length) - 1)
    rows = comparison.part(part * WINDOW, (part + 1) * WINDOW)
    whole = Whole(length, [tally.count for tally in comparison.tallies], part)
    return replace(view_of(rows, options), whole=whole)


def part_note(view: View) -> list[Note]:
    """For a file, which has no slider: that it shows only a part."""
    if not view.whole:
        return []
    which = f"part {view.whole.part + 1} of {parts_in(view.whole.length)}"
    return [Note(f"The picture shows {which} of the text. The counts cover all of it.")]


def method(comparison: Comparison) -> Report:
    """How the comparison is made, and the command that makes it."""
    words = ["compare", *commands.text_argument(comparison.text)]
    words += commands.flags("-t", [tok.name for tok in comparison.toks])
    return Report(method=_METHOD, command=[*words, "--special"] if comparison.special else words)


def summary(comparison: Comparison) -> Report:
    """A row for each tokenizer."""
    rows = [
        {
            "Tokenizer": name,
            "Tokens": tally.count,
            "Characters per token": tally.characters_per_token,
            "Tokens per word": tally.tokens_per_word,
            "Unknown": tally.unknown,
            "Dropped": tally.dropped,
            "Decodes to the text": tally.round_trip,
            "File": str(tally.tok.origin),
        }
        for name, tally in zip(comparison.names, comparison.tallies, strict=True)
    ]
    table = Table("summary", rows, {"Characters per token": "%.2f", "Tokens per word": "%.2f"})
    loses = any(tally.unknown or tally.dropped for tally in comparison.tallies)
    return Report(blocks=[table, Note(_LOSSES)] if loses else [table])


def why_counts_differ(comparison: Comparison) -> Report:
    """Where the tokenizers agree, and the spans that explain their counts."""
    if len(comparison.toks) < 2:
        return Report(blocks=[Note("Add a second tokenizer to see where they differ.", "info")])
    shorts, apart = comparison.names, differences(comparison)
    rows = [
        {
            "Span": visible(gap.text, spaces=True) or "(start and end tokens)",
            "Times": gap.occurrences,
            **dict(zip(shorts, gap.counts, strict=True)),
            "Difference": gap.spread,
        }
        for gap in apart.gaps
    ]
    said = "These parts cost one tokenizer more than another. All other text costs the same."
    alt = "Cuts shared by each pair of tokenizers"
    chart = Chart("agreement", lambda: charts.agreement_chart(shorts, apart.agreement), alt)
    sentence = Sentence(said if rows else "No part costs one tokenizer more than another.")
    return Report(_widest_gap(shorts, apart.gaps), [chart, sentence, Table("differences", rows)])


def _widest_gap(shorts: Sequence[str], gaps: Sequence[Gap]) -> str:
    if not gaps:
        return ""
    counts, text = gaps[0].counts, gaps[0].text.strip() or gaps[0].text
    part = f"“{visible(text[:30], True)}{'…' if text[30:] else ''}”"
    most, least = shorts[counts.index(max(counts))], shorts[counts.index(min(counts))]
    times = f" ({gaps[0].occurrences:,} times)" if gaps[0].occurrences > 1 else ""
    return (
        f"The biggest difference is {part + times if text else 'the start and end tokens'}: "
        f"{count(max(counts), 'token')} with {most}, and {min(counts):,} with {least}."
    )


def second_text(first: Comparison, second: Comparison, view: View) -> Report:
    """The counts of two texts, and their ratio, beside what each tokenizer loses of the second."""
    rows: list[Row] = [
        {
            "Tokenizer": name,
            "First text": a.count,
            "Second text": b.count,
            "Ratio": b.count / a.count if a.count else None,
            "Unknown in second": b.unknown,
            "Dropped in second": b.dropped,
        }
        for name, a, b in zip(first.names, first.tallies, second.tallies, strict=True)
    ]
    said = _ratios([row for row in rows if row["Ratio"] is not None])
    chart = Chart("second", lambda: charts.two_texts_chart(rows), "Both texts' tokens")
    table = Table("second_text", rows, {"Ratio": "%.2f"})
    return Report(said, [Tokens("second_tokens", view), *part_note(view), chart, table])


def _ratios(rows: Sequence[Row]) -> str:
    if not rows:
        return ""
    low, high = (pick(rows, key=lambda row: row["Ratio"]) for pick in (min, max))
    said = f"The second text takes {high['Ratio']:.2f}× the tokens of the first"
    said += f" with {high['Tokenizer']}"
    if low is not high:
        said += f", and {low['Ratio']:.2f}× with {low['Tokenizer']}"
    lossy = [r["Tokenizer"] for r in rows if r["Unknown in second"] or r["Dropped in second"]]
    return f"{said}. Part of it is lost by {', '.join(lossy)}." if lossy else f"{said}."


def cost_and_fit(texts: Sequence[Comparison], rates: Sequence[float | None], window: int) -> Report:
    """Each text as a model's input, at each tokenizer's rate in dollars per million tokens.

    A window of zero means the model's listed one.
    """
    rows = []
    for which, comparison in zip(("first", "second"), texts, strict=False):
        for name, tally, rate in zip(comparison.names, comparison.tallies, rates, strict=True):
            row: Row = {"Text": which} if len(texts) > 1 else {}
            rows.append(row | {"Tokenizer": name} | _bill(tally, rate, window))
    formats = {"Price per million": "$%.4g", "Cost": "$%.6f", "Cost of 1,000": "$%.4f"}
    blocks: list[Block] = [Table("cost", rows, formats | {"Share of window": "percent"})]
    if unpriced := dict.fromkeys(row["Tokenizer"] for row in rows if "Cost" not in row):
        blocks.append(Note(f"No price is listed for {', '.join(unpriced)}. Enter yours above."))
    if any("Listed price" in row for row in rows):
        blocks.append(Note(f"{prices.source()} The model's answer is billed on top."))
    first: list[Row] = rows[: len(rates)]
    each = [
        f"{prices.dollars(row['Cost of 1,000'])} with {row['Tokenizer']}"
        for row in first
        if "Cost" in row
    ]
    said = f"Sending this text 1,000 times costs {', '.join(each)}." if each else ""
    if too_long := [row["Tokenizer"] for row in first if row.get("Fits") is False]:
        said += f" It does not fit in the window of {', '.join(too_long)}."
    return Report(said.strip(), blocks)


def _bill(tally: Tally, rate: float | None, window: int) -> Row:
    row: Row = {"Tokens": tally.count}
    listed = prices.price_of(tally.tok.name, tally.count)
    if rate is not None:
        row |= {"Price per million": rate, "Cost": cost(tally.count, rate)}
        row |= {"Cost of 1,000": cost(1000 * tally.count, rate)}
    if limit := window or (listed and listed.window):
        row |= {"Window": limit, "Fits": tally.count <= limit}
        row |= {"Share of window": tally.count / limit}
    if listed:
        row["Listed price"] = f"${listed.fresh:g} at {listed.seller}"
    return row


def entries_table(name: str, entries: Sequence[Entry]) -> Table:
    """A row for each vocabulary entry."""
    rows = [
        {"Id": e.id, "Label": visible(e.label, True), "Piece": e.piece, "Bytes": e.data.hex(" ")}
        for e in entries
    ]
    return Table(name, rows)


def tokens_csv(comparison: Comparison) -> str:
    """A row for every token of every tokenizer."""
    tables: list[str] = []
    for result in _one_at_a_time(comparison):
        name = private.label(result.tokenizer)
        rows = [{"tokenizer": name, "index": i, **t._asdict()} for i, t in enumerate(result.tokens)]
        if rows:
            tables.append(to_csv(rows).partition("\n")[2] if tables else to_csv(rows))
    return "".join(tables)


def comparison_json(comparison: Comparison) -> Row:
    """What `tokviz compare --json` prints, and what the page exports."""
    results = map(_result_json, _one_at_a_time(comparison), comparison.tallies)
    return {"text": comparison.text, "results": list(results)}


def _one_at_a_time(comparison: Comparison) -> Iterator[Tokenization]:
    """A long text's records are large, so a download keeps none."""
    return (tokenize(comparison.text, tok, comparison.special) for tok in comparison.toks)


def _result_json(result: Tokenization, tally: Tally) -> Row:
    tok = tally.tok
    return {
        "tokenizer": private.label(tok.name),
        "file": tok.origin.file,
        "revision": tok.origin.revision,
        "assumptions": tok.assumptions,
        "count": tally.count,
        "ids": result.ids,
        "labels": [token.label for token in result.tokens],
        "offsets": [[token.start, token.end] for token in result.tokens],
        "unknown": tally.unknown,
        "dropped": result.dropped,
        "round_trip": tally.round_trip,
    }
