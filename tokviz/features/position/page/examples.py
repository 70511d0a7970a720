"""Model-written texts to start from."""

import streamlit as st

from tokviz.text.variants import RECIPES, make_variant
from tokviz.ui import frame, say, state

TEXT = "Doctors say COVID-19 and TurboIN are unrelated to $AAPL."
_TEXTS = {
    "variant": "The library opens at nine in the",
    "length": (
        "Order 48213-B left Zürich on 2024-03-18 with 1,250 µg of the reagent. "
        "The courier’s note reads: “पैकेट को ठंडा रखें”. Whatever happens, do not open it."
    ),
}
_PAIRS = {
    "μg and µg": ("The daily dose is 50 μg", "The daily dose is 50 µg"),
    "iPhone and IPHONE": ("She has a new iPhone", "She has a new IPHONE"),
    "A trailing space": (_TEXTS["variant"], _TEXTS["variant"] + " "),
}
_REWRITES = ("upper", "lower", "nfkc", "nfd", "curly", "lookalike", "zero_width")


def text_for(section: str) -> str:
    """The text that a section opens on."""
    return _TEXTS.get(section, TEXT)


def variant_buttons(text: str) -> None:
    """Whole examples, and rewritings of the visitor's own text."""
    with frame.buttons():
        with st.popover("Rewrite my text", icon=":material/edit:"):
            st.button(
                "Add a trailing space", on_click=_use, args=(text, text + " "), type="tertiary"
            )
            for name in _REWRITES:
                st.button(RECIPES[name][0], on_click=_rewrite, args=(text, name), type="tertiary")
        st.caption("Examples:", width="content")
        for label, pair in _PAIRS.items():
            st.button(say.literal(label), on_click=_use, args=pair, type="tertiary")


def _rewrite(text: str, name: str) -> None:
    with say.errors():
        _use(text, make_variant(text, name).text)


def _use(text: str, variant: str) -> None:
    state.put("text", text)
    state.put("variant", variant)
