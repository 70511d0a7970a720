"""Cut it yourself: the prompt's letters, with a button in every gap."""

from typing import Any

import streamlit as st

from tokviz.base.errors import TokvizError
from tokviz.features.ask.pictures import cutter_picture
from tokviz.features.ask.prompt import build_prompt
from tokviz.features.ask.question import Side
from tokviz.ui import frame, say, state
from tokviz.ui.report import picture

_LONGEST = 1_000  # characters that are drawn to be cut


def cutter(side: Side, chat: bool) -> str | None:
    """The visitor's own split of a side's prompt, if they have made one."""
    state.tie((side.text, side.model), "split")
    split = state.get("split", "")
    if len(side.text) > _LONGEST:
        say.caption(f"Shorten the prompt to {_LONGEST:,} characters to cut it yourself.")
        return split or None
    strip, refusal = build_prompt(side, chat).strip, state.key("refused_cut")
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
                "**Cut it yourself.** Click between two letters to split or join tokens. A dot "
                "shows where the vocabulary allows it.",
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
