"""The controls that the sections of the Attention page share. None of them runs the model."""

import streamlit as st

from tokviz.features.attention.weights import LEVELS, Attention, Heads, Level
from tokviz.models.heads import Head, Part
from tokviz.ui import state


def pick_part(attention: Attention) -> Heads:
    """Encoder, decoder or cross attention, where a model has them."""
    parts: list[Part] = list(attention.parts)
    if len(parts) == 1:
        return attention.heads()
    bound = state.bind("part", parts[0], parts)
    return attention.heads(
        st.segmented_control("Attention", parts, format_func=str.capitalize, required=True, **bound)
    )


def pick_head(heads: Heads, model: str, default: Head) -> Head:
    """A layer and a head; `default` until the visitor chooses, on this part of this model."""
    state.tie((model, heads.part), *Head._fields)
    numbers = []
    choices = (heads.layers, range(heads.shape[1]))
    for name, options, start in zip(Head._fields, choices, default, strict=True):
        chosen = state.get(name, -1)
        bound = state.follow(name, chosen if chosen in options else start, int)
        numbers.append(st.selectbox(name.capitalize(), options, width=90, **bound))
    return Head(*numbers)


def choose_head(head: list[int]) -> None:
    """Make a layer and head the chosen ones, after a click."""
    state.put("layer", int(head[0]))
    state.put("head", int(head[1]))


def pick_level() -> tuple[Level, bool]:
    """Tokens or words, and whether to hide the sink."""
    level = st.segmented_control(
        "Show",
        LEVELS,
        format_func=lambda level: f"{level.capitalize()}s",
        required=True,
        **state.bind("level", "token", LEVELS),
    )
    return level or "token", st.toggle("Hide the start token", **state.bind("hide_sink", True))


def pick_window(length: int, most: int) -> range | None:
    """The tokens to draw in detail, when a text has too many to label."""
    if length <= most:
        return None
    within = (0, length - most)
    label = f"Draw {most} of the {length:,} tokens, from"
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        bound = state.bind("start", 0, within=within)
        start = st.slider(label, *within, disabled=state.get("whole", False), **bound)
        whole = st.toggle("Draw all", **state.bind("whole", False))
    return None if whole else range(start, start + most)
