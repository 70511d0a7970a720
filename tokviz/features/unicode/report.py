"""Unicode results as Reports and as JSON, whose keys are released and so written out."""

from collections import Counter
from collections.abc import Iterable, Sequence

from tokviz.base import names
from tokviz.base.findings import warnings_in
from tokviz.base.phrases import count, listed
from tokviz.features.unicode import markup
from tokviz.features.unicode.audit import Audit
from tokviz.features.unicode.twins import RULES, TwinGroup, Twins
from tokviz.features.unicode.variants import LOOKS, Outcome, Variants, align_variants
from tokviz.models.writing.question import ask_settings
from tokviz.render.report import Block, Link, Note, Report, Sentence, Table, Tokens
from tokviz.render.tables import Row
from tokviz.render.tokenview import Mark, Options, View, view_of
from tokviz.text import characters
from tokviz.text.cleaning import Change, Cleaned
from tokviz.text.finding import KINDS
from tokviz.text.visible import excerpt, visible
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer

AUDIT = """
Characters are judged by Unicode's own data, and by their neighbours. A **warning** is something
that hardly anyone writes on purpose. A **note** may well be meant, as French spacing is, but can
still change the tokens. Valid emoji, and joiners that a script needs, are left alone.
**Garbled** text (mojibake) was read in the wrong encoding. **NFC** is the usual way to store
accents, and a character such as ﬁ or ² **has a plainer form** (Unicode calls it a compatibility
form).

For each finding, the passage around it is tokenized twice: as it is, and with that one span
repaired. **Kept** reaches the model as it is; **normalized** is rewritten first; **dropped** is
deleted; an **unknown token** stands in for what the vocabulary lacks.
"""
CLEAN = """
Each warning is replaced by its plain form, and the text is audited again, since one repair can
uncover another. **At** counts characters of your text from 0. Notes are kept unless you ask, as
rewriting them can change the meaning. Bytes that were lost (�) cannot be brought back.
"""
VARIANTS = """
Each variant is tokenized and its ids are compared with the original's. Coloured boxes hold the
changed ids. **NFC** and **NFD** write an accented letter as one character or as several; **NFKC**
and **NFKD** also replace forms such as ﬁ, ² and … by plain characters.

How a variant looks is judged from Unicode's data; fonts differ. Other ids need not mean another
answer: follow a link to measure that on a model.
"""
TWINS = """
Every entry is read as it stands in running text, with · for a space. Entries are twins when they
are equal after one rule: NFKC, Unicode's table of look-alikes (UTS 39), lower-casing, or stripping
spaces. Special tokens and parts of characters are left out. Twins have separate ids, so a model
learns each of them apart; this does not measure how alike it treats them.
"""
_EFFECTS = (
    "Each cell says what the tokenizer does with the character, and how the tokens differ from "
    "those of the repaired text. “Normalized” means that it rewrites the character first."
)
_MOST_CARDS = 18

_WARNED_OF = {
    "invisible": "something invisible",
    "bidi": "a hidden change of writing direction",
    "odd_space": "an odd space",
    "confusable": "a look-alike letter",
    "compatibility": "a fancy form of a plain letter",
    "not_nfc": "a letter stored in parts",
    "mojibake": "a garbled passage",
}
_DIFFERS_IN = {
    "nfkc": "a character's form",
    "confusable": "a look-alike",
    "case": "a capital",
    "space": "a space",
}


def of_audit(audit: Audit, toks: Sequence[Tokenizer] = ()) -> Report:
    """The marked text and its findings; with `toks`, also what each of them receives."""
    blocks: list[Block] = [markup.marked_text(audit)]
    if len(audit.listed) < len(audit.findings):
        drawn = f"{len(audit.listed):,} of {len(audit.findings):,} findings are drawn"
        blocks.append(Note(f"{drawn}, warnings first. The CSV and JSON downloads have them all."))
    if audit.listed and audit.measured:
        blocks.append(Note(_EFFECTS))
    if audit.cleaned.changes:
        blocks.append(_ask("Does it change a model's answer?", audit.text, audit.cleaned.text))
    if audit.text and toks:
        marks = [Mark(finding.start, finding.end) for finding in audit.listed]
        view = view_of([tokenize(audit.text, tok) for tok in toks], marks=marks)
        blocks.append(Report(title="What tokenizers make of it", blocks=[Tokens("audit", view)]))
    return Report(_audit_headline(audit), blocks, method=AUDIT)


def _audit_headline(audit: Audit) -> str:
    """The result in a sentence or two. With findings ignored, it is no all-clear."""
    if not audit.ignored:
        return _found(audit)
    ignored = count(audit.ignored, "ignored finding")
    if not audit.findings:
        return f"Nothing was found but {ignored}."
    return f"{_found(audit)} That leaves out {ignored}."


