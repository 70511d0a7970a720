"""Comparisons of tokenizers as JSON and table rows."""

from typing import Any

from tokviz.features.versions.diff import ALTERED, Diff
from tokviz.features.versions.fit import Fit
from tokviz.text.visible import visible
from tokviz.tokens.identity.parts import PARTS

Row = dict[str, Any]


def diff_json(found: Diff) -> Row:
    """The counts are null where a fingerprint, which keeps no pieces, cannot give them."""
    counts = {
        kind: None if found.entries is None else len(getattr(found.entries, kind))
        for kind in ("added", "removed", "moved")
    }
    return {
        "identical": found.identical,
        **counts,
        "findings": _findings(found),
        "not_compared": found.not_compared,
        "examples": [
            {"text": e.text, "old_ids": e.old_ids, "new_ids": e.new_ids} for e in found.examples
        ],
    }


def fit_json(found: Fit) -> Row:
    """What `diff --model --json` prints."""
    return {"fits": found.fits, "ids": found.ids, "rows": found.rows, "findings": _findings(found)}


def part_rows(found: Diff) -> list[Row]:
    """Every part: those that differ, then those that are the same, then the rest."""
    changed = {finding.kind: finding.how for finding in found.findings}
    results = [
        *((part, "differs") for part in PARTS if part in changed),
        *((part, "same") for part in found.compared if part not in changed),
        *((part, "not compared") for part in found.not_compared),
    ]
    return [
        {"part": PARTS[part].title, "result": result, "change": changed.get(part, "")}
        for part, result in results
    ]


def entry_rows(found: Diff) -> list[Row]:
    """Every added, removed and moved entry."""
    return [
        {"change": kind, "piece": piece, "old id": old, "new id": new}
        for kind in ("added", "removed", "moved")
        for piece, old, new in getattr(found.entries, kind, ())
    ]


def item_rows(found: Diff, part: str) -> list[Row]:
    """Every change to one long part, such as the merges."""
    groups = zip(("added", "removed", ALTERED[part]), found.items[part], strict=True)
    return [{"change": how, "item": item} for how, items in groups for item in items]


def example_rows(found: Diff) -> list[Row]:
    """Each text that encodes differently, with its pieces and ids on both sides."""

    def side(pieces: tuple[str, ...], ids: tuple[int, ...]) -> str:
        return " ".join(f"{visible(p, True)}({i})" for p, i in zip(pieces, ids, strict=True))

    return [
        {
            "text": visible(example.text, spaces=True),
            "old": side(example.old_pieces, example.old_ids) or "no token",
            "new": side(example.new_pieces, example.new_ids) or "no token",
        }
        for example in found.examples
    ]


def role_rows(found: Fit) -> list[Row]:
    """The special ids on each side."""
    return [
        {
            "token": role,
            "id in the tokenizer": "none" if own is None else str(own),
            "id in the model's config": ", ".join(map(str, theirs)) or "not stated",
        }
        for role, own, theirs in found.roles
    ]


def _findings(found: Diff | Fit) -> list[Row]:
    return [{"kind": f.kind, "severity": f.severity, "message": f.message} for f in found.findings]
