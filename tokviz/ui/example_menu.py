"""A menu that fills a page from an example, or its text from the visitor's own file."""

from collections.abc import Callable, Mapping

import streamlit as st

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.files.reader import read_whole
from tokviz.ui import say, state

Settings = Mapping[str, object]

_LARGEST_FILE = 2  # MiB: room for the longest text that a page takes, in any encoding


def example_menu(
    examples: Mapping[str, Settings],
    from_file: Callable[[str, str], Settings] | None = lambda _name, text: {"text": text},
    limit: limits.Limit = limits.PAGE_TEXT,
) -> None:
    """A button for each example. `from_file(name, text)` gives the settings for an upload."""
    key = state.key("text_file")

    def opened() -> None:
        if from_file and (file := st.session_state[key]):
            try:
                use(from_file(file.name, read_whole(file.getvalue(), limit, file.name).text))
            except TokvizError as error:
                st.session_state[f"{key}-error"] = str(error)

    title = "Example or file" if from_file else "Examples"
    menu = st.popover(title, icon=":material/description:", key=_menu_key(), on_change="rerun")
    with menu, st.container(gap="xxsmall"):
        for label, settings in examples.items():
            st.button(say.literal(label), on_click=use, args=(settings,), type="tertiary")
        if from_file:
            st.file_uploader(
                "Or open a text file", key=key, on_change=opened, max_upload_size=_LARGEST_FILE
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
