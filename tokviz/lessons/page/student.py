"""A student in a class: the name that joins it, and sending their work to the teacher."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count
from tokviz.files import class_file
from tokviz.lessons.classroom.sending import answers_of, runs_of
from tokviz.lessons.files import Course
from tokviz.lessons.page import notebook
from tokviz.lessons.page.room import Room
from tokviz.ui import say, state


def ask_name(room: Room) -> DeltaGenerator:
    """Say what a name leads to before it is typed. Gives the place for `send` to answer in."""
    with st.container(border=True):
        left, right = st.columns([2, 3], vertical_alignment="center")
    with left, say.errors():
        notebook.write("Your name, to join the class", room.name_key, limits.STUDENT_NAME)
    with right.container(gap="xxsmall"):
        say.caption(
            "Once you give a name, your predictions, results and written answers are sent to your "
            "teacher. Other students cannot see them."
        )
        return st.empty()


def offer_send(room: Room, course: Course) -> None:
    """Under a written answer. Every run sends, so the button has only to start one."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Send to your teacher", state.key("send"), icon=":material/send:")
        send(room, course)


def send(room: Room, course: Course) -> None:
    """Send whatever is new, and say what the teacher has."""
    name = notebook.name(room.name_key)[: limits.STUDENT_NAME.value]
    if not name:
        st.markdown(":gray[:material/person_off:] Nothing is sent until you give a name.")
        return
    attempts = notebook.attempts()
    answers = answers_of(course, attempts, notebook.predictions(), notebook.answers())
    student = class_file.Student(notebook.student_id(), name, answers, runs_of(course, attempts))
    try:
        state.remember("sent", ascii(student), lambda: class_file.save(room.path, student))
    except TokvizError as error:
        say.error(f"Your newest work has not reached your teacher. This browser keeps it. {error}")
        return
    sent = {
        "prediction": sum(bool(answer.prediction) for answer in answers),
        "result": len(student.runs),
        "written answer": sum(bool(answer.written) for answer in answers),
    }
    listed = ", ".join(count(number, noun) for noun, number in sent.items() if number)
    said = f"Sent to your teacher as {name}: {listed or 'your name'}."
    st.markdown(f":green[:material/check_circle:] {say.literal(said)}")
