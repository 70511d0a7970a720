"""A table in which each row has an example, drawn as tokens and linked to Compare."""

from collections.abc import Sequence

import streamlit as st

from tokviz.features.corpus.leads import Lead
from tokviz.render.report import Table
from tokviz.render.tokenview.view import view_of
from tokviz.tokens.tokenization import tokenize
from tokviz.ui import frame, token_view


def draw(leads: Sequence[Lead], tokenizers: Sequence[str], table: Table) -> None:
    """The chosen row's example, or else the first's, above the table."""
    picture = st.container()
    text = leads[frame.pick_row(table.rows, table.name) or 0].text
    with picture:
        token_view.draw(view_of([tokenize(text, tok) for tok in tokenizers]), table.name)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Tick a row to see its example.", width="content")
            frame.link("Open this example in Compare", "compare", text=text, t=list(tokenizers))
