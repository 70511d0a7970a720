"""What the teacher's page says of a vote: nothing that is not there, and all that is."""

import pytest

from tests.lessons.test_class_file import run, student
from tokviz.files.class_file import Answer, Class, Student
from tokviz.lessons.classroom.answers import tally
from tokviz.lessons.classroom.report import headline, tally_table, vote_report

pytestmark = pytest.mark.quick


def closed(*students, teachers=()):
    return tally("filter", Class(list(students), [], frozenset({"filter"})), teachers)


def marked(votes):
    """The predictions whose bar is called the verdict."""
    [bars] = vote_report(votes).blocks[0].build().data
    assert list(bars.x) == list(votes.votes.values())
    return [name for name, text in zip(bars.y, bars.text, strict=True) if "verdict" in text]


def test_an_open_vote_gives_no_verdict_away():
    held = Class([student("a", "holds", run("partly"), run("holds", True))], [], frozenset())
    votes = tally("filter", held, [run("partly")])
    assert headline(votes) == "1 student voted so far." and not marked(votes)
    assert len(vote_report(votes).blocks) == 1
    assert tally_table({"Filter": votes}).rows[0]["Verdict"] is None
    assert headline(tally("merges", held)) == "Nobody has voted yet."


@pytest.mark.parametrize("right", [0, 2, 4])
def test_those_who_were_right_are_counted_and_nobody_else(right):
    votes = ["partly"] * right + ["holds", "no idea"] * (2 - right // 2)
    found = closed(*map(student, "abcd", votes), teachers=[run("partly")])
    assert headline(found) == f"The verdict is “partly”, and {right} of 4 predicted that."
    assert marked(found) == ["partly"]
    assert tally_table({"Filter": found}).rows[0]["partly"] == right


def test_the_verdict_is_that_of_the_lesson_as_it_was_set():
    changed = student("a", "holds", run("does not hold", changed=True))
    assert headline(closed(changed)) == "1 student voted. Run the experiment to get the verdict."
    everyone = [changed, student("b", "partly", run("partly")), student("c", "partly")]
    assert headline(closed(*everyone)) == "The verdict is “partly”, and 2 of 3 predicted that."
    assert closed(*everyone).others == {"does not hold": 1}
    assert closed(*everyone, teachers=[run("holds")]).verdicts == ["holds"]


def test_a_model_that_cannot_do_the_task_makes_nobody_right():
    small, larger = run("inconclusive", key="small"), run("holds", changed=True, key="larger")
    held = Class([student("a", "inconclusive", small)], [], frozenset({"filter"}))
    votes = tally("filter", held, [small], {"small"})
    assert "cannot do the task" in headline(votes) and not marked(votes)
    assert tally("filter", held, [small, larger], {"small"}).verdicts == ["holds"]


def test_tied_verdicts_are_all_named_whoever_came_first():
    one, other = student("a", "holds", run("partly")), student("b", "holds", run("holds"))
    for votes in (closed(one, other), closed(other, one)):
        assert headline(votes).startswith("Students got “holds” and “partly” equally often.")
        assert not marked(votes)


def test_late_votes_are_noted_and_are_not_the_vote():
    late = Student("a", "Ana", [Answer("filter", "", late="partly")], [run("partly")])
    report = vote_report(closed(late))
    assert report.headline == "The verdict is “partly”. Nobody voted before it was shown."
    assert "what 1 student predicted after" in report.blocks[1].text
