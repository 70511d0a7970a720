"""`invisible` and `unknown_token`: characters that the author cannot see, or the model read."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import regex

from tokviz.base.phrases import count
from tokviz.features.check.checks.draft import Column, Draft, columns
from tokviz.prompts.filled import Prompts
from tokviz.prompts.templates.slots import MARK, Edit, apply_edits
from tokviz.text.audit import Finding, audit
from tokviz.text.checks import bidi, invisible, spaces
from tokviz.text.visible import excerpt
from tokviz.tokens.tokenization import locate
from tokviz.tokens.tokenizer import Tokenizer

_UNSEEN_KINDS = ("invisible", "bidi", "odd_space")
_SUSPECT = regex.compile("|".join([invisible.SUSPECT, bidi.SUSPECT, spaces.SUSPECT]), regex.V1)
_PLAINER = str.maketrans("{}<>‘’“”–—`\\~^", "()()''\"\"--'/-*")
_MOST = 12  # different characters of a template that are reported at once


def unseen(prompts: Prompts) -> Iterator[Draft]:
    """What the Unicode audit finds unseen. Normal writing, such as French spacing, is a note."""
    text = MARK.sub("x", prompts.skeleton.text)
    alike: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    distinct = "".join(set(text))  # quicker to search than a long text
    for finding in _unseen_in(text) if _SUSPECT.search(distinct) else ():
        alike[text[finding.start : finding.end], finding.severity].append(finding)
    for first, *others in list(alike.values())[:_MOST]:
        also = f" It is in {count(len(others), 'more place')}." if others else ""
        yield Draft(
            "invisible",
            first.message + also,
            (first.start, first.end),
            remedy="Use plain white space" if first.replacement else "Remove it",
            edits=[_repair(finding) for finding in (first, *others)],
            severity=first.severity,
        )
    for column in columns(prompts):
        yield from _unseen_values(column)


def unknown_token(prompts: Prompts) -> Iterator[Draft]:
    """Text that the vocabulary cannot spell."""
    tok = prompts.tok
    if tok.unknown_id not in prompts.used:
        return
    remedy = "Use the nearest characters that it knows"
    edits = _respellings(MARK.sub(" ", prompts.skeleton.text), tok)
    if edits:
        lost = dict.fromkeys(prompts.skeleton.text[edit.start : edit.end] for edit in edits)
        message = (
            f"This tokenizer cannot spell “{excerpt(' '.join(lost))}”. The model gets the unknown "
            f"token in {count(len(edits), 'place')} of the template."
        )
        yield Draft("unknown_token", message, edits[0][:2], remedy=remedy, edits=edits)
    suspects = [row for row, ids in enumerate(prompts.ids) if tok.unknown_id in ids]
    explained = bool(edits)
    for column in columns(prompts):
        values = column.values
        # A value needs no second encoding when the prompt's unknown tokens can only be its own.
        rows = suspects
        if edits or len(prompts.skeleton.marks) > 1:
            encoded = tok.encode_batch([values[row] for row in suspects])
            rows = [
                row for row, ids in zip(suspects, encoded, strict=True) if tok.unknown_id in ids
            ]
        if rows:
            explained, value = True, values[rows[0]]
            start, end, _ = next(iter(_respellings(value, tok)), Edit(0, len(value), ""))
            yield Draft(
                "unknown_token",
                f"This tokenizer cannot spell “{excerpt(value[start:end])}” in the value for "
                f"“{excerpt(column.name)}”. The model gets the unknown token.",
                column.span,
                rows,
                column.focus(rows[0], (start, end)),
                remedy + ", or none",
                swaps=column.swaps(rows, lambda value: _respelled(value, tok).strip(" ")),
            )
    if not explained:
        message = "A value and the text beside it form a word that this tokenizer cannot spell."
        yield Draft("unknown_token", message, Column(prompts, 0).span, suspects)


def _unseen_in(text: str) -> list[Finding]:
    return [finding for finding in audit(text) if finding.kind in _UNSEEN_KINDS]


def _repair(finding: Finding) -> Edit:
    return Edit(finding.start, finding.end, finding.replacement or "")


def _unseen_values(column: Column) -> Iterator[Draft]:
    values = column.values
    suspects = "".join(filter(_SUSPECT.match, set("".join(values))))
    if not suspects:
        return
    candidates = column.matching(re.compile(f"[{re.escape(suspects)}]"))
    audited = lru_cache(maxsize=None)(_unseen_in)
    for severity in ("warning", "note"):

        def found(value: str, severity: str = severity) -> list[Finding]:
            return [finding for finding in audited(value) if finding.severity == severity]

        if rows := [row for row in candidates if found(values[row])]:
            first = found(values[rows[0]])[0]
            yield Draft(
                "invisible",
                f"In the value for “{excerpt(column.name)}”: {first.message}",
                column.span,
                rows,
                column.focus(rows[0], (first.start, first.end)),
                "Clean the values",
                swaps=column.swaps(rows, lambda v: apply_edits(v, map(_repair, found(v)))),
                severity=severity,
            )


def _respellings(text: str, tok: Tokenizer) -> list[Edit]:
    """An edit for each stretch of a text that becomes the unknown token."""
    ids, spans, _ = locate(text, tok)
    edits = []
    for token_id, (start, end) in zip(ids, spans, strict=True):
        if token_id == tok.unknown_id and (lost := text[start:end].strip()):
            start = text.index(lost, start)
            new = _respelled(lost, tok)
            edits.append(Edit(start, start + len(lost), "" if new == lost else new))
    return edits


def _respelled(text: str, tok: Tokenizer) -> str:
    typed = tok.added.get(tok.unknown_id or 0) if tok.unknown_id in tok.added else None
    return "".join([_nearest(character, tok) for character in text.replace(typed or "\0", "")])


@lru_cache(maxsize=2**14)
def _nearest(character: str, tok: Tokenizer) -> str:
    """A character if the tokenizer knows it; else a plainer one that it knows, or nothing."""
    bare = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    options = (character, character.translate(_PLAINER), bare, " " if character.isspace() else "")
    return next((text for text in options if tok.unknown_id not in tok.encode(text)), "")
