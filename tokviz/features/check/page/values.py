"""Sample values for a template's slots: typed a value a line, or uploaded."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st

from tokviz.base.phrases import count
from tokviz.features.check.findings import Swaps, swap_values
from tokviz.features.check.page import examples
from tokviz.files.tables import DataFile
from tokviz.prompts.templates.outlines import STAND_IN, Row, require_values, stand_ins
from tokviz.prompts.templates.template import Template
from tokviz.prompts.values import columns_of, listed, read_values, value_of, values_from
from tokviz.ui import files, say, state, template_editor
from tokviz.ui.editor import text_box

_MOST_BOXES = 6


@dataclass(frozen=True)
class Values:
    """The rows in use. Typed ones come with each box's lines; uploaded ones with their file.

    There are no rows while stand-ins fill every slot.
    """

    rows: list[Row]
    typed: dict[str, list[str]]
    file: DataFile | None = None

    @property
    def command_words(self) -> list[str]:
        """The values as words of a command."""
        if self.file and not self._swaps():
            return ["--values", self.file.name, *files.command_flags("values")]
        return ["--values", "tokviz-values.jsonl"] if self.rows else []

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


def pick_values(template: Template | None) -> Values | None:
    """A box for each slot, or an uploaded file. None while neither can be used."""
    values, below = st.container(gap="xsmall"), st.container()
    with below:
        from_file = st.toggle("Values from a file", **state.bind("upload", False))
    with values:
        if from_file:
            return _from_file(template)
        with say.errors():
            if template:
                template_editor.use_columns(template)
            return _typed(template) if template else None
    return None


def _from_file(template: Template | None) -> Values | None:
    file = files.upload("A table with a column for each slot", "values")
    if template is None:
        return None
    template_editor.use_columns(template, partial(_columns, file, template))
    if not template.names:
        return _typed(template)
    if file is None:
        say.info("Upload the values to see the result, or switch back to typed ones.")
        return None
    with files.asking("values"):
        uploaded = _uploaded(file, template)
    fixes = f", with {count(len(kept), 'fix', 'fixes')}" if (kept := _kept(file)) else ""
    say.info(f"Values: {count(len(uploaded.rows), 'row')} of the uploaded file{fixes}.")
    return uploaded


def _columns(file: DataFile | None, template: Template) -> tuple[str, ...]:
    if file is None:
        return ()
    read = partial(columns_of, file.source, file.reading, file.name, template)
    return state.remember("template-columns", file, read)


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
    others, typed, sampled, stood_in = stand_ins(template), {}, [], []
    for name in template.names[:_MOST_BOXES]:
        stand_in = _as_line(others[name])
        sample = examples.sample_values(name) if stand_in == STAND_IN else None  # not for a number
        label, height = f"Values for “{name}”, one per line", 4 if len(template.names) == 1 else 2
        text = text_box(label, sample or stand_in, _setting(name), height)
        typed[name] = [line.removesuffix("\r") for line in text.split("\n") if line.strip("\r")]
        typed[name] = [text] if text == stand_in and not sample else typed[name] or [""]
        if text == sample:
            sampled.append(name)
        elif text == stand_in:
            stood_in.append(name)
    stood_in += template.names[_MOST_BOXES:]
    if stood_in and set(stood_in) <= set(template.samples):
        say.caption(f"The file's own sample fills {listed(stood_in)}. Add values to test more.")
    elif stood_in:
        remedy = "Upload" if len(template.names) > _MOST_BOXES else "Type or upload"
        say.caption(f"Stand-ins fill {listed(stood_in)}. {remedy} real values to test more.")
    elif sampled:
        st.caption("These are model-written sample values.")
    if len(stood_in) == len(template.names):
        return Values([], typed)
    rows: list[Row] = [
        others
        | {name: value_of(lines[row % len(lines)], template) for name, lines in typed.items()}
        for row in range(max(map(len, typed.values())))
    ]
    require_values(template, rows)
    return Values(rows, typed)


def _as_line(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _setting(name: str) -> str:
    return f"v_{name.encode().hex() if not name.isascii() or ' ' in name else name}"


def _kept(file: DataFile | None) -> list[Swaps]:
    return list(_fixes().get(file, ())) if file else []


def _keep(file: DataFile, swaps: list[Swaps]) -> None:
    _fixes().clear()
    _fixes()[file] = swaps


def _fixes() -> dict[DataFile, list[Swaps]]:
    """The fixes to the latest upload."""
    return state.held("template-value-fixes", dict)
