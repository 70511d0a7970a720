"""What a scan found in the text itself, as table rows that each lead to an example."""

from typing import NamedTuple

from tokviz.features.corpus.counts import CorpusCounts, Example
from tokviz.render.tables import Row
from tokviz.text import characters
from tokviz.text.finding import KINDS
from tokviz.text.visible import excerpt

_WORDS = 10  # for each tokenizer


class Lead(NamedTuple):
    """A table row, with the text that shows it in Compare."""

    row: Row
    text: str


def loss_leads(counts: CorpusCounts) -> list[Lead]:
    """Special tokens in the text, and dropped and unknown characters."""
    leads = []
    for name, result in counts.titled:
        found = [
            (what, o.text if what == "Special token" else _named(o.text), o.times, o.example)
            for what, occurrences in (
                ("Special token", result.special_tokens),
                ("Dropped", result.dropped_characters),
                ("Unknown", result.unknown_characters),
            )
            for o in occurrences
        ]
        if result.unknown_example and not result.unknown_characters:
            found.append(("Unknown", "Whole words", result.whole.unknown, result.unknown_example))
        for what, cause, times, example in found:
            row = {"Tokenizer": name, "What": what, "Cause": cause, "Times": times}
            row |= {**_place(counts, example), "Example": excerpt(example.text)}
            leads.append(Lead(row, example.text))
    return leads


def word_leads(counts: CorpusCounts) -> list[Lead]:
    """Each tokenizer's most fragmented frequent words."""
    return [
        Lead(
            {
                "Tokenizer": name,
                "Word": word.word,
                "Tokens": word.tokens,
                "Times, estimated" if counts.words_estimated else "Times": word.times,
                "Split": " | ".join(
                    (text.strip() or "·") + (f" ×{n}" if n > 1 else "") for text, n in word.segments
                ),
            },
            " " + word.word,
        )
        for name, result in counts.titled
        for word in result.split_words[:_WORDS]
    ]


def unicode_leads(counts: CorpusCounts) -> list[Lead]:
    """The Unicode findings by kind."""
    return [
        Lead(
            {
                "Kind": KINDS[kind.kind],
                "Severity": kind.severity,
                "Times": kind.times,
                "Documents": kind.documents,
                **_place(counts, kind.example),
                "Example": kind.message,
            },
            kind.example.text,
        )
        for kind in counts.unicode.kinds
    ]


def _named(character: str) -> str:
    return (f"{character} " if character.isprintable() else "") + characters.name(character)


def _place(counts: CorpusCounts, example: Example) -> Row:
    file = {"File": example.file} if counts.names_files else {}
    return {**file, "First line": example.line}
