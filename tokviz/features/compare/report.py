"""A comparison as a Report, as rows and as JSON."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from tokviz.base import names, private
from tokviz.base.phrases import count, listed
from tokviz.features.compare.comparison import Comparison, Gap, Tally, differences
from tokviz.prompts import prices
from tokviz.prompts.bill import Usage, charge, documents
from tokviz.render import commands
from tokviz.render.charts import PATTERNS, Figure, chart_text, figure
from tokviz.render.colours import SERIES
from tokviz.render.report import Block, Chart, Details, Note, Report, Sentence, Table, Tokens
from tokviz.render.tables import Row, Rows, to_csv
from tokviz.render.tokenview import Options, View, view_of
from tokviz.render.tokenview.view import WINDOW, Whole, parts_in
from tokviz.text.visible import visible
from tokviz.tokens.model_limit import model_limit
from tokviz.tokens.record import Tokenization
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Entry

TOGGLES = {
    "spaces": "Spaces",
    "ids": "Ids",
    "pieces": "Raw pieces",
    "special": "Start and end tokens",
}
_METHOD = """
Each row is one tokenizer's published file, run by its own library. A box holds whole characters of
your text, with a number where they take several tokens. Rows are lined up wherever all of them
cut. Point at a box, or use the arrow keys, to see its ids.

