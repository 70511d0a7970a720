"""Each headline finds no difference where there is none, and finds one that was planted."""

from dataclasses import replace

import pytest

import tokviz
from tests.support import GPT2
from tokviz.features.ask.answering import Answer, Answers
from tokviz.features.ask.api import ask_question
from tokviz.features.ask.report import headline
from tokviz.models.writing.generation import Generation, Step
from tokviz.models.writing.prompt import build_prompt
from tokviz.models.writing.question import Pick, Question


@pytest.fixture
def written(little):
    """Answers that were never generated: the bars part their tokens."""

    def make(*texts, prompts=("tea", "coffee"), ending="length"):
        question = Question(prompts[0], little, versus=prompts[1])
        sides = []
        for side, text in zip(question.sides, texts, strict=True):
            steps = tuple(Step(1, piece, 0.5, (), 1, piece.encode()) for piece in text.split("|"))
            sides.append(Answer(build_prompt(side), Generation(None, (), (), steps, ending)))
        return Answers(question, tuple(sides))

    return make


@pytest.mark.quick
@pytest.mark.parametrize(
    ("one", "other", "said", "places"),
    [
        (" is| hot", " i|s| hot", "the same, as far as they go: “is hot”", [None, None]),
        (" is| hot", " is", "the same, as far as they go: “is”", [None, None]),
        (" is| hot", "", "too short to compare", [None, None]),
        (" is| hot", " was", "differ from the start: one goes “is hot” and the other", [0, 0]),
        (" a|,| b| -| c", " a|,| b| -| d", "differ from the third word: one goes “c”", [4, 4]),
        (" is| hot", " is| hotter| yet", "the same, as far as they go", [None, None]),
        (" is| hot|.", " is| hotter", "the second word: one goes “hot.” and", [2, 1]),
        (" is|\n|hot", " is| hot", "one goes “↵hot” and the other “·hot”", [1, 1]),
        ("雨|天|好", "雨|天|冷", "differ from the third word: one goes “好”", [2, 2]),
    ],
)
def test_two_answers_differ_where_their_texts_do(written, one, other, said, places):
    answers = written(one, other)
    assert said in headline(answers)
    assert list(answers.partings) == places


@pytest.mark.quick
def test_only_a_change_of_cuts_is_called_the_same_text(written):
    answers = written(" is", " was")
    assert headline(answers).startswith("The answers differ")
    cut = replace(answers, question=replace(answers.question, versus=None, split="a|b"))
    assert headline(cut).startswith("With the same text cut another way, the answers differ")


@pytest.mark.quick
def test_an_answer_that_has_ended_differs_from_one_that_goes_on(written):
    assert "nothing and the other “hot”" in headline(
        written(" is|", " is| hot|", ending="finished")
    )
    assert headline(written("", "", ending="finished")) == "Neither side writes anything."


@pytest.mark.quick
@pytest.mark.parametrize("prompts", [("tea and ", "tea and"), ("Tea and ", "tea and")])
def test_what_one_prompt_holds_and_the_other_side_writes_is_no_difference(written, prompts):
    assert not written("milk", " milk", prompts=prompts).parted
    assert not written(" milk", " milk", prompts=prompts).parted
    assert written("milk", " cake", prompts=prompts).parted
    assert written("milk", " milk").parted


@pytest.mark.parametrize(
    ("prompt", "versus"),
    [
        ("Salt and ", "Salt and"),
        ("Salt and pe", "Salt and p"),
        ("Our shop is online at https", "Our shop is online at https:"),
    ],
)
def test_prompts_that_heal_to_one_text_are_the_same(prompt, versus):
    asked = tokviz.ask(prompt, GPT2, 4, versus=versus, heal=True)
    assert asked.report().headline.startswith("Both answers are the same")
    assert asked.effect.measured.change == pytest.approx((0, 0, 0), abs=1e-5)
    assert [side["parts_at"] for side in asked.to_dict()["answers"]] == [None, None]


def test_healing_keeps_a_real_difference():
    asked = tokviz.ask("Salt and p", GPT2, 2, versus="Salt and v", heal=True)
    assert asked.report().headline.startswith("The answers differ from the start")
    measured = [passage.tokenization.text for passage in asked.effect.measured.passages]
    assert measured == ["Salt and pepper", "Salt and vinegar"]


@pytest.mark.quick
def test_an_answer_with_a_pick_is_called_steered(little):
    alone = Question("the thing is", little, 3)
    assert "teered" not in headline(ask_question(alone).answers)
    picked = replace(alone, picks=(Pick(0, 1, 300),))
    assert headline(ask_question(picked).answers).startswith("Steered by your pick, little writes")


def test_a_pick_is_not_put_down_to_the_cut():
    # Left alone, both sides begin with " that".
    picks = (Pick(0, 0, 11),)
    asked = ask_question(
        Question("My understanding is", GPT2, 1, split="under|standing", picks=picks)
    )
    assert asked.answers.sides[0].prompt.ids != asked.answers.sides[1].prompt.ids
    said = headline(asked.answers)
    assert said.startswith("The cut changed nothing. Without your pick, both answers are the same")
    assert said.endswith("The answer under “Usual cuts” is steered.")
    sides = asked.to_dict()["answers"]
    assert [(side["steered"], side["parts_at"]) for side in sides] == [(True, None), (False, None)]
    assert "cannot be compared" in headline(replace(asked.answers, unsteered=None))


def test_a_pick_does_not_hide_what_a_cut_changed():
    question = Question("My understanding is", GPT2, 3, split="under|standing")
    said = headline(ask_question(replace(question, picks=(Pick(0, 0, 11),))).answers)
    assert said.startswith("Without your pick, the answers differ from the second word")


@pytest.mark.quick
def test_healing_in_a_chat_says_what_to_do(little):
    [note] = tokviz.ask("tea", little, 1, chat=True, heal=True).to_dict()["notes"]
    assert note.endswith("Turn chat off to let the model finish it.")
