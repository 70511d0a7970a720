"""The head of a GGUF file: its settings, by key. The weights that follow are never read.

The layout is in ggml's docs/gguf.md: a magic word, a version, two counts, then keys and values.
"""

import struct
from typing import Any, BinaryIO

from tokviz.base import limits
from tokviz.base.errors import TokvizError

MAGIC = b"GGUF"

_STRING, _ARRAY = 8, 9
# Every other type of value, by its number, as `struct` writes it.
_NUMBERS = {
    0: "B",
    1: "b",
    2: "H",
    3: "h",
    4: "I",
    5: "i",
    6: "f",
    7: "?",
    10: "Q",
    11: "q",
    12: "d",
}


def read_head(file: BinaryIO, name: str) -> dict[str, Any]:
    """Every key and its value. The file is left at the end of them."""
    reader = _Reader(file, name)
    reader.take(len(MAGIC))
    version = reader.take(4)
    if version[0] == 0:  # the small number is at the other end: a big-endian file
        reader.order = ">"
    [number] = struct.unpack(reader.order + "I", version)
    if number not in (2, 3):
        raise TokvizError(
            f"{name} is in version {number} of GGUF, and only versions 2 and 3 can be read. "
            "Use a newer copy of the model, or its original tokenizer."
        )
    _tensors, keys = reader.numbers("Q", 2)
    try:
        return {reader.string(): reader.value(*reader.numbers("I")) for _ in range(keys)}
    except (KeyError, RecursionError, UnicodeDecodeError):
        raise TokvizError(f"The head of {name} is damaged. Download the file again.") from None


class _Reader:
    """Takes values off a file. A damaged length cannot make it read past the limit."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.file, self.name = file, name
        self.order = "<"
        self.room = limits.TOKENIZER_FILE.value

    def take(self, count: int) -> bytes:
        self.room -= count
        if self.room < 0:
            raise TokvizError(
                f"The head of {self.name} is damaged, or is over the limit of "
                f"{limits.TOKENIZER_FILE.value // limits.MIB} MiB. Download the file again, or "
                "use the model's original tokenizer."
            )
        data = self.file.read(count)
        if len(data) < count:
            raise TokvizError(
                f"{self.name} ends in the middle of its tokenizer. Let its download finish, or "
                "download it again."
            )
        return data

    def numbers(self, code: str, count: int = 1) -> tuple[Any, ...]:
        data = self.take(count * struct.calcsize(code))
        return struct.unpack(f"{self.order}{count}{code}", data)

    def string(self) -> str:
        [length] = struct.unpack(self.order + "Q", self.take(8))
        return self.take(length).decode()

    def value(self, kind: int) -> Any:
        if kind == _STRING:
            return self.string()
        if kind != _ARRAY:
            return self.numbers(_NUMBERS[kind])[0]
        [kind], [count] = self.numbers("I"), self.numbers("Q")
        if kind in _NUMBERS:
            return list(self.numbers(_NUMBERS[kind], count))
        return [self.value(kind) for _ in range(count)]
