"""Bytes to text: which encoding a file has, and whether it is text at all."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from tokviz.base.errors import TokvizError
from tokviz.files.reading import Ambiguous
from tokviz.files.sources import Blocks
from tokviz.text.visible import excerpt

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAVE_AS = "Save it as CSV, JSON Lines or plain text."
_REPACK = "Unpack it, or pack it with gzip."
_SIGNATURES = {
    rb"PK\x03\x04": f"a zip archive, or an Excel or Word file. {_SAVE_AS}",
    rb"\xd0\xcf\x11\xe0": f"an Excel or Word file. {_SAVE_AS}",
    rb"%PDF-\d\.\d[\r\n]": f"a PDF. {_SAVE_AS}",
    rb"PAR1\x15": f"a Parquet file. {_SAVE_AS}",
    rb"\{\\rtf1": f"rich text (RTF). {_SAVE_AS}",
    rb"BZh\d1AY&SY": f"packed with bzip2. {_REPACK}",
    rb"\xfd7zXZ": f"packed with xz. {_REPACK}",
    rb"\x28\xb5\x2f\xfd": f"packed with zstd. {_REPACK}",
    rb"(?s).{257}ustar[\0 ]": "a tar archive. Unpack it, and give the files in it.",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
# What Windows-1252 makes of other encodings: runs of accented letters, and symbols inside words.
_NOT_WESTERN = re.compile(
    r"[À-ÿ]{4,}|[\x80-\U0010ffff]{6,}|[a-z][À-ÖØ-ÞŽŠŒŸ]"
    r"|[A-Za-z][¡-¬¯±-³µ¶¸¹¼-¿ƒ†‡ˆ‰˜][a-z]|[ƒ‚„][\x80-\U0010ffff]|\ufffd"
)
_LEGACY = ("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "big5", "cp949", "mac_roman")


def _whatwg(error: UnicodeError) -> tuple[str, int]:
    """Windows and browsers read the five unassigned bytes as the control with that number."""
    assert isinstance(error, UnicodeDecodeError)
    return chr(error.object[error.start]), error.start + 1


codecs.register_error("tokviz-whatwg", _whatwg)


class Decoded:
    """One pass over a file's text, in pieces, less a byte-order mark.

    A file that starts as ASCII is taken for UTF-8 until a byte shows otherwise, so `encoding` is
    final only at the end.
    """

    def __init__(self, blocks: Blocks, encoding: str | None = None) -> None:
        self._blocks, self._name = blocks, blocks.name
        self._given = _known(encoding) if encoding else None
        self._codec = "utf-8"
        self.marked = False

    @property
    def encoding(self) -> str:
        """The encoding's usual name, such as "UTF-16" or "Windows-1252"."""
        return _usual_name(self._codec)

    def __iter__(self) -> Iterator[str]:
        blocks = iter(self._blocks)
        head = self._start(next(blocks, b""))
        decoder = self._decoder()
        undecided = self._codec == "utf-8" and not (self._given or self.marked)
        line = 1
        for block in chain([head], blocks, [None]):
            try:
                text = decoder.decode(block or b"", block is None)
            except UnicodeDecodeError as error:
                if not undecided or _mostly_utf8(error.object):
                    raise self._damaged(error, line) from None
                self._codec, undecided = self._western(error.object), False
                decoder = self._decoder()
                text = decoder.decode(error.object)
            except UnicodeError:
                raise TokvizError(f"{self._name} is not {self.encoding}. Name another.") from None
            if block is head and _is_binary(text):
                raise self._binary()
            undecided = undecided and text.isascii()
            line += text.count("\n")
            yield text

    def _decoder(self) -> codecs.IncrementalDecoder:
        errors = "tokviz-whatwg" if self._codec == "cp1252" else "strict"
        return codecs.getincrementaldecoder(self._codec)(errors)

    def _start(self, head: bytes) -> bytes:
        """Settle what the first block can, and return it less its byte-order mark."""
        for signature, what in _SIGNATURES.items():
            if re.match(signature, head):
                raise TokvizError(f"{self._name} is {what}")
        for mark, codec in _MARKS:
            if head.startswith(mark):
                self._codec, self.marked = codec, True
                return head[len(mark) :]
        if self._given in ("utf-16", "utf-32"):
            self._codec = (self._given == "utf-16" and _utf16(head)) or self._given + "-le"
        elif self._given:
            self._codec = self._given
        elif wide := _utf16(head):
            self._codec = wide
        elif _is_binary(head.decode("latin-1")) or (b"\0" in head and not _decodes(head, "utf-8")):
            raise self._binary()
        return head

    def _western(self, data: bytes) -> str:
        """Windows-1252 if that gives Western text; any other old encoding is the user's call."""
        text = data.decode("cp1252", "replace")
        odd = sum(len(found) for found in _NOT_WESTERN.findall(text))
        if odd <= 0.1 * sum(byte > 127 for byte in data):
            return "cp1252"
        import charset_normalizer

        likely = [match.encoding for match in charset_normalizer.from_bytes(data)][:3]
        sample = next(line for line in data.splitlines() if not line.isascii())
        at = next(i for i, byte in enumerate(sample) if byte > 127)
        sample = sample[max(at - 12, 0) : at + 60]
        names = [c for c in dict.fromkeys([*likely, *_LEGACY]) if _decodes(data, c)] or ["cp1252"]
        choices = {f"{c}: {excerpt(sample.decode(c, 'ignore'), 30)}": c for c in names}
        raise Ambiguous(
            f"{self._name} is neither UTF-8 nor Western European text. Which encoding has it?",
            "encoding",
            choices,
            f"--encoding, perhaps {' or '.join(names[:3])}",
        )

    def _binary(self) -> TokvizError:
        return TokvizError(f"{self._name} is a binary file, not text. {_SAVE_AS}")

    def _damaged(self, error: UnicodeDecodeError, line: int) -> TokvizError:
        line += error.object[: error.start].decode(self._codec, "replace").count("\n")
        return TokvizError(
            f"{self._name}, line {line}: byte 0x{error.object[error.start]:02X} is not valid "
            f"{self.encoding}. Mend that line, or save the whole file again as UTF-8."
        )


