"""A corpus report as sentences and as table rows, the same on the page and in a terminal."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tokviz.base import names
from tokviz.base.phrases import count
from tokviz.features.corpus.lengths import PERCENTILES
from tokviz.features.corpus.record import CorpusReport, Example, TokenizerReport, Totals
from tokviz.text import characters
from tokviz.text.finding import KINDS
from tokviz.text.visible import excerpt

Row = dict[str, Any]

# The columns that hold a share of 1.
SHARES = ("Unknown", "Dropped", "Cut", "Tokens lost", "Fixed", "Dynamic", "Sorted", "Share used")


class Lead(NamedTuple):
    """A table row, with the text that shows it in Compare."""

    row: Row
    text: str


def percent(share: float) -> str:
    """A share, in which a little is never rounded to none.

    >>> percent(0), percent(0.00002), percent(0.0123), percent(0.5)
    ('0%', '<0.01%', '1.2%', '50%')
    """
    if 0 < share < 0.0001:
        return "<0.01%"
    return f"{share:.{0 if share >= 0.1 or not share else 1 if share >= 0.01 else 2}%}"


def titled(report: CorpusReport) -> list[tuple[str, TokenizerReport]]:
    """Each result with its tokenizer's short name."""
    shorts = names.short_names([result.tokenizer for result in report.results])
    return list(zip(shorts, report.results, strict=True))


def _ranked(report: CorpusReport) -> list[tuple[str, TokenizerReport]]:
    return sorted(titled(report), key=lambda pair: pair[1].whole.lengths.tokens)


def headline(report: CorpusReport) -> str:
    """The tokenizer that needs the fewest tokens, among those that keep the text."""
    ranked = _ranked(report)
    sound = [pair for pair in ranked if not pair[1].loses_text]
    name, best = (sound or ranked)[0]
    lengths = best.whole.lengths
    size = f"{count(lengths.tokens, 'token')} for {count(lengths.documents, 'document')}"
    if len(ranked) == 1:
        return f"{name} needs {size}; 99% fit in {lengths.percentile(99):,}."
    if not sound:
        return f"Every one of these tokenizers loses some of the text. {name} needs {size}."
    if len(sound) == 1:
        return f"Only {name} keeps nearly all of the text. It needs {size}."
    rival, most = sound[-1][0], sound[-1][1].whole.lengths.tokens
    among = " of those that keep the text" * ranked[0][1].loses_text
    if most == lengths.tokens:
        return f"{name} and {rival} need the same: {size}."
    saving = percent(1 - lengths.tokens / most)
    return (
        f"{name} needs the fewest tokens{among}: {lengths.tokens:,}, {saving} fewer than {rival}."
    )


def cautions(report: CorpusReport) -> list[str]:
    """A sentence for each tokenizer whose count comes at a price."""
    found = []
    for name, result in titled(report):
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
    sound = [pair for pair in _ranked(report) if not pair[1].loses_text]
    if sound and sound[0][1].uncased and not all(result.uncased for _, result in sound):
        found.append(f"{sound[0][0]} lower-cases the text, so its model sees no capitals.")
    return found


def summary_rows(report: CorpusReport, maximum: int) -> list[Row]:
    """What someone choosing a tokenizer needs first."""
    return [
        {
            "Tokenizer": name,
            "Tokens": result.whole.lengths.tokens,
            **_losses(result.whole, maximum),
            **{f"p{p}": result.whole.lengths.percentile(p) for p in PERCENTILES},
            "Longest": result.whole.lengths.longest,
            "Suggested maximum": result.whole.lengths.suggested,
        }
        for name, result in titled(report)
    ]


