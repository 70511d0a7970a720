"""What a student's notebook sends to the teacher."""

from collections.abc import Mapping

from tokviz.base import limits, names
from tokviz.files.class_file import Answer, Run
from tokviz.lessons.attempt import Attempt
from tokviz.lessons.files import Course, Lesson

_LONGEST = 500  # characters of a result's settings or headline


def answers_of(
    course: Course,
    attempts: Mapping[str, Attempt],
    predictions: Mapping[str, str],
    written: Mapping[str, str],
) -> list[Answer]:
    """One for each lesson. The vote is the first prediction, made before any result was seen."""
    answers = []
    for name in course.lessons:
        earlier = (attempt.prediction for attempt in attempts.values() if attempt.lesson == name)
        vote = next(earlier, predictions.get(name, ""))
        words = written[name][: limits.WRITTEN_ANSWER.value] if name in written else None
        if vote or words:
            answers.append(Answer(name, vote, words))
    return answers


def runs_of(course: Course, attempts: Mapping[str, Attempt]) -> list[Run]:
    """The results of this course's lessons."""
    return [
        Run(
            lesson=attempt.lesson,
            run=key[:_LONGEST],
            prediction=attempt.prediction,
            verdict=attempt.verdict,
            ran_on=attempt.ran_on[:_LONGEST],
            inputs=attempt.settings[:_LONGEST],
            changed=_changed(attempt, course.lessons[attempt.lesson]),
            finding=attempt.report.headline[:_LONGEST],
            time=attempt.time,
        )
        for key, attempt in attempts.items()
        if attempt.lesson in course.lessons
    ]


def _changed(attempt: Attempt, lesson: Lesson) -> bool:
    as_set = (names.short(lesson.subject), dict(lesson.inputs), "")
    return (attempt.ran_on, dict(attempt.inputs), attempt.upload) != as_set
