"""A visitor's own tokenizers, uploaded or trained."""

import hashlib
import json
import weakref
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import streamlit as st

from tokviz.base import limits, private
from tokviz.base.errors import TokvizError
from tokviz.tokens.formats.reading import KINDS, PAIR, as_text
from tokviz.tokens.loading import load_tokenizer
from tokviz.ui import say, state


class _Own:
    """One visitor's private tokenizers by their files' digests, deleted when the visit ends."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        weakref.finalize(self, _discard_all, self.names)


def own_names() -> list[str]:
    """The names that load this visitor's tokenizers."""
    return list(_own().names.values())


def keep_tokenizer(data: bytes, label: str) -> str:
    """Keep a tokenizer's file for this visitor alone. Returns its name, which pickers now offer."""
    limits.TOKENIZER_FILE.check(len(data), label)
    own, digest = _own().names, hashlib.sha256(data).hexdigest()
    if digest not in own:
        limits.PRIVATE_TOKENIZERS.check(len(own) + 1)
        name = private.store(data, _numbered(label, [*map(private.label, own.values())]))
        try:
            load_tokenizer(name)
        except TokvizError as error:
            private.discard(name)
            # An upload has no path to put a rank file's family in front of.
            if family := getattr(error, "likely", None):
                return keep_tokenizer(data, f"{family}:{label}")
            raise
        own[digest] = name
    return own[digest]


def upload_button(name: str, before: Sequence[str], after: Sequence[str] = ()) -> None:
    """An upload that joins the setting `name`, between these tokenizers."""
    key = state.key(f"{name}_upload")

    def uploaded() -> None:
        if files := st.session_state[key]:
            try:
                kept = keep_tokenizer(*_as_one(files))
                state.put(name, list(dict.fromkeys([*before, kept, *after])))
            except TokvizError as error:
                st.session_state[f"{key}_error"] = str(error)

    with st.popover("Own tokenizer", icon=":material/upload:"):
        st.file_uploader(
            say.literal(f"One of these: {KINDS}"),
            accept_multiple_files=True,
            key=key,
            on_change=uploaded,
            max_upload_size=limits.TOKENIZER_FILE.value // limits.MIB,
        )
        if problem := st.session_state.pop(f"{key}_error", None):
            say.error(problem)
        st.caption(
            "Only you can use it. It is deleted soon after you close this tab. For a whole model's "
            "GGUF file, run tokviz on the computer that has it, and type its path in the list."
        )


def _as_one(files: Sequence[Any]) -> tuple[bytes, str]:
    """The newest file and its name, or the newest two as one if they are a pair."""
    halves = sorted(files[-2:], key=lambda file: not file.name.endswith(".json"))
    if len(halves) == 2 and halves[0].name.endswith(".json") and "merges" in halves[1].name:
        texts = (as_text(file.getvalue()) or "" for file in halves)
        return json.dumps(dict(zip(PAIR, texts, strict=True))).encode(), halves[0].name
    return files[-1].getvalue(), files[-1].name


def _numbered(label: str, taken: Sequence[str]) -> str:
    """A label that no other has, so that it is the same in the picker and in every result.

    >>> _numbered("tokenizer.json", ["tokenizer.json", "tokenizer-2.json"])
    'tokenizer-3.json'
    """
    ending = PurePath(label).suffix
    numbered = (f"{label.removesuffix(ending)}-{n}{ending}" for n in range(2, len(taken) + 2))
    return next(each for each in (label, *numbered) if each not in taken)


def _own() -> _Own:
    return state.held("tokenizers", _Own)


def _discard_all(kept: dict[str, str]) -> None:
    for name in kept.values():
        private.discard(name)
