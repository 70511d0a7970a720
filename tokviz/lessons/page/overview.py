"""Choosing a lesson: from the overview of all, or from a menu with the last and the next."""

import streamlit as st

from tokviz.lessons.course import Course, Lesson, stages
from tokviz.lessons.page import notebook
from tokviz.lessons.page.attempts import marked
from tokviz.lessons.verdicts import Verdict
from tokviz.ui import say, state

OVERVIEW = "all"  # no lesson can have this name
_CARDS = 4  # in a row


def pick_lesson(course: Course) -> Lesson | None:
    """The lesson that is open, or None for the overview."""
    order = [OVERVIEW, *(lesson.name for stage in stages(course).values() for lesson in stage)]
    titles = {name: lesson.title for name, lesson in course.lessons.items()}
    if (wanted := state.get("lesson", OVERVIEW)) not in order:
        with say.errors():
            state.put("lesson", course.find(wanted).name)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        name = st.selectbox(
            "Lesson",
            order,
            format_func=lambda one: titles.get(one, "All lessons"),
            **state.bind("lesson", OVERVIEW, order),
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
    return course.lessons.get(name)


def introduce(lesson: Lesson) -> None:
    """The claim, why people believe it, and how it will be tested."""
    say.headline(f"The claim: {lesson.claim}")
    for paragraph in filter(None, lesson.background.split("\n\n")):
        say.line(paragraph)
    st.markdown(f"**The experiment.** {say.literal(lesson.test.plan)}")


def draw(course: Course, with_verdicts: bool) -> None:
    """A card for each lesson, from easy to hard. Only those already run show a verdict."""
    say.headline("People say these things about tokens. Predict which are true, then test them.")
    say.caption("A model reads text in pieces, called tokens. A tokenizer makes the cuts.")
    verdicts = {attempt.lesson: attempt.verdict for attempt in notebook.attempts().values()}
    for title, lessons in stages(course).items():
        st.subheader(title, anchor=False)
        for start in range(0, len(lessons), _CARDS):
            for lesson, column in zip(lessons[start:], st.columns(_CARDS), strict=False):
                with column.container(border=True, height="stretch", gap="xxsmall"):
                    _card(lesson, verdicts.get(lesson.name) if with_verdicts else None)


def _card(lesson: Lesson, verdict: Verdict | None) -> None:
    st.button(
        f"**{say.literal(lesson.title)}**",
        state.key(f"open-{lesson.name}"),
        type="tertiary",
        icon=":material/play_circle:",
        on_click=state.put,
        args=("lesson", lesson.name),
    )
    say.line(lesson.claim)
    if verdict:
        st.caption(f"Your last run: {marked(verdict)}")
