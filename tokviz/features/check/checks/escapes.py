"""`literal_escape`: a typed backslash and `n` or `t`, where a line break or a tab was meant."""

import re
from collections.abc import Iterator

from tokviz.base.phrases import count
from tokviz.features.check.checks.draft import Draft, columns
from tokviz.prompts.filled import Prompts
from tokviz.prompts.templates.slots import Edit, apply_edits
from tokviz.prompts.templates.structure import data_spans
from tokviz.text.visible import excerpt

_ESCAPE = re.compile(r"(?<!\\)(?:\\r)?\\[nt]")
_LATEX = "nabla|ne[gq]?|newline|not|notin|nu|tanh?|tau|text[a-z]*|tfrac|theta|tilde|times|top?"
# Where a backslash is meant: code, an escape that is spoken of, LaTeX, and a Windows path.
_MEANT = re.compile(
    rf"`[^`\n]*`|([\"'“‘(])(?:\\[rnt])+[\"'”’)]|\\(?:{_LATEX})\b"
    r"|\b[C-Fc-f]:\\\w\w\S*|(?<!\S)(?=\S{0,200}?\\[^\W\dnrt])\S+"
)


def find(prompts: Prompts) -> Iterator[Draft]:
    """In the template's own text, and in each slot's values."""
    skeleton = prompts.skeleton
    if edits := [e for e in _repairs(skeleton.text) if skeleton.source(e.start, e.end)]:
        typed = skeleton.text[edits[0].start : edits[0].end]
        message = (
            f"The model gets {typed} as a backslash and a letter, not as a "
            f"{'tab' if edits[0].text == chr(9) else 'line break'} ({count(len(edits), 'place')})."
        )
        remedy = "Use real white space"
        yield Draft(
            "literal_escape", message, edits[0][:2], None, None, remedy, edits, severity="note"
        )
    for column in columns(prompts):
        values = column.values
        if rows := [row for row in column.matching(_ESCAPE) if _repairs(values[row])]:
            yield Draft(
                "literal_escape",
                f"The value for “{excerpt(column.name)}” has a typed escape in place of white "
                "space.",
                column.span,
                rows,
                column.focus(rows[0], _repairs(values[rows[0]])[0][:2]),
                "Use real white space in the values",
                swaps=column.swaps(rows, lambda value: apply_edits(value, _repairs(value))),
                severity="note",
            )


def _repairs(text: str) -> list[Edit]:
    r"""An edit for each escape that stands for white space.

    >>> _repairs(r"Hi.\nGo"), _repairs(r'Open C:\new, end with "\n", and find \theta')
    ([Edit(start=3, end=5, text='\n')], [])
    """
    if not (matches := list(_ESCAPE.finditer(text))):
        return []
    meant = bytearray(len(text))
    for start, end in [*data_spans(text), *map(re.Match.span, _MEANT.finditer(text))]:
        meant[start:end] = b"\1" * (end - start)
    typed = [match for match in matches if not meant[match.start()]]
    return [Edit(*match.span(), "\t" if match[0][-1] == "t" else "\n") for match in typed]
