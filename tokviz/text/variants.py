"""Variants of a text: other ways to write it, each with a map back to the original.

Fonts differ, so whether a reader could tell one from the original is a judgement from data.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Literal

import regex

from tokviz.base import limits
from tokviz.text import graphemes
from tokviz.text.audit import audit
from tokviz.text.character_map import CharacterMap, Replacement, infer_map, rewrite
from tokviz.text.characters import normalize
from tokviz.text.lookalikes import alphabet, lookalike, skeleton

OWN = "own"

_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['’]\p{L}[\p{L}\p{M}]*)*")
_BETWEEN_WORDS = r"(?<=[\p{{L}}\p{{M}}\p{{N}}]){}(?=[\p{{L}}\p{{N}}])"
_STRAIGHT = {
    **dict.fromkeys("‘’‚‛", "'"),
    **dict.fromkeys("“”„‟", '"'),
    **dict.fromkeys("‐‑‒–−", "-"),
    "—": "--",
    "…": "...",
}
_CURLY = {"'": ("‘", "’"), '"': ("“", "”"), "--": ("—", "—"), "...": ("…", "…")}
_OPENS = regex.compile(r"(?<=^|[\s\p{Ps}\p{Pi}\p{Pd}]|(?:^|\s)['\"])['\"](?=\S)(?!\d\ds)")

Look = Literal["same", "similar", "different"]

# Most fonts draw these with the very shape of a Latin letter; Greek α and Cyrillic г are only near.
_SAME_SHAPE = regex.compile("[АВЕКМНОРСТХІЈЅаеорсухіјѕΑΒΕΖΗΙΚΜΝΟΡΤΥΧο]")
_DRAWN_AS_NFKC = regex.compile(r"[\xa0µ…\ufb00-\ufb04\u2011]")
_UNSEEN = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cc}]*")
_OVERRIDE = regex.compile(r"[\u202d\u202e]")
_SPACES = regex.compile(r"[^\S\n]+")
_JOINER = regex.compile(r"[\u200c\u200d]")
_ONLY_RESIZED = regex.compile(
    r"[\p{NFKC_QC=N}--\p{dt=Super}--\p{dt=Sub}--\p{dt=Circle}--\p{dt=Square}--\p{dt=Fraction}]+",
    regex.V1,
)
_DASHES = regex.compile(r"[\p{Pd}−]")


@dataclass(frozen=True)
class Variant:
    """One rewriting of a text. `name` is its key in `RECIPES`, or "own"."""

    name: str
    title: str
    text: str
    look: Look
    map: CharacterMap = field(repr=False)


def make_variant(text: str, name: str) -> Variant:
    """One of the variants in `RECIPES`. Its text may be the original, unchanged.

    >>> make_variant("It's 5 µg", "curly").text, make_variant("It's 5 µg", "nfkc").look
    ('It’s 5 µg', 'same')
    """
    limits.VARIANT_TEXT.check(len(text))
    title, recipe = RECIPES[name]
    new, changes = rewrite(text, recipe(text))
    return Variant(name, title, new, look(text, new) if changes.edits else "same", changes)


def own_variant(text: str, variant: str, title: str = "Your own") -> Variant:
    """A variant that the user wrote, with a map inferred from the two texts."""
    limits.VARIANT_TEXT.check(max(len(text), len(variant)))
    return Variant(OWN, title, variant, look(text, variant), infer_map(text, variant))


def variants(text: str, own: Iterable[str] = ()) -> list[Variant]:
    """Every variant in `RECIPES`, then the user's own."""
    own = list(own)
    titles = [f"Your own {n}" if len(own) > 1 else "Your own" for n in range(1, len(own) + 1)]
    made = [make_variant(text, name) for name in RECIPES]
    return made + [own_variant(text, mine, title) for mine, title in zip(own, titles, strict=True)]


def _by_grapheme(change: Callable[[str], str], text: str) -> Iterator[Replacement]:
    """Change each grapheme alone, which keeps the map exact."""
    whole = change(text)
    replacements, start = [], 0
    for grapheme in graphemes.split(text) if whole != text else ():
        replacements.append((start, start + len(grapheme), change(grapheme)))
        start += len(grapheme)
    if rewrite(text, replacements)[0] == whole:
        yield from replacements
    else:  # neighbours matter, as for a final sigma, or for jamo that NFKC joins into a syllable
        yield from _towards(text, whole)


def _title_case(text: str) -> Iterator[Replacement]:
    """Unlike `str.title`, this keeps the s of "it's", and a letter after an accent, small."""
    for word in _WORD.finditer(text):
        for start, end, new in _towards(word[0], word[0].capitalize()):
            yield word.start() + start, word.start() + end, new


