"""A tally that has been shown, as the teacher and the students both see it."""

from collections.abc import Callable, Sequence

import streamlit as st

from tokviz.lessons.classroom import answer_link
from tokviz.lessons.classroom.question_report import question_report
from tokviz.lessons.classroom.questions import Question
from tokviz.text.visible import excerpt
from tokviz.ui import say, state
from tokviz.ui.report import draw_block


def draw(question: Question) -> None:
    """The link opens a tab of its own, so that this one is still here for the next question."""
    draw_block(question_report(question))
    if question.link:
        st.link_button(
            say.literal(f"See the answer in {answer_link.title_of(question.link)}"),
            answer_link.address_of(question.link, st.context.url or ""),
            type="primary",
            icon=":material/open_in_new:",
        )


def draw_earlier(earlier: Sequence[Question], draw_one: Callable[[Question], None]) -> None:
    """One at a time, and folded away."""
    if not earlier:
        return
    by_number = {question.number: question for question in reversed(earlier)}
    with st.expander("Earlier questions", icon=":material/history:"):
        number = st.selectbox(
            "Question to look at",
            list(by_number),
            format_func=lambda one: f"{one}. {excerpt(by_number[one].text, 80)}",
            **state.bind("earlier", earlier[-1].number, by_number),
        )
        draw_one(by_number[number])
