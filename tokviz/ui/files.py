"""Uploads through the one file reader, which says what it detected and asks when it cannot tell.

    table = files.upload_table("Sample values", "values")  # None until there is one to use
    text = files.upload_text("A template", "template")

For a file that a job reads, take `upload`'s DataFile, work inside `with asking(name):`, and call
`say_detected`. An upload lasts for the visit, so following a link and coming back keeps it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from tokviz.base import limits
from tokviz.base.limits import Limit
from tokviz.files.reader import read_whole
from tokviz.files.reading import DELIMITER_NAMES, DETECT, KINDS, Ambiguous, BadRow, Reading
from tokviz.files.rows import UNSPLIT
from tokviz.files.tables import DataFile, Table, read_table
from tokviz.text.visible import excerpt
from tokviz.ui import frame, say, state

_HELP = "CSV, TSV, JSON Lines or plain text, packed with gzip or not."
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1254": "Turkish (Windows-1254)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB 18030)",
    "mac_roman": "Mac Roman",
}
_YES_NO = {True: "Yes", False: "No"}
_NUMBERS = {str(number): str(number) for number in range(1, 21)}
# The menu for each field of a `Reading`: its label, and {value: words}.
_MENUS: dict[str, tuple[str, Mapping[Any, str]]] = {
    "read_as": ("Read as", {kind: words[0].upper() + words[1:] for kind, words in KINDS.items()}),
    "word_column": ("Column of words", _NUMBERS),
    "tag_column": ("Column of tags", _NUMBERS),
    "delimiter": ("Delimiter", {mark: word.capitalize() for mark, word in DELIMITER_NAMES.items()}),
    "header": ("The first row names the columns", _YES_NO),
    "quotes": ("Quotation marks wrap cells", _YES_NO),
    "skip_lines": ("Lines above the table", {lines: str(lines) for lines in range(21)}),
    "encoding": ("Encoding", _ENCODINGS),
    "skip_bad_rows": ("Malformed rows", {False: "Stop at the first", True: "Leave them out"}),
}
TABLE_MENUS = tuple(setting for setting in _MENUS if not setting.endswith("_column"))
TAGGED_MENUS = tuple(setting for setting in _MENUS if setting != "read_as")


@dataclass
class _Upload:
    """What one uploader holds, and the visitor's answers about it."""

    files: list[DataFile] = field(default_factory=list)
    reading: Reading = DETECT
    menus: Sequence[str] = ()  # the reading options that this run has yet to draw


def uploads(label: str, name: str, many: bool = True, help: str = _HELP) -> list[DataFile]:
    """The uploaded files, with the visitor's answers. `name` must be unique on the page."""
    key, kept = state.key(f"{name}_file"), _kept(name)

    def changed() -> None:
        given = st.session_state[key]
        given = given if many else filter(None, [given])
        kept.files = [DataFile(file.getvalue(), file.name) for file in given]
        kept.reading = DETECT

    in_widget = st.file_uploader(
        label,
        accept_multiple_files=many,
        key=key,
        on_change=changed,
        help=help,
        max_upload_size=limits.UPLOAD.value // limits.MIB,
    )
    if kept.files and not in_widget:  # Streamlit empties an uploader that was out of sight
        with frame.buttons():
            say.caption(f"Using {', '.join(file.name for file in kept.files)}.")
            st.button("Remove", f"{key}_remove", on_click=kept.files.clear, type="tertiary")
    size = sum(len(file.source) for file in kept.files if isinstance(file.source, bytes))
    limits.UPLOAD.check(size, ", ".join(file.name for file in kept.files))
    return [replace(file, reading=kept.reading) for file in kept.files]


def upload(label: str, name: str, help: str = _HELP) -> DataFile | None:
    """One uploaded file, not yet read."""
    return next(iter(uploads(label, name, many=False, help=help)), None)


def has_upload(name: str) -> bool:
    """Whether there is a file, to tell "none yet" from "waiting for an answer"."""
    return bool(_kept(name).files)


def upload_table(
    label: str, name: str, expected: Collection[str] = (), limit: Limit = limits.TABLE_TEXT
) -> Table | None:
    """An uploaded table; None while there is no file, an open question or an error.

    `expected` names the columns that the page looks for, which helps to tell a header.
    """
    with asking(name):
        if file := upload(label, name):
            table = state.remember(
                state.key(f"{name}_table"),
                (file, tuple(expected), limit),
                lambda: read_table(file.source, file.reading, file.name, expected, limit),
            )
            say_detected(name, table.name, table.detected)
            return table
    return None