def _towards(text: str, goal: str) -> Iterator[Replacement]:
    for edit in infer_map(text, goal).edits:
        yield edit.start, edit.end, goal[edit.new_start : edit.new_end]


def _replace(pattern: str, new: str, text: str) -> Iterator[Replacement]:
    return ((*match.span(), new) for match in regex.finditer(pattern, text))


def _straight(text: str) -> Iterator[Replacement]:
    return ((i, i + 1, _STRAIGHT[c]) for i, c in enumerate(text) if c in _STRAIGHT)


def _curly(text: str) -> Iterator[Replacement]:
    for match in regex.finditer(r"""['"]|(?<!-)--(?!-)|(?<!\.)\.\.\.(?!\.)""", text):
        opening, closing = _CURLY[match[0]]
        yield *match.span(), opening if _OPENS.match(text, match.start()) else closing


def _lookalike_letters(text: str) -> Iterator[Replacement]:
    """In each word, swap one letter for its double in another alphabet."""
    for word in _WORD.finditer(text):
        for index, letter in enumerate(word[0], word.start()):
            target = "Cyrillic" if alphabet(letter) == "Latin" else "Latin"
            double = lookalike(letter, target) if alphabet(letter) else None
            if double and look(letter, double) == "same":
                yield index, index + 1, double
                break


def _zero_width(text: str) -> Iterator[Replacement]:
    """One zero-width space, in the middle of the longest word."""
    word = max(_WORD.finditer(text), key=lambda word: len(word[0]), default=None)
    start, parts = (word.start(), graphemes.split(word[0])) if word else (0, graphemes.split(text))
    middle = start + len("".join(parts[: (len(parts) + 1) // 2]))
    if text:
        yield middle, middle, "\u200b"


def _form(form: str) -> Callable[[str], Iterator[Replacement]]:
    return partial(_by_grapheme, partial(normalize, form))


RECIPES: dict[str, tuple[str, Callable[[str], Iterable[Replacement]]]] = {
    "nfc": ("Accents joined (NFC)", _form("NFC")),
    "nfd": ("Accents apart (NFD)", _form("NFD")),
    "nfkc": ("Plain forms (NFKC)", _form("NFKC")),
    "nfkd": ("Plain forms, accents apart (NFKD)", _form("NFKD")),
    "lower": ("Lower case", partial(_by_grapheme, str.lower)),
    "upper": ("Upper case", partial(_by_grapheme, str.upper)),
    "title": ("Title case", _title_case),
    "leading_space": ("Leading space", lambda text: [(0, 0, " ")] if text else []),
    "hyphenated": ("Hyphenated", partial(_replace, _BETWEEN_WORDS.format(" "), "-")),
    "unhyphenated": ("Unhyphenated", partial(_replace, _BETWEEN_WORDS.format("[-‐‑]"), " ")),
    "straight": ("Straight punctuation", _straight),
    "curly": ("Curly punctuation", _curly),
    "lookalike": ("Look-alike letters", _lookalike_letters),
    "zero_width": ("Zero-width space", _zero_width),
}


def look(a: str, b: str) -> Look:
    """Same: drawn alike. Similar: told apart only by a close look. Else different.

    >>> look("café", "cafe\\u0301"), look("it's", "it’s"), look("cat", "Cat")
    ('same', 'similar', 'different')
    """
    if _OVERRIDE.findall(a) != _OVERRIDE.findall(b):
        return "different"
    a, b = _drawn(a), _drawn(b)
    if a == b:
        return "same"
    return "similar" if _roughly(a) == _roughly(b) else "different"


def _drawn(text: str) -> str:
    # The audit knows which invisible characters shape their neighbours, and so do show.
    idle = [(f.start, f.end) for f in audit(text) if f.kind in ("invisible", "bidi")]
    seen, _ = rewrite(text, [(*span, "") for span in idle if _UNSEEN.fullmatch(text, *span)])
    return "".join(map(_shape, normalize("NFD", seen.replace("\r\n", "\n"))))


@lru_cache(4096)
def _shape(character: str) -> str:
    if _DRAWN_AS_NFKC.match(character):
        character = normalize("NFKC", character)
    if _SAME_SHAPE.match(character):
        return lookalike(character, "Latin") or character
    return character.replace("\u2010", "-")


def _roughly(text: str) -> list[str]:
    plain = _ONLY_RESIZED.sub(lambda match: normalize("NFKC", match[0]), text)
    spaced = _SPACES.sub(" ", _DASHES.sub("-", plain)).strip()
    # A skeleton has no joiners, but those still here change the shape of their neighbours.
    return [skeleton(part) for part in _JOINER.split(spaced)]
