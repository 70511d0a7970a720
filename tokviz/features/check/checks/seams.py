"""`seam`: one token that holds both value text and template text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tokviz.features.check.checks.cuts import Cutter
from tokviz.features.check.checks.draft import Column, Draft, trial
from tokviz.features.check.findings import Swaps
from tokviz.prompts.filled import Prompts
from tokviz.prompts.templates.slots import Edit, Span
from tokviz.prompts.templates.structure import data_spans
from tokviz.text.visible import excerpt

Edge = tuple[int, int]  # a slot's number, and 0 for its start or 1 for its end

_TRIED_ON = 40  # rows that a fix is tried on
_MOST = 12  # seams that are reported at once
_QUOTES = [('"""', '"""'), ('"', '"'), ("'", "'"), ("`", "`"), ("“", "”"), ("(", ")"), ("[", "]")]
# In an address, a path, a name in code or emphasis, a gap would change the meaning.
_UNBREAKABLE = re.compile(r"(?<!<)/|[\\@*_=`$#]")
_QUOTE_MARKS = "\"'“”‘’«»"
_REACH = 60  # characters on each side of a slot in which its word is looked for


def find(prompts: Prompts) -> Iterator[Draft]:
    """Each edge of a slot that a token crosses, in any row."""
    # The word that stands in for a function's result is no real value.
    order = prompts.skeleton.order
    crossed = sorted(one for one in crossings(prompts).items() if not order[one[0][0]].unread)
    data = data_spans(prompts.skeleton.text) if crossed else []
    lines = [seam for seam in crossed if _ends_a_line(prompts, *seam)]
    others = [seam for seam in crossed if not _ends_a_line(prompts, *seam)]
    for edge, rows in others[:_MOST]:
        yield _seam(prompts, edge, rows, data)
    for edge, rows in lines[:_MOST]:
        seam = _seam(prompts, edge, rows, [(0, len(prompts.skeleton.text))])
        message = f"{seam.message} Ordinary text is cut in the same way, so it does little harm."
        yield replace(seam, message=message, severity="note")


def _ends_a_line(prompts: Prompts, edge: Edge, rows: Sequence[int]) -> bool:
    """Whether a seam is only a value's last punctuation with the line break after it."""
    number, side = edge
    if not side or not prompts.skeleton.literals[number + 1].startswith("\n"):
        return False
    values = Column(prompts, number).values
    return not any(values[row][-1].isspace() for row in rows)


def _seam(prompts: Prompts, edge: Edge, rows: Sequence[int], data: Sequence[Span]) -> Draft:
    column, side = Column(prompts, edge[0]), edge[1]
    at = prompts.spans(rows[0])[edge[0]][side]
    tokens = prompts.tokens(rows[0])
    label = next((token.label for token in tokens if token.start < at < token.end), "")
    in_data = any(start <= column.span[0] < end for start, end in data)
    remedy, edits, swaps = _best_fix(column, edge, rows, in_data)
    message = (
        f"The {('start', 'end')[side]} of the value for “{excerpt(column.name)}” and the "
        f"template text {('before', 'after')[side]} it become one token, such as "
        f"“{excerpt(label)}”."
    )
    return Draft("seam", message, column.span, rows, (at, at), remedy, edits, swaps, side=side)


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


def _best_fix(
    column: Column, edge: Edge, rows: Sequence[int], in_data: bool
) -> tuple[str, list[Edit], Swaps]:
    """The first of the gentlest changes that leaves the fewest of these seams, if any helps."""
    prompts, sample = column.prompts, rows[:: max(1, len(rows) // _TRIED_ON)]
    best: tuple[str, list[Edit], bool] = ("", [], False)
    fewest = len(sample)
    for remedy, edits, trim in _candidates(column, edge[1], in_data):
        swaps = column.swaps(sample, str.strip) if trim else {}
        is_own = all(prompts.skeleton.source(edit.start, edit.end) for edit in edits)
        if not is_own or (trim and not swaps):
            continue
        tried = trial(prompts, sample, edits, swaps)
        if (left := len(crossings(tried).get(edge, ()))) < fewest:
            best, fewest = (remedy, edits, trim), left
        if not fewest:
            break
    return best[0], best[1], column.swaps(rows, str.strip) if best[2] else {}


def _candidates(column: Column, side: int, in_data: bool) -> Iterator[tuple[str, list[Edit], bool]]:
    """Each is its wording, its edits, and whether the values are trimmed too."""
    text, (start, end) = column.prompts.skeleton.text, column.span
    yield "Trim the white space around the values", [], True
    if in_data:
        return
    for opening, closing in _QUOTES:
        left, right = start - len(opening), end + len(closing)
        quoted = text.endswith(opening, 0, start) and text.startswith(closing, end)
        # The quotes of a string in code, and the brackets of a link, are syntax, and must stay.
        is_syntax = text.startswith((",", "}", ")", "]", "("), right) or text.endswith(
            ("=", "]"), 0, left
        )
        if quoted and not is_syntax:
            edits = [Edit(left, start, ""), Edit(end, right, "")]
            yield f"Remove the {opening}…{closing} around the slot", edits, False
            break
    if not _takes_a_gap(text, start, side):
        return
    at = (start, end)[side]
    for trim in (False, True):
        for gap, name in ((" ", "space"), ("\n", "line break")):
            remedy = f"Put a {name} {('before', 'after')[side]} the slot"
            yield f"{remedy}, and trim the values" if trim else remedy, [Edit(at, at, gap)], trim


def _takes_a_gap(text: str, mark: int, side: int) -> bool:
    """Whether white space on one side of a slot would leave the meaning as it is.

    >>> _takes_a_gap("two Xs", 4, 1), _takes_a_gap("see a.org/X", 10, 0), _takes_a_gap("X\\n", 0, 1)
    (True, False, False)
    """
    before = re.split(r"[\s>]", text[max(mark - _REACH, 0) : mark])[-1]
    after = re.split(r"[\s<]", text[mark + 1 : mark + _REACH])[0]
    neighbour = text[mark + 1 : mark + 2] if side else text[mark - 1 : mark]
    if neighbour in _QUOTE_MARKS + "\r\n" or (side and neighbour in ".,;:!?"):
        return False
    return not _UNBREAKABLE.search(before + after)