def padding_rows(report: CorpusReport, maximum: int, batch_size: int) -> list[Row]:
    """The padding under each way of batching, beside what truncation takes."""
    rows = []
    for name, result in titled(report):
        waste, lengths = result.waste(maximum, batch_size), result.whole.lengths
        rows.append(
            {
                "Tokenizer": name,
                "Fixed": waste.fixed,
                "Dynamic": waste.dynamic,
                "Sorted": waste.sorted,
                "Cut": lengths.share_cut(maximum),
                "Tokens lost": (lengths.tokens - lengths.kept(maximum)) / max(lengths.tokens, 1),
            }
        )
    return rows


def group_rows(report: CorpusReport, base: str, maximum: int) -> list[Row]:
    """Each group's cost beside the base group's, with what it loses."""
    return [
        {
            "Tokenizer": name,
            "Group": group,
            "Relative": result.relative(group, base),
            **_losses(totals, maximum),
            "Documents": totals.lengths.documents,
            "Tokens": totals.lengths.tokens,
        }
        for name, result in titled(report)
        for group, totals in result.groups.items()
    ]


def vocabulary_rows(report: CorpusReport) -> list[Row]:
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
        for name, result in titled(report)
    ]


def loss_leads(report: CorpusReport, most: int | None = None) -> list[Lead]:
    """Special tokens in the text, and dropped and unknown characters: `most` of each."""
    leads = []
    for name, result in titled(report):
        found = [
            (what, o.text if what == "Special token" else _named(o.text), o.times, o.example)
            for what, occurrences in (
                ("Special token", result.special_tokens),
                ("Dropped", result.dropped_characters),
                ("Unknown", result.unknown_characters),
            )
            for o in occurrences[:most]
        ]
        if result.unknown_example and not result.unknown_characters:
            found.append(("Unknown", "Whole words", result.whole.unknown, result.unknown_example))
        for what, cause, times, example in found:
            row = {"Tokenizer": name, "What": what, "Cause": cause, "Times": times}
            leads.append(Lead(row | _place(report, example), example.text))
    return leads


def word_leads(report: CorpusReport, most: int) -> list[Lead]:
    """Each tokenizer's most fragmented frequent words."""
    return [
        Lead(
            {
                "Tokenizer": name,
                "Word": word.word,
                "Tokens": word.tokens,
                "Times, estimated" if report.words_estimated else "Times": word.times,
                "Split": " | ".join(
                    (text.strip() or "·") + f" ×{n}" * (n > 1) for text, n in word.segments
                ),
            },
            " " + word.word,
        )
        for name, result in titled(report)
        for word in result.split_words[:most]
    ]


def unicode_leads(report: CorpusReport) -> list[Lead]:
    """The Unicode findings by kind."""
    return [
        Lead(
            {
                "Kind": KINDS[kind.kind],
                "Severity": kind.severity,
                "Times": kind.times,
                "Documents": kind.documents,
                **_place(report, kind.example),
                "Example": kind.message,
            },
            kind.example.text,
        )
        for kind in report.unicode.kinds
    ]


def audit_scope(report: CorpusReport) -> str | None:
    """A sentence for when the Unicode counts come from a sample."""
    checked, candidates = report.unicode.checked, report.unicode.candidates
    if checked == candidates:
        return None
    return (
        f"Unicode findings are counted in {checked:,} of the {candidates:,} documents that are "
        "not plain ASCII: a sample, and those with a rare character."
    )


def in_percent(rows: Sequence[Row]) -> list[Row]:
    """Rows for a terminal, with their shares written out."""
    return [{k: percent(v) if k in SHARES else v for k, v in row.items()} for row in rows]


def _losses(totals: Totals, maximum: int) -> Row:
    cut = totals.lengths.share_cut(maximum)
    return {"Unknown": totals.unknown_rate, "Dropped": totals.dropped_rate, "Cut": cut}


def _named(character: str) -> str:
    return f"{character} " * character.isprintable() + characters.name(character)


def _place(report: CorpusReport, example: Example) -> Row:
    file = {"File": example.file} if len(report.files) > 1 else {}
    return {**file, "First line": example.line}
