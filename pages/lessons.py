"""Lessons: a claim, a prediction, an experiment with its control, and a verdict."""

import streamlit as st

from tokviz.base import limits, settings
from tokviz.lessons.files import load_course
from tokviz.lessons.page import attempts, form, notebook, overview, results, student, teacher
from tokviz.lessons.page.room import enter
from tokviz.ui import frame, say, state

room, course = enter(), load_course(settings.lessons_folder())
teaching = room if room and room.teaching else None
attending = room if room and not room.teaching else None
hiding = teaching and teacher.hides_verdict()
state.if_old_link(lesson=overview.OVERVIEW if teaching else "position")
notebook.collect(course.lessons)

with st.container():
    if attending:
        receipt = student.ask_name(attending)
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
        edited = form.edit(lesson)
        if edited:
            command = form.command(lesson, *edited)
        if edited and not hiding and (key := attempts.attempt(*edited, asking=not teaching)):
            attempts.draw_result(key)
            if not teaching:
                question = "In your own words: what does this show, and compared with what?"
                notebook.write(question, f"answer:{lesson.name}", limits.WRITTEN_ANSWER, lines=2)
            if attending:
                student.offer_send(attending, course)
if teaching:
    with st.container(border=True), say.errors():
        teacher.show(teaching, course, lesson)
if lesson:
    frame.method(lesson.test.explained, command)
else:
    overview.draw(course, with_verdicts=not hiding)
if not hiding:
    results.draw(room)
if attending:
    with receipt:
        student.send(attending, course)
