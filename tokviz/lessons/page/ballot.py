"""The teacher's question on a student's page: their vote, and then the tally.

A vote is a setting, `ballot:ID`, until the class file has it. So it outlasts a run that is cut
short, a restart and a locked file, and "Your vote" is only ever read from the file.
"""

import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import streamlit as st

from tokviz.base.errors import TokvizError
from tokviz.files.class_file import LockedError
from tokviz.lessons.classroom import questions
from tokviz.lessons.classroom.question_report import written
from tokviz.lessons.classroom.questions import Question
from tokviz.lessons.page import tally
from tokviz.lessons.page.room import Room
from tokviz.ui import say, state
from tokviz.ui.component import mount, source
from tokviz.ui.session import session
from tokviz.ui.visit import slot

_LOOK_EVERY = 3  # seconds
_SETTING = "ballot:"
_REFUSAL, _SEEN_OPEN = "tokviz.refused-vote", "tokviz.seen-open"

# The newest question's id and stage with this browser's vote on it, or why that cannot be read.
_Seen = tuple[str, str, str | None] | str | None


class _Refusal(NamedTuple):
    """Why the last vote was not counted. It is said until the next vote or the next question."""

    newest: str  # the id of the newest question at the time
    why: str
    typed: str  # what to leave in the box, or "" if the vote has closed


def show(room: Room) -> None:
    """Nothing, until the teacher opens a question. It then appears with no reload."""
    seen = None
    with st.container():
        try:
            _cast(room)
            seen = _look(room)
            _draw(room, questions.put_to_class(questions.read(room.path)))
        except TokvizError as error:
            seen = str(error)
            if _waiting():
                say.error(
                    "Your vote has not reached your teacher yet. This page keeps trying while it "
                    f"is open. {error}"
                )
            elif st.session_state.get(_SEEN_OPEN):
                say.error(f"Your teacher's question comes back here in a moment. {error}")
    _watch(room, seen, time.monotonic())


def _waiting() -> dict[str, str]:
    """The votes that the file has yet to take, by question."""
    start, values = slot("lessons", _SETTING), session().visit.values
    return {key.removeprefix(start): v[-1] for key, v in values.items() if key.startswith(start)}


def _cast(room: Room) -> None:
    for key, given in _waiting().items():
        newest, _ = questions.latest(room.path) or ("", "")
        st.session_state.pop(_REFUSAL, None)
        try:
            if given.strip(" "):
                questions.vote(room.path, key, room.voter(key), given)
        except LockedError:
            raise
        except TokvizError as error:
            typed = "" if isinstance(error, questions.ClosedError) else given
            st.session_state[_REFUSAL] = _Refusal(newest, str(error), typed)
        state.forget(_SETTING + key)


def _draw(room: Room, put: Sequence[Question]) -> None:
    refusal: _Refusal | None = st.session_state.get(_REFUSAL)
    if refusal and refusal.newest != (put[-1].id if put else ""):
        refusal = None
    with st.container():
        if refusal and not refusal.typed:
            say.error(refusal.why)
    if not put:
        return
    *earlier, newest = put
    seen_open: set[str] = st.session_state.setdefault(_SEEN_OPEN, set())
    if newest.stage == "open":
        seen_open.add(newest.id)
        with st.container(border=True, key="tokviz-ballot"):
            _ask(room, newest, refusal if refusal and refusal.typed else None)
    else:
        # Whoever comes later for a lesson need not scroll past an old tally.
        unfolded = newest.id in seen_open or state.get("lesson", "all") == "all"
        with st.expander("Your teacher's question", unfolded, icon=":material/how_to_vote:"):
            _tally(room, newest)
    tally.draw_earlier(earlier, partial(_tally, room))


def _ask(room: Room, question: Question, refusal: _Refusal | None) -> None:
    counted = _own_vote(room, question)
    typed = refusal.typed if refusal else counted or ""
    setting = _SETTING + question.id
    say.headline(question.text)
    if question.options:
        st.radio(
            "Your answer",
            question.options,
            index=None,
            format_func=say.literal,
            label_visibility="collapsed",
            width="stretch",
            **state.follow(setting, counted, lambda option: option or ""),
        )
    else:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input("Your number", autocomplete="off", **state.follow(setting, typed, str))
            # Leaving the box sends it, so the button has only to start a run.
            st.button("Vote", state.key("vote"), type="primary")
    with st.container():
        if refusal:
            say.error(refusal.why)
        if counted is not None:
            said = say.literal(f"Your vote: {counted}")
            st.markdown(f":green[:material/check_circle:] **{said}**")
    say.caption(
        "Your answer is sent with no name, even if you give one below. You can change it until "
        "your teacher shows the tally."
    )
    script = source(__file__, "ballot.js")
    mount("ballot", script, "", key=state.key("ballot"), data={"question": question.id})
    st.html(f"<style>{source(__file__, 'ballot.css')}</style>")


def _tally(room: Room, question: Question) -> None:
    tally.draw(question)
    counted = _own_vote(room, question)
    own = "You have no vote in it." if counted is None else f"Your vote: {counted}"
    say.caption(f"This vote has closed. {own}")


def _own_vote(room: Room, question: Question) -> str | None:
    answer = questions.vote_of(room.path, question.id, room.voter(question.id))
    return None if answer is None else written(question, answer)


def _look(room: Room) -> _Seen:
    try:
        if not (latest := questions.latest(room.path)):
            return None
        return (*latest, questions.vote_of(room.path, latest[0], room.voter(latest[0])))
    except TokvizError as error:
        return str(error)


@st.fragment(run_every=_LOOK_EVERY)
def _watch(room: Room, drawn: _Seen, drawn_at: float) -> None:
    """Other people's votes change nothing here, so a room of phones stays quiet."""
    if time.monotonic() - drawn_at > _LOOK_EVERY / 2 and _look(room) != drawn:
        st.rerun()
