"""The counts of a corpus as a Report."""

from collections.abc import Iterator, Sequence

from tokviz.base.phrases import count, listed, percent
from tokviz.features.corpus import charts, leads
from tokviz.features.corpus.chat import report as chat
from tokviz.features.corpus.counts import CorpusCounts, TokenizerCounts, Totals
from tokviz.files.tables import MALFORMED
from tokviz.prompts.documents import left_out
from tokviz.prompts.lengths import MAX_LENGTH, PERCENTILES, Lengths
from tokviz.prompts.rows import RULES
from tokviz.render.report import Block, Chart, Details, Note, Report, Sentence, Table
from tokviz.render.tables import Row
from tokviz.text.visible import excerpt

_SHARES = ("Unknown", "Dropped", "Cut", "Tokens lost", "Fixed", "Dynamic", "Sorted", "Share used")
_FORMATS = {
    **dict.fromkeys(_SHARES, "percent"),
    **dict.fromkeys(("Tokens", "Cut at"), "localized"),
    "Relative": "%.2f",
}
_PRINTED = 30  # rows of a long table, in a terminal
_METHOD = """
Every document is encoded in full, so counts and lengths are exact. The
**unknown** rate is a share of the tokens, and the **dropped** rate a share of the characters. A
tokenizer **loses text** when either is over 1% in the corpus or in any group. The **suggested
maximum** is the least multiple of 8 that leaves 99% of the documents whole, with the model's start
and end tokens, and never more than the model takes.

The **words that split most** are those of the 1,000 most frequent that take the most tokens after a
space. Fewer tokens cost less and leave more room. They do not show that a model is better.
"""


def corpus_report(
    counts: CorpusCounts,
    base: str | None,
    maximum: int | None,
    batch_size: int,
    first: str = "",
    command: Sequence[str] = (),
) -> Report:
    """The totals, then a folded section for each question. The one named `first` is unfolded.

    With no `maximum`, each tokenizer's documents are cut at its model's own limit.
    """
    blocks: list[Block] = [Note(caution, "warning") for caution in cautions(counts)]
    blocks += [*chat.doubled_starts(counts), *_account(counts)]
    sections = {
        "groups": _groups(counts, base, maximum),
        "lengths": _lengths(counts, maximum, batch_size),
        "losses": _lost_text(counts),
        "words": _words(counts),
        "unicode": _unicode(counts),
    }
    if wanted := sections.pop(first, None):
        blocks.append(Report(title=wanted.label, blocks=wanted.blocks))
    conversations = list(chat.chat_reports(counts, maximum))
    blocks += conversations
    if conversations:
        blocks.append(Report(title="Lengths"))
    blocks += [
        Chart("tokens", lambda: charts.tokens_chart(counts), "Tokens in the corpus, by tokenizer"),
        Table("summary", _summary_rows(counts, maximum), _FORMATS),
        Note(
            "“Unknown” is the share of tokens that stand for text the tokenizer cannot spell, and "
            f"“Dropped” the share of characters that it deletes. {_on_the_cut(counts, maximum)} "
            "“90% fit in” is the length, in tokens, that nine documents in ten do not exceed."
        ),
        *_on_suggestions(counts),
        *sections.values(),
    ]
    method = _METHOD + chat.METHOD if conversations else _METHOD
    return Report(headline(counts), blocks, method=method, command=command)


def _account(counts: CorpusCounts) -> Iterator[Block]:
    """By which rule the rows were counted, and what in them was not."""
    for name, detected in counts.files:
        for words in (words for words in detected if MALFORMED in words):
            yield Note(f"{name} has {words}. Correct such rows, and count again.", "warning")
    if counts.rules:
        yield Note(" ".join(RULES[rule].says for rule in counts.rules))
    if counts.unread:
        rows: list[Row] = [
            {
                "Not counted": one.path,
                "It is": one.reason,
                "Rows": one.rows,
                **({"File": one.file} if counts.names_files else {}),
                "First line": one.line,
            }
            for one in counts.unread
        ]
        advice = Note("If the model is to read such text, join it to the text that is counted.")
        table = Table("unread", rows, printed=_PRINTED)
        yield Details(f"Not counted: {count(len(rows), 'field')}", [table, advice], printed=True)


