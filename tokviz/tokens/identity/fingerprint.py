"""A small, stored record of a tokenizer, by which a later change is noticed and named.

It is the same for files that differ only in JSON layout or format version. Besides the parts of
the tokenizer, it keeps the ids of some sample texts, which catch a change in the library itself.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tokviz.base import private
from tokviz.base.errors import TokvizError
from tokviz.base.findings import Finding
from tokviz.base.formats import FINGERPRINT_VERSION, check_version
from tokviz.base.phrases import count
from tokviz.tokens.identity.contents import READERS, Contents, contents, kind_of
from tokviz.tokens.identity.parts import PARTS, change, quoted
from tokviz.tokens.tokenizer import Tokenizer

FORMAT = "tokviz-fingerprint"

# Stored in every fingerprint by their text. Adding one is safe; only those on both sides count.
# They use only characters that have long been in Unicode, whose tables libraries update.
SAMPLES = (
    "Hello, world! It's the tokenizer's job.",
    " leading and trailing ",
    "two  spaces,\ttab\n\nand lines\r\n",
    "    if x_1 >= 10: return f(y)",
    "In 2024,  1234567 cost $3.50",
    "UPPER lower CamelCase DON'T",
    "caf\u00e9 cafe\u0301 Stra\u00dfe \u0130",
    "\ufb01ne \uff21\uff22 x\u00b2 \u2026",
    "no\u00a0break zero\u200bwidth soft\u00adhyphen",
    "Привет, мир",
    "你好，世界。こんにちは",
    "नमस्ते مرحبا 안녕",
    "\U0001f44d\U0001f3fd \u2764\ufe0f",
    "a\x00b\x1bc\ufffd",
    "a <s> b</s> [MASK] <mask> <|endoftext|>c",
)


@dataclass(frozen=True)
class Fingerprint:
    """`parts` maps names in `PARTS` to plain data. `name` and `revision` are never compared."""

    name: str
    revision: str | None
    kind: str
    parts: Mapping[str, Any]

    def to_data(self) -> dict[str, Any]:
        """Plain JSON data, which `from_data` reads back."""
        return {
            "version": FINGERPRINT_VERSION,
            "format": FORMAT,
            "tokenizer": self.name,
            "revision": self.revision,
            "kind": self.kind,
            "parts": json.loads(json.dumps(self.parts)),
        }

    @classmethod
    def from_data(cls, data: Any) -> "Fingerprint":
        """Read stored data, or say why it cannot be read."""
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise TokvizError("This is not a fingerprint. Make one with `tokviz diff NAME --save`.")
        check_version(data.get("version"), FINGERPRINT_VERSION, "fingerprint")
        if damaged := _damaged(data):
            raise TokvizError(f"This fingerprint's {damaged!r} is damaged. Save it again.")
        return cls(data["tokenizer"], data.get("revision"), data["kind"], data["parts"])


def difference(part: str, how: str) -> Finding:
    """The finding that one of `PARTS` changed."""
    return Finding(part, "warning", f"{PARTS[part].title}: {how}.")


@lru_cache(maxsize=8)
def fingerprint(tok: Tokenizer) -> Fingerprint:
    """The fingerprint of any kind of tokenizer."""
    return condense(tok, contents(tok))


def condense(tok: Tokenizer, whole: Contents) -> Fingerprint:
    """The fingerprint of a tokenizer whose contents are already at hand."""
    parts = {
        name: _digest(whole[name]) if part.unit else whole[name]
        for name, part in PARTS.items()
        if name in whole
    }
    parts["behaviour"] = sample_ids(tok, SAMPLES)
    return Fingerprint(private.label(tok.name), tok.origin.revision, kind_of(tok), parts)


def differences(old: Fingerprint, new: Fingerprint) -> list[Finding]:
    """The parts that both hold, and that differ. An empty list means identical."""
    found = []
    for name in compared(old, new):
        a, b = old.parts[name], new.parts[name]
        if how := _sample_change(a, b) if name == "behaviour" else change(name, a, b):
            found.append(difference(name, how))
    return found


def compared(old: Fingerprint, new: Fingerprint) -> list[str]:
    """The names of the parts that can be set side by side."""
    return [
        name
        for name, part in PARTS.items()
        if name in old.parts and name in new.parts and (old.kind == new.kind or not part.native)
    ]


def not_compared(old: Fingerprint, new: Fingerprint) -> list[str]:
    """The names of the parts that one side cannot hold, or holds in another format's terms."""
    both = compared(old, new)
    expected = {*old.parts, *new.parts, "roles", "chat_template"}
    return [name for name in PARTS if name in expected and name not in both]


def sample_ids(tok: Tokenizer, texts: Iterable[str]) -> dict[str, str]:
    """Each text's ids, in one string so that a stored fingerprint has a line for each text."""
    found = {}
    for text in texts:
        try:
            found[text] = " ".join(map(str, tok.encode(text)))
        except TokvizError:  # a vocabulary with no unknown token refuses what it lacks
            found[text] = "refused"
    return found


def _sample_change(old: Mapping[str, str], new: Mapping[str, str]) -> str | None:
    shared = [text for text in old if text in new]
    changed = [text for text in shared if old[text] != new[text]]
    if not changed:
        return None
    share = f"{len(changed)} of {count(len(shared), 'text')}"
    return f"other ids for {share}, such as “{quoted(changed[0])}”"


def _digest(items: list[Any]) -> dict[str, Any]:
    written = json.dumps(items, separators=(",", ":"))
    return {"count": len(items), "sha256": hashlib.sha256(written.encode()).hexdigest()}


def _damaged(data: dict[str, Any]) -> str | None:
    """The first field that does not have the shape that `differences` relies on."""
    for field, shape in (("tokenizer", str), ("kind", str), ("parts", dict)):
        if not isinstance(data.get(field), shape):
            return field
    if data["kind"] not in READERS:
        return "kind"
    if not isinstance(data.get("revision"), str | None):
        return "revision"
    parts = data["parts"]
    for name in ("algorithm", "vocabulary", "special_tokens", "behaviour"):
        if name not in parts:
            return name
    for name, value in parts.items():
        if name in PARTS and PARTS[name].unit:
            shapes = {k: type(v) for k, v in value.items()} if isinstance(value, dict) else {}
            if shapes != {"count": int, "sha256": str}:
                return str(name)
    samples = parts["behaviour"]
    if not isinstance(samples, dict) or not all(isinstance(v, str) for v in samples.values()):
        return "behaviour"
    return None
