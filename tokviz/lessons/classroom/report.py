"""A class as the teacher sees it: a vote in words and as a chart, and every answer as rows."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

from tokviz.base.phrases import count, listed
from tokviz.files.class_file import Answer, Class, Run, Student
from tokviz.lessons.classroom.answers import Tally
from tokviz.lessons.classroom.question_report import vote_rows
from tokviz.lessons.classroom.questions import Question
from tokviz.render.charts import Figure, figure
from tokviz.render.colours import CONTROL, series
from tokviz.render.report import Block, Chart, Note, Report, Table
from tokviz.render.tables import Row


def vote_report(votes: Tally) -> Report:
    """The vote on one lesson. It holds no name, so it can go on the projector."""
    said = headline(votes)
    blocks: list[Block] = [Chart("votes", partial(_chart, votes), said)]
    if votes.late:
        late = count(votes.late, "student")
        blocks.append(Note(f"Not counted: what {late} predicted after the verdict was shown."))
    if votes.others:
        got = ", ".join(f"“{verdict}” {count(n, 'time')}" for verdict, n in votes.others.items())
        blocks.append(Note(f"With other words or models, students got {got}."))
    return Report(said, blocks)


def headline(votes: Tally) -> str:
    """How the class voted, and who was right."""
    voted = f"{count(votes.voters, 'student')} voted" if votes.voters else "Nobody voted"
    if not votes.closed:
        return f"{voted} so far." if votes.voters else "Nobody has voted yet."
    if votes.unable:
        return f"{voted}. This model cannot do the task, so try a larger one for a verdict."
    if not votes.verdicts:
        return f"{voted}. Run the experiment to get the verdict."
    named = listed(f"“{verdict}”" for verdict in votes.verdicts)
    if len(votes.verdicts) > 1:
        return f"Students got {named} equally often. Run the experiment to settle it."
    if not votes.voters:
        return f"The verdict is {named}. Nobody voted before it was shown."
    right = votes.votes[votes.verdicts[0]]
    return f"The verdict is {named}, and {right} of {votes.voters} predicted that."


def tally_table(tallies: Mapping[str, Tally]) -> Table:
    """A row for each lesson, by its title."""
    rows = [
        {"Lesson": title, "Verdict": " or ".join(votes.verdicts) or None, **votes.votes}
        for title, votes in tallies.items()
    ]
    return Table("votes-by-lesson", rows)


def class_rows(held: Class, asked: Sequence[Question], titles: Mapping[str, str]) -> list[Row]:
    """The teacher's CSV: the students' work, then a row for each vote that has no name."""
    nobody = {"Student": "", "No.": None, "Lesson": ""}
    nothing = Answer("", "")
    empty = nobody | _cells(nothing, _not_run(nothing))
    empty |= {"Question no.": None, "Question": "", "Answer": ""}
    predictions = [
        {"Lesson": titles.get(answer.lesson, answer.lesson)} | _cells(answer, _not_run(answer))
        for answer in held.nameless
    ]
    rows = [*answer_rows(held.students, titles), *predictions, *vote_rows(asked)]
    return [empty | row for row in rows]


def answer_rows(students: Sequence[Student], titles: Mapping[str, str]) -> list[Row]:
    """Work with a name: a row for each result, or for a vote or a name that has none yet."""
    rows = []
    for number, student in enumerate(students, 1):
        for answer in student.answers or [Answer("", "")]:
            runs = [run for run in student.runs if run.lesson == answer.lesson]
            who = {"Student": student.name, "No.": number}
            lesson = {"Lesson": titles.get(answer.lesson, answer.lesson)}
            rows += [who | lesson | _cells(answer, run) for run in runs or [_not_run(answer)]]
    return rows


def _not_run(answer: Answer) -> Run:
    prediction = answer.prediction or answer.late
    return Run(answer.lesson, "", prediction, "", "", "", False, "", answer.time)


def _cells(answer: Answer, run: Run) -> Row:
    when = datetime.fromtimestamp(run.time).astimezone()
    return {
        "Prediction": run.prediction,
        "Verdict": run.verdict,
        "Written answer": answer.written or "",
        "Result": run.finding,
        "Run on": run.ran_on,
        "Inputs": run.inputs,
        "Time": when.isoformat(" ", "seconds") if run.time else "",
        "Counted vote": answer.prediction,
        "Late vote": answer.late,
    }


def _chart(votes: Tally) -> Figure:
    """A bar for each prediction. The verdict's is marked in words as well as in colour."""
    made = figure("Students", height=300)
    right = [[prediction] == list(votes.verdicts) for prediction in votes.votes]
    made.add_bar(
        orientation="h",
        y=list(votes.votes),
        x=list(votes.votes.values()),
        text=[
            f" {n}  ✓ the verdict" if is_right else f" {n}"
            for n, is_right in zip(votes.votes.values(), right, strict=True)
        ],
        textposition="outside",
        textfont_size=16,
        cliponaxis=False,
        marker_color=[series(0) if is_right or not any(right) else CONTROL for is_right in right],
        hoverinfo="skip",
    )
    made.update_xaxes(range=[0, 1.6 * max(*votes.votes.values(), 1)], visible=False)
    return made.update_yaxes(autorange="reversed", tickfont_size=16, ticksuffix=" ")
