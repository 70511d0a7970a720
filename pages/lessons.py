"""Lessons: a claim, a prediction, an experiment with its control, and a verdict."""

import streamlit as st

from tokviz.base import settings
from tokviz.lessons.files import load_course
from tokviz.lessons.page import attempts, form
from tokviz.ui import frame, say

course = load_course(settings.lessons_folder())
for problem in course.problems:
    say.warning(problem)

lesson = form.pick_lesson(course)
say.headline(f"The claim: {lesson.claim}")
if lesson.background:
    say.line(lesson.background)
st.markdown(f"**The experiment.** {say.literal(lesson.test.plan)}")

command: list[str] = []
with st.container(), say.errors():
    if edited := form.edit(lesson):
        command = form.command(lesson, *edited)
        if done := attempts.attempt(*edited):
            attempts.draw(done)
frame.method(lesson.test.explained, command)
attempts.notebook()
