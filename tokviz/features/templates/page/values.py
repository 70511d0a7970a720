"""Sample values for a template's slots: typed a value a line, or uploaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st

from tokviz.base.phrases import count
from tokviz.features.templates.filling import STAND_IN, Row, require_values, stand_ins
from tokviz.features.templates.findings import Swaps, swap_values
from tokviz.features.templates.template import Template
from tokviz.features.templates.values import read_values, values_from
from tokviz.files.tables import DataFile
from tokviz.ui import files, say, state
from tokviz.ui.editor import text_box

_EXAMPLES = "Great value.\nThe soup was cold\nI would not buy it again!"
_MOST_BOXES = 6


@dataclass(frozen=True)
class Values:
    """The rows in use. Typed ones come with each box's lines; uploaded ones with their file."""

    rows: list[Row]
    typed: dict[str, list[str]]
    file: DataFile | None = None

    @property
    def command_words(self) -> list[str]:
        """The values as words of a command."""
        if self.file and not self._swaps():
            return ["--values", self.file.name, *files.command_flags("values")]
        return ["--values", "values.jsonl"] if self.rows else []

    def swap(self, swaps: Sequence[Swaps]) -> None:
        """Apply fixes: in the boxes, or on top of the upload, which itself is never changed."""
        if self.file:
            _keep(self.file, [*self._swaps(), *filter(None, swaps)])
        for name, lines in self.typed.items():
            new = lines
            for one in swaps:
                new = [one.get(name, {}).get(line, line) for line in new]
            if new != lines:
                state.put(_setting(name), "\n".join(new))

    def restorer(self) -> "partial[None]":
        """A function that brings the values back to what they are now."""
        return partial(self._restore, self._swaps())

    def _restore(self, swaps: list[Swaps]) -> None:
        if self.file:
            _keep(self.file, swaps)
        for name, lines in self.typed.items():
            state.put(_setting(name), "\n".join(lines))

    def _swaps(self) -> list[Swaps]:
        return _kept(self.file)


def pick_values(template: Template | None) -> Values:
    """A box for each slot, until a file that fits the template is uploaded."""
    boxes, uploaded = st.container(gap="small"), None
    with st.expander("Upload values", icon=":material/upload:"), files.asking("values"):
        file = files.upload("CSV, TSV or JSON Lines, with a column for each slot", "values")
        if file and template and template.names:
            uploaded = _uploaded(file, template)
    with boxes:
        if uploaded:
            fixes = f", with {count(len(kept), 'fix', 'fixes')}" if (kept := _kept(file)) else ""
            say.info(f"Values: {count(len(uploaded.rows), 'row')} of the uploaded file{fixes}.")
            return uploaded
        if files.has_upload("values") and template and template.names:
            say.warning("The uploaded file is not in use: see “Upload values” below.")
        with say.errors():
            return _typed(template) if template else Values([], {})
    return Values([], {})


def _uploaded(file: DataFile, template: Template) -> Values:
    inputs = (file, tuple(template.names))
    read = partial(read_values, file.source, file.reading, file.name, template)
    table = state.remember("template-values", inputs, read)
    files.say_detected("values", table.name, table.detected)
    if len(template.names) == 1 and len(table.columns) > 1:
        files.choose_column("values", table.columns, file.reading.column or "By the slot's name")
    rows = values_from(table, template, file.reading.column if len(template.names) == 1 else None)
    for swaps in _kept(file):
        rows = swap_values(rows, swaps)
    return Values(rows, {}, file)


def _typed(template: Template) -> Values:
    if not template.names:
        st.caption("The template has no slots, so it is checked as it is.")
        return Values([], {})
    defaults, typed = stand_ins(template, _EXAMPLES), {}
    for name in template.names[:_MOST_BOXES]:
        label, height = f"Values for {name}, one a line", 4 if len(template.names) == 1 else 2
        lines = text_box(label, defaults[name], _setting(name), height).split("\n")
        typed[name] = [line.removesuffix("\r") for line in lines if line.strip("\r")] or [""]
    if len(template.names) > _MOST_BOXES:
        st.caption(f"The other slots hold “{STAND_IN}”. Upload a file to fill them all.")
    others = stand_ins(template)
    rows: list[Row] = [
        others | {name: lines[row % len(lines)] for name, lines in typed.items()}
        for row in range(max(map(len, typed.values())))
    ]
    require_values(template, rows)
    return Values(rows, typed)


def _setting(name: str) -> str:
    return f"v_{name.encode().hex() if not name.isascii() or ' ' in name else name}"


def _kept(file: DataFile | None) -> list[Swaps]:
    owner, swaps = st.session_state.get("tokviz.template_swaps", (None, []))
    return list(swaps) if owner == file else []


def _keep(file: DataFile, swaps: list[Swaps]) -> None:
    st.session_state["tokviz.template_swaps"] = (file, swaps)
