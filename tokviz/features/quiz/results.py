"""From replies to marks, and from marks to what each change did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from tokviz.base import stats
from tokviz.base.stats import Estimate
from tokviz.features.quiz.changes import NONE
from tokviz.features.quiz.judging import Mark, judge
from tokviz.features.quiz.questions import Item
from tokviz.features.quiz.replies import Call, Plan, Reply

MATTERS = 0.05  # of the questions: a smaller difference counts as none
TOO_HARD = 6  # wrong answers with none right, from which the questions count as too hard

# The most important first.
Verdict = Literal["hurts", "helps", "too_few", "unfinished", "unable", "no_difference", "unchanged"]
VERDICTS = get_args(Verdict)

_ROUND_SIZES = [size * 10**power for power in range(5) for size in (10, 15, 20, 30, 40, 60, 80)]


class Marked(NamedTuple):
    """One wording of a question, with the model's reply and its mark."""

    text: str
    reply: Reply
    mark: Mark


class Pair(NamedTuple):
    """One question, as written and with a change. `number` counts from 1."""

    number: int
    item: Item
    before: Marked
    after: Marked

    @property
    def altered(self) -> bool:
        """Whether the model was given anything else."""
        ids = self.before.reply.ids
        return ids != self.after.reply.ids if ids else self.before.text != self.after.text

    @property
    def marks(self) -> tuple[Mark, Mark]:
        """Before and after."""
        return self.before.mark, self.after.mark

    @property
    def finished(self) -> bool:
        """Whether both replies could be marked."""
        return "unfinished" not in self.marks


@dataclass(frozen=True)
class Score:
    """One model's quiz with one change, beside the same questions as written."""

    model: str
    change: str
    pairs: tuple[Pair, ...]

    def count(self, mark: Mark) -> int:
        """How many replies got this mark."""
        return sum(pair.after.mark == mark for pair in self.pairs)

    @cached_property
    def distinct(self) -> list[Pair]:
        """A repeated question gets the same reply again, which is no new evidence."""
        return list({pair.item.question: pair for pair in self.pairs[::-1]}.values())[::-1]

    @cached_property
    def compared(self) -> list[Pair]:
        """The questions that count. An unfinished reply is not wrong, so its pair is left out."""
        return [pair for pair in self.distinct if pair.finished]

    @cached_property
    def altered(self) -> list[Pair]:
        """The questions that the change altered."""
        return [pair for pair in self.distinct if pair.altered]

    @property
    def gained(self) -> int:
        """The questions that went from wrong to right."""
        return sum(pair.marks == ("wrong", "right") for pair in self.compared)

    @property
    def lost(self) -> int:
        """The questions that went from right to wrong."""
        return sum(pair.marks == ("right", "wrong") for pair in self.compared)

    @property
    def flips(self) -> list[Pair]:
        """The questions that are right on one side only. The other side may be unfinished."""
        return [pair for pair in self.distinct if pair.marks.count("right") == 1]

    @cached_property
    def difference(self) -> Estimate | None:
        """The share right with the change, minus the share right as written."""
        if not self.altered:
            return Estimate(0.0, 0.0, 0.0)
        if not self.compared:
            return None
        return stats.paired_counts(self.gained, self.lost, len(self.compared))

    @cached_property
    def chance(self) -> float:
        """How often a change that does nothing would flip questions this unevenly."""
        return stats.sign_test(self.gained, self.lost)

    @cached_property
    def verdict(self) -> Verdict:
        """What can be said."""
        if not self.altered:
            return "unchanged"
        marks = [pair.marks for pair in self.altered]
        finished = sum(pair.finished for pair in self.altered)
        if self.difference and _is_effect(self.difference):
            # Pairs that were left out as unfinished may be flips the other way.
            if self.lost > self.gained + marks.count(("unfinished", "right")):
                return "hurts"
            helps = self.gained > self.lost + marks.count(("right", "unfinished"))
            return "helps" if helps else "unfinished"
        if finished <= len(marks) / 2:
            return "unfinished"
        if not any("right" in pair for pair in marks):
            return "unable" if finished >= TOO_HARD else "too_few"
        # Questions that were not altered cannot flip, so they earn no all-clear.
        if not _is_nothing(stats.paired_counts(self.gained, self.lost, finished)):
            return "too_few"
        return "no_difference" if len(marks) - finished <= MATTERS * len(marks) else "unfinished"

    @property
    def needed(self) -> int | None:
        """About how many questions would tell, if more of them went as these did."""
        if self.verdict != "too_few":
            return None
        finished = sum(pair.finished for pair in self.altered)
        # Where the same shares would just do, chance spoils half of all quizzes. So leave room.
        room = 2 if self.gained + self.lost else 1
        for size in _ROUND_SIZES:
            times = size / len(self.distinct) / room
            gained, lost = round(self.gained * times), round(self.lost * times)
            found = stats.paired_counts(gained, lost, max(round(finished * times), gained + lost))
            if size > len(self.pairs) and (_is_effect(found) or _is_nothing(found)):
                return size
        return _ROUND_SIZES[-1]


def _is_effect(difference: Estimate) -> bool:
    return difference.low > 0 or difference.high < 0


def _is_nothing(difference: Estimate) -> bool:
    return difference.low > -MATTERS and difference.high < MATTERS


def scores_of(plan: Plan, replies: Mapping[Call, Reply]) -> tuple[Score, ...]:
    """Each model with each change, `none` first, on the questions that have all their replies."""
    scores: list[Score] = []
    changes = (NONE, *plan.changes)
    for model in plan.models:
        rows = []
        for number, item in enumerate(plan.questions.items, 1):
            calls = [plan.call(model, item.question, change) for change in changes]
            if all(call in replies for call in calls):
                marked = [_marked(call, replies[call], item.answers) for call in calls]
                rows.append([Pair(number, item, marked[0], one) for one in marked])
        if rows:
            scores += map(Score, [model] * len(changes), changes, zip(*rows, strict=True))
    return tuple(scores)


def _marked(call: Call, reply: Reply, answers: Sequence[str]) -> Marked:
    return Marked(call.text, reply, judge(reply.said, reply.ended, answers))
