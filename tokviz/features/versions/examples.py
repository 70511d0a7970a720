"""Short texts that two tokenizers encode differently."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import product

from tokviz.base.errors import TokvizError
from tokviz.text import graphemes
from tokviz.tokens.identity.fingerprint import SAMPLES
from tokviz.tokens.record import Tokenization
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer

# One character of each class that normalizers and pre-tokenizers tell apart.
_CLASSES = ("a", "A", "1", " ", "\n", ".", "'", "é", "中")
_MIXES = tuple("".join(mix) for n in (2, 3) for mix in product(_CLASSES, repeat=n))
_RULE_BREAKERS = ("iPhone", "'The", "I'LL", "12345", "a/b/\n", "(word", "e\u0301t")
_MOST = 8


@dataclass(frozen=True)
class Example:
    """One text under both. `same_split` means that only the ids differ.

    `special` means that the start and end tokens are included, as they are what differs.
    """

    text: str
    old_ids: tuple[int, ...]
    new_ids: tuple[int, ...]
    old_pieces: tuple[str, ...]
    new_pieces: tuple[str, ...]
    same_split: bool
    special: bool = False
    results: tuple[Tokenization, ...] = field(default=(), repr=False)  # old and new, for a view


def find_examples(old: Tokenizer, new: Tokenizer, leads: Iterable[list[str]]) -> list[Example]:
    """Try the texts that the changes point to, then general ones, and cut each down.

    `leads` has a list of texts for each kind of change, so that every kind gets its turn.
    """
    found: dict[str, Example] = {}
    groups = [*((texts, 2, False) for texts in leads), (SAMPLES, 5, True), (_MIXES, 2, True)]
    for texts, share, shorten in groups:
        room = min(len(found) + share, _MOST)
        for text in texts:
            if len(found) >= room:
                break
            if example := _example(old, new, text):
                example = _shortened(old, new, example) if shorten else example
                found.setdefault(example.text, example)
    if not found and (wrapped := _example(old, new, "Hello", special=True)):
        found[wrapped.text] = wrapped
    ranked = sorted(found.values(), key=lambda example: example.same_split)
    if everyday := _example(old, new, SAMPLES[0]):  # if this one differs, nearly all text does
        ranked = [everyday, *(example for example in ranked if example != everyday)][:_MOST]
    return [
        replace(e, results=tuple(tokenize(e.text, tok, e.special) for tok in (old, new)))
        for e in ranked
    ]


def split_apart(old: Tokenizer, new: Tokenizer) -> list[str]:
    """Texts that two splitting rules are likely to cut differently.

    Usual suspects come first. Then come the entries that the two encode differently: a rule shows
    only where it cuts through what would otherwise be one token.
    """
    spelled = (old.spelled(i) for i in range(old.size) if old.has(i) and i not in old.added)
    texts = [text for data in spelled if (text := data.decode(errors="ignore")).strip()]
    pairs = zip(texts, old.encode_batch(texts), new.encode_batch(texts), strict=True)
    return [*_RULE_BREAKERS, *(text for text, a, b in pairs if a != b)]


def _example(old: Tokenizer, new: Tokenizer, text: str, special: bool = False) -> Example | None:
    try:
        a, b = old.encode(text, special), new.encode(text, special)
    except TokvizError:
        return None
    if a == b:
        return None
    before, after = [old.entry(i) for i in a], [new.entry(i) for i in b]
    return Example(
        text,
        tuple(a),
        tuple(b),
        tuple(entry.piece for entry in before),
        tuple(entry.piece for entry in after),
        [e.data.strip() for e in before] == [e.data.strip() for e in after],
        special,
    )


def _shortened(old: Tokenizer, new: Tokenizer, example: Example) -> Example:
    """Drop words, then graphemes, from either end for as long as the same difference shows."""
    for split in (_with_spaces, graphemes.split):
        for end in (slice(1, None), slice(None, -1)):
            while len(parts := split(example.text)) > 1:
                shorter = _example(old, new, "".join(parts[end]))
                if shorter is None or shorter.same_split != example.same_split:
                    break
                example = shorter
    return example


def _with_spaces(text: str) -> list[str]:
    first, *rest = text.split(" ")
    return [part for part in (first, *(" " + word for word in rest)) if part]
