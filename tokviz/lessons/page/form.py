"""Changing a lesson's inputs. Each lesson keeps its own, as `NAME-INPUT`."""

import streamlit as st

from tokviz.base import names
from tokviz.files.tables import DataFile, read_table
from tokviz.lessons import runner
from tokviz.lessons.course import Lesson
from tokviz.lessons.experiment import Field
from tokviz.render import commands
from tokviz.ui import files, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.model_picker import pick_model
from tokviz.ui.tokenizer_picker import pick_tokenizer


def edit(lesson: Lesson) -> tuple[Lesson, DataFile | None] | None:
    """The lesson as the student has changed it, with its rows; None until its model is here."""
    test = lesson.test
    given: dict[str, str | None] = {}
    words = [
        field
        for field in test.fields
        if field.default is None
        or field.kind == "model"
        or (field.choices and field.kind == "word")
    ]
    with st.container(gap="xsmall"):
        left, right = st.columns([3, 2])
        with left:
            for field, column in zip(words, st.columns(len(words)), strict=True):
                with column:
                    given[field.name] = _input(lesson, field)
        with right:
            subject = _pick(lesson, test.needs, test.needs.capitalize(), test.needs, lesson.subject)
        data = runner.data_of(lesson)
        if others := [field for field in test.fields if field not in words]:
            with st.expander("More settings", expanded=files.has_upload(lesson.name)):
                given |= {field.name: _input(lesson, field) for field in others}
                if test.takes_data:
                    data = _rows(lesson, data)
    inputs = {name: value for name, value in given.items() if value is not None}
    if subject is None or inputs != given or (data is None and files.has_upload(lesson.name)):
        return None
    return runner.changed(lesson, subject, inputs), data


def command(lesson: Lesson, own: Lesson, data: DataFile | None) -> list[str]:
    """The words of the command that runs a lesson as it was changed."""
    words = ["lessons", "--run", lesson.name]
    if own.subject != lesson.subject or names.is_served(own.subject):
        words += commands.model("-m", own.subject) if lesson.test.kinds else ["-t", own.subject]
    models = [field.name for field in lesson.test.fields if field.kind == "model"]
    for name, value in own.inputs.items():
        if name in models and names.is_served(value):
            words += ["--set", f"{name}={commands.model('-m', value)[1]}"]
        elif value != lesson.inputs[name]:
            words += commands.flags("--set", [f"{name}={line}" for line in value.split("\n")])
    if data and files.has_upload(lesson.name):
        words += ["--data", data.name, *files.command_flags(lesson.name)]
    return words if lesson.shipped else [*words, "--lessons", "DIR"]


def _pick(lesson: Lesson, kind: str, label: str, name: str, start: str) -> str | None:
    """A model or a tokenizer. If the picker had to swap it, the student must agree to that."""
    setting = f"{lesson.name}-{name}"
    wanted = state.get(setting, start).strip() or start
    if kind == "tokenizer":
        # With no network a built-in one stands in, and the picker says so.
        chosen: str | None = pick_tokenizer(label, start, setting).name
        swapped = not names.allowed(wanted)
    else:
        chosen = pick_model(
            lesson.test.kinds, start, label, setting, served=lesson.test.only_writes
        )
        swapped = chosen != wanted
        if chosen is None and names.allowed(start) and not names.is_served(wanted):
            say.caption(f"To fetch it ahead: tokviz prefetch {start}")
    if chosen is None or not swapped:
        return chosen
    reason = "cannot do it" if names.allowed(wanted) else "is not allowed on this server"
    say.warning(
        f"This lesson is set to run on {names.short(wanted)}, which {reason}. Another {kind} may "
        "give another verdict."
    )
    use = say.literal(f"Use {names.short(chosen)} instead")
    st.button(use, state.key(f"{setting}-instead"), on_click=state.put, args=(setting, chosen))
    return None


def _input(lesson: Lesson, field: Field) -> str | None:
    setting, start = f"{lesson.name}-{field.name}", lesson.inputs[field.name]
    if field.kind in ("model", "tokenizer"):
        return _pick(lesson, field.kind, field.label, field.name, start)
    if field.kind == "number":
        bound = state.bind(setting, int(start), within=(field.least, 10**9))
        return str(st.number_input(field.label, field.least, **bound))

    def title(choice: str) -> str:
        return field.titles.get(choice, choice)

    if field.choices and field.kind == "lines":
        bound = state.bind(setting, start.split("\n"), field.choices)
        chosen = st.multiselect(
            field.label, field.choices, format_func=title, select_all=False, wrap=True, **bound
        )
        return "\n".join(chosen)
    if field.choices:
        bound = state.bind(setting, start, field.choices)
        return str(st.selectbox(field.label, field.choices, format_func=title, **bound))
    return text_box(field.label, start, setting, lines=min(start.count("\n") + 1, 7))


def _rows(lesson: Lesson, teachers: DataFile | None) -> DataFile | None:
    """The student's upload once it can be read, or else the teacher's file."""
    with files.asking(lesson.name):
        file = files.upload("Your own labelled rows", lesson.name)
        if file is None:
            return teachers
        rows = state.remember(state.key(f"{lesson.name}-rows"), file, lambda: _detected(file))
        files.say_detected(lesson.name, file.name, rows)
        return file
    return None


def _detected(file: DataFile) -> tuple[str, ...]:
    return read_table(file.source, file.reading, file.name).detected
