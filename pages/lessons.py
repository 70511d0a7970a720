"""Lessons: a claim, a prediction, an experiment with its control, and a verdict."""

from functools import partial

import streamlit as st

from tokviz.base import limits, settings
from tokviz.lessons.course import load_course
from tokviz.lessons.page import (
    attempts,
    ballot,
    form,
    notebook,
    overview,
    results,
    student,
    teacher,
)
from tokviz.lessons.page.room import enter
from tokviz.ui import frame, say

room, course = enter(), load_course(settings.lessons_folder())
teaching = room if room and room.teaching else None
attending = room if room and not room.teaching else None

with st.container():
    if attending:
        ballot.show(attending)
        receipt = student.ask_name(attending, course)  # it settles whose work this is
    notebook.collect(course.lessons)
    if attending:
        with receipt:  # now, so that a vote does not wait for its experiment
            student.send(attending, course)
    else:
        for problem in course.problems:
            say.warning(problem)

lesson = overview.pick_lesson(course)
command: list[str] = []
if lesson:
    overview.introduce(lesson)
    if lesson.caution and not attending:
        say.caption(lesson.caution)
    with st.container(), say.errors():
        key = None
        if edited := form.edit(lesson):
            command = form.command(lesson, *edited)
            close_vote = partial(teacher.close_vote, teaching, lesson) if teaching else bool
            key = attempts.attempt(*edited, asking=not teaching, on_result=close_vote)
        if key and teaching and lesson.name in teacher.hidden_lessons(teaching, course):
            say.caption("Your result is hidden until you show the verdict, below.")
        elif key:
            attempts.draw_result(key)
            if not teaching:
                question = "In your own words: what does this show, and compared with what?"
                notebook.write(question, f"answer:{lesson.name}", limits.WRITTEN_ANSWER, lines=2)
            if attending:
                student.offer_send(attending, course)
if teaching:
    with st.container(border=True), say.errors():
        teacher.show(teaching, course, lesson)
hidden = teacher.hidden_lessons(teaching, course) if teaching else set()
if lesson:
    frame.method(lesson.test.explained, command)
else:
    overview.draw(course, with_verdicts=not hidden)
results.draw(room, hidden)
if attending:
    with receipt:
        status = student.send(attending, course)
    student.keep_sending(attending, course, status)
