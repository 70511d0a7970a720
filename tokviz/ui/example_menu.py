"""A menu that fills a page from an example, or its text from the visitor's own file."""

from collections.abc import Mapping

import streamlit as st

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.files.reader import read_whole
from tokviz.ui import say, state

Settings = Mapping[str, str]

_LARGEST_FILE = 2  # MiB: room for the longest text that a page takes, in any encoding


def example_menu(examples: Mapping[str, Settings]) -> None:
    """A button for each example, and an upload that keeps a file's text exactly."""
    key = state.key("text_file")
    menu = st.popover(
        "Example or file", icon=":material/description:", key=_menu_key(), on_change="rerun"
    )
    with menu, st.container(gap="xxsmall"):
        for label, settings in examples.items():
            st.button(label, on_click=use, args=(settings,), type="tertiary")
        st.file_uploader(
            "Or open a text file",
            key=key,
            on_change=_opened,
            args=(key,),
            max_upload_size=_LARGEST_FILE,
        )
        if problem := st.session_state.pop(f"{key}-error", None):
            say.error(problem)


def use(settings: Settings) -> None:
    """Put an example on the page, and close the menu, which would hide it."""
    st.session_state[_menu_key()] = False
    for name, value in settings.items():
        state.put(name, value)


def _menu_key() -> str:
    return state.key("example_menu")


def _opened(key: str) -> None:
    if file := st.session_state[key]:
        try:
            state.put("text", read_whole(file.getvalue(), limits.PAGE_TEXT, file.name).text)
        except TokvizError as error:
            st.session_state[f"{key}-error"] = str(error)
