"""The parts of a tokenizer that are compared, and how to say that one changed."""

import json
from typing import Any, NamedTuple

from tokviz.text.visible import excerpt, visible
from tokviz.tokens.roles import USUAL


class Part(NamedTuple):
    """`unit` marks a long list, of which a fingerprint keeps only the length and a digest.

    A `native` part is written in a file format's own terms, so it compares only within one format.
    """

    title: str
    unit: str | None = None
    native: bool = False


PARTS = {
    "algorithm": Part("Algorithm"),
    "vocabulary": Part("Vocabulary", "entries"),
    "merges": Part("Merges", "merges"),
    "scores": Part("Piece scores", "scores"),
    "options": Part("Algorithm options", native=True),
    "normalizer": Part("Normalizer", native=True),
    "pre_tokenizer": Part("Pre-tokenizer", native=True),
    "special_tokens": Part("Special tokens", "tokens"),
    "added_tokens": Part("Added tokens", "tokens", native=True),
    "start_and_end": Part("Start and end tokens"),
    "post_processor": Part("Post-processor", native=True),
    "decoder": Part("Decoder", native=True),
    "lengths": Part("Built-in padding and truncation", native=True),
    "roles": Part("Stated token roles"),
    "chat_template": Part("Chat template", "templates"),
    "settings": Part("Repository settings"),
    "behaviour": Part("Sample texts"),
}


def change(part: str, old: Any, new: Any) -> str | None:
    """How one part of a fingerprint changed, or None when it did not.

    >>> change("normalizer", [], [{"type": "NFC"}])
    'none → NFC'
    >>> change("roles", {}, {"eos_token": "</s>", "pad_token": "</s>"})
    'pad_token: none → "</s>"'
    """
    if old == new:
        return None
    if unit := PARTS[part].unit:
        if old["count"] == new["count"]:
            return f"the same number of {unit} ({old['count']:,}), with other contents"
        return f"{old['count']:,} → {new['count']:,} {unit}"
    if not isinstance(old, dict) or not isinstance(new, dict):
        return f"{_shown(old)} → {_shown(new)}"
    keys = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    if part == "settings":  # one that is not stated takes a default that the files do not show
        keys = [key for key in keys if key in old and key in new]
    if part == "roles":  # saving a tokenizer writes out the usual names that were only implied
        keys = [
            key
            for key in keys
            if (key in old and key in new) or {**old, **new}[key] not in USUAL.get(key, ())
        ]
    return "; ".join(f"{k}: {_value(old.get(k))} → {_value(new.get(k))}" for k in keys) or None


def quoted(text: str) -> str:
    """A text for a sentence, with dots for its spaces if one could be missed.

    >>> quoted("a b"), quoted("a  b")
    ('a b', 'a··b')
    """
    return visible(excerpt(text), spaces=text != " ".join(text.split()))


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return " + ".join(map(_shown, value)) or "none"
    if not isinstance(value, dict):
        return str(value)
    fields = [k if v is True else f"{k}={_value(v)}" for k, v in value.items() if k != "type"]
    return f"{value.get('type')}" + (f"({', '.join(fields)})" if fields else "")


def _value(value: Any) -> str:
    return "none" if value in (None, []) else json.dumps(value, ensure_ascii=False)
