"""A file's bytes in blocks, from a path, an upload or a pipe, unpacked if it is a gzip."""

import io
import os
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.limits import MIB


@dataclass(frozen=True)
class Folder:
    """An uploaded folder: each file's path inside it, and its bytes."""

    files: tuple[tuple[str, bytes], ...] = field(repr=False)


Source = Path | bytes | BinaryIO | Folder

BLOCK = 2**18
GZIP = b"\x1f\x8b"
_RATIO_FROM = 16 * MIB  # a small file of repeated lines packs very well, and does no harm


def size_of(source: Source) -> int:
    """The bytes in an upload. A path or a stream holds none in memory."""
    if isinstance(source, Folder):
        return sum(len(content) for _, content in source.files)
    return len(source) if isinstance(source, bytes) else 0


def is_pipe(source: Source) -> bool:
    """Whether it can be read only once: a stream, or a path to one, such as /dev/stdin."""
    if isinstance(source, Path):
        return not (source.is_file() or source.is_dir())
    return not isinstance(source, bytes | Folder)


class Blocks:
    """One pass over a source. `done` is the share read, or 0 where the size is not known."""

    def __init__(self, source: Source, name: str | None = None) -> None:
        self._source = source
        self.name = name or (str(source) if isinstance(source, Path) else "The file")
        self.gzip = False
        self._size = self._read = 0
        self._blocks = self._from_source()

    @cached_property
    def first(self) -> bytes:
        """The first block, which tells what kind of file this is. Iterating still gives it."""
        return next(self._blocks, b"")

    @property
    def path(self) -> Path | None:
        """The file on disk that holds just these bytes, if there is one."""
        source = self._source
        return (
            source
            if isinstance(source, Path) and os.path.isfile(source) and not self.gzip
            else None
        )

    def whole(self) -> bytes:
        """Every byte, for a format that cannot be read from its start alone."""
        content = io.BytesIO()
        for block in self:
            content.write(block)
            limits.WHOLE_FILE.check(content.tell(), self.name)
        return content.getvalue()

    @property
    def done(self) -> float:
        return self._read / self._size if self._size else 0.0

    def __iter__(self) -> Iterator[bytes]:
        return chain([self.first], self._blocks)

    def _from_source(self) -> Iterator[bytes]:
        try:
            with self._open() as stream:
                yield from self._unpacked(stream)
        except FileNotFoundError:
            raise TokvizError(f"{self.name} does not exist. Check the path.") from None
        except IsADirectoryError:
            raise TokvizError(f"{self.name} is a folder. Name a file in it.") from None
        except OSError as error:
            raise TokvizError(
                f"{self.name} cannot be read ({error.strerror}). Check the path and its rights."
            ) from None

    def _open(self) -> AbstractContextManager[BinaryIO]:
        if isinstance(self._source, Path):
            return self._source.open("rb")
        if isinstance(self._source, bytes):
            return io.BytesIO(self._source)
        if isinstance(self._source, Folder):
            raise IsADirectoryError
        return nullcontext(self._source)

    def _unpacked(self, stream: BinaryIO) -> Iterator[bytes]:
        if stream.seekable():
            start = stream.tell()
            self._size = stream.seek(0, io.SEEK_END) - start
            stream.seek(start)
        first = stream.read(BLOCK)
        self.gzip = first.startswith(GZIP)
        if not self.gzip:
            yield from self._raw(first, stream)
            return
        if stream.seekable():
            # Unpacking is quick beside what follows, so a bomb or a cut-off file is refused first.
            for _ in self._inflate(self._raw(first, stream)):
                pass
            stream.seek(start + len(first))
        yield from self._inflate(self._raw(first, stream))

    def _raw(self, first: bytes, stream: BinaryIO) -> Iterator[bytes]:
        self._read = 0
        for block in chain([first], iter(partial(stream.read, BLOCK), b"")):
            self._read += len(block)
            yield block

    def _inflate(self, packed: Iterator[bytes]) -> Iterator[bytes]:
        damaged = TokvizError(f"{self.name} is a damaged or cut-off gzip. Copy or pack it again.")
        member, size = zlib.decompressobj(wbits=31), 0
        for rest in packed:
            while rest := rest.lstrip(b"\0") if member.eof else rest:
                if member.eof:  # gzips that were joined end to end are one gzip
                    member = zlib.decompressobj(wbits=31)
                try:
                    block = member.decompress(rest, BLOCK)
                except zlib.error:
                    raise damaged from None
                rest = member.unused_data if member.eof else member.unconsumed_tail
                size += len(block)
                limits.GZIP_SIZE.check(size, f"{self.name}, unpacked")
                if size > _RATIO_FROM:
                    limits.GZIP_RATIO.check(size // self._read, f"{self.name}, unpacked")
                if block:
                    yield block
        if not member.eof:
            raise damaged
