"""A class's votes on each lesson, beside the verdict."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tokviz.files.class_file import Run, Student
from tokviz.lessons.attempt import PREDICTIONS


@dataclass(frozen=True)
class Tally:
    """`verdict` is "" until the teacher has run the lesson, or a student has as it was set."""

    votes: Mapping[str, int]  # for each of PREDICTIONS
    verdict: str
    others: Mapping[str, int]  # the verdicts of runs with changed inputs

    @property
    def voters(self) -> int:
        """How many have voted."""
        return sum(self.votes.values())


def tally(lesson: str, students: Sequence[Student], teachers: Sequence[Run] = ()) -> Tally:
    """Count each student once. The teacher's own result outranks those that browsers report."""
    votes = Counter(a.prediction for s in students for a in s.answers if a.lesson == lesson)
    runs = [run for student in students for run in student.runs if run.lesson == lesson]
    own = [run for run in teachers if run.lesson == lesson]
    deciding = _as_set(own) or _as_set(runs) or own[:1]
    commonest = Counter(run.verdict for run in deciding).most_common(1)
    return Tally(
        votes={prediction: votes[prediction] for prediction in PREDICTIONS},
        verdict=commonest[0][0] if commonest else "",
        others=Counter(run.verdict for run in runs if run.changed),
    )


def answered(students: Sequence[Student]) -> list[str]:
    """The lessons that have an answer. The one that was answered last comes first."""
    answers = sorted((a for s in students for a in s.answers), key=lambda a: -a.time)
    return list(dict.fromkeys(answer.lesson for answer in answers))


def _as_set(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if not run.changed]