def upload_text(label: str, name: str, limit: Limit = limits.PAGE_TEXT) -> str | None:
    """An uploaded file's text, exactly as saved; None as for `upload_table`."""
    with asking(name, ["encoding"]):
        if file := upload(label, name, help="A text file, read exactly as it was saved."):
            whole = read_whole(file.source, limit, file.name, file.reading.encoding)
            say_detected(name, file.name, [whole.encoding])
            return whole.text
    return None


@contextmanager
def asking(name: str, menus: Sequence[str] = TABLE_MENUS) -> Iterator[None]:
    """Turn the reader's question into a choice, and any error into a message, and carry on below.

    If the block ends before `say_detected`, the reading options are drawn here, as a way out.
    """
    _kept(name).menus = menus
    with say.errors():
        try:
            yield
        except Ambiguous as doubt:
            _ask(name, doubt.question, doubt.setting, doubt.choices)
        except BadRow as bad:
            say.error(f"{bad.where} Fix the row, or go on without such rows.")
            _offer(name, "Leave out malformed rows", "skip_bad_rows", True)
    if has_upload(name) and _kept(name).menus:
        _options(name)


def say_detected(name: str, file: str, detected: Sequence[str]) -> None:
    """Say how a file was read. The first call in an `asking` block adds the reading options."""
    with frame.buttons():
        st.caption(say.literal(f"Read {file}: {'; '.join(detected)}."), width="content")
        if has_upload(name) and _kept(name).menus:
            if set(UNSPLIT.values()) & set(detected):
                _offer(name, "Split into columns", "read_as", "table")
            _options(name)


def choose_column(name: str, columns: Sequence[str], now: str) -> None:
    """A menu for the column that holds the text, for a row of `frame.buttons()`."""
    _choose(name, "column", "Text column", {c: excerpt(c) for c in columns}, now, width=200)


def _choose(
    name: str, setting: str, label: str, choices: Mapping[Any, str], now: Any, **look: Any
) -> None:
    """A menu for one field of the upload's `Reading`, given as {value: words}."""
    key, values = state.key(f"{name}_{setting}"), list(dict.fromkeys([*choices, now]))
    st.session_state[key] = values.index(now)
    st.selectbox(
        label,
        range(len(values)),
        format_func=lambda index: choices.get(values[index], str(values[index])),
        key=key,
        on_change=lambda: _answer(name, setting, values[st.session_state[key]]),
        **look,
    )


def command_flags(name: str) -> list[str]:
    """The visitor's answers about an upload, as words of a command."""
    return _kept(name).reading.flags()


def _kept(name: str) -> _Upload:
    kept: _Upload = st.session_state.setdefault(state.key(f"{name}_kept"), _Upload())
    return kept


def _answer(name: str, setting: str, value: Any) -> None:
    kept = _kept(name)
    if setting not in ("column", "skip_bad_rows"):  # another layout has other columns
        kept.reading = replace(kept.reading, column=None)
    kept.reading = replace(kept.reading, **{setting: value})


def _offer(name: str, label: str, setting: str, value: Any) -> None:
    key = state.key(f"{name}_offer_{setting}")
    st.button(label, key, on_click=_answer, args=(name, setting, value))


def _ask(name: str, question: str, setting: str, choices: Mapping[str, Any]) -> None:
    key = state.key(f"{name}_question_{setting}")
    with st.container(border=True):
        st.radio(
            say.literal(question),
            list(choices),
            index=None,
            format_func=say.literal,
            key=key,
            on_change=lambda: _answer(name, setting, choices[st.session_state[key]]),
        )


def _options(name: str) -> None:
    kept = _kept(name)
    menus, kept.menus = kept.menus, ()
    with st.popover("Reading options", icon=":material/tune:", type="tertiary"):
        for setting in menus:
            label, choices = _MENUS[setting]
            detect = {None: "Detect"} if getattr(DETECT, setting) is None else {}
            _choose(name, setting, label, {**detect, **choices}, getattr(kept.reading, setting))
