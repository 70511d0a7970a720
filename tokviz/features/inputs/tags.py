"""Tags such as B-PER, and the entities that a run of them marks.

IOB1, IOB2, BIOES and BILOU are all read by one lenient rule. A tag with no prefix, such as PER,
counts as inside.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

OUTSIDE = "O"

_PREFIXED = re.compile(r"([BIESLUMbieslum])[-_](\S(?:.*\S)?)")
_SUFFIXED = re.compile(r"(\S+)[-_]([BIES])")
_IN_FEATURES = re.compile(r"(?:^|\|)(?:NER|ner|NE|name)=([^|]+)")  # as CoNLL-U's last column has it


class Sentence(NamedTuple):
    """Words with a tag each, and the line that each is on. `file` is named only in a folder."""

    words: tuple[str, ...]
    tags: tuple[str, ...]
    lines: tuple[int, ...]
    file: str = ""


class Entity(NamedTuple):
    """A type, and the positions from `start` up to `end` that it covers."""

    type: str
    start: int
    end: int


@lru_cache(maxsize=2**12)
def standard(cell: str) -> str | None:
    """A tag in its usual spelling, or None for a cell that is neither O nor prefixed.

    >>> [standard(cell) for cell in ("b_PER", "PER-I", "o", "SpaceAfter=No|NER=B-LOC", "NOUN")]
    ['B-PER', 'I-PER', 'O', 'B-LOC', None]
    """
    if feature := _IN_FEATURES.search(cell):
        cell = feature[1]
    if cell in ("O", "o", "B", "I"):
        return cell.upper()
    if match := _PREFIXED.fullmatch(cell):
        return f"{match[1].upper().replace('M', 'I')}-{match[2]}"
    match = _SUFFIXED.fullmatch(cell)
    return f"{match[2]}-{match[1]}" if match else None


@lru_cache(maxsize=2**12)
def parts(tag: str) -> tuple[str, str]:
    """A tag's prefix and type.

    >>> parts("B-creative-work"), parts("NOUN"), parts("B")
    (('B', 'creative-work'), ('', 'NOUN'), ('B', ''))
    """
    if tag in ("B", "I") or (tag[1:2] == "-" and tag[0] in "BIESLU"):
        return tag[0], tag[2:]
    return "", tag


def with_prefix(tag: str, prefix: str) -> str:
    """The tag of the same type with another prefix. One that has none stays as it is."""
    return prefix + tag[1:] if parts(tag)[0] else tag


def entities(tags: Sequence[str]) -> list[Entity]:
    """An entity begins at B, or wherever the one before cannot go on.

    >>> [tuple(entity) for entity in entities(["B-PER", "I-PER", "B-PER", "O", "I-LOC"])]
    [('PER', 0, 2), ('PER', 2, 3), ('LOC', 4, 5)]
    """
    found: list[Entity] = []
    open_type = None
    for at, tag in enumerate(tags):
        prefix, kind = parts(tag)
        if tag == OUTSIDE:
            open_type = None
            continue
        if kind == open_type and prefix not in ("B", "S", "U"):
            found[-1] = found[-1]._replace(end=at + 1)
        else:
            found.append(Entity(kind, at, at + 1))
        open_type = None if prefix in ("E", "L", "S", "U") else kind
    return found
