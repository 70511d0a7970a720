"""The teacher's view: how to join, their own questions, a lesson's vote, and every answer.

It is often on the projector. So once anybody has joined or voted, a lesson's verdict is drawn only
after its vote has been closed in the class file.
"""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from urllib.parse import urlencode

import streamlit as st

from tokviz.base.errors import TokvizError
from tokviz.base.formats import LINK_VERSION
from tokviz.base.phrases import count
from tokviz.files import class_file
from tokviz.files.class_file import Class, Run, Student
from tokviz.lessons.classroom import join_link, questions, report
from tokviz.lessons.classroom.answers import answered, runs_of, tally, verdicts_of
from tokviz.lessons.classroom.questions import Question
from tokviz.lessons.course import Course, Lesson
from tokviz.lessons.page import notebook, own_questions
from tokviz.lessons.page.room import Room, leave
from tokviz.render.report import Table
from tokviz.render.tables import to_csv
from tokviz.ui import downloads, frame, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.report import draw, draw_block

_LOOK_EVERY = 2  # seconds
_FAILURE = "tokviz.class-failure"  # of the last change, until it has been shown


class _Contents(NamedTuple):
    """The class file, as it was last read."""

    held: Class
    asked: list[Question]


def hidden_lessons(room: Room, course: Course) -> set[str]:
    """The lessons whose verdict must stay off the screen. In an empty room there are none."""
    found = _read(room)
    if isinstance(found, str):
        return set(course.lessons)
    return set(course.lessons) - found.held.closed if found.held.attended else set()


def close_vote(room: Room, lesson: Lesson) -> None:
    """The teacher has run a lesson. A rehearsal in an empty room closes nothing."""
    found = _read(room)
    if isinstance(found, _Contents) and found.held.attended:
        _change(class_file.close_vote, room, lesson.name)


def show(room: Room, course: Course, lesson: Lesson | None) -> None:
    """The teacher's own questions, and the vote on the open lesson or the last one answered."""
    found = _read(room)
    if failure := st.session_state.pop(_FAILURE, ""):
        say.error(f"That did not work, so try it again. {failure}")
    if isinstance(found, str):
        say.error(f"{found} The class comes back here as soon as the file can be read.")
        _offer_leave()
    else:
        _show_class(room, found, course, lesson)
    _watch(room, found, time.monotonic())


def _read(room: Room) -> _Contents | str:
    """The class, or why it cannot be read."""
    try:
        return _Contents(class_file.read(room.path), questions.read(room.path))
    except TokvizError as error:
        return str(error)


def _change(change: Callable[..., None], room: Room, what: object) -> None:
    """For a button's callback, which cannot draw its own error."""
    try:
        change(room.path, what)
    except TokvizError as error:
        st.session_state[_FAILURE] = str(error)


def _show_class(room: Room, found: _Contents, course: Course, lesson: Lesson | None) -> None:
    held, asked = found
    titles = {name: one.title for name, one in course.lessons.items()}
    own, voted = runs_of(course, notebook.attempts()), answered(held)
    unable = {key for key, attempt in notebook.attempts().items() if attempt.unable}
    shown = lesson or next((course.lessons[name] for name in voted if name in titles), None)
    vote, join = st.columns([3, 2], gap="large")
    put, upper, lower = questions.put_to_class(asked), vote.container(), vote.container()
    lesson_first = lesson or (shown and not put)
    with lower if lesson_first else upper:
        with st.container():
            if not shown and not put:
                say.headline("Ask the class a question of your own, or open a lesson below.")
        own_questions.show(room, asked, _join_address(), folded=bool(shown))
    with upper if lesson_first else lower:
        if shown:
            votes = report.vote_report(tally(shown.name, held, own, unable))
            draw(replace(votes, title="" if lesson else shown.claim))
            _offer_verdict(room, held, shown.name, own)
    with join, say.errors():
        _join(lesson, len(held.students))
    if voted and not lesson:
        tallies = {titles.get(name, name): tally(name, held, own, unable) for name in voted}
        draw_block(report.tally_table(tallies))
    _answers(room, found, titles, lesson)


def _offer_verdict(room: Room, held: Class, lesson: str, own: Sequence[Run]) -> None:
    if lesson in held.closed:
        st.button(
            "Open the vote again",
            state.key(f"reopen-{lesson}"),
            help="Hides the verdict. Those who were too late to vote are then counted.",
            type="tertiary",
            icon=":material/undo:",
            on_click=_change,
            args=(class_file.reopen_vote, room, lesson),
        )
    elif held.attended:
        ran = any(run.lesson == lesson for run in own)
        if ran or verdicts_of(lesson, held.students, own):
            st.button(
                "Show the verdict",
                state.key(f"close-{lesson}"),
                type="primary",
                on_click=_change,
                args=(class_file.close_vote, room, lesson),
            )
        say.caption("The vote closes when you run the experiment or show its verdict.")


