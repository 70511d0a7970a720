"""The texts of a scorecard: one passage in many languages, code, data, numbers, and your own."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Literal, NamedTuple

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.paths import ASSETS
from tokviz.text.visible import excerpt, require_encodable

ENGLISH = "eng_Latn"

Kind = Literal["language", "code", "data", "numbers", "own"]


class Sample(NamedTuple):
    """`name` is for programs: a FLORES-200 code, or a word such as "python"."""

    name: str
    title: str
    kind: Kind
    text: str


@cache
def samples() -> Mapping[str, Sample]:
    """The shipped samples by name, English first."""
    entries = {}
    for file in ("languages.toml", "others.toml"):
        entries.update(tomllib.loads((ASSETS / "scorecard" / file).read_text(encoding="utf-8")))
    return {
        name: Sample(name, entry["name"], entry.get("kind", "language"), entry["text"])
        for name, entry in entries.items()
    }


def choose(wanted: Iterable[str] | None = None, own: str = "") -> list[Sample]:
    """Samples by name, title or kind, in any letter case; all for None. Then the user's own text.

    >>> [sample.name for sample in choose(["thai", "JSON"], "Hi")]
    ['tha_Thai', 'json', 'own']
    """
    known: dict[str, list[Sample]] = {}
    for sample in samples().values():
        for key in {sample.name.lower(), sample.title.lower(), sample.kind}:
            known.setdefault(key, []).append(sample)
    chosen = list(samples().values()) if wanted is None else []
    for word in wanted or ():
        key = word.strip().lower()
        if key not in known:
            near = difflib.get_close_matches(key, known, 1)
            advice = f"Did you mean {near[0]}?" if near else "Give it as your own text instead."
            raise TokvizError(f"The scorecard has no sample of “{excerpt(word)}”. {advice}")
        chosen += known[key]
    if own.strip():
        limits.PAGE_TEXT.check(len(own))
        require_encodable(own)
        chosen.append(Sample("own", "Your text", "own", own))
    if not chosen:
        raise TokvizError("Nothing is chosen. Pick a language or a kind of code, or give a text.")
    return list(dict.fromkeys(chosen))
