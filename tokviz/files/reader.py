"""The one file reader: a whole text, or a stream of lines. `tables` builds rows on it.

A source is a path, uploaded bytes or an open binary stream, plain or gzip. The text is never
changed: only a byte-order mark is taken off, and, from a line, its ending.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from tokviz.base import limits
from tokviz.base.limits import Limit
from tokviz.files.decoding import Decoded
from tokviz.files.sources import Blocks, Source

_ANY_ENDING = re.compile(r"(\r\n|\r|\n)")
_new = tuple.__new__  # a named tuple's own constructor takes three times as long


@dataclass(frozen=True)
class WholeText:
    """A file's text exactly as saved, and the name of its encoding."""

    text: str
    encoding: str


def read_whole(
    source: Source,
    limit: Limit = limits.TEXT,
    name: str | None = None,
    encoding: str | None = None,
) -> WholeText:
    """Read a file of at most `limit` characters.

    >>> read_whole("Příliš žluťoučký\\r\\n".encode("cp1250"))
    WholeText(text='Příliš žluťoučký\\r\\n', encoding='Windows-1250')
    """
    blocks = Blocks(source, name)
    decoded = Decoded(blocks, encoding)
    pieces, length = [], 0
    for piece in decoded:
        pieces.append(piece)
        length += len(piece)
        if blocks.done < 1:
            limit.check(length, f"The start of {blocks.name}")
    limit.check(length, blocks.name)
    return WholeText("".join(pieces), decoded.encoding)


class Line(NamedTuple):
    """A line's number from 1, its text, and the ending that was taken off it."""

    number: int
    text: str
    ending: str


class Lines:
    """One pass over a file's lines, blank ones included, in constant memory.

    A line ends at LF or CR LF. A CR alone ends one only in a file where most lines end so.
    U+0085, U+2028 and the like never do.

    >>> [line.text for line in Lines(b"one \\r\\n\\ntwo")]
    ['one ', '', 'two']
    """

    def __init__(
        self, source: Source | Blocks, name: str | None = None, encoding: str | None = None
    ) -> None:
        self._blocks = source if isinstance(source, Blocks) else Blocks(source, name)
        self._decoded = Decoded(self._blocks, encoding)
        self._pieces = iter(self._decoded)
        self.name = self._blocks.name
        self._endings = ""

    @cached_property
    def start(self) -> str:
        """The first piece of the text. Iterating still gives its lines."""
        return next(self._pieces, "")

    @property
    def encoding(self) -> str:
        """The encoding's usual name."""
        return self._decoded.encoding

    @property
    def done(self) -> float:
        """The share of the file read so far."""
        return self._blocks.done

    @property
    def detected(self) -> list[str]:
        """What was found out about the bytes, in words."""
        mark = " with a byte-order mark" if self._decoded.marked else ""
        found = ["gzip"] if self._blocks.gzip else []
        found.append(self.encoding + mark)
        return [*found, f"{self._endings} line endings"] if "CR" in self._endings else found

    def __iter__(self) -> Iterator[Line]:
        number, rest = 0, ""
        roomy = limits.FILE_LINE.value // 4  # no character takes more than four bytes
        for piece in chain([self.start], self._pieces):
            if not piece:
                continue
            texts, endings, rest = self._split(rest + piece)
            for text, ending in zip(texts, endings, strict=True):
                number += 1
                if len(text) > roomy:
                    self._check_length(number, text)
                yield _new(Line, (number, text, ending))
            if len(rest) > roomy:
                self._check_length(number + 1, rest.removesuffix("\r"))
        if rest:
            text = rest.removesuffix("\r")
            yield Line(number + 1, text, rest[len(text) :])

    def _split(self, text: str) -> tuple[list[str], list[str], str]:
        """The whole lines in a text, their endings, and what is left over."""
        if not self._endings:
            pairs, feeds = text.count("\r\n"), text.count("\n")
            if text.count("\r", 0, -1) - pairs > feeds:
                self._endings = "CR"
            elif feeds:
                self._endings = "CR LF" if pairs else "LF"
        if self._endings == "CR":
            whole = text.removesuffix("\r")  # its LF may open the next piece
            *parts, rest = _ANY_ENDING.split(whole)
            return parts[::2], parts[1::2], rest + text[len(whole) :]
        *lines, rest = text.split("\n")
        if "\r" not in text:
            return lines, ["\n"] * len(lines), rest
        endings = ["\r\n" if line.endswith("\r") else "\n" for line in lines]
        return [line.removesuffix("\r") for line in lines], endings, rest

    def _check_length(self, number: int, text: str) -> None:
        size = len(text.encode(errors="replace"))
        limits.FILE_LINE.check(size, f"{self.name}, line {number}")
