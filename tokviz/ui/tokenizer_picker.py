"""Choosing tokenizers: suggested, typed or uploaded."""

from collections.abc import Callable, Sequence

import streamlit as st

from tokviz.base import catalog, familiar, limits, names, settings
from tokviz.base.errors import HubError, TokvizError
from tokviz.render.provenance import assumption_notes
from tokviz.render.report import Report
from tokviz.tokens.loading import load_each, load_tokenizer, offline
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import report, say, state
from tokviz.ui.name_labels import labeller
from tokviz.ui.own_tokenizers import own_names, upload_button

_HELP = (
    "A tokenizer cuts text into tokens, and each model has its own. "
    "Type to search by model or maker. You can also enter a hub id (`org/name`, with an optional "
    "`@revision`), paste a hub address, or give a folder or a file. Gated and private repositories "
    "use the standard Hugging Face login. Claude's and Gemini's tokenizers are not published."
)
_SHARED_HELP = (
    "This shared server offers the tokenizers that its host allows. You can upload yours."
)


def pick_tokenizers(
    default: Sequence[str] = catalog.PAGE_TOKENIZERS,
    beside: Callable[[], object] = bool,
    label: str = "Tokenizers",
) -> list[Tokenizer]:
    """The visitor's tokenizers (setting `t`). Says why any failed; raises if none is left.

    `beside` draws more controls in the same row.
    """
    start = _permitted(default)
    chosen = state.get("t", start)
    state.name_in_link("t", chosen)
    most = limits.TOKENIZERS.value
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = _options(chosen)
        st.multiselect(
            label,
            options,
            format_func=labeller(options, gap=" \n"),
            accept_new_options=not settings.shared(),
            placeholder="Type a model, such as Llama or GPT-4o",
            help=_SHARED_HELP if settings.shared() else _HELP,
            select_all=False,
            wrap=True,
            **state.bind("t", start),
        )
        upload_button("t", chosen)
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
    state.name_in_link(name, chosen)
    others = chosen[1:] if name == "t" else []

    def with_first(picked: str | None) -> list[str]:
        return list(dict.fromkeys([picked or chosen[0], *others]))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = _options(chosen)
        st.selectbox(
            label,
            options,
            format_func=labeller(options),
            accept_new_options=not settings.shared(),
            help=_SHARED_HELP if settings.shared() else _HELP,
            **state.follow(name, chosen[0], with_first),
        )
        upload_button(name, [], others, only_one=True)
    return _load(chosen[:1], catalog.BUILTIN_TOKENIZERS[:1])[0]


def _permitted(default: Sequence[str]) -> list[str]:
    return list(filter(names.allowed, default)) or list(catalog.BUILTIN_TOKENIZERS[: len(default)])


def _options(chosen: Sequence[str]) -> list[str]:
    listed = settings.allow_list() if settings.shared() else ()
    known = [
        model.typed
        for model in familiar.models()
        if not (model.has_weights and model.source in catalog.SUGGESTED_TOKENIZERS)
    ]
    suggested = filter(names.allowed, (*catalog.SUGGESTED_TOKENIZERS, *known, *listed))
    return list(dict.fromkeys([*own_names(), *suggested, *chosen]))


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
        if assumed := assumption_notes(loaded):
            report.draw(Report(blocks=assumed))
        if failed.keys() & chosen:
            st.button("Try the download again", f"retry-{chosen}", on_click=failed.clear)
    if not loaded:
        raise TokvizError(problems[-1])
    return loaded
