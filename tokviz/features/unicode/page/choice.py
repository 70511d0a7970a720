"""Choosing one of the page's tokenizers, for a section that looks at one at a time."""

from collections.abc import Sequence

import streamlit as st

from tokviz.base import names
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import say, state


def one_of(toks: Sequence[Tokenizer]) -> int:
    """The index of the chosen tokenizer (setting `under`)."""
    if len(toks) == 1:
        return 0
    labels = names.short_names([tok.name for tok in toks])
    options = range(len(toks))
    chosen = st.pills(
        "Under",
        options,
        format_func=lambda index: say.literal(labels[index]),
        required=True,
        wrap=True,
        **state.bind("under", 0, options),
    )
    return chosen or 0
