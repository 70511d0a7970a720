"""Lessons and the term report."""

from tokviz.base.limits.limit import Limit

TERM = Limit("Term", 60, "characters", "Use one word or a short name.")
LESSON_INPUT = Limit("A lesson's input", 2_000, "characters", "Shorten it.")
LESSON_LINES = Limit("Lines in a lesson's input", 12, "lines", "Remove some.", shared=8)
LESSON_ROWS = Limit("Rows for a lesson", 2_000, "rows", "Ask for fewer.", shared=200)
LESSON_FILE = Limit("Lesson file", 20_000, "characters", "Check that it is a lesson.")
LESSON_FILES = Limit("Lessons in a folder", 200, "files", "Move some to another folder.")
LESSON_RESULTS = Limit("Lesson results in a browser", 100, "results", "The oldest makes room.")
STUDENT_NAME = Limit("A student's name", 80, "characters", "Shorten it.")
WRITTEN_ANSWER = Limit("A written answer", 2_000, "characters", "Shorten it.")
CLASS_STUDENTS = Limit("Students in a class", 2_000, "students", "Ask the teacher for a new class.")
CLASS_RESULTS = Limit("Results that a student sends", 500, "results", "Download yours instead.")
