"""A quiz finds nothing where there is nothing, and finds what was planted."""

from math import comb

import numpy as np
import pytest

import tokviz
from tests.support import DISTILGPT2
from tokviz.base import stats
from tokviz.features.quiz.api import Quiz
from tokviz.features.quiz.questions import from_rows
from tokviz.features.quiz.replies import Plan, Reply
from tokviz.features.quiz.results import scores_of
from tokviz.render.terminal import to_text
from tokviz.tokens.loading import load_tokenizer

SAID = {"r": ("yes", True), "w": ("no", True), "u": ("well", False)}


def rows(count):
    return [(f"Café {number} is the", "and") for number in range(count)]


def staged(more=(), **counts):
    """A quiz in capitals. `rw=3` is three questions that go from right to wrong."""
    marks = [kind for kind, count in counts.items() for _ in range(count)]
    asked = [(f"q{number}", "yes") for number in range(len(marks))]
    plan, replies = Plan(from_rows([*asked, *more]), ("m",), ("capitals",)), {}
    for (question, _), kind in zip([*asked, *more], marks + ["rr"] * len(more), strict=True):
        for change, mark in zip(("none", "capitals"), kind, strict=True):
            replies.setdefault(plan.call("m", question, change), Reply(*SAID[mark], True))
    return Quiz(plan, scores_of(plan, replies))


@pytest.mark.parametrize(
    ("change", "doing"),
    [("capitals", "Writing in capitals"), ("spelled", "Cutting into single letters")],
)
def test_a_planted_weakness_is_found(knower, change, doing):
    quiz = tokviz.quiz(rows(8), [knower], [change])
    assert quiz.report().headline == f"{doing} hurts knower: 0 of 8 right, against 8 as written."
    usual, changed = quiz.to_dict()["results"]
    assert (usual["change"], usual["right"], usual["difference"]) == ("none", 8, 0)
    assert changed["difference"] == -1 <= changed["interval"][0] < changed["interval"][1] < 0


def test_a_change_that_the_model_ignores_makes_no_difference_once_there_are_enough(knower):
    few = tokviz.quiz(rows(8), knower, "no_accents")
    assert few.report().headline.startswith("Too few questions to tell whether dropping accents")
    assert few.report().headline.endswith("About 100 would do.")
    enough = tokviz.quiz(rows(100), knower, "no_accents")
    assert "makes no difference that matters" in enough.report().headline


def test_a_change_that_alters_nothing_says_so_and_asks_nothing(knower, calls):
    quiz = tokviz.quiz(rows(3), knower, ["digit_groups"])
    assert "changed nothing: it altered no question" in quiz.report().headline
    assert quiz.to_dict()["results"][1]["interval"] == [0, 0] and len(calls) == 3


def test_a_change_that_the_tokenizer_undoes_is_not_asked_again(tiny, calls):
    uncased = tiny(tokenizer="builtin:wordpiece")
    quiz = tokviz.quiz(rows(2), [uncased], ["capitals"], max_new_tokens=1)
    assert "changed nothing" in quiz.report().headline and len(calls) == 2


def test_an_answer_with_no_room_is_unfinished(knower):
    quiz = tokviz.quiz(rows(8), knower, "capitals", max_new_tokens=1)
    assert quiz.report().headline.startswith("Too many answers are unfinished")
    changed = quiz.to_dict()["results"][1]
    assert (changed["unfinished"], changed["lost"], changed["difference"]) == (8, 0, None)


def test_outside_a_chat_the_first_line_is_the_reply():
    lines = "Monday: Tuesday\nTuesday: Wednesday\nWednesday: Thursday\nThursday:"
    [score] = tokviz.quiz([(lines, "nothing")], DISTILGPT2, max_new_tokens=1000).scores
    [(_, reply, mark)] = (pair.after for pair in score.pairs)
    assert mark == "wrong" and len(reply.text.split()) == 1


@pytest.mark.parametrize("change", ["spelled", "random_cuts"])
def test_cuts_keep_the_text_and_the_templates_own_tokens(little, calls, change):
    question, tok = (
        "Is the café <|endoftext|> in 東京 open | in the morning?",
        load_tokenizer(little),
    )
    quiz = tokviz.quiz([(question, "yes")], little, change, max_new_tokens=1)
    (usual, cut), [pair] = calls, quiz.scores[1].pairs
    assert tok.decode(cut) == tok.decode(usual) and len(cut) > len(usual)
    before, after = tok.encode("user:"), tok.encode("<|endoftext|>assistant:")
    assert cut == [*before, *pair.after.reply.ids, *after] and cut.count(0) == 2
    letters = [label for label in pair.after.reply.labels if label.strip().isalpha()]
    assert (max(map(len, letters)) == 1) == (change == "spelled")
    # Ask is given the same ids by the link, and the seed decides them.
    asked = tokviz.ask(question, little, 1, chat=True, split=pair.after.reply.split)
    assert asked.to_dict()["answers"][1]["prompt_ids"] == cut
    tokviz.quiz([(question, "yes")], little, change, max_new_tokens=1, seed=1)
    assert (calls[-1] == cut) == (change == "spelled")


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ({"rw": 1}, "too_few"),
        ({"rw": 5}, "too_few"),
        ({"rw": 6}, "hurts"),
        ({"wr": 12, "rw": 1, "ww": 20}, "helps"),
        ({"rw": 10, "wr": 10, "rr": 20}, "too_few"),
        ({"rw": 2, "wr": 2, "rr": 300}, "no_difference"),
        ({"ww": 100}, "unable"),
        ({"ww": 2}, "too_few"),
        ({"ru": 10}, "unfinished"),
        ({"rr": 100, "ru": 30}, "unfinished"),
        ({"rw": 6, "ur": 10}, "unfinished"),
    ],
)
def test_each_verdict_is_earned(counts, verdict):
    quiz = staged(**counts)
    assert quiz.to_dict()["results"][1]["verdict"] == verdict and to_text(quiz.report())


