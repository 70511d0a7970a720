"""The rule of marking, and the ways in which questions are given."""

import pandas
import pytest

from tokviz import TokvizError
from tokviz.features.quiz import questions
from tokviz.features.quiz.judging import holds, judge
from tokviz.features.quiz.questions import Item
from tokviz.features.quiz.replies import Reply
from tokviz.files.tables import read_table


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("Paris", ["PARIS.", "**paris**", "Paris's", "`Paris`"], ["Parisian", "Par is", ""]),
        ("New York", ["new  york", "New-York!"], ["York", "New Jersey, York"]),
        ("1234567", ["1,234,567.", "1 234 567", "1.234.567", "12,34,567"], ["12345678", "1,234"]),
        ("1,250", ["1250", "$1{,}250$", "1\u202f250", "1250.00", "١٢٥٠"], ["1250.5", "-1250"]),
        ("250", ["250kg", "200-250", "1, 250"], ["1,250", "0.250", "A250"]),
        ("-7", ["−7", "x = -7."], ["7", "9-7"]),
        ("0.5", [".50", "0,5"], ["5", "10.5"]),
        ("0", ["0.0", "It is 0."], ["10", "0.1"]),
        ("2", ["1,2,3"], ["H2O", "1.2"]),
        ("s", ['"S".', "'s'"], ["It's t", "It’s t", "sun"]),
        ("C++", ["c++."], ["C", "C#"]),
        ("Straße", ["STRASSE"], ["Strass"]),
        ("café", ["cafe\u0301"], ["cafe"]),
        ("東京", ["首都は東京です"], ["京都"]),
        ("दिल्ली", ["राजधानी दिल्ली है"], ["दिल"]),
        ("?", ["A ? mark"], ["A mark"]),
    ],
)
def test_an_answer_is_whole_words_in_any_case_and_a_number_in_any_spelling(answer, right, wrong):
    assert [reply for reply in right + wrong if holds(reply, [answer])] == right


@pytest.mark.parametrize(
    ("reply", "ended", "mark"),
    [
        ("It is 25", True, "right"),
        ("It is 26", True, "wrong"),
        ("It is 25.", False, "unfinished"),
        ("It is 25. We add", False, "right"),
        ("12 + 13 is", False, "unfinished"),
        ("<think>25? No.</think>26", True, "wrong"),
        ("<think>26? No.</think>25", True, "right"),
        ("<think>25? Let me", False, "unfinished"),
    ],
)
def test_a_reply_that_ran_out_is_never_wrong(reply, ended, mark):
    assert judge(Reply(reply, ended, True).said, ended, ["25"]) == mark


ITEMS = (Item("2 + 5, please?", ("7", "seven")), Item("Nothing?", ("0",)))


@pytest.mark.parametrize(
    "saved",
    [
        'question,answer\n"2 + 5, please?",7|seven\nNothing?,0\n',
        "My quiz\r\n\r\nid;Answer;Question\r\n1;7 | seven;2 + 5, please?\r\n2;0;Nothing?\r\n",
        '{"question": "2 + 5, please?", "answer": [7, "seven"]}\n{"q": 1, "question": "Nothing?",'
        ' "answer": 0}',
        "Frage\tanswer\n2 + 5, please?\t7|seven\nNothing?\t0\n",
    ],
)
def test_a_file_gives_the_same_questions_however_it_is_saved(saved):
    assert (
        questions.from_table(read_table(saved.encode(), expected=questions.COLUMNS)).items == ITEMS
    )


def test_typed_pasted_and_python_rows_give_them_too():
    rows = [
        {"question": "2 + 5, please?", "answer": "7|seven"},
        {"question": "Nothing?", "answer": 0},
    ]
    for read in (
        questions.from_typed("2 + 5, please? | 7 | seven\r\n\r\nNothing?|0"),
        questions.from_typed("Question | Answer\n2 + 5, please? | 7 | seven\nNothing?|0"),
        questions.from_typed("2 + 5, please?\t7\tseven\nNothing?\t0\n"),
        questions.from_typed(questions.as_csv(questions.Questions(ITEMS))),
        questions.from_rows(rows),
        questions.from_rows(pandas.DataFrame(rows)),
        questions.from_rows(ITEMS),
    ):
        assert read.items == ITEMS


@pytest.mark.parametrize(
    ("read", "given", "message"),
    [
        (questions.from_typed, " \n", "There are no questions"),
        (questions.from_typed, "a | b\n\nWhy?", "Line 3 .* has no answer"),
        (questions.from_typed, "question,answer\nWhy?,\nHow?,so", "line 2, has no answer"),
        (questions.from_rows, [("a", "b"), {"answer": 1}], "Row 2 has no question"),
        (questions.from_rows, ["ab"], "Row 1 is not a question"),
        (
            lambda b: questions.from_table(read_table(b)),
            b"id,question\n1,Why?",
            "needs the columns",
        ),
    ],
)
def test_what_is_missing_is_named(read, given, message):
    with pytest.raises(TokvizError, match=message):
        read(given)


@pytest.mark.parametrize("name", questions.SETS)
def test_no_shipped_question_gives_its_answer_away(name):
    items = questions.shipped(name).items
    assert len(set(items)) >= 10 and not any(holds(*item) for item in items)
