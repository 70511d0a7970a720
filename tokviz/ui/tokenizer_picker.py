"""Choosing tokenizers: suggested, typed or uploaded."""

import hashlib
import weakref
from collections.abc import Callable, Sequence
from pathlib import PurePath

import streamlit as st

from tokviz.base import catalog, limits, names, private, settings
from tokviz.base.errors import HubError, TokvizError
from tokviz.tokens.availability import load_each, offline
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import say, state

_HELP = (
    "Pick one, or type a hub id (`org/name`, with an optional `@revision`), a folder or a file. "
    "Gated and private repositories use the standard Hugging Face login. Tokenizers that their "
    "makers have not published, such as Claude's or Gemini's, cannot be shown."
)
_SHARED_HELP = (
    "This shared server offers the tokenizers that its host allows. You can upload yours."
)


class _Own:
    """One visitor's private tokenizers by their files' digests, deleted when the visit ends."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        weakref.finalize(self, _discard_all, self.names)


def pick_tokenizers(
    default: Sequence[str] = catalog.DEFAULT_TOKENIZERS, beside: Callable[[], object] = bool
) -> list[Tokenizer]:
    """The visitor's tokenizers (setting `t`). Says why any failed; raises if none is left.

    `beside` draws more controls in the same row.
    """
    start = _permitted(default)
    chosen = state.get("t", start)
    most = limits.TOKENIZERS.value
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = _options(chosen)
        st.multiselect(
            "Tokenizers",
            options,
            format_func=_labeller(options),
            accept_new_options=not settings.shared(),
            placeholder="Pick or type a name",
            help=_SHARED_HELP if settings.shared() else _HELP,
            select_all=False,
            wrap=True,
            **state.bind("t", start),
        )
        _upload("t", chosen)
        beside()
    if len(chosen) > most:
        say.error(
            f"That is over the limit of {most} tokenizers side by side, so this leaves out "
            f"{', '.join(map(names.short, chosen[most:]))}. Remove one to make room."
        )
    return _load(chosen[:most], catalog.BUILTIN_TOKENIZERS)


def pick_tokenizer(
    label: str = "Tokenizer", default: str = catalog.DEFAULT_TOKENIZERS[0], name: str = "t"
) -> Tokenizer:
    """One tokenizer. Under `t` it is the first of the visitor's, and choosing moves it there."""
    start = _permitted([default])
    chosen = state.get(name, start) or start
    others = chosen[1:] if name == "t" else []

    def with_first(picked: str | None) -> list[str]:
        return list(dict.fromkeys([picked or chosen[0], *others]))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = _options(chosen)
        st.selectbox(
            label,
            options,
            format_func=_labeller(options),
            accept_new_options=not settings.shared(),
            help=_SHARED_HELP if settings.shared() else _HELP,
            **state.follow(name, chosen[0], with_first),
        )
        _upload(name, [], others)
    return _load(chosen[:1], catalog.BUILTIN_TOKENIZERS[:1])[0]


def keep_tokenizer(data: bytes, label: str) -> str:
    """Keep a tokenizer's file for this visitor alone. Returns its name, which pickers now offer."""
    limits.TOKENIZER_FILE.check(len(data), label)
    own, digest = _own().names, hashlib.sha256(data).hexdigest()
    if digest not in own:
        limits.PRIVATE_TOKENIZERS.check(len(own) + 1)
        name = private.store(data, _numbered(label, [*map(private.label, own.values())]))
        try:
            load_tokenizer(name)
        except TokvizError:
            private.discard(name)
            raise
        own[digest] = name
    return own[digest]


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


def _permitted(default: Sequence[str]) -> list[str]:
    return list(filter(names.allowed, default)) or list(catalog.BUILTIN_TOKENIZERS[: len(default)])


def _options(chosen: Sequence[str]) -> list[str]:
    listed = settings.allow_list() if settings.shared() else ()
    suggested = filter(names.allowed, (*catalog.SUGGESTED_TOKENIZERS, *listed))
    return list(dict.fromkeys([*_own().names.values(), *suggested, *chosen]))


def _labeller(options: list[str]) -> Callable[[str], str]:
    labels = dict(zip(options, names.short_names(options), strict=True))
    return lambda name: labels.get(name, name)


def _upload(name: str, before: list[str], after: Sequence[str] = ()) -> None:
    key = state.key(f"{name}_upload")

    def uploaded() -> None:
        if file := st.session_state[key]:
            try:
                kept = keep_tokenizer(file.getvalue(), file.name)
                state.put(name, list(dict.fromkeys([*before, kept, *after])))
            except TokvizError as error:
                st.session_state[f"{key}_error"] = str(error)

    with st.popover("Own tokenizer", icon=":material/upload:"):
        st.file_uploader(
            "A tokenizer.json or a SentencePiece model",
            key=key,
            on_change=uploaded,
            max_upload_size=limits.TOKENIZER_FILE.value // limits.MIB,
        )
        if problem := st.session_state.pop(f"{key}_error", None):
            say.error(problem)
        st.caption("Only you can use it. It is deleted soon after you close this tab.")


def _load(chosen: Sequence[str], fallback: Sequence[str]) -> list[Tokenizer]:
    """Load what can be. A hub failure is remembered, so that no later key waits for it again."""
    if not chosen:
        raise TokvizError("No tokenizer is chosen. Pick one above.")
    failed: dict[str, HubError] = st.session_state.setdefault("tokviz.refusals", {})
    with st.container():
        with st.spinner("Loading tokenizers"):
            fresh = load_each([name for name in chosen if name not in failed])
        failed.update({name: e for name, e in fresh.items() if isinstance(e, HubError)})
        outcomes = [fresh.get(name) or failed[name] for name in chosen]
        loaded = [outcome for outcome in outcomes if isinstance(outcome, Tokenizer)]
        problems = [str(outcome) for outcome in outcomes if isinstance(outcome, TokvizError)]
        if offline(outcomes):
            say.warning(f"{problems[0]} Small built-in tokenizers stand in until then.")
            loaded = [load_tokenizer(name) for name in fallback]
        else:
            for problem in problems if loaded else problems[:-1]:
                say.error(problem)
        if failed.keys() & chosen:
            st.button("Try the download again", f"retry-{chosen}", on_click=failed.clear)
    if not loaded:
        raise TokvizError(problems[-1])
    return loaded
