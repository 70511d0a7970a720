"""The preprocessing steps that often differ between training and serving."""

import html
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import regex

from tokviz.base.errors import TokvizError
from tokviz.text.characters import normalize

_ACCENT = re.compile("[\u0300-\u036f]")  # the vowel signs of other scripts are not accents
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_ENTITY = re.compile(r"&#?\w+;")
_STRAIGHT = str.maketrans("‘’‚‛“”„‟‐‑‒–—−", "''''\"\"\"\"------")


class Step(NamedTuple):
    """A transformation. `state` describes text that has been through it."""

    title: str
    state: str
    apply: Callable[[str], str]


def strip_accents(text: str) -> str:
    """Letters without their accents. A text that has none is left as it is.

    >>> strip_accents("Crème brûlée, हिंदी")
    'Creme brulee, हिंदी'
    """
    bare, found = _ACCENT.subn("", normalize("NFD", text))
    return normalize("NFC", bare) if found else text


def _repair_mojibake(text: str) -> str:
    from ftfy import fix_encoding

    return text if text.isascii() else fix_encoding(text)


# Where two steps close a gap equally well, the earlier is the gentler, and so the likelier.
STEPS = {
    "whitespace": Step(
        "Collapse white space", "has only single, plain spaces", lambda text: " ".join(text.split())
    ),
    "nfc": Step(
        "Join accents (NFC)", "stores each accented letter whole (NFC)", partial(normalize, "NFC")
    ),
    "nfd": Step(
        "Separate accents (NFD)",
        "stores accents apart from their letters (NFD)",
        partial(normalize, "NFD"),
    ),
    "nfkc": Step(
        "Plain forms (NFKC)",
        "has only plain forms of characters (NFKC)",
        partial(normalize, "NFKC"),
    ),
    "lowercase": Step("Lower case", "is in lower case", str.lower),
    "uppercase": Step("Upper case", "is in upper case", str.upper),
    "accents": Step("Strip accents", "has no accents", strip_accents),
    "punctuation": Step(
        "Straighten punctuation",
        "has straight quotation marks and dashes",
        lambda text: text.translate(_STRAIGHT),
    ),
    "invisible": Step(
        "Remove invisible characters", "has no invisible characters", partial(_INVISIBLE.sub, "")
    ),
    "html": Step(
        "Decode HTML entities",
        "has its HTML entities decoded",
        partial(_ENTITY.sub, lambda entity: html.unescape(entity[0])),
    ),
    "mojibake": Step("Repair garbled text", "has no garbled characters", _repair_mojibake),
}


def pipeline(steps: Sequence[str]) -> Callable[[str], str]:
    """The named steps, one after another.

    >>> pipeline(["lowercase", "whitespace"])(" Two  Words ")
    'two words'
    """
    for name in steps:
        if name not in STEPS:
            raise TokvizError(f"There is no step {name!r}. Choose from {', '.join(STEPS)}.")

    def run(text: str) -> str:
        for name in steps:
            text = STEPS[name].apply(text)
        return text

    return run
