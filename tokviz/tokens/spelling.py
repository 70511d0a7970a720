"""How vocabularies spell text: the byte alphabet, word markers and byte tokens."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tokviz.text.visible import visible

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_SHIFTED = [byte for byte in range(256) if byte not in _PRINTABLE]
# Byte-level vocabularies write printable bytes as themselves, and move the rest up to U+0100.
ALPHABET = {b: chr(b) for b in _PRINTABLE} | {b: chr(256 + i) for i, b in enumerate(_SHIFTED)}
_BYTES = {letter: byte for byte, letter in ALPHABET.items()}
_BYTE_TOKEN = re.compile(r"<0x([0-9A-Fa-f]{2})>")
_TYPED_SPACE = re.compile(r" (?![0-9A-F]{2}(?: [0-9A-F]{2})*⟩)")
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")


@dataclass(frozen=True)
class Spelling:
    """The conventions of one vocabulary."""

    byte_level: bool = False
    byte_fallback: bool = False
    space_marker: str = ""
    continuation: str = ""
    word_end: str = ""

    def to_bytes(self, piece: str) -> bytes:
        """The bytes that a piece stands for.

        >>> Spelling(byte_level=True).to_bytes("Ġcaf"), Spelling(continuation="##").to_bytes("##er")
        (b' caf', b'er')
        """
        if self.byte_fallback and (match := _BYTE_TOKEN.fullmatch(piece)):
            return bytes.fromhex(match[1])
        piece = piece.removeprefix(self.continuation).removesuffix(self.word_end) or piece
        if self.byte_level:
            try:
                return bytes(map(_BYTES.__getitem__, piece))
            except KeyError:
                return piece.encode()
        return (piece.replace(self.space_marker, " ") if self.space_marker else piece).encode()


def to_alphabet(data: bytes) -> str:
    """Bytes as a byte-level vocabulary writes them.

    >>> to_alphabet(b" a")
    'Ġa'
    """
    return data.decode("latin-1").translate(ALPHABET)


def label(data: bytes) -> str:
    """Bytes as readable text, with any part of a character in hex.

    >>> label(b" \\xf0\\x9f"), label("é".encode())
    (' ⟨F0 9F⟩', 'é')
    """

    def in_hex(match: re.Match[str]) -> str:
        return "⟨" + match[0].encode(errors="surrogateescape").hex(" ").upper() + "⟩"

    return _STRAY_BYTES.sub(in_hex, data.decode(errors="surrogateescape"))


def shown(label: str) -> str:
    """A label with its spaces made visible, except those between hex bytes.

    >>> shown(" ⟨F0 9F⟩")
    '·⟨F0 9F⟩'
    """
    return _TYPED_SPACE.sub("·", visible(label))


def spelled(labels: Iterable[str]) -> str:
    """A split on one line.

    >>> spelled([" ec", "om"])
    '·ec | om'
    """
    return " | ".join(map(shown, labels))
