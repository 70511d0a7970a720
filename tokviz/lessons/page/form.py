"""Choosing a lesson, and changing its inputs. Each lesson keeps its own, as `NAME-INPUT`."""

import streamlit as st

from tokviz.base import names
from tokviz.files.tables import DataFile, read_table
from tokviz.lessons import running
from tokviz.lessons.experiment import Field
from tokviz.lessons.files import Course, Lesson
from tokviz.render import commands
from tokviz.ui import files, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.model_picker import pick_model
from tokviz.ui.tokenizer_picker import pick_tokenizer


def pick_lesson(course: Course) -> Lesson:
    """A menu of the lessons, between buttons for the last and the next."""
    order = list(course.lessons)
    if (wanted := state.get("lesson", order[0])) not in order:
        with say.errors():
            state.put("lesson", course.find(wanted).name)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        name = st.selectbox(
            "Lesson",
            order,
            format_func=lambda one: f"{order.index(one) + 1}. {course.lessons[one].title}",
            **state.bind("lesson", order[0], order),
        )
        for label, icon, step in (("Previous", "arrow_back", -1), ("Next", "arrow_forward", 1)):
            at = order.index(name) + step
            st.button(
                label,
                icon=f":material/{icon}:",
                disabled=not 0 <= at < len(order),
                on_click=state.put,
                args=("lesson", order[at % len(order)]),
            )
    return course.lessons[name]


def edit(lesson: Lesson) -> tuple[Lesson, DataFile | None] | None:
    """The lesson as the student has changed it, with its rows; None until its model is here."""
    test, given = lesson.test, {}
    words = [f for f in test.fields if f.default is None or (f.choices and f.kind == "word")]
    with st.container(gap="xsmall"):
        left, right = st.columns([3, 2])
        with left:
            for field, column in zip(words, st.columns(len(words)), strict=True):
                with column:
                    given[field.name] = _input(lesson, field)
        with right:
            subject = _subject(lesson)
        data = running.data_of(lesson)
        if others := [field for field in test.fields if field not in words]:
            with st.expander("More settings"):
                given |= {field.name: _input(lesson, field) for field in others}
                if test.takes_data:
                    data = _rows(lesson, data)
    if subject is None or (data is None and files.has_upload(lesson.name)):
        return None
    return running.changed(lesson, subject, given), data


def command(lesson: Lesson, own: Lesson, data: DataFile | None) -> list[str]:
    """The words of the command that runs a lesson as it was changed."""
    words = ["lessons", "--run", lesson.name]
    if own.subject != lesson.subject:
        words += ["-m" if lesson.test.kinds else "-t", own.subject]
    for name, value in own.inputs.items():
        if value != lesson.inputs[name]:
            words += commands.flags("--set", [f"{name}={line}" for line in value.split("\n")])
    if data and files.has_upload(lesson.name):
        words += ["--data", data.name, *files.command_flags(lesson.name)]
    return words if lesson.shipped else [*words, "--lessons", "DIR"]


def _subject(lesson: Lesson) -> str | None:
    setting = f"{lesson.name}-{lesson.test.needs}"
    if not lesson.test.kinds:
        return pick_tokenizer(default=lesson.subject, name=setting).name
    model = pick_model(lesson.test.kinds, lesson.subject, name=setting)
    if model is None and names.allowed(lesson.subject):
        say.caption(f"To fetch it ahead: tokviz prefetch {' '.join(running.downloads(lesson))}")
    return model


def _input(lesson: Lesson, field: Field) -> str:
    setting, start = f"{lesson.name}-{field.name}", lesson.inputs[field.name]
    if field.kind == "tokenizer":
        return pick_tokenizer(field.label, start, setting).name
    if field.kind == "number":
        bound = state.bind(setting, int(start), within=(field.least, 10**9))
        return str(st.number_input(field.label, field.least, **bound))
    if field.choices and field.kind == "lines":
        bound = state.bind(setting, start.split("\n"), field.choices)
        return "\n".join(st.multiselect(field.label, field.choices, select_all=False, **bound))
    if field.choices:
        return st.selectbox(field.label, field.choices, **state.bind(setting, start, field.choices))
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