def _guessed_address() -> str:
    return join_link.join_address(st.context.url or "", st.get_option("server.address") or "")


def _join_address() -> str:
    return join_link.without_query(state.get("join", "")).strip() or _guessed_address()


def _join(lesson: Lesson | None, joined: int) -> None:
    code, guess = st.container(gap="xsmall"), _guessed_address()
    if (typed := state.get("join", guess)) != join_link.without_query(typed):
        state.put("join", join_link.without_query(typed))
    with st.expander("Wrong address?"):
        text_box("The Lessons page, as students reach it", guess, "join", lines=1)
    address = _join_address()
    query = f"?{urlencode({'lesson': lesson.name, 'v': LINK_VERSION})}" if lesson else ""
    with code:
        draw_block(join_link.qr_code(address + query))
        st.markdown(f"Join at **{say.literal(address)}**")
        named = f" {count(joined, 'student')} joined the class list." if joined else ""
        say.caption(f"Voting needs no name.{named}")
        if join_link.is_local(address):
            say.warning("This address works only on this computer. For a room, start tokviz with:")
            st.code("--host 0.0.0.0", language=None)


def _answers(room: Room, found: _Contents, titles: dict[str, str], lesson: Lesson | None) -> None:
    """Names and students' own results are folded away."""
    held = found.held
    rows = report.answer_rows(held.students, titles)
    if lesson:
        rows.sort(key=lambda row: row["Lesson"] != lesson.title)
    with st.expander("Names and answers", icon=":material/group:"):
        draw_block(Table("class-answers", rows))
        say.caption("Download, at the top of the page, has these and all votes in one CSV file.")
        if held.students or held.removed:
            _edit_rows(room, held)
        _offer_leave()

    def newest() -> str:
        """Read at the click. The mark in front tells Excel that the names are in UTF-8."""
        latest = _read(room)
        contents = latest if isinstance(latest, _Contents) else found
        return "\ufeff" + to_csv(report.class_rows(contents.held, contents.asked, titles))

    downloads.offer("Class answers", "class-answers.csv", newest)


def _edit_rows(room: Room, held: Class) -> None:
    """The choice is no setting: a student's id lets anyone send as them, so no link may hold it."""
    labels = {one.id: f"{one.name} (no. {n})" for n, one in enumerate(held.students, 1)}
    labels |= {one.id: f"{one.name} (removed, {n})" for n, one in enumerate(held.removed, 1)}
    names = Counter(one.name.casefold() for one in held.students)
    if twice := [labels[one.id] for one in held.students if names[one.name.casefold()] > 1]:
        say.info(f"These share a name: {', '.join(twice)}. Join any that are one person.")
    key = state.key("rows")
    picked = st.multiselect(
        "Students to join or remove",
        list(labels),
        format_func=labels.__getitem__,
        select_all=False,
        key=key,
    )
    counted = [one for one in held.students if one.id in picked]
    removed = [one for one in held.removed if one.id in picked]

    def apply(change: Callable[..., None], students: Sequence[Student]) -> None:
        _change(change, room, [row for one in students for row in one.ids])
        st.session_state[key] = []

    with frame.buttons():
        for label, change, students in (
            ("Join into one", class_file.join, counted if len(counted) > 1 else []),
            ("Separate again", class_file.separate, [one for one in counted if one.joined]),
            ("Remove", class_file.remove, counted),
            ("Bring back", class_file.bring_back, removed),
        ):
            act = partial(apply, change, students)
            st.button(
                label, state.key(change.__name__ + "-rows"), disabled=not students, on_click=act
            )
    say.caption(
        "A joined student keeps all their work, with the name and the vote that came first."
    )


def _offer_leave() -> None:
    st.button("Leave the teacher's view in this tab", state.key("leave"), on_click=leave)


@st.fragment(run_every=_LOOK_EVERY)
def _watch(room: Room, drawn: _Contents | str, drawn_at: float) -> None:
    """Draw the whole page again when an answer arrives, so that its downloads keep up too."""
    if time.monotonic() - drawn_at > _LOOK_EVERY / 2 and _read(room) != drawn:
        st.rerun()