def _on_the_cut(counts: CorpusCounts, maximum: int | None) -> str:
    where = f"{maximum:,} tokens" if maximum else "the model's own limit"
    said = f"“Cut” is the share of documents longer than {where}, start and end tokens included."
    silent = [name for name, result in counts.titled if not (maximum or result.limit)]
    if not silent:
        return said
    return f"{said} No limit is stated for {listed(silent)}, so {MAX_LENGTH} tokens stand in."


def _on_suggestions(counts: CorpusCounts) -> Iterator[Note]:
    if added := [f"{r.uncounted} for {name}" for name, r in counts.titled if r.uncounted]:
        yield Note(
            "The suggested maximum has room for the start and end tokens, which the counts "
            f"leave out: {', '.join(added)}."
        )
    for name, result in counts.titled:
        if result.suggested < result.needed:
            cut = result.whole.sent.share_cut(result.suggested)
            if cut > 0.01:
                yield Note(
                    f"{name} takes at most {result.suggested:,} tokens, which cuts {percent(cut)} "
                    f"of the documents. To keep 99% whole would take {result.needed:,}: split the "
                    "long ones, or choose a model that takes more.",
                    "warning",
                )


def _groups(counts: CorpusCounts, base: str | None, maximum: int | None) -> Details:
    if base is None:
        how = "To compare groups, such as languages, group by a column or give a file for each."
        return Details("Groups: none", [Sentence(how)])
    caption = "A ratio is fair only where the groups say the same, as translations do."
    if len(counts.groups) > charts.MOST_GROUPS:
        caption += f" The chart has the {charts.MOST_GROUPS} largest groups."
    blocks: list[Block] = [
        Chart("by-group", lambda: charts.groups_chart(counts, base), "Tokens by group"),
        Table("groups", _group_rows(counts, base, maximum), _FORMATS),
        Note(caption),
    ]
    return Details(f"Groups: tokens per document, relative to {base}", blocks, printed=True)


def _lengths(counts: CorpusCounts, maximum: int | None, size: int) -> Details:
    blocks: list[Block] = [
        Chart("lengths", lambda: charts.lengths_chart(counts, maximum), "Documents by length"),
        Chart("waste", lambda: charts.padding_chart(counts, maximum, size), "Share of padding"),
        Table("padding", _padding_rows(counts, maximum, size), _FORMATS),
        Note(
            f"Padding is filler that makes a batch of {size} documents equally long. Fixed pads "
            "every document to the maximum length. Dynamic pads each batch to its longest, in the "
            "file's order. Sorted does the same after sorting by length."
        ),
    ]
    return Details("Lengths and padding", blocks, printed=True)


def _lost_text(counts: CorpusCounts) -> Details:
    if table := lead_table("losses", leads.loss_leads(counts)):
        about = Sentence("The model gets these as the unknown token, as a command, or not at all.")
        return Details(f"Lost text: {count(len(table.rows), 'cause')}", [about, table], True)
    if any(result.chat and result.chat.thinned for result in counts.results):
        said = "The chat template leaves out some text, in the rows that are listed above."
        return Details("Lost text: in the chat template", [Sentence(said)], printed=True)
    clear = "No token is unknown, no character is dropped, and no text becomes a special token."
    found = "none in what was counted" if counts.unread else "none"
    return Details(f"Lost text: {found}", [Sentence(clear)], printed=True)


