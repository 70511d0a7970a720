"""A comparison of two tokenizers, or of a tokenizer and a model, as a Report and as JSON."""

from collections.abc import Iterator, Sequence

from tokviz.base import names, phrases
from tokviz.base.findings import warnings_in
from tokviz.base.phrases import count
from tokviz.features.versions.diff import ALTERED, Diff, Entries
from tokviz.features.versions.examples import Example
from tokviz.features.versions.fit import Fit
from tokviz.render.report import (
    Block,
    Code,
    Details,
    Note,
    Report,
    Sentence,
    Table,
    Tokens,
    notes_of,
)
from tokviz.render.tables import Row
from tokviz.render.tokenview import View
from tokviz.render.tokenview.view import Options
from tokviz.text.visible import excerpt, visible
from tokviz.tokens.alignment import align
from tokviz.tokens.identity.parts import PARTS, quoted

_CHANGES = ("added", "removed", "moved")

TWO_TOKENIZERS = """
Both tokenizers are loaded and taken apart, so the way that their files are laid out makes no
difference. A piece that stays under another id has **moved**. Pieces are spelled as the vocabulary
writes them, where `Ġ` and `▁` stand for a space. What one side cannot hold, such as a bare
`tokenizer.json`'s chat template, is **not compared**, and is no difference.

The texts are found by trying the changed entries and merges, then a fixed set of samples. Finding
none does not prove that all texts encode alike. To compare revisions, type `name@revision`.
"""
AUTO = """
transformers takes the vocabulary from `tokenizer.json`, but its class for a model can tidy and cut
the text by rules of its own. This builds that tokenizer, and compares it with the file. Every other
page follows the file.
"""
FINGERPRINT = """
A fingerprint holds the tokenizer's settings, a SHA-256 of each long part, and the ids of some
sample texts, which also catch a change in the library. It keeps no pieces, so it can say that the
vocabulary changed, but not which entries did. Commit it, and run the command below in CI: it exits
with status 1 on any difference. `tokviz diff NAME --save FILE` writes the same file.
"""
_FIT = """
A model keeps one row of numbers for each id, in its **embedding table**. The number of rows is read
from the header of the model's weights, which are not downloaded. Special ids come from its
`config.json`. Each id's piece is also compared with the model's own tokenizer, because two
vocabularies can have one size and different meanings.

A model stops when it writes one of the ids in its `generation_config.json`. A short conversation is
put through the chat template, to see whether what follows the answer is one of them. A **special
token** is left out when ids are turned back into text, so none should be an ordinary word.
"""


def diff_report(
    diff: Diff, method: str, command: Sequence[str], example: int = 0, most: int | None = None
) -> Report:
    """One text that shows the difference, what differs, and `most` changes of each kind."""
    blocks: list[Block] = []
    if diff.examples:
        alignment = align(diff.examples[example].results, by_ids=True)
        blocks.append(Tokens("example", View(alignment, (diff.old, diff.new), Options(ids=True))))
    differing = [finding.kind for finding in diff.findings]
    parts: list[Block] = [Sentence(finding.message) for finding in diff.findings]
    if diff.template_lines:
        parts.append(Code("\n".join(diff.template_lines), "diff", marked=True))
    if same := [part for part in diff.compared if part not in differing]:
        parts.append(Note(f"The same: {_titles(same)}."))
    if left_out := _titles(diff.not_compared):
        parts.append(Note(f"Not compared, as one side cannot hold them: {left_out}."))
    blocks.append(Report(blocks=parts, title="What differs" if differing else ""))
    if diff.examples:
        listed = Code("\n\n".join(map(_spelled_out, diff.examples)))
        blocks.append(Details("Every text found that gets different ids", [listed], printed=True))
    if not diff.identical and (changes := list(_changes(diff, most))):
        blocks.append(Report(blocks=changes, title="Every change"))
    return Report(diff_headline(diff), blocks, method=method, command=command)


def fit_report(fit: Fit, command: Sequence[str]) -> Report:
    """Whether a tokenizer fits a model, and each reason."""
    roles = [
        {
            "token": role,
            "id in the tokenizer": "none" if own is None else str(own),
            "id in the model's config": ", ".join(map(str, theirs)) or "not stated",
        }
        for role, own, theirs in fit.roles
    ]
    read = f"The number of rows was read from {fit.rows_from}."
    if stopping := fit.stopping:
        own_end = "none" if stopping.end_id is None else str(stopping.end_id)
        stop_ids = ", ".join(map(str, stopping.stop_ids)) or "not stated"
        roles.append(
            {
                "token": "end of an answer",
                "id in the tokenizer": own_end,
                "id in the model's config": stop_ids,
            }
        )
        read += f" The ids that end an answer were read from {stopping.source}."
    source = Note(read)
    blocks: list[Block] = [*notes_of(fit.findings), Table("special-ids", roles), source]
    return Report(fit_headline(fit), blocks, method=_FIT, command=command)


