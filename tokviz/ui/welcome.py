"""The introduction on the first screen: what a token is, and three ways in."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tokviz.ui import frame
from tokviz.ui.session import session
from tokviz.ui.store import Store
from tokviz.ui.visit import slot

_INTRODUCTION = (
    "A language model never sees your letters: it reads **tokens**, the pieces that its tokenizer "
    "cuts your text into. Those cuts decide what a prompt costs, how much of it fits, and "
    "sometimes what the model answers."
)
_WAYS_IN = {
    "lessons": "Teach a class",
    "template_check": "Check a prompt",
    "scorecard": "Choose a model",
}
_KEPT = Store("welcome")
_WANTED = "tokviz.welcome"


def draw(title_row: DeltaGenerator) -> None:
    """The introduction, or else a button in the title's row that brings it back."""
    # Settled once, so that the box never moves under someone who starts to type.
    wanted = st.session_state.setdefault(_WANTED, not _came_for_a_result())
    if not wanted or _KEPT.get("hidden"):
        title_row.button(
            "What is a token?", icon=":material/help:", type="tertiary", on_click=_bring_back
        )
        return
    with st.container(border=True, gap="xsmall", key="tokviz-welcome"):
        st.markdown(_INTRODUCTION)
        with frame.buttons():
            for route, label in _WAYS_IN.items():
                frame.link(label, route)
            st.space("stretch")
            st.button("Hide this", icon=":material/close:", type="tertiary", on_click=_put_away)


def _came_for_a_result() -> bool:
    """Whether a link, or the visitor on another page, has already chosen what Compare shows."""
    own = (slot("compare", "text"), slot("compare", ""))
    return any(place.startswith(own) for place in session().visit.values)


def _put_away() -> None:
    _KEPT.put("hidden", True)


def _bring_back() -> None:
    _KEPT.remove("hidden")
    st.session_state[_WANTED] = True