def test_neither_unaltered_nor_repeated_questions_are_evidence():
    diluted = staged([(str(number), "yes") for number in range(200)], rr=2)
    assert diluted.scores[1].verdict == "too_few"
    repeated = staged([("q0", "yes")] * 20, rw=1)
    assert repeated.scores[1].verdict == "too_few" and "20 repeats" in to_text(repeated.report())


@pytest.mark.parametrize("counts", [{"rw": 3, "rr": 7}, {"rw": 1, "wr": 1, "rr": 8}, {"rw": 2}])
def test_the_number_that_would_do_does(counts):
    times = staged(**counts).scores[1].needed // sum(counts.values())
    assert staged(**{k: n * times for k, n in counts.items()}).scores[1].verdict != "too_few"


@pytest.mark.parametrize(
    ("models", "so_far"),
    [(("m",), "m has answered 8 of 20 questions"), (("m", "n"), "questions and n has answered 0")],
)
def test_a_stopped_quiz_says_so_first(models, so_far):
    plan = Plan(from_rows([(f"q{n}", "yes") for n in range(20)]), models, ("capitals",))
    calls = list(plan.missing({}))[:17]
    replies = {call: Reply(*SAID["rw"[call.text.isupper()]], True) for call in calls}
    quiz = Quiz(plan, scores_of(plan, replies))
    first, result = quiz.report().headline.split(". ")
    assert first.startswith("The quiz is not finished") and first.endswith(so_far)
    assert "hurts m: 0 of 8" in result and not quiz.to_dict()["finished"]
    assert quiz.csv().count("not asked") == 2 * (20 * len(models) - 8)


def test_questions_that_a_model_cannot_answer_are_said_to_be_too_hard():
    assert staged(ww=18, wr=2).report().headline.startswith("These questions are too hard for m")
    assert "gets none of the 20 altered questions right" in staged(ww=20).report().headline
    assert "too hard" not in staged(ww=18, wr=1, rr=1).report().headline


def test_an_answer_that_stands_in_its_question_is_pointed_out():
    assert "first in question 2" in to_text(staged([("yes or no?", "yes")], rr=1).report())


@pytest.mark.parametrize("pairs", [3, 6, 12, 30])
@pytest.mark.parametrize("flip", [0.05, 0.2, 0.5])
def test_flips_that_go_either_way_look_real_at_most_one_time_in_twenty(pairs, flip):
    fooled = 0.0
    for lost in range(pairs + 1):
        for gained in range(pairs + 1 - lost):
            found = stats.paired_counts(gained, lost, pairs)
            ways = comb(pairs, lost) * comb(pairs - lost, gained)
            if not found.low <= 0 <= found.high:
                fooled += ways * flip ** (lost + gained) * (1 - 2 * flip) ** (pairs - lost - gained)
    assert fooled <= 0.05


@pytest.mark.parametrize("pairs", [1, 2, 3, 4, 5, 6, 8, 10, 12, 24])
def test_the_interval_holds_the_truth_about_95_times_in_100_and_agrees_with_the_verdict(pairs):
    """Exactly, for every pair of chances to gain and to lose a question, in steps of 1%."""
    up, down = np.array([(a, b) for a in range(101) for b in range(101 - a)]).T / 100
    truth, covered = up - down, 0
    for lost in range(pairs + 1):
        for gained in range(pairs + 1 - lost):
            same = pairs - lost - gained
            [_, score] = staged(rw=lost, wr=gained, rr=same).scores
            low, high = score.difference.low, score.difference.high
            assert (score.verdict == "hurts", score.verdict == "helps") == (high < 0, low > 0)
            ways = comb(pairs, lost) * comb(pairs - lost, gained)
            chance = ways * up**gained * down**lost * np.maximum(1 - up - down, 0) ** same
            covered += chance * ((low - 1e-9 <= truth) & (truth <= high + 1e-9))
    assert covered.min() >= 0.94
