"""`seam`: one token that holds both value text and template text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tokviz.features.templates.checks.cuts import Cutter
from tokviz.features.templates.checks.draft import Column, Draft, trial
from tokviz.features.templates.filling import Prompts
from tokviz.features.templates.findings import Swaps
from tokviz.features.templates.skeleton import Edit
from tokviz.text.visible import excerpt

Edge = tuple[int, int]  # a slot's number, and 0 for its start or 1 for its end

_TRIED_ON = 40  # rows that a fix is tried on
_MOST = 12  # seams that are reported at once
_QUOTES = [('"""', '"""'), ('"', '"'), ("'", "'"), ("`", "`"), ("“", "”"), ("(", ")"), ("[", "]")]


def find(prompts: Prompts) -> Iterator[Draft]:
    """Each edge of a slot that a token crosses, in any row."""
    for edge, rows in sorted(crossings(prompts).items())[:_MOST]:
        column, side = Column(prompts, edge[0]), edge[1]
        at = prompts.spans(rows[0])[edge[0]][side]
        tokens = prompts.tokenization(rows[0]).tokens
        label = next((token.label for token in tokens if token.start < at < token.end), "")
        remedy, edits, swaps = _best_fix(column, edge, rows)
        yield Draft(
            "seam",
            f"The {('start', 'end')[side]} of the value for {column.name!r} and the template text "
            f"{('before', 'after')[side]} it become one token, such as “{excerpt(label)}”.",
            column.span,
            rows,
            (at, at),
            remedy,
            edits,
            swaps,
        )


def crossings(prompts: Prompts) -> dict[Edge, list[int]]:
    """The rows in which a token crosses each edge between a value and the template's text."""
    found: dict[Edge, list[int]] = defaultdict(list)
    if not prompts.skeleton.marks:
        return found
    cutter = Cutter(prompts)
    for row in range(len(prompts.texts)):
        cuts = cutter(row)
        filled = [(n, *span) for n, span in enumerate(cuts.values) if span[0] < span[1]]
        for at, (number, start, end) in enumerate(filled):
            # Where two values touch, no template text is involved.
            if cuts.crosses(start) and (at == 0 or filled[at - 1][2] < start):
                found[number, 0].append(row)
            if cuts.crosses(end) and (at + 1 == len(filled) or filled[at + 1][1] > end):
                found[number, 1].append(row)
    return found


def _best_fix(column: Column, edge: Edge, rows: Sequence[int]) -> tuple[str, list[Edit], Swaps]:
    """The first of the gentlest changes that leaves the fewest of these seams, if any helps."""
    prompts, sample = column.prompts, rows[:: max(1, len(rows) // _TRIED_ON)]
    best: tuple[str, list[Edit], bool] = ("", [], False)
    fewest = len(sample)
    for remedy, edits, trim in _candidates(column, edge[1]):
        if not all(prompts.skeleton.source(edit.start, edit.end) for edit in edits):
            continue
        tried = trial(prompts, sample, edits, column.swaps(sample, str.strip) if trim else {})
        if (left := len(crossings(tried).get(edge, ()))) < fewest:
            best, fewest = (remedy, edits, trim), left
        if not fewest:
            break
    return best[0], best[1], column.swaps(rows, str.strip) if best[2] else {}


def _candidates(column: Column, side: int) -> Iterator[tuple[str, list[Edit], bool]]:
    """Each is its wording, its edits, and whether the values are trimmed too."""
    text, (start, end) = column.prompts.skeleton.text, column.span
    yield "Trim the white space around the values", [], True
    for opening, closing in _QUOTES:
        left, right = start - len(opening), end + len(closing)
        quoted = text.endswith(opening, 0, start) and text.startswith(closing, end)
        # The quotes of a JSON or code string are syntax, and must stay.
        if quoted and text[right : right + 1] not in (",", "}", ")", "]"):
            edits = [Edit(left, start, ""), Edit(end, right, "")]
            yield f"Remove the {opening}…{closing} around the slot", edits, False
            break
    at = (start, end)[side]
    for trim in (False, True):
        for gap, name in ((" ", "space"), ("\n", "line break")):
            remedy = f"Put a {name} {('before', 'after')[side]} the slot"
            yield f"{remedy}, and trim the values" if trim else remedy, [Edit(at, at, gap)], trim
