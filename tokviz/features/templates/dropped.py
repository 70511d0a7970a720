"""Text that stands in a file of messages, and that its parser leaves out without an error."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tokviz.features.templates.skeleton import Span
from tokviz.text.visible import excerpt

_COMMENT_AFTER = re.compile(r"[ \t]+(#[^\r\n]*)")
_COMMENT_ABOVE = re.compile(r"[\r\n][ \t]*(#[^\r\n]*)[\r\n]\s*\Z")
_NO_FIELD_AFTER = re.compile(r"[ \t]*(,\s*[^\s:,#{}][^:,{}]*)[,}]")  # inside { }
_INDENT = re.compile(r"[\r\n]( +)\S")
_LINE = re.compile(r"(?:\r\n?|\n)( *)([^\r\n]*)")
_HEADING = re.compile(r"#+ ")
_OPENS_A_BLOCK = re.compile(r"(?:#+|[-*]|\d\.) ")
_REACH = 1000  # characters before a text in which a comment is looked for


class Dropped(NamedTuple):
    """Its span in the file, and why it is left out. `meant` if its author may well want that."""

    span: Span
    reason: str
    meant: bool = False


def overwritten(span: Span, text: str) -> Dropped:
    """A string whose field, or one around it, is written again."""
    return Dropped(
        span,
        f"“{excerpt(text)}” is left out: a field is written twice, and only the last one counts. "
        "Remove one, or begin a new message between them.",
    )


def around_unquoted(span: Span, source: str) -> Iterator[Dropped]:
    """What YAML cuts from either end of a text that has no quotes.

    >>> [(one.span, one.meant) for one in around_unquoted((3, 8), "a: Order #12 is late")]
    [((9, 20), False)]
    """
    start, end = span
    if above := _COMMENT_ABOVE.search(source, max(start - _REACH, 0), start):
        yield _cut(above, "a comment", "Write | after the field's colon.")
    if after := _COMMENT_AFTER.match(source, end):
        cut = _cut(after, "a comment", "Put quotes around all that the model should get.")
        yield cut._replace(meant=not after[1][1:2].strip())
    elif after := _NO_FIELD_AFTER.match(source, end):
        yield _cut(after, "another field", "Put quotes around all that the model should get.")


def in_folded(span: Span, source: str) -> Iterator[Dropped]:
    """The first line break that YAML's `>` takes from a Markdown heading or list.

    >>> [one.span for one in in_folded((0, 22), ">\\n  Rules:\\n  - be kind")]
    [(10, 13)]
    """
    if not (indent := _INDENT.search(source, *span)):
        return
    for above, below in pairwise(_LINE.finditer(source, indent.start(), span[1])):
        joined = above[1] == below[1] == indent[1] and above[2] and below[2]
        if joined and (_HEADING.match(above[2]) or _OPENS_A_BLOCK.match(below[2])):
            reason = (
                f"YAML's > joins “{excerpt(below[2])}” to the line above. To keep the lines of a "
                "heading or a list, write | in its place."
            )
            yield Dropped((above.end(), below.start(2)), reason, meant=True)
            return


def _cut(match: re.Match[str], taken_for: str, remedy: str) -> Dropped:
    reason = f"YAML takes “{excerpt(match[1].strip())}” for {taken_for}, not for text. {remedy}"
    return Dropped(match.span(1), reason)
