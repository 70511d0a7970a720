"""The controls, from which the question is made."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st

from tokviz.base import catalog, limits, names
from tokviz.base.errors import TokvizError
from tokviz.features.ask import examples
from tokviz.features.ask.pictures import cutter_picture
from tokviz.models.info import LANGUAGE_MODELS
from tokviz.models.writing.any_model import has_chat_template, takes_ids, tokenizer_of
from tokviz.models.writing.prompt import build_prompt
from tokviz.models.writing.question import OPTIONS, UNSET, Question, Side
from tokviz.text.variants import RECIPES, make_variant
from tokviz.ui import frame, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.example_menu import example_menu
from tokviz.ui.model_picker import pick_model
from tokviz.ui.report import picture

_OFFERED = ("HuggingFaceTB/SmolLM2-360M-Instruct",)
_SPACE = "space"
_REWRITES = (_SPACE, "upper", "lower", "nfkc", "nfd", "curly", "lookalike", "zero_width")
_HOTTEST = 2.0

_LONGEST_CUT = 1_000  # characters that are drawn to be cut


def question() -> Question | None:
    """The visitor's question; None until its models are ready."""
    if state.get("text", UNSET) == UNSET:
        for name in ("chat", "split"):  # they stay as they are when the prompt is edited
            if state.get(name, UNSET) == UNSET:
                state.put(name, examples.OPENING[name])
    left, right = st.columns([3, 2], gap="medium")
    with right:
        model = pick_model(LANGUAGE_MODELS, catalog.CHAT_MODEL, also=_OFFERED, served=True)
    with left:
        boxes = st.container()  # drawn first, but filled once the switches are known
        with frame.buttons():
            example_menu(examples.allowed())
            length, temperature, seed = _settings()
    with frame.buttons():
        chat = _chat(model)
        heal = st.toggle(
            "Let it finish the last token",
            help="A prompt can stop in the middle of what is usually one token, such as “://”. "
            "This takes the end back, and lets the model write it again. Turn Chat off to use it.",
            **_bind("heal"),
        )
        _follow_prompt()
        other_spelling = _second_side("Another spelling", "versus", lambda: _rewritten(_SPACE))
        other_model = _second_side("Another model", "against", lambda: _another(model))
    with boxes:
        text = text_box("Prompt", str(examples.OPENING["text"]), lines=2)
        versus = _variant(text) if other_spelling else None
    against = None
    if other_model:
        with right:
            against = pick_model(
                LANGUAGE_MODELS,
                _another(model),
                "Other model",
                "against",
                also=_OFFERED,
                served=True,
            )
    if model is None or (other_model and against is None):
        return None
    split = _cutter(Side("", against or model, text if versus is None else versus), chat)
    return Question(text, model, length, chat, versus, against, split, heal, temperature, seed)


def _bind(name: str, most: float = 0) -> dict[str, Any]:
    """Tie a widget to the option of this name."""
    option = OPTIONS[name]
    within = None if option.least is None else (option.least, most)
    return state.bind(option.setting, option.default, within=within)


def _settings() -> tuple[int, float, int]:
    most = limits.ANSWER_TOKENS.value
    with st.popover("Length and randomness", icon=":material/tune:"):
        length = st.number_input(
            "Longest answer, in tokens", 1, most, step=10, **_bind("max_new_tokens", most)
        )
        temperature = st.slider(
            "Temperature",
            0.0,
            _HOTTEST,
            step=0.1,
            help="At 0 the model always takes its likeliest token. Higher is more random.",
            **_bind("temperature", _HOTTEST),
        )
        seed = st.number_input(
            "Seed",
            step=1,
            disabled=not temperature,
            help="The same seed gives the same answer.",
            **_bind("seed"),
        )
    return length, temperature, seed


def _chat(model: str | None) -> bool:
    if model and not has_chat_template(model):
        help_text = "This model has no chat template: it reads the prompt as it stands."
        return st.toggle("Chat", disabled=True, help=help_text, key=state.key("no_chat"))
    help_text = "Send the prompt as a chat message. Off, the model just continues the text."
    return st.toggle("Chat", help=help_text, **_bind("chat"))


def _second_side(label: str, name: str, start: Callable[[], str]) -> bool:
    """A switch that is on while the setting is there, even if its box has been emptied."""
    key = state.key(f"use_{name}")
    st.session_state[key] = state.get(name, UNSET) != UNSET

    def switched() -> None:
        state.put(name, start() if st.session_state[key] else UNSET)
        state.put("split", "")  # one change at a time, unless the visitor cuts it again

    return st.toggle(label, key=key, on_change=switched)


