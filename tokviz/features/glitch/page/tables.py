"""Rows of a scan in a table, where a click leads to that token."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from tokviz.features.glitch.suspects import spaced
from tokviz.models.weights.scan import Scan
from tokviz.tokens.loading import load_tokenizer
from tokviz.ui import frame, say, state

_FORMATS = {"Norm percentile": "%.1f", "Probability": "%.2g"}


def shown(result: Scan, token_id: int, most: int = 300) -> str:
    """An entry with its spaces visible. WordPiece tells "er" from "##er" only by its piece."""
    tokenizer = load_tokenizer(result.model)
    piece = tokenizer.piece(token_id) if tokenizer.spelling.continuation else None
    return spaced(piece or tokenizer.label(token_id), most)


def token_table(
    result: Scan, ids: Sequence[int], name: str, columns: Mapping[str, Sequence[Any]]
) -> None:
    """A row for each id: the token, then `columns`, then its scores."""
    rows = [
        {
            "Token": shown(result, i),
            "Id": i,
            **{heading: values[index] for heading, values in columns.items()},
            "Cosine": round(float(result.cosines[i]), 6),
            "Rank": int(result.ranks[i]),
            "Norm percentile": round(float(result.norm_percentiles[i]), 2),
            "Suspect": result.is_suspect(i),
        }
        for index, i in enumerate(ids)
    ]
    chosen = frame.pick_row(rows, name, _FORMATS)
    if chosen is not None:
        open_button(result, ids[chosen], name)


def open_button(result: Scan, token_id: int, name: str) -> None:
    """A button that opens one token's section."""

    def go() -> None:
        state.put("tab", "token")
        state.put("token", token_id)

    label = say.literal(f"Look into “{shown(result, token_id, 40)}”")
    st.button(label, state.key(f"open-{name}"), on_click=go, icon=":material/search:")
