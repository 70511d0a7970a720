"""One token, close up."""

import streamlit as st

from tokviz.base import names
from tokviz.features.compare.comparison import Comparison
from tokviz.text import characters
from tokviz.text.visible import code_point, visible
from tokviz.tokens.tokenizer import Entry, Tokenizer
from tokviz.tokens.vocabulary import siblings
from tokviz.ui import frame, say, state

_MOST_SIBLINGS = 24
_MOST_CHARACTERS = 16


def choose(view: str, row: int, token_id: int) -> None:
    """Open a token under the view of that name."""
    state.put("token", f"{view}:{row}:{token_id}")


def draw(view: str, comparison: Comparison) -> None:
    """The open token, if it belongs under this view. It closes when what is drawn there changes."""
    toks = comparison.toks
    if not state.get("token", "").startswith(f"{view}:"):
        return
    state.tie((comparison.text, str(comparison.special), *(tok.name for tok in toks)), "token")
    numbers = state.get("token", "").split(":")[1:]
    if len(numbers) != 2 or not all(n.isdecimal() and len(n) < 12 for n in numbers):
        return
    row, token_id = map(int, numbers)
    if row < len(toks) and toks[row].has(token_id):
        with st.container(border=True, gap="xsmall"):
            _describe(view, row, toks[row], toks[row].entry(token_id))


def _describe(view: str, row: int, tok: Tokenizer, entry: Entry) -> None:
    role = ", the unknown token" if entry.unknown else ", a special token" if entry.special else ""
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        title = f"“{visible(entry.label, spaces=True)}” is id {entry.id} in {names.short(tok.name)}"
        st.markdown(f"**{say.literal(title + role)}**")
        st.button(
            "Close",
            on_click=state.forget,
            args=("token",),
            type="tertiary",
            icon=":material/close:",
        )
    say.line(f"Raw piece: {entry.piece}")
    say.line(f"Bytes: {entry.data.hex(' ').upper()}")
    say.line(f"Characters: {_code_points(entry.data)}")
    others = siblings(tok, entry.id)
    with frame.buttons():
        st.markdown(f"With other capitals or spacing:{'' if others else ' no token.'}")
        for other in others[:_MOST_SIBLINGS]:
            label = say.literal(
                f"{visible(tok.spelled(other.id).decode(errors='ignore'), True)}  {other.id}"
            )
            st.button(label, f"sibling-{other.id}", on_click=choose, args=(view, row, other.id))


def _code_points(data: bytes) -> str:
    """Each whole character by number and name. A stray byte is part of one."""
    text = data.decode(errors="surrogateescape")
    named = [
        "part of a character" if "\udc80" <= c <= "\udcff" else _character(c)
        for c in text[:_MOST_CHARACTERS]
    ]
    kept = [name for i, name in enumerate(named) if "U+" in name or name not in named[i - 1 : i]]
    return ", ".join(kept) + ("…" if len(text) > _MOST_CHARACTERS else "")


def _character(character: str) -> str:
    plain = character.isascii() and character.isalnum()
    return f"{code_point(character)} {character if plain else characters.name(character)}"