def _prompt() -> str:
    return state.get("text", str(examples.OPENING["text"]))


def _rewritten(recipe: str) -> str:
    """A variant of the newest prompt."""
    return _prompt() + " " if recipe == _SPACE else make_variant(_prompt(), recipe).text


def _follow_prompt() -> None:
    """A variant belongs to its prompt. For a new prompt it is made again, in the same way."""
    made_by, was_on = state.key("made_by"), state.get("versus", UNSET) != UNSET
    last = st.session_state.get(made_by)
    state.tie(_prompt(), "versus")
    if was_on and state.get("versus", UNSET) == UNSET:
        if last is None:
            st.toast("Your variant was for the old prompt, so it has started again from this one.")
        state.put("versus", _rewritten(_SPACE))
        with suppress(TokvizError):  # too long for that recipe
            state.put("versus", _rewritten(last or _SPACE))
        state.tie(_prompt(), "versus")
    versus, st.session_state[made_by] = state.get("versus", UNSET), None
    if versus != UNSET:
        # Two recipes can agree on one prompt, so the one in use is tried first.
        with suppress(TokvizError):
            fitting = (name for name in (last, *_REWRITES) if name and _rewritten(name) == versus)
            st.session_state[made_by] = next(fitting, None)


def _variant(text: str) -> str:
    def rewrite(name: str) -> None:
        with say.errors():
            state.put("versus", _rewritten(name))
            st.session_state[state.key("made_by")] = name

    spaced = state.get("versus", UNSET) == text + " "
    label = "Variant: the same, with a space at the end" if spaced else "Variant"
    versus = text_box(label, UNSET, "versus", lines=2)
    with st.popover("Make it from the prompt", icon=":material/edit:", type="tertiary"):
        for name in _REWRITES:
            title = "Add a space at the end" if name == _SPACE else RECIPES[name][0]
            st.button(title, on_click=rewrite, args=(name,), type="tertiary")
    return versus


def _another(model: str | None) -> str:
    """A model to start from: of the chat models the larger, and of the others one that is small."""
    if model and names.is_served(model):
        return catalog.CHAT_MODEL
    if model == catalog.CHAT_MODEL and names.allowed(_OFFERED[0]):
        return _OFFERED[0]
    return catalog.CHAT_MODEL if model == catalog.DEFAULT_MODEL else catalog.DEFAULT_MODEL


def _cutter(side: Side, chat: bool) -> str | None:
    """The visitor's own split of a side's prompt, if they have made one."""
    state.tie((side.text, side.model), "split")
    if not takes_ids(side.model):
        return None  # the picker says why
    split = state.get("split", "")
    if len(side.text) > _LONGEST_CUT:
        say.caption(f"Shorten the prompt to {_LONGEST_CUT:,} characters to cut it yourself.")
        return split or None
    refusal = state.key("refused_cut")
    if names.is_served(side.model):  # so that a redraw makes no call, and needs no server
        made_by = (side, chat, tokenizer_of(side.model))
        strip = state.remember("ask-strip", made_by, lambda: build_prompt(side, chat).strip)
    else:
        strip = build_prompt(side, chat).strip
    cuts, problem = strip.usual, st.session_state.pop(refusal, "")
    try:
        strip.ids(asked := strip.read(split) if split else cuts)
        cuts = asked
    except TokvizError as error:
        problem = str(error)

    def cut(told: Any) -> None:
        if told["text"] != strip.data.hex():
            return  # the click was on an earlier prompt
        wanted = {*strip.gaps, *strip.usual}.intersection(told["cuts"])
        try:
            strip.ids(wanted)
            state.put("split", strip.write(wanted))
        except TokvizError as error:
            st.session_state[refusal] = str(error)

    with st.container(border=True, gap="xxsmall"):
        with frame.buttons():
            st.markdown(
                "**Cut it yourself.** Click between two letters to split or join tokens. A blue "
                "dot marks where a token can be split.",
                width="stretch",
                help="By keyboard: Tab to the letters, move with the arrow keys, and press Enter.",
            )
            if split:
                st.button(
                    "Undo my cuts",
                    on_click=state.put,
                    args=("split", ""),
                    type="tertiary",
                    icon=":material/undo:",
                )
        picture(cutter_picture(strip, cuts, problem), cut)
    return None if cuts == strip.usual else split