def _known(encoding: str) -> str:
    try:
        b"a".decode(encoding, "ignore")  # refuses codecs that are not for text, such as base64
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError):
        raise TokvizError(
            f"There is no encoding {encoding!r}. Try utf-8, utf-16, cp1252 or shift_jis."
        ) from None


def _usual_name(codec: str) -> str:
    if codec.startswith("utf"):
        return codec.upper().removesuffix("-LE").removesuffix("-BE")
    return codec.replace("cp125", "Windows-125")


def _decodes(data: bytes, codec: str) -> bool:
    """Whether bytes are valid, but for a character that the end of the block may have cut."""
    try:
        codecs.getincrementaldecoder(codec)().decode(data)
    except UnicodeError:
        return False
    return True


def _is_binary(text: str) -> bool:
    """A few control characters are worth studying; more than one in twenty is not text."""
    return len(_CONTROL.findall(text)) > max(3, len(text) / 20)


def _utf16(head: bytes) -> str | None:
    """UTF-16 with no mark shows by its zero bytes, which are halves of ASCII characters."""
    zeros = head.count(0)
    if zeros < 2:
        return None
    if _decodes(head, "utf-8") and len(_CONTROL.findall(head.decode("latin-1"))) < len(head) / 10:
        return None
    plain = {}
    for codec in ("utf-16-le", "utf-16-be"):
        text = head.decode(codec, "ignore")
        if _decodes(head, codec) and not _is_binary(text):
            plain[codec] = len(re.findall(r"[\t\n\r -~]", text))
    best = max(plain, key=plain.__getitem__, default=None)
    return best if best and plain[best] >= max(2, zeros / 3) else None


def _mostly_utf8(data: bytes) -> bool:
    """Whether this is UTF-8 with some damage, which no other encoding would read rightly."""
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    whole = len(text) - len(text.encode("ascii", "ignore")) - broken
    # In Windows-1252, ß or a capital before a closing quotation mark is valid UTF-8 by chance.
    return whole - len(re.findall(rb"[\xc4-\xdf][\x85\x92-\x94\xab\xbb]", data)) >= broken
