"""The teacher's own questions: writing one, opening its vote, and showing its tally."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from tokviz.base.errors import TokvizError
from tokviz.files import class_file
from tokviz.lessons.classroom import answer_link, questions
from tokviz.lessons.classroom.question_report import question_report
from tokviz.lessons.classroom.questions import Question
from tokviz.lessons.page import tally
from tokviz.lessons.page.room import Room
from tokviz.ui import downloads, frame, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.report import draw_block
from tokviz.ui.session import session

_TEXT, _KIND, _OPTIONS, _LINK = "question", "question-kind", "question-options", "question-link"
_KINDS = {"options": "One of your options", "number": "A number"}
_FAILURE = "tokviz.question-failure"
_FILLED = "tokviz.question-filled"  # the id of the question that was last put back in the boxes


def show(room: Room, asked: Sequence[Question], join_address: str, folded: bool) -> None:
    """The newest question, the boxes for the next, and those that wait or are done."""
    put = questions.put_to_class(asked)
    voting = bool(put) and put[-1].stage == "open"
    for question in put:
        downloads.include(question_report(question))
    with st.container():
        if voting:
            _voting(room, put[-1], join_address)
        elif put:
            _tally(put[-1])
    label = "Ask another question" if put else "Ask a question of your own"
    # Under a new key, the boxes fold when a vote opens, and unfold when a question comes back.
    filled = st.session_state.get(_FILLED, "")
    key = state.key(f"writing-{len(put)}-{filled}")
    unfolded = bool(filled) or not (put or folded)
    with st.expander(label, unfolded, key=key, icon=":material/how_to_vote:"):
        _form(room, join_address, voting)
    for name in (_TEXT, _KIND, _OPTIONS, _LINK):  # the address is on the projector, and is shared
        session().in_view.pop(name, None)
    if ready := [question for question in asked if question.stage == "ready"]:
        with st.expander("Kept for later", icon=":material/bookmark:"):
            _ready(room, ready, voting)
    tally.draw_earlier(put[:-1], _tally)


def _voting(room: Room, question: Question, join_address: str) -> None:
    draw_block(question_report(question, join_address))
    with frame.buttons():
        close = partial(questions.show_tally, room.path, question.id)
        _button("Show the tally", f"show-{question.id}", close, "vote", type="primary")
        _button(
            "Take it back",
            f"withdraw-{question.id}",
            partial(_take_back, room, question),
            "vote",
            type="tertiary",
            icon=":material/undo:",
            help="Drops its votes, and puts the question back in the boxes below.",
        )
    _say_failure("vote")
    link = f", and your link to {answer_link.title_of(question.link)}" if question.link else ""
    say.caption(f"Showing the tally closes the vote. Students then get the tally{link}.")


def _tally(question: Question) -> None:
    tally.draw(question)
    _button(
        "Ask it again",
        f"again-{question.id}",
        partial(_fill_in, question),
        question.id,
        type="tertiary",
        icon=":material/replay:",
    )
    _say_failure(question.id)


def _form(room: Room, join_address: str, voting: bool) -> None:
    with st.container(), say.errors():
        text_box("Your question", "", _TEXT, 1, "How many tokens is “strawberry”?")
    kind = st.radio(
        "Students answer with",
        list(_KINDS),
        format_func=_KINDS.__getitem__,
        horizontal=True,
        **state.bind(_KIND, "options", _KINDS),
    )
    with st.container(), say.errors():
        if kind == "options":
            text_box("Options, one a line", "", _OPTIONS, 3)
    with st.container(), say.errors():
        text_box("Link to the answer", "", _LINK, 1, "Optional: any page's link, from Share")
    add = partial(_add, room, [st.context.url or "", join_address])
    with frame.buttons():
        opened = partial(add, opened=True)
        _button("Open the vote", "open-question", opened, "form", type="primary", disabled=voting)
        _button("Keep for later", "keep-question", partial(add, opened=False), "form")
    _say_failure("form")
    if voting:
        say.caption("One vote is open at a time. Show its tally before you open the next.")


def _open_kept(room: Room, question: Question) -> None:
    questions.open_vote(room.path, question.id)
    st.session_state.pop(_FILLED, None)


def _ready(room: Room, ready: Sequence[Question], voting: bool) -> None:
    for question in ready:
        with frame.buttons():
            st.markdown(say.literal(question.text), width="stretch")
            start = partial(_open_kept, room, question)
            _button("Open", f"start-{question.id}", start, "ready", disabled=voting)
            edit = partial(_take_back, room, question)
            about = "Moves it from this list to the boxes above."
            _button("Edit", f"remove-{question.id}", edit, "ready", type="tertiary", help=about)
    _say_failure("ready")


def _add(room: Room, addresses: Sequence[str], opened: bool) -> None:
    pasted, secret = state.get(_LINK, "").strip(), class_file.keys(room.path).secret
    link = answer_link.own_page(pasted, addresses, secret) if pasted else ""
    options = None if state.get(_KIND, "options") == "number" else state.get(_OPTIONS, "")
    questions.add(room.path, questions.written(state.get(_TEXT, ""), options, link), opened)
    for name in (_TEXT, _OPTIONS, _LINK):
        state.forget(name)
    if opened:
        st.session_state.pop(_FILLED, None)


def _take_back(room: Room, question: Question) -> None:
    _fill_in(question)
    questions.withdraw(room.path, question.id)


def _fill_in(question: Question) -> None:
    if state.get(_TEXT, "").strip() not in ("", question.text):
        raise TokvizError(
            "That would replace the question that you are writing. Keep that one for later, or "
            "empty the box “Your question”, first."
        )
    state.put(_TEXT, question.text)
    state.put(_KIND, "options" if question.options else "number")
    state.put(_OPTIONS, "\n".join(question.options))
    state.put(_LINK, question.link)
    st.session_state[_FILLED] = question.id


def _button(label: str, key: str, act: Callable[[], None], place: str, **looks: Any) -> None:
    """A callback cannot draw, so its error waits for `_say_failure` in that `place`."""

    def clicked() -> None:
        try:
            act()
        except TokvizError as error:
            st.session_state[f"{_FAILURE}-{place}"] = str(error)

    st.button(label, state.key(key), on_click=clicked, **looks)


def _say_failure(place: str) -> None:
    if failure := st.session_state.pop(f"{_FAILURE}-{place}", ""):
        say.error(failure)