A **word** is a run of text between white space, with punctuation at its edges counted apart.
**Dropped** characters are deleted without trace; lower-casing and collapsed spaces are not counted
there, but do stop the ids from decoding to the text. The **share of cuts** divides the places where
both tokenizers cut by the places where either does. **Raw pieces** spells each token as the
tokenizer's file does.
"""
_MOST_TIED = 3  # parts that a headline quotes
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


def headline(tallies: Sequence[Tally]) -> str:
    """The comparison in a sentence. A low count bought by losing text is called that."""
    shorts = names.short_names([tally.tok.name for tally in tallies])
    totals = [tally.count for tally in tallies]
    least, most = min(totals), max(totals)
    if len(tallies) == 1:
        said = f"{shorts[0]} cuts this text into {count(most, 'token')}."
    elif least == most:
        said = f"Every tokenizer cuts this text into {count(most, 'token')}."
    else:
        ratio = f": {most / least:.2f}× as many" if least and most / least >= 1.01 else ""
        said = (
            f"{_need(_tied(shorts, totals, most))} {count(most, 'token')} where "
            f"{_need(_tied(shorts, totals, least))} {least:,}{ratio}."
        )
    lossy = [name for name, tally in zip(shorts, tallies, strict=True) if tally.loses]
    return f"{said} Part of the text is lost by {listed(lossy)}." if lossy else said


def _tied(shorts: Iterable[str], figures: Iterable[float], figure: float) -> list[str]:
    """Every name that has this figure.

    >>> _tied(["a", "b", "c"], [2, 5, 2], 2)
    ['a', 'c']
    """
    return [name for name, own in zip(shorts, figures, strict=True) if own == figure]


def _need(who: Sequence[str]) -> str:
    return f"{listed(who)} {'need' if who[1:] else 'needs'}"


def part_view(comparison: Comparison, options: Options, part: int) -> View:
    """One part of the text, under the counts of all of it."""
    length = len(comparison.text)
    if length <= WINDOW:
        return view_of(comparison.results, options)
    part = min(part, parts_in(length) - 1)
    rows = comparison.part(part * WINDOW, (part + 1) * WINDOW)
    whole = Whole(length, [tally.count for tally in comparison.tallies], part)
    return replace(view_of(rows, options), whole=whole)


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
    loses = any(tally.loses for tally in comparison.tallies)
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
    chart = Chart("agreement", lambda: _agreement_chart(shorts, apart.agreement), alt)
    if not rows:
        return Report("No part of the text costs one tokenizer more than another.", [chart])
    blocks: list[Block] = [chart, Sentence(said), Table("differences", rows)]
    return Report(_widest_gap(shorts, apart.gaps), blocks)


def _widest_gap(shorts: Sequence[str], gaps: Sequence[Gap]) -> str:
    first, *others = widest = [gap for gap in gaps if gap.spread == gaps[0].spread]
    if others:
        size = f"tie for the biggest difference, at {count(first.spread, 'token')} each"
        if len(widest) > _MOST_TIED:
            return f"{len(widest):,} parts {size}. They come first in the table."
        return f"{len(widest)} parts {size}: {listed(map(_quoted, widest))}."
    most, least = max(first.counts), min(first.counts)
    return (
        f"The biggest difference is {_quoted(first)}: {count(most, 'token')} with "
        f"{listed(_tied(shorts, first.counts, most))}, and {least:,} with "
        f"{listed(_tied(shorts, first.counts, least))}."
    )


def _quoted(gap: Gap) -> str:
    if not gap.text:
        return "the start and end tokens"
    text = gap.text.strip() or gap.text
    times = f" ({gap.occurrences:,} times)" if gap.occurrences > 1 else ""
    return f"“{visible(text[:30], True)}{'…' if text[30:] else ''}”{times}"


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
    said = _ratios(first, second)
    chart = Chart("second", lambda: _two_texts_chart(rows), "Both texts' tokens")
    table = Table("second_text", rows, {"Ratio": "%.2f"})
    return Report(said, [Tokens("second_tokens", view), chart, table])


def _ratios(first: Comparison, second: Comparison) -> str:
    """The highest and the lowest ratio, each with every tokenizer that the table shows it for."""
    rows = list(zip(first.names, first.tallies, second.tallies, strict=True))
    ratios = {name: round(b.count / a.count, 2) for name, a, b in rows if a.count}
    if not ratios:
        return "The first text has no tokens, so there is no ratio."
    high, low = max(ratios.values()), min(ratios.values())
    highest, lowest = (listed(_tied(ratios, ratios.values(), ratio)) for ratio in (high, low))
    if all(a.count == b.count for _, a, b in rows):
        said = f"Both texts take the same number of tokens with {listed(first.names)}."
    else:
        said = f"The second text takes {high:.2f}× the tokens of the first with {highest}"
        said += "." if low == high else f", and {low:.2f}× with {lowest}."
    for which, comparison in (("first", first), ("second", second)):
        if lossy := [n for n, t in zip(first.names, comparison.tallies, strict=True) if t.loses]:
            said += f" Part of the {which} text is lost by {listed(lossy)}."
    return said


def cost_and_fit(texts: Sequence[Comparison], own: Sequence[float | None], window: int) -> Report:
    """Each text as a model's input.

    `own` has the user's price for each tokenizer, in dollars per million tokens, or None for its
    list price. A window of zero means the model's listed one.
    """
    rows = []
    for which, comparison in zip(("first", "second"), texts, strict=False):
        for name, tally, rate in zip(comparison.names, comparison.tallies, own, strict=True):
            row: Row = {"Text": which} if len(texts) > 1 else {}
            rows.append(row | {"Tokenizer": name} | _bill(tally, rate, window))
    formats = {"Price per million": "$%.4g", "Cost": "$%.6f", "Cost of 1,000": "$%.4f"}
    table = Table("cost", rows, formats | {"Share of window": "percent"})
    first: list[Row] = rows[: len(own)]
    subject = "the first text" if len(texts) > 1 else "this text"
    return Report(_cost_headline(first, subject), [table, *_price_notes(first)])


def _bill(tally: Tally, own: float | None, window: int) -> Row:
    row: Row = {"Tokens": tally.count}
    price = prices.price_of(tally.tok.name, tally.count)
    usage = Usage(calls=1000, output_tokens=0, rates={} if own is None else {"": (own, own, 0)})
    if bill := charge(tally.tok.name, documents({tally.count: 1}), usage):
        row |= {"Price per million": bill.price.fresh, "Price": "list" if own is None else "yours"}
        row |= {"Cost": bill.per_call, "Cost of 1,000": bill.per_month}
    # An open model's window is in its own files. The list has only what one host offers.
    if limit := window or (price and (price.input_limit or model_limit(tally.tok))):
        row |= {"Window": limit, "Fits": tally.count <= limit}
        row |= {"Share of window": tally.count / limit}
    if price:
        row["Listed price"] = f"${price.fresh:g} at {price.seller}"
    return row


def _cost_headline(rows: Sequence[Row], subject: str) -> str:
    each = [
        f"{prices.dollars(row['Cost of 1,000'])} with {row['Tokenizer']}"
        + (" (your price)" if row["Price"] == "yours" else "")
        for row in rows
        if "Cost" in row
    ]
    said = f"Enter a price to see what {subject} costs."
    if each:
        said = f"Sending {subject} 1,000 times costs {listed(each)}."
    if too_long := [row["Tokenizer"] for row in rows if row.get("Fits") is False]:
        return f"{said} It does not fit in the window with {listed(too_long)}."
    fitting = [row["Tokenizer"] for row in rows if row.get("Fits")]
    return f"{said} It fits in the window with {listed(fitting)}." if fitting else said


def _price_notes(rows: Sequence[Row]) -> list[Note]:
    """Whose price each figure rests on."""

    def priced(source: str | None) -> list[str]:
        return [row["Tokenizer"] for row in rows if row.get("Price") == source]

    said = []
    if unpriced := priced(None):
        said.append(f"No price is listed for {listed(unpriced)}. Enter yours above.")
    if yours := priced("yours"):
        said.append(f"Your own price is used for {listed(yours)}.")
    if on_list := priced("list"):
        said.append(f"For {listed(on_list)}: {prices.source()}")
    if yours or on_list:
        said.append("The model's answer is billed on top.")
    return [Note(" ".join(said))]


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


def _agreement_chart(shorts: Sequence[str], pairs: Mapping[tuple[int, int], float]) -> Figure:
    """A bar for each pair of tokenizers: the share of their cuts that they have in common."""
    labels = [chart_text(name) for name in shorts]
    chart = figure("Share of cuts that the two have in common", height=110 + 52 * len(pairs))
    chart.add_bar(
        y=[f"{labels[a]}<br>{labels[b]}" for a, b in pairs],
        x=list(pairs.values()),
        orientation="h",
        texttemplate="%{x:.0%}",
        hoverinfo="skip",
        marker_color=SERIES[0],
    )
    return chart.update_layout(
        xaxis={"range": [0, 1], "tickformat": ".0%"}, yaxis_autorange="reversed"
    )


def _two_texts_chart(rows: Rows) -> Figure:
    """Each tokenizer's count for two texts."""
    chart = figure("Tokens", height=110 + 60 * len(rows), barmode="group")
    for index, name in enumerate(("First text", "Second text")):
        chart.add_bar(
            y=[chart_text(row["Tokenizer"]) for row in rows],
            x=[row[name] for row in rows],
            name=name,
            orientation="h",
            texttemplate="%{x:,}",
            hoverinfo="skip",
            marker={
                "color": SERIES[index],
                "pattern": {"shape": PATTERNS[index], "fillmode": "overlay"},
            },
            textposition="outside",
            cliponaxis=False,
        )
    return chart.update_layout(yaxis={"autorange": "reversed", "type": "category"}, margin_r=40)
