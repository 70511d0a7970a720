"""The teacher's view: how to join, the vote as it comes in, and every answer."""

import time
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlencode

import streamlit as st

from tokviz.base.formats import LINK_VERSION
from tokviz.base.phrases import count
from tokviz.files import class_file
from tokviz.files.class_file import Student
from tokviz.lessons.classroom import joining, report
from tokviz.lessons.classroom.sending import runs_of
from tokviz.lessons.classroom.tally import Tally, answered, tally
from tokviz.lessons.files import Course, Lesson
from tokviz.lessons.page import notebook
from tokviz.lessons.page.room import Room, leave
from tokviz.render.report import Table
from tokviz.render.tables import to_csv
from tokviz.ui import downloads, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.report import draw, draw_block

_LOOK_EVERY = 2  # seconds


def hides_verdict() -> bool:
    """Whether the teacher keeps verdicts off the screen while the class votes."""
    return state.get("hide_verdict", False)


def show(room: Room, course: Course, lesson: Lesson | None) -> None:
    """The vote on the open lesson, or else on the one that was answered last."""
    students = class_file.students(room.path)
    titles = {name: one.title for name, one in course.lessons.items()}
    voted = answered(students)
    shown = lesson or next((course.lessons[name] for name in voted if name in titles), None)
    vote, join = st.columns([3, 2], gap="large")
    with vote:
        if shown is None:
            say.headline("Open a lesson below, and ask the class to vote.")
        else:
            title = "" if lesson else shown.claim
            draw(replace(report.vote_report(_tally(shown.name, students, course)), title=title))
        st.toggle("Hide the verdict while they vote", **state.bind("hide_verdict", False))
    with join, say.errors():
        _join(lesson, len(students))
    if voted and not lesson:
        tallies = {titles.get(name, name): _tally(name, students, course) for name in voted}
        draw_block(report.tally_table(tallies))
    _answers(room, students, titles, lesson)
    _watch(room, students, time.monotonic())


def _tally(lesson: str, students: Sequence[Student], course: Course) -> Tally:
    votes = tally(lesson, students, runs_of(course, notebook.attempts()))
    return replace(votes, verdict="", others={}) if hides_verdict() else votes


def _join(lesson: Lesson | None, joined: int) -> None:
    code = st.container(gap="xsmall")
    guess = joining.join_address(st.context.url or "", st.get_option("server.address") or "")
    with st.expander("Wrong address?"):
        address = text_box("The Lessons page, as students reach it", guess, "join", lines=1)
    address = address.strip() or guess
    query = f"?{urlencode({'lesson': lesson.name, 'v': LINK_VERSION})}" if lesson else ""
    with code:
        draw_block(joining.qr_code(address + query))
        st.markdown(f"Join at **{say.literal(address)}**")
        say.caption(f"{count(joined, 'student')} joined.")
        if joining.is_local(address):
            say.warning(
                "This address works only on this computer. For a room, start tokviz with "
                "--host 0.0.0.0."
            )


def _answers(
    room: Room, students: Sequence[Student], titles: dict[str, str], lesson: Lesson | None
) -> None:
    """Names are folded away, as this page is often on the projector."""
    rows = report.answer_rows(students, titles)
    if lesson:
        rows.sort(key=lambda row: row["Lesson"] != lesson.title)
    with st.expander("Names and answers", icon=":material/group:"):
        draw_block(Table("class-answers", rows))
        say.caption("Download, at the top of the page, has the whole class in one CSV file.")
        st.button("Leave the teacher's view in this tab", state.key("leave"), on_click=leave)

    def newest() -> str:
        """Read at the click. The mark in front tells Excel that the names are in UTF-8."""
        return "\ufeff" + to_csv(report.answer_rows(class_file.students(room.path), titles))

    downloads.offer("Class answers", "class-answers.csv", newest)


@st.fragment(run_every=_LOOK_EVERY)
def _watch(room: Room, drawn: list[Student], drawn_at: float) -> None:
    """Draw the whole page again when an answer arrives, so that its downloads keep up too."""
    with say.errors():
        if (
            time.monotonic() - drawn_at > _LOOK_EVERY / 2
            and class_file.students(room.path) != drawn
        ):
            st.rerun()