def _found(audit: Audit) -> str:
    notes = len(audit.findings) - audit.warnings
    if not audit.findings:
        return "No invisible, look-alike or broken characters."
    if not audit.warnings:
        meant = "writing that may be on purpose, but can change the tokens"
        return f"No warnings. {count(notes, 'note')} on {meant}."
    kinds = Counter(finding.kind for finding in warnings_in(audit.findings))
    which = listed(
        _WARNED_OF[kind] + (f" in {places:,} places" if places > 1 else "")
        for kind, places in kinds.most_common()
    )
    more = f" and {count(notes, 'note')}" if notes else ""
    return (
        f"{count(audit.warnings, 'warning')}{more}: this text has {which}. {_cost(audit)}".strip()
    )


def _cost(audit: Audit) -> str:
    """The first tokenizer's count beside the cleaned text's; nothing if nothing was cleaned."""
    for row in audit.measured if audit.cleaned.changes else ():
        if row.tokens is not None and row.cleaned_tokens is not None:
            return (
                f"{names.short(row.tokenizer)} needs {count(row.tokens, 'token')} for your text, "
                f"and {row.cleaned_tokens:,} once it is cleaned."
            )
    return ""


def of_cleaning(audit: Audit) -> Report:
    """The cleaned text, and every repair."""
    cleaned = audit.cleaned
    said = [f"{count(len(cleaned.changes), 'change')} made." if cleaned.changes else "No changes."]
    if cleaned.remaining:
        said.append(f"{count(cleaned.remaining, 'warning')} cannot be repaired.")
    blocks: list[Block] = [markup.cleaned_text(cleaned.text)]
    if cleaned.changes:
        costs = [
            {"Tokenizer": name, "Tokens as given": row.tokens, "Tokens cleaned": row.cleaned_tokens}
            for name, row in zip(audit.headings, audit.measured, strict=True)
        ]
        link = _ask("See what the cleaning does to a model", audit.text, cleaned.text)
        blocks += [Table("changes", change_rows(cleaned.changes)), Table("cost", costs), link]
    return Report(" ".join([*said, _cost(audit)]), blocks, method=CLEAN)


def of_variants(
    results: Sequence[Variants], under: int, tok: Tokenizer, drawn: Sequence[Outcome]
) -> Report:
    """Some variants aligned with the original under `results[under]`, and a table of all."""
    result = results[under]
    chosen = [outcome.variant for outcome in drawn]
    view = View(
        align_variants(result.text, chosen, tok),
        ["Original", *(variant.title for variant in chosen)],
        Options(ids=True),
        notes={row: outcome.verdict for row, outcome in enumerate(drawn, 1)},
    )
    blocks: list[Block] = [Tokens("variants", view)]
    for label, outcomes in (
        ("Look the same, but get different tokens", result.same_look_other_ids),
        ("Look different, but get the same tokens", result.other_look_same_ids),
    ):
        if outcomes:
            blocks.append(Sentence(f"{label}: {' · '.join(o.variant.title for o in outcomes)}"))
    blocks += [_ask(f"Try it on a model: {v.title}", result.text, v.text) for v in chosen]
    blocks.append(Table("variants", _variant_rows(results)))
    return Report(variants_headline(result), blocks, method=VARIANTS)


def variants_headline(result: Variants) -> str:
    """How many variants fool the eye, and how many the tokenizer cannot tell apart."""
    hidden, merged = len(result.same_look_other_ids), len(result.other_look_same_ids)
    if not result.changing:
        return "None of the variants changes this text."
    return (
        f"Of {count(len(result.changing), 'other way')} to write this, {hidden or 'none'} "
        f"{_agree(hidden, 'look')} the same but {_agree(hidden, 'get')} different tokens from "
        f"{names.short(result.tokenizer)}. {merged or 'None'} {_agree(merged, 'look')} different "
        f"but {_agree(merged, 'get')} the same tokens."
    )


def _agree(number: int, verb: str) -> str:
    return verb if number > 1 else verb + "s"


def of_twins(twins: Twins, groups: Sequence[TwinGroup], printed: int | None = None) -> Report:
    """The first groups as cards, then a table for each rule, `printed` rows long in a terminal."""
    blocks: list[Block] = [markup.twin_cards(groups[:_MOST_CARDS])]
    if not groups:
        blocks.append(Note("No group matches. Choose other rules, or change the search.", "info"))
    for rule, size in Counter(group.rule for group in groups).items():
        rows = [
            {
                "Entries": "  ".join(f"“{visible(text, spaces=True)}”" for text in group.texts),
                "Ids": " ".join(map(str, group.ids)),
                "Differ by": group.difference,
            }
            for group in groups
            if group.rule == rule
        ]
        blocks.append(Sentence(f"{RULES[rule]}: {count(size, 'group')}"))
        blocks.append(Table(f"twins-{rule}", rows, printed=printed))
    return Report(_twins_headline(twins), blocks, method=TWINS)