def _words(counts: CorpusCounts) -> Details:
    words = lead_table("words", leads.word_leads(counts)) or Sentence("No frequent word is split.")
    vocabulary = Table("vocabulary", _vocabulary_rows(counts), _FORMATS)
    blocks: list[Block] = [words, Sentence("How much of each vocabulary is used:"), vocabulary]
    return Details("Frequent words that split most", blocks, printed=True)


def _unicode(counts: CorpusCounts) -> Details:
    table = lead_table("unicode", leads.unicode_leads(counts))
    blocks: list[Block] = [Sentence("No invisible, look-alike or broken character was found.")]
    if table:
        blocks = [table, Note("A note is normal writing that may still change the tokens.")]
    if scope := audit_scope(counts):
        blocks.append(Note(scope))
    found = count(len(table.rows), "kind") if table else "none found"
    return Details(f"Hidden or look-alike characters: {found}", blocks, printed=True)


def lead_table(name: str, found: Sequence[leads.Lead]) -> Table | None:
    """The rows of some leads, if there are any."""
    return Table(name, [lead.row for lead in found], printed=_PRINTED) if found else None


def _ranked(counts: CorpusCounts) -> list[tuple[str, TokenizerCounts]]:
    return sorted(counts.titled, key=lambda pair: pair[1].whole.lengths.tokens)


def headline(counts: CorpusCounts) -> str:
    """The tokenizers that need the fewest tokens, and whatever their count leaves out."""
    return f"{_fewest(counts)} {left_out(counts.unread)}".rstrip()


def _fewest(counts: CorpusCounts) -> str:
    """The tokenizers that need the fewest tokens, among those that keep the text."""
    ranked = _ranked(counts)
    # Bare contents are no match for conversations with their chat template around them.
    ranked = [pair for pair in ranked if pair[1].chat and pair[1].chat.templated] or ranked
    sound = [pair for pair in ranked if not pair[1].loses_text]
    sound = [pair for pair in sound if not pair[1].flattens] or sound
    name, best = (sound or ranked)[0]
    lengths = best.whole.lengths
    documents = count(lengths.documents, chat.noun(counts, best))
    rejected = best.chat.found["rejected"].total if best.chat else 0
    least = "at least " if counts.unread or rejected else ""
    size = f"{least}{count(lengths.tokens, 'token')} for {documents}"
    if len(ranked) == 1 and best.chat and (thinned := best.chat.thinned):
        share = _share(thinned, lengths)
        return f"{name} needs {size}, but its chat template drops text from {share}."
    if len(ranked) == 1 and rejected:
        return f"{name} needs {size}, but its chat template rejects {_share(rejected, lengths)}."
    if len(ranked) == 1 and least:  # nor is it known what the whole documents would fit in
        return f"{name} needs {size}."
    if len(ranked) == 1:
        return f"{name} needs {size}. 99% of them fit in {count(lengths.percentile(99), 'token')}."
    if not sound:
        return f"Every one of these tokenizers loses some of the text. {name} needs {size}."
    if len(sound) == 1:
        return f"Only {name} keeps nearly all of the text. It needs {size}."
    totals = {name: result.whole.lengths.tokens for name, result in sound}
    most = max(totals.values())
    winners = [name for name, tokens in totals.items() if tokens == lengths.tokens]
    if most == lengths.tokens:
        return f"{listed(winners)} need the same: {size}."
    rivals = listed(name for name, tokens in totals.items() if tokens == most)
    among = "" if ranked[0] in sound else " of those that keep the text"
    return (
        f"{listed(winners)} {'tie for' if winners[1:] else 'needs'} the fewest tokens{among}: "
        f"{least}{lengths.tokens:,}, which is {percent(1 - lengths.tokens / most)} fewer than "
        f"{rivals}."
    )


def _share(some: int, lengths: Lengths) -> str:
    if lengths.documents == 1:
        return "it"
    return "all of them" if some == lengths.documents else f"{some:,} of them"