def fingerprint_report(name: str, text: str) -> Report:
    """What a fingerprint is for, before there is one to check against."""
    size, held = phrases.size(len(text)), Details("What it holds", [Code(text, "json")])
    return Report(
        f"A fingerprint of {size} lets you notice when {names.short(name)} changes.",
        [Sentence("Save it from the Download menu."), held],
        method=FINGERPRINT,
        command=["diff", "tokviz-fingerprint.json", name],
    )


def diff_json(diff: Diff) -> Row:
    """The counts are null where a fingerprint, which keeps no pieces, cannot give them."""
    counts = {
        kind: None if diff.entries is None else len(getattr(diff.entries, kind))
        for kind in _CHANGES
    }
    return {
        "identical": diff.identical,
        **counts,
        "findings": diff.findings,
        "not_compared": diff.not_compared,
        "examples": [
            {"text": e.text, "old_ids": e.old_ids, "new_ids": e.new_ids} for e in diff.examples
        ],
    }


def fit_json(fit: Fit) -> Row:
    """What `diff --model --json` prints."""
    return {"fits": fit.fits, "ids": fit.ids, "rows": fit.rows, "findings": fit.findings}


def _titles(parts: Sequence[str]) -> str:
    return ", ".join(PARTS[part].title.lower() for part in parts)


def _spelled_out(example: Example) -> str:
    def side(pieces: Sequence[str], ids: Sequence[int]) -> str:
        tokens = (f"{visible(piece, True)}({i})" for piece, i in zip(pieces, ids, strict=True))
        return " ".join(tokens) or "no token"

    return (
        f"“{visible(example.text, spaces=True)}”\n"
        f"  old: {side(example.old_pieces, example.old_ids)}\n"
        f"  new: {side(example.new_pieces, example.new_ids)}"
    )


def _changes(diff: Diff, most: int | None) -> Iterator[Block]:
    """A table for each long part that changed, named for the part."""
    groups: dict[str, list[list[Row]]] = {"vocabulary": []}
    for how in _CHANGES:
        entries = getattr(diff.entries, how, ())
        groups["vocabulary"].append(
            [{"change": how, "piece": piece, "old id": a, "new id": b} for piece, a, b in entries]
        )
    for part in [part for part in diff.items if part != "chat_template"]:
        kinds = zip(("added", "removed", ALTERED[part]), diff.items[part], strict=True)
        title = PARTS[part].title.lower()
        groups[part] = [[{"change": how, title: item} for item in items] for how, items in kinds]
    for part, by_kind in groups.items():
        if rows := [row for group in by_kind for row in group[:most]]:
            yield Table(part, rows)
        if more := sum(map(len, by_kind)) - len(rows):
            yield Note(f"… and {more:,} more, which --all lists.")


def diff_headline(diff: Diff) -> str:
    """The finding, in one line."""
    if diff.identical:
        return f"{diff.old} and {diff.new} are identical in all that was compared."
    parts = [PARTS[f.kind].title.lower() for f in diff.findings if f.kind != "behaviour"]
    where = " and ".join(parts) if len(parts) < 3 else count(len(parts), "way")
    lead = f"{diff.old} and {diff.new} differ" + (f" in {where}" if parts else "")
    if diff.entries and diff.entries != Entries():
        return f"{lead}. {_entries_sentence(diff.entries)}"
    if diff.examples:
        return f"{lead}: “{quoted(diff.examples[0].text)}” gets different ids."
    if "behaviour" in diff.compared and len(parts) == len(diff.findings):
        return f"{lead}, though every text that was tried gets the same ids."
    return f"{lead}."


def _entries_sentence(entries: Entries) -> str:
    """What became of the vocabulary. A moved id is the worst, as nothing reports it."""
    changes = (
        (entries.added, "adds {}"),
        (entries.removed, "drops {}"),
        (entries.moved, "gives {} a different id"),
    )
    done = [words.format(count(len(changed), "token")) for changed, words in changes if changed]
    harm = ", so a model trained on the first would misread them" if entries.moved else ""
    return f"The second {phrases.listed(done)}{harm}."


def fit_headline(fit: Fit) -> str:
    """The finding, in one line."""
    faults = {finding.kind for finding in warnings_in(fit.findings)}
    if not faults & {"past_table", "spare_rows", "other_vocabulary"}:  # the sizes are not the news
        if fit.stopping and "stop_token" in faults:
            return (
                f"The model {fit.model} may never stop: its answers end with "
                f"“{excerpt(fit.stopping.ending)}”, but it is not set to stop there."
            )
        if "special_word" in faults:
            return (
                f"The tokenizer of {fit.tokenizer} deletes “{excerpt(fit.special_words[0])}” from "
                "the model's answers, because that word was added as a special token."
            )
    verdict = "fits" if fit.fits else "does not fit"
    why = f"it has {count(fit.ids, 'id')}, and the model has room for {fit.rows:,}"
    if not faults & {"past_table", "spare_rows"}:
        if "other_vocabulary" in faults:
            why = "its ids stand for different tokens in that model"
        elif "special_id" in faults:
            why = "they give a special token different ids"
    return f"The tokenizer of {fit.tokenizer} {verdict} the model {fit.model}: {why}."