def _twins_headline(twins: Twins) -> str:
    """How many tokens have a twin, under the rules that were tried."""
    alike = {i for g in twins.groups if g.rule in ("nfkc", "confusable") for i in g.ids}
    twinned = {i for group in twins.groups for i in group.ids}
    tokens = f"of the {twins.entries:,} tokens of {names.short(twins.tokenizer)}"
    *ways, last = (_DIFFERS_IN[rule] for rule in twins.rules)
    twin = f"a twin that differs only in {', '.join(ways)}{' or ' if ways else ''}{last}"
    if not twinned:
        return f"None {tokens} has {twin}."
    some = 0 < len(alike) < len(twinned)
    looks = f" For {len(alike):,}, it is a character's form or a look-alike." if some else ""
    return f"{len(twinned):,} {tokens} have {twin}.{looks}"


def finding_rows(audit: Audit) -> list[Row]:
    """A row for each listed finding, with a column for each tokenizer."""
    return [
        {
            "No.": number + 1,
            "At": finding.start,
            "Severity": finding.severity,
            "Kind": KINDS[finding.kind],
            "What": finding.message,
            **{
                heading: row.effects[number].summary
                for heading, row in zip(audit.headings, audit.measured, strict=True)
            },
        }
        for number, finding in enumerate(audit.listed)
    ]


def _ask(label: str, text: str, variant: str) -> Link:
    return Link(label, "ask", ask_settings(text, versus=variant))


def change_rows(changes: Iterable[Change]) -> list[Row]:
    """A row for each repair."""
    return [
        {
            "At": change.start,
            "Kind": KINDS[change.kind],
            "Before": excerpt(change.before),
            "After": excerpt(change.after).replace(" ", "·") or "(removed)",
            "Characters replaced": characters.names(change.before),
        }
        for change in changes
    ]


def _variant_rows(results: Sequence[Variants]) -> list[Row]:
    """The original and each variant that changes it, with a column for each tokenizer."""

    def cell(outcome: Outcome) -> str:
        changed = f"{count(len(outcome.ids), 'token')}, {outcome.changed:,} changed"
        return "same tokens" if outcome.same_ids else changed

    headings = names.short_names([result.tokenizer for result in results])
    original = {
        "Variant": "Original",
        "Looks": "",
        **{h: count(len(r.ids), "token") for h, r in zip(headings, results, strict=True)},
        "Text": excerpt(results[0].text, 60),
    }
    return [original] + [
        {
            "Variant": outcomes[0].variant.title,
            "Looks": LOOKS[outcomes[0].variant.look],
            **dict(zip(headings, map(cell, outcomes), strict=True)),
            "Text": _first_change(outcomes[0]),
        }
        for outcomes in zip(*(result.changing for result in results), strict=True)
    ]


def _first_change(outcome: Outcome) -> str:
    """The variant's text from just before its first edit."""
    first = outcome.variant.map.edits[0].new_start
    start = first - 12 if first > 20 else 0
    return ("…" if start else "") + excerpt(outcome.variant.text[start:], 60)


def audit_payload(result: Audit) -> Row:
    """The listed findings, each with every tokenizer's effect."""
    findings = [
        {
            "kind": finding.kind,
            "start": finding.start,
            "end": finding.end,
            "severity": finding.severity,
            "message": finding.message,
            "replacement": finding.replacement,
            "hidden": finding.hidden,
            "effects": [
                {
                    "tokenizer": row.tokenizer,
                    "fate": row.effects[number].fate,
                    "ids": row.effects[number].ids,
                    "extra_tokens": row.effects[number].extra,
                }
                for row in result.measured
            ],
        }
        for number, finding in enumerate(result.listed)
    ]
    return {"findings": findings}


def cleaned_payload(cleaned: Cleaned) -> Row:
    """The cleaned text and every change."""
    changes = [
        {"kind": c.kind, "start": c.start, "end": c.end, "before": c.before, "after": c.after}
        for c in cleaned.changes
    ]
    return {"cleaned": {"text": cleaned.text, "changes": changes, "remaining": cleaned.remaining}}


def variants_payload(results: Sequence[Variants]) -> Row:
    """Each variant, with its ids under every tokenizer."""
    return {
        "variants": [
            {
                "name": outcomes[0].variant.name,
                "text": outcomes[0].variant.text,
                "look": outcomes[0].variant.look,
                "results": [
                    {"tokenizer": result.tokenizer, "ids": o.ids, "same_ids": o.same_ids}
                    for result, o in zip(results, outcomes, strict=True)
                ],
            }
            for outcomes in zip(*(result.outcomes for result in results), strict=True)
        ]
    }


def twins_payload(twins: Twins, groups: Iterable[TwinGroup]) -> Row:
    """Some or all of a vocabulary's groups."""
    return {
        "tokenizer": twins.tokenizer,
        "groups": [{"rule": g.rule, "ids": g.ids, "texts": g.texts} for g in groups],
    }
