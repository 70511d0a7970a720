"""A student in a class: their name, if they give one, and sending their work to the teacher."""

import time
from typing import Literal, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count
from tokviz.files import class_file
from tokviz.lessons.classroom.answers import answers_of, runs_of
from tokviz.lessons.course import Course
from tokviz.lessons.page import notebook
from tokviz.lessons.page.room import Room
from tokviz.ui import say, state
from tokviz.ui.editor import text_box
from tokviz.ui.session import Halt

_LOOK_EVERY = 4  # seconds
_TYPING_PAUSE = 15  # seconds: the longest pause in the middle of a name
_ICONS = {"sent": ":green[:material/check_circle:]", "unsent": ":gray[:material/person_off:]"}


class Status(NamedTuple):
    """What the teacher has, in words."""

    kind: Literal["sent", "unsent", "locked", "failed"]
    text: str


def ask_name(room: Room, course: Course) -> DeltaGenerator:
    """Say what a name leads to before it is typed. Gives the place for `send` to answer in.

    Another name may be another person, so the page ends here until they have said which.
    """
    key = room.name_key
    typed, owner = notebook.typed(key), notebook.owner(key)
    name = notebook.tidy(typed)
    with st.container(border=True):
        left, right = st.columns([2, 3], vertical_alignment="center")
    with left, say.errors():
        label, hint = "Your name, to join the class list", "Only for handing in work"
        limits.STUDENT_NAME.check(len(text_box(label, typed, key, 1, hint)))
    with right.container(gap="xxsmall"):
        say.caption(
            "With no name, your teacher gets only your predictions, and not whose they are. A name "
            "hands in your predictions, results and written answers, earlier ones too. Other "
            "students cannot see them."
        )
        receipt = st.empty()
    joined = notebook.name(key)
    if owner and (name or joined) and not _same_person(owner, name):
        _ask_who(room, course, owner, name)
        raise Halt
    if name != joined:
        st.session_state["tokviz.named"] = (time.monotonic(), _work())
    notebook.keep(key)
    return receipt


def offer_send(room: Room, course: Course) -> None:
    """Under a written answer. Every run sends, so the button has only to start one."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Send to your teacher", state.key("send"), icon=":material/send:")
        send(room, course)


def send(room: Room, course: Course) -> Status:
    """Send whatever the class file lacks, and say what the teacher has."""
    status = _send(room, course)
    if status.kind in _ICONS:
        st.markdown(f"{_ICONS[status.kind]} {say.literal(status.text)}")
    else:
        say.error(status.text)
    return status


def keep_sending(room: Room, course: Course, drawn: Status) -> None:
    """Try again what could not be sent, and notice when the file has lost what was."""
    if notebook.name(room.name_key) or notebook.nameless_votes(room.id):
        _watch(room, course, drawn, time.monotonic())


@st.fragment(run_every=_LOOK_EVERY)
def _watch(room: Room, course: Course, drawn: Status, drawn_at: float) -> None:
    if time.monotonic() - drawn_at > _LOOK_EVERY / 2 and _send(room, course) != drawn:
        st.rerun()


def _same_person(owner: str, name: str) -> bool:
    """A name is sent as it is typed, so "An" may grow into "Ana" if nothing happens in between."""
    old, new = owner.casefold(), name.casefold()
    named_at, work_then = st.session_state.get("tokviz.named", (0, None))
    typing = work_then == _work() and time.monotonic() - named_at < _TYPING_PAUSE
    return old == new or (typing and bool(new) and (new.startswith(old) or old.startswith(new)))


def _work() -> object:
    return list(notebook.attempts()), notebook.predictions(), notebook.answers()


def _ask_who(room: Room, course: Course, owner: str, name: str) -> None:
    """A vote that came with the new name waits, and goes to whoever this turns out to be."""

    def hand_over() -> None:
        notebook.hand_over(owner, name)
        notebook.keep(room.name_key)

    status = _send(room, course)
    say.headline(f"This browser holds the work of {owner}. Is that you?")
    say.line(
        f"If not, that work is put aside, and comes back when {owner} types their name here. "
        "Your teacher keeps all that was sent."
    )
    with st.container(horizontal=True):
        st.button(
            say.literal(f"No, I am {name or 'someone else'}"),
            state.key("new-student"),
            type="primary",
            disabled=status.kind == "locked",  # what is put aside is no longer sent
            on_click=hand_over,
        )
        st.button(
            say.literal(f"Yes, change my name to {name}" if name else f"Yes, I am {owner}"),
            state.key("same-student"),
            on_click=notebook.keep if name else state.forget,
            args=(room.name_key,),
        )
    if status.kind not in _ICONS:
        say.error(status.text)
    keep_sending(room, course, status)


def _send(room: Room, course: Course) -> Status:
    name = notebook.name(room.name_key)[: limits.STUDENT_NAME.value]
    try:
        return _hand_in(room, course, name) if name else _send_nameless(room, course)
    except TokvizError as error:
        return Status(
            "locked" if isinstance(error, class_file.LockedError) else "failed",
            "Your newest work may not have reached your teacher. This browser keeps it, and tries "
            f"again while this page is open. {error}",
        )


def _send_nameless(room: Room, course: Course) -> Status:
    ran = {attempt.lesson for attempt in notebook.attempts().values()}
    predictions = [
        class_file.Prediction(lesson, room.voter(lesson), vote, lesson in ran)
        for lesson, vote in notebook.nameless_votes(room.id).items()
        if lesson in course.lessons
    ]
    if not predictions:
        return Status("unsent", "You have given no name, and no new prediction to send.")
    receipt = class_file.predict(room.path, notebook.student_id(), predictions)
    sent = len(predictions) - len(receipt.named)
    said = f"Sent with no name: {count(sent, 'prediction')}." if sent else ""
    if receipt.named:
        titles = _titles(course, receipt.named)
        said += f" Not sent, as this browser has already voted under a name: {titles}."
    if notebook.answers():
        said += " To send your written answers, give a name at the top of the page."
    return Status("sent" if sent else "unsent", said.strip() + _too_late(course, receipt))


def _hand_in(room: Room, course: Course, name: str) -> Status:
    attempts = notebook.attempts()
    answers = answers_of(course, attempts, notebook.predictions(), notebook.answers())
    student = class_file.Student(notebook.student_id(), name, answers, runs_of(course, attempts))
    voters = {answer.lesson: room.voter(answer.lesson) for answer in answers}
    receipt = class_file.save(room.path, student, voters)
    if receipt.removed:
        return Status(
            "unsent",
            f"Your teacher has taken {name} off the class list, so this work does not count. "
            "If that is a mistake, ask them to bring it back.",
        )
    sent = {
        "prediction": sum(bool(answer.prediction) for answer in answers),
        "result": len(student.runs),
        "written answer": sum(bool(answer.written) for answer in answers),
    }
    listed = ", ".join(count(number, noun) for noun, number in sent.items() if number)
    said = f"Sent to your teacher as {name}: {listed or 'your name'}."
    return Status("sent", said + _too_late(course, receipt))


def _too_late(course: Course, receipt: class_file.Receipt) -> str:
    late = _titles(course, receipt.late)
    return f" Too late for the vote, as the verdict was already shown: {late}." if late else ""


def _titles(course: Course, lessons: tuple[str, ...]) -> str:
    return ", ".join(one.title for one in course.lessons.values() if one.name in lessons)
