"""A column that the model is not given is named wherever the result goes."""

import csv
import json

import pandas
import pytest

from tests.pages import headlines, open_page, plain, press
from tokviz import TokvizError
from tokviz.features.quiz import questions
from tokviz.files.tables import read_table

ASKED = {"question": "Where is the ferry desk of the port?", "answer": "Oslo"}


def readings(row):
    """One row, as each reader gets it."""
    frame = pandas.DataFrame([row])
    yield questions.from_rows([row])
    yield questions.from_rows(frame)
    yield questions.from_table(read_table(json.dumps(row).encode(), expected=questions.COLUMNS))
    if not any(isinstance(value, list | dict) for value in row.values()):
        for delimiter in ",;\t|":
            yield questions.from_typed(frame.to_csv(index=False, sep=delimiter))


@pytest.mark.parametrize(
    "more",
    [
        {"context": "The desk is in Oslo."},
        {"choices": ["Oslo", "Rome"]},
        {"options": [1, 2]},
        {"A": "port", "B": 4},
        {"Hinweis": "Norden"},
        {"image": "desk.png"},
        {"source": "The ferry desk stands by the water in Oslo. " * 4},
    ],
)
def test_what_a_question_may_need_is_unread(more):
    for read in readings(more | ASKED):
        assert [one.path for one in read.unread] == [(name,) for name in more]
        assert read.items == (questions.Item(ASKED["question"], ("Oslo",)),)


def test_labels_empty_cells_and_a_passage_in_the_question_are_not():
    more = {"id": "q1", "Category": "travel", "difficulty": "easy", "context": None}
    more |= {"passage": "is the ferry desk of the port", "explanation": "It says so on the sign."}
    for read in readings(more | ASKED):
        assert read.unread == () and "'id', 'Category', 'difficulty'" in read.notes[-1]
    numbered = pandas.DataFrame([ASKED] * 3).to_csv().encode()
    assert questions.from_table(read_table(numbered, expected=questions.COLUMNS)).unread == ()


def test_nested_answers_are_read_or_refused_and_never_marked_as_json():
    squad = {"question": "Where?", "answers": {"text": ["Oslo", "in Oslo"], "answer_start": [3, 0]}}
    for read in readings(squad):
        assert (read.items[0].answers, read.unread) == (("Oslo", "in Oslo"), ())
    chat = {"prompt": [{"role": "user", "content": "Where?"}], "answer": "Oslo"}
    with pytest.raises(TokvizError, match="a list or an object"):
        questions.from_table(read_table(json.dumps(chat).encode()))
    with pytest.raises(TokvizError, match="has no answer"):  # A is a choice, and not the answer
        questions.from_rows([{"question": "Where?", "A": "Rome", "B": "Oslo"}])


SAVED = "context,question,answer\nThe desk is in Oslo.,It is the,and\n"
HEADLINE = "The questions were asked without the column “context”. knower gets 1 of 1"


def test_the_command_names_it_in_every_form(cli, knower, tmp_path):
    (tmp_path / "q.csv").write_text(SAVED)
    words = ("quiz", tmp_path / "q.csv", "-m", knower)
    outcome = cli(*words, "--json", "--export", tmp_path / "a.csv")
    assert outcome.json["headline"].startswith(HEADLINE) and "“context”" in outcome.err
    assert [one["path"] for one in outcome.json["unread"]] == ["context"]
    [row] = csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines())
    assert row["unread"] == "context"
    assert HEADLINE in " ".join(cli(*words, "--export", tmp_path / "a.html").out.split())
    assert HEADLINE in (tmp_path / "a.html").read_text("utf-8")


def test_the_page_names_it_before_the_start_and_after(knower):
    app = open_page("ask", tab="quiz", m=knower, questions=SAVED, changes=[""], v=2)
    assert "“context”" in plain(app.warning[0].value)
    assert headlines(press(app, "Start"))[0].startswith(HEADLINE)
