"""What a student's notebook sends to the teacher, and the class's votes beside the verdict."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import multimode

from tokviz.base import limits, names
from tokviz.files.class_file import Answer, Class, Run, Student
from tokviz.lessons.attempt import PREDICTIONS, Attempt
from tokviz.lessons.course import Course, Lesson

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


@dataclass(frozen=True)
class Tally:
    """A vote. While it is open, nothing here tells of a verdict."""

    votes: Mapping[str, int]  # for each of PREDICTIONS
    closed: bool = False
    verdicts: Sequence[str] = ()  # none until someone has run the lesson; several if they tie
    others: Mapping[str, int] = field(default_factory=dict)  # verdicts with changed inputs
    late: int = 0  # students who predicted, or changed their mind, after the verdict
    unable: bool = False  # there is no verdict, as the model could not do the task

    @property
    def voters(self) -> int:
        """How many have voted."""
        return sum(self.votes.values())


def tally(
    lesson: str, held: Class, teachers: Sequence[Run] = (), unable: Collection[str] = ()
) -> Tally:
    """Count each student once. `teachers` are the teacher's own results.

    `unable` names the runs whose model could not do the task. Those make nobody right or wrong.
    """
    answers = [answer for answer in held.answers if answer.lesson == lesson]
    counted = Counter(answer.prediction for answer in answers)
    votes = {prediction: counted[prediction] for prediction in PREDICTIONS}
    if lesson not in held.closed:
        return Tally(votes)
    verdicts = verdicts_of(lesson, held.students, teachers, unable)
    return Tally(
        votes,
        closed=True,
        verdicts=verdicts,
        unable=not verdicts and any(run.lesson == lesson for run in teachers),
        others=Counter(run.verdict for run in _runs(lesson, held.students) if run.changed),
        late=sum(bool(answer.late) for answer in answers),
    )


def verdicts_of(
    lesson: str, students: Sequence[Student], teachers: Sequence[Run], unable: Collection[str] = ()
) -> list[str]:
    """The commonest verdict, or all that tie. The teacher's outranks those that browsers report."""
    own = [run for run in teachers if run.lesson == lesson and run.run not in unable]
    theirs = [run for run in _runs(lesson, students) if run.run not in unable]
    deciding = _as_set(own) or _as_set(theirs) or own[:1]
    return sorted(multimode(run.verdict for run in deciding))


def answered(held: Class) -> list[str]:
    """The lessons that have an answer. The one that was answered last comes first."""
    counted = {answer.lesson for answer in held.answers}
    return [lesson for lesson in held.answered if lesson in counted]


def _runs(lesson: str, students: Sequence[Student]) -> list[Run]:
    return [run for student in students for run in student.runs if run.lesson == lesson]


def _as_set(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if not run.changed]
