"""The menus and questions by which a visitor says how to read an uploaded file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from tokviz.base.links import digest
from tokviz.files.reading import DELIMITER_NAMES, DETECT, KINDS, Ambiguous, DataFile
from tokviz.text.visible import excerpt
from tokviz.ui import say, state

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (Windows-949)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "big5": "Traditional Chinese (Big5)",
    "mac_roman": "Mac Roman",
}
_YES_NO = {True: "Yes", False: "No"}
_NUMBERS = {str(number): str(number) for number in range(1, 21)}
# The menu for each field of `Reading`: its label, and {value: words}.
_MENUS: dict[str, tuple[str, Mapping[Any, str]]] = {
    "read_as": ("Read as", {kind: words[0].upper() + words[1:] for kind, words in KINDS.items()}),
    "word_column": ("Column of words", _NUMBERS),
    "tag_column": ("Column of tags", _NUMBERS),
    "delimiter": ("Delimiter", {mark: word.capitalize() for mark, word in DELIMITER_NAMES.items()}),
    "header": ("The first row names the columns", _YES_NO),
    "quotes": ("Quotation marks wrap cells", _YES_NO),
    "skip_lines": ("Lines above the table", {lines: str(lines) for lines in range(21)}),
    "encoding": ("Encoding", ENCODINGS),
    "skip_bad_rows": ("Malformed rows", {False: "Stop at the first", True: "Leave them out"}),
}
TABLE_MENUS = tuple(setting for setting in _MENUS if not setting.endswith("_column"))
TAGGED_MENUS = tuple(setting for setting in _MENUS if setting != "read_as")


@dataclass
class UploadedFile:
    """One file, and the answers about it. Its widgets' keys hold its `id`.

    So a choice that the browser still remembers for an earlier file cannot reach this one.
    """

    id: str
    data: DataFile
    sheets: Sequence[str] = field(default_factory=list)  # known once the reader has asked

    def answer(self, setting: str, value: Any) -> None:
        """Set one field of the file's `Reading`."""
        reading = self.data.reading
        if setting not in ("column", "skip_bad_rows"):  # another layout has other columns
            reading = replace(reading, column=None)
        self.data = replace(self.data, reading=replace(reading, **{setting: value}))

    def choose(
        self, setting: str, label: str, choices: Mapping[Any, str], now: Any, **look: Any
    ) -> None:
        """A menu for one setting, given as {value: words}."""
        values = list(dict.fromkeys([*choices, now]))
        key = self._key(setting, repr(values), repr(now))

        def changed() -> None:
            if (value := values[st.session_state[key]]) in choices:
                self.answer(setting, value)

        st.selectbox(
            label,
            range(len(values)),
            values.index(now),
            format_func=lambda index: choices.get(values[index], str(values[index])),
            key=key,
            on_change=changed,
            **look,
        )

    def offer(self, label: str, setting: str, value: Any) -> None:
        """A button that gives one answer."""
        st.button(label, self._key("offer", setting), on_click=self.answer, args=(setting, value))

    def ask(self, doubt: Ambiguous) -> None:
        """The reader's question, with its answers."""
        key = self._key("question", doubt.question)
        if doubt.setting == "sheet":
            self.sheets = list(doubt.choices.values())
        with st.container(border=True):
            st.radio(
                say.literal(doubt.question),
                list(doubt.choices),
                index=None,
                format_func=say.literal,
                key=key,
                on_change=lambda: self.answer(doubt.setting, doubt.choices[st.session_state[key]]),
            )

    def draw_options(self, menus: Sequence[str], with_name: bool = False) -> None:
        """A button that opens a menu for each of these settings."""
        reading, title = self.data.reading, "Reading options"
        if with_name:
            title = say.literal(f"{title} for {excerpt(self.data.name)}")
        with st.popover(title, icon=":material/tune:", type="tertiary"):
            if self.sheets and reading.sheet:
                self.choose("sheet", "Sheet", {s: excerpt(s) for s in self.sheets}, reading.sheet)
            for setting in menus:
                label, choices = _MENUS[setting]
                detect = {None: "Detect"} if getattr(DETECT, setting) is None else {}
                self.choose(setting, label, {**detect, **choices}, getattr(reading, setting))

    def _key(self, *about: str) -> str:
        return state.key(f"read_{digest((self.id, *about))}")