def cautions(counts: CorpusCounts) -> list[str]:
    """A sentence for each tokenizer whose count comes at a price."""
    found = []
    for name, result in counts.titled:
        parts = result.groups or {"": result.whole}
        group = max(parts, key=lambda g: max(parts[g].unknown_rate, parts[g].dropped_rate))
        worst, where = parts[group], f" in {excerpt(group)}" if group else ""
        if worst.loses_text:
            fate = (
                f"{percent(worst.unknown_rate)} of its tokens{where} are unknown"
                if worst.unknown_rate >= worst.dropped_rate
                else f"it drops {percent(worst.dropped_rate)} of the characters{where}"
            )
            found.append(f"{name} loses text, so its count misleads: {fate}.")
        elif result.chat and result.loses_text and len(counts.results) > 1:
            rows = count(result.chat.thinned, chat.noun(counts, result))
            found.append(
                f"{name} loses text, so its count misleads: its template drops some of {rows}."
            )
        elif result.flattens:
            found.append(f"{name} loses the text's {listed(result.flattens)}.")
        if result.chat and (how := chat.how_counted(name, result.chat)):
            found.append(how)
    return found


def _summary_rows(counts: CorpusCounts, maximum: int | None) -> list[Row]:
    """What someone choosing a tokenizer needs first."""
    return [
        {
            "Tokenizer": name,
            "Tokens": result.whole.lengths.tokens,
            **_losses(result.whole, result.maximum(maximum)),
            "Cut at": result.maximum(maximum),
            **{f"{p}% fit in": result.whole.lengths.percentile(p) for p in PERCENTILES},
            "Longest": result.whole.lengths.longest,
            "Suggested maximum": result.suggested,
        }
        for name, result in counts.titled
    ]


def _padding_rows(counts: CorpusCounts, maximum: int | None, batch_size: int) -> list[Row]:
    """The padding under each way of batching, beside what truncation takes."""
    rows = []
    for name, result in counts.titled:
        most, lengths = result.maximum(maximum), result.whole.sent
        waste = result.waste(most, batch_size)
        rows.append(
            {
                "Tokenizer": name,
                "Fixed": waste.fixed,
                "Dynamic": waste.dynamic,
                "Sorted": waste.sorted,
                "Cut": lengths.share_cut(most),
                "Tokens lost": (lengths.tokens - lengths.kept(most)) / max(lengths.tokens, 1),
            }
        )
    return rows


def _group_rows(counts: CorpusCounts, base: str, maximum: int | None) -> list[Row]:
    """Each group's cost beside the base group's, with what it loses."""
    return [
        {
            "Tokenizer": name,
            "Group": group,
            "Relative": result.relative(group, base),
            **_losses(totals, result.maximum(maximum)),
            "Documents": totals.lengths.documents,
            "Tokens": totals.lengths.tokens,
        }
        for name, result in counts.titled
        for group, totals in result.groups.items()
    ]


def _vocabulary_rows(counts: CorpusCounts) -> list[Row]:
    """How much of each vocabulary the corpus uses."""
    return [
        {
            "Tokenizer": name,
            "Ids": result.vocabulary,
            "Used": result.used,
            "Share used": result.used / result.vocabulary,
            "Ids for 90% of tokens": result.covering,
            "Characters per token": result.whole.characters / max(result.whole.lengths.tokens, 1),
        }
        for name, result in counts.titled
    ]


def audit_scope(counts: CorpusCounts) -> str | None:
    """A sentence for when the Unicode counts come from a sample."""
    checked, candidates = counts.unicode.checked, counts.unicode.candidates
    if checked == candidates:
        return None
    return (
        f"Unicode findings are counted in {checked:,} of the {candidates:,} documents that are "
        "not plain ASCII: a sample, and those with a rare character. --audit-all counts all."
    )


def _losses(totals: Totals, maximum: int) -> Row:
    cut = totals.sent.share_cut(maximum)
    return {"Unknown": totals.unknown_rate, "Dropped": totals.dropped_rate, "Cut": cut}
