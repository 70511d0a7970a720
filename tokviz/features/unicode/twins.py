"""Twins: entries of one vocabulary that look or normalize alike, yet have different ids."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from tokviz.base.progress import Progress, silent
from tokviz.text.characters import names, normalize
from tokviz.text.lookalikes import skeleton
from tokviz.tokens.loading import as_tokenizer
from tokviz.tokens.tokenizer import Tokenizer

RULES = {
    "nfkc": "Same plain form",
    "confusable": "Look alike",
    "case": "Differ in case",
    "space": "Differ in spaces",
}
_KEYS: dict[str, Callable[[str], str]] = {
    "nfkc": partial(normalize, "NFKC"),
    "confusable": skeleton,
    "case": str.lower,
    "space": lambda text: text.strip(" ") or text,
}


class TwinGroup(NamedTuple):
    """Entries that one rule cannot tell apart. `texts` are as they stand in running text."""

    rule: str
    ids: tuple[int, ...]
    texts: tuple[str, ...]

    @property
    def difference(self) -> str:
        """The names of the characters that set the entries apart, where the eye cannot."""
        if self.rule in ("case", "space"):
            return ""
        shared = set.intersection(*map(set, self.texts))
        apart = "".join(dict.fromkeys(c for text in self.texts for c in text if c not in shared))
        return names("".join(c for c in apart if c > "~") or apart, most=4)


@dataclass(frozen=True)
class Twins:
    """The groups of one vocabulary, by rule and then by lowest id."""

    tokenizer: str
    entries: int
    groups: tuple[TwinGroup, ...]
    rules: tuple[str, ...] = tuple(RULES)  # those that were tried

    def under(self, rule: str) -> list[TwinGroup]:
        """The groups of one rule."""
        return [group for group in self.groups if group.rule == rule]


def find_twins(
    tokenizer: Tokenizer | str, rules: Collection[str] = tuple(RULES), progress: Progress = silent
) -> Twins:
    """Group a vocabulary by each rule. Special tokens and parts of characters have no twins."""
    tok = as_tokenizer(tokenizer)
    texts: dict[int, str] = {}
    for token_id in filter(tok.has, range(tok.size)):
        if token_id % 20_000 == 0:
            progress(0.6 * token_id / tok.size, "Reading the vocabulary")
        if text := _text(tok, token_id):
            texts[token_id] = text
    groups: list[TwinGroup] = []
    tried = tuple(rule for rule in RULES if rule in rules) or tuple(RULES)
    for number, rule in enumerate(tried):
        progress(0.6 + 0.1 * number, f"Grouping: {RULES[rule].lower()}")
        groups += _groups(rule, texts)
    return Twins(tok.name, len(texts), tuple(groups), tried)


def matching(groups: Iterable[TwinGroup], query: str) -> list[TwinGroup]:
    """The groups with an entry that has this id or holds this text; closest matches first."""
    wanted = _folded(query)
    if not wanted:
        return list(groups)

    def distance(group: TwinGroup) -> int | None:
        if query.strip() in map(str, group.ids):
            return -1
        folded = map(_folded, group.texts)
        return min((len(text) - len(wanted) for text in folded if wanted in text), default=None)

    found = [(far, group) for group in groups if (far := distance(group)) is not None]
    return [group for _, group in sorted(found, key=lambda pair: pair[0])]


def _folded(text: str) -> str:
    return normalize("NFKC", text).casefold().strip()


def _text(tok: Tokenizer, token_id: int) -> str | None:
    entry = tok.entry(token_id)
    try:
        return None if entry.special or entry.unknown else tok.spelled(token_id).decode()
    except UnicodeDecodeError:
        return None


def _groups(rule: str, texts: dict[int, str]) -> list[TwinGroup]:
    by_key: dict[str, list[int]] = defaultdict(list)
    for token_id, key in zip(texts, map(_KEYS[rule], texts.values()), strict=True):
        by_key[key].append(token_id)
    shared = (ids for ids in by_key.values() if len(ids) > 1)
    groups = [TwinGroup(rule, tuple(ids), tuple(texts[i] for i in ids)) for ids in shared]
    if rule == "nfkc":
        return groups
    # A group that NFKC alone explains is listed once, under that rule.
    return [group for group in groups if len(set(map(_KEYS["nfkc"], group.texts))) > 1]
