"""The teacher's own questions: numbers, links, sentences, the file and the CSV."""

import csv
import io
import re
import sqlite3
from contextlib import closing
from decimal import Decimal
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.lessons.test_class_file import counted, stored, student
from tests.support import ROOT
from tokviz.base import limits, links
from tokviz.base.errors import TokvizError
from tokviz.files import class_file
from tokviz.files.class_file import Prediction
from tokviz.lessons.classroom import numbers, questions
from tokviz.lessons.classroom.answer_link import address_of, own_page
from tokviz.lessons.classroom.answers import answered, tally
from tokviz.lessons.classroom.question_report import HIDDEN, bars_of, outcome, question_report
from tokviz.lessons.classroom.questions import Question
from tokviz.lessons.classroom.report import class_rows
from tokviz.render.document import to_html
from tokviz.render.tables import to_csv

pytestmark = pytest.mark.quick

SECRET = "5ec2e7" * 5
OWN = ["http://localhost:8600/tokviz/lessons", "https://room.example/tokviz/lessons"]


@pytest.fixture
def path(tmp_path):
    class_file.start(tmp_path / "new.db")
    return tmp_path / "new.db"


def opened(path, text="Which?", options="a\nb", link=""):
    question = questions.written(text, options, link)
    questions.add(path, question, opened=True)
    return question.id


def saved_rows(path):
    rows = class_rows(class_file.read(path), questions.read(path), {})
    return list(csv.DictReader(io.StringIO(to_csv(rows))))


def shown(answers, options=()):
    given = tuple(answers.split())
    return Question("id", "Which?", tuple(options), "", "shown", 1, len(given), given)


@pytest.mark.parametrize(
    ("number", "spellings"),
    [
        (
            "1000",
            ["1,000", " 1 000 ", "1\u202f000", "1'000", "1’000", "1000.", "1k", "1e3", "+1000"],
        ),
        ("1000", ["１，０００", "١٬٠٠٠", "\u200f१०००", "1,000.00", "1.000,00", "1,000 tokens"]),
        ("12.5", ["12.5", "12,5", "12.50", "012.5", "12.5%", "١٢٫٥"]),
        ("1234567", ["1,234,567", "1.234.567", "12,34,567", "1 234 567", "1.234567 Million"]),
        ("0.125", ["0,125", ".125", "0.125"]),
        ("1.25", ["1.250", "1,25"]),
        ("-3", ["-3", "−3", "- 3"]),
        ("0", ["0", "-0", "0.00"]),
    ],
)
def test_a_number_is_read_as_people_type_it(number, spellings):
    assert {f"{numbers.read_number(one):f}" for one in spellings} == {number}


@pytest.mark.parametrize(
    "typed",
    ["", ".", "seven", "3 or 4", "3-4", "1 2", "1,2,3", "1/2", "nan", "inf", "1e99", "9" * 5000,
     "1,000,5", "2 dozen", "\ud800", "1e-99"],
    ids=lambda typed: ascii(typed[:10]),
)  # fmt: skip
def test_what_is_not_one_number_is_refused(typed):
    with pytest.raises(TokvizError, match=r"in digits|over the limit"):
        numbers.read_number(typed)


@given(st.lists(st.integers(-50, 5000) | st.decimals(-9, 10**9, places=2), min_size=1, max_size=60))
def test_each_bar_counts_the_numbers_that_its_label_names(given_numbers):
    values = [Decimal(one) for one in given_numbers]
    rules = {
        "N": lambda n, a: n == a,
        "under N": lambda n, a: n < a,
        "over N": lambda n, a: n > a,
        "N or more": lambda n, a: n >= a,
        "N to N": lambda n, a, b: a <= n <= b,
        "N to under N": lambda n, a, b: a <= n < b,
    }
    bars = numbers.counted(values)
    assert sum(votes for _, votes in bars) == len(values) and len(bars) <= 14
    for label, votes in bars:
        ends = [Decimal(end.replace(",", "")) for end in re.findall(r"[-\d,.]+", label)]
        inside = rules[re.sub(r"[-\d,.]+", "N", label)]
        assert votes == sum(inside(value, *ends) for value in values)


def test_close_numbers_keep_their_gaps_and_a_wild_guess_squeezes_nobody():
    assert bars_of(shown("2 2 5")) == [("2", 2), ("3", 0), ("4", 0), ("5", 1)]
    wide = bars_of(shown(" ".join(map(str, [*range(10, 40), 10**6]))))
    assert wide[0] == ("10 to 14", 5) and wide[-2:] == [("35 to 39", 5), ("40 or more", 1)]


@pytest.mark.parametrize(
    ("answers", "options", "said"),
    [
        ("", "ab", "Nobody voted."),
        ("", "", "Nobody voted."),
        ("b", "ab", "The only vote is for “b”."),
        ("1000", "", "The only vote is for 1,000."),
        ("a a", "ab", "Both votes are for “a”."),
        ("7 7 7", "", "All 3 votes are for 7."),
        ("a b b", "abc", "“b” got the most votes: 2 of 3."),
        ("a a b c c", "abc", "“a” and “c” tie for first, each with 2 of 5 votes."),
        ("10 9", "", "The 2 answers run from 9 to 10, with a median of 9.5."),
        ("2 10 10", "", "a median of 10. The most common is 10, with 2 votes."),
        ("2 2 3 10 10", "", "of 3. There is a tie for most common: 2 and 10, with 2 votes each."),
        ("1 1 2 2 3 3 4 4", "", "a tie for most common: 4 numbers, with 2 votes each."),
    ],
)
def test_the_sentence_finds_a_favourite_only_where_there_is_one(answers, options, said):
    assert outcome(shown(answers, options)).endswith(said)


@pytest.mark.parametrize(
    ("pasted", "kept"),
    [
        ("https://room.example/tokviz/ask?v=2&text=a+b#top", "ask?v=2&text=a+b"),
        (" localhost:8600/tokviz?v=2&t=a&t=b&text= ", "compare?v=2&t=a&t=b&text="),
        ("http://127.0.0.1:8501/?text=old", "compare?text=old"),
        ("/term?v=2&term=x&via=1", "term?v=2&term=x"),
        ("unicode", "unicode"),
        (f"{OWN[0]}?teacher={SECRET}&lesson=price&v=2&join=x", "lessons?lesson=price&v=2"),
    ],
)
def test_a_link_keeps_only_its_page_and_settings(pasted, kept):
    assert own_page(pasted, OWN, SECRET) == kept == own_page(kept, OWN, SECRET)
    assert address_of(kept, "http://phone.example/x/lessons").startswith("http://phone.example/x/")


@pytest.mark.parametrize(
    ("pasted", "said"),
    [
        *(
            (link, "not to a page of this app")
            for link in (
                "https://other.example/ask?v=2",
                "//other.example/ask",
                "other.example",
                "https://room.example@other.example/tokviz/ask",
                "https://room.example/other-app/ask",
                "http://localhost:3000/",
                "http://localhost:x/",
                "javascript:alert(1)",
                "/nowhere",
                "seven tokens",
                "/ask\n/term",
            )
        ),
        (f"/?v=2&text={SECRET.upper()}", "secret"),
        (f"/?{urlencode(links.encode({'text': [SECRET * 9]})[0], doseq=True)}", "secret"),
        ("/?v=2&text.kept=0123", "could not carry"),
        ("/?v=2&text.z=abc", "cut short"),
        ("/?v=99", "Upgrade"),
        ("/?text=" + "a" * limits.LINK.value, "over the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_any_other_link_is_refused(pasted, said):
    with pytest.raises(TokvizError, match=said):
        own_page(pasted, OWN, SECRET)


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        (" \n", "a\nb", "no question yet"),
        ("Which?", "a, b\n", "at least two"),
        ("Which?", "a\n a", "more than once"),
        ("Which?", "\n".join("abcdefghijk"), "11 options"),
        ("Which?", "a\n" + "b" * 121, "121 characters"),
        ("?" * 301, None, "301 characters"),
        ("\ud800", None, "surrogate"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_question_that_cannot_be_asked_says_why(text, options, said):
    with pytest.raises(TokvizError, match=said):
        questions.written(text, options)


def test_a_vote_changes_until_the_tally_is_shown_and_is_hidden_until_then(path):
    key = opened(path, options="tea\r\n\r\n coffee ")
    for voter, answer in (("x", "tea"), ("y", "tea"), ("x", "coffee")):
        questions.vote(path, key, voter, answer)
    [question] = questions.read(path)
    assert (question.voters, question.answers) == (2, ())
    assert [row["Answer"] for row in saved_rows(path)] == [HIDDEN] * 2
    with pytest.raises(TokvizError, match="not an option"):
        questions.vote(path, key, "z", "milk")
    with pytest.raises(TokvizError, match="still open"):
        opened(path)
    questions.show_tally(path, key)
    for voter in "xz":
        with pytest.raises(questions.ClosedError):
            questions.vote(path, key, voter, "tea")
    questions.withdraw(path, key)
    questions.open_vote(path, key)
    assert [bars_of(one) for one in questions.read(path)] == [[("tea", 1), ("coffee", 1)]]


def test_questions_are_numbered_as_they_are_opened_and_one_taken_back_counts_nowhere(path):
    later = questions.written("Kept", None)
    questions.add(path, later, opened=False)
    assert questions.latest(path) is None
    questions.vote(path, key := opened(path, "Mistake"), "x", "a")
    questions.withdraw(path, key)
    questions.show_tally(path, opened(path, "First"))
    questions.open_vote(path, later.id)
    assert [(one.number, one.text) for one in questions.read(path)] == [(1, "First"), (2, "Kept")]
    assert questions.latest(path) == (later.id, "open") and not saved_rows(path)


def test_markup_and_formulas_stay_text(path):
    hostile = "=<img src=x onerror=alert(1)>"
    questions.vote(path, key := opened(path, hostile, f"{hostile}\nb"), "x", hostile)
    [before] = questions.read(path)
    questions.show_tally(path, key)
    for question in (before, *questions.read(path)):
        assert "<img" not in to_html(question_report(question))
    [row] = saved_rows(path)
    assert row["Question"] == row["Answer"] == f"'{hostile}"


def test_the_file_does_not_tell_in_which_order_votes_came(path, tmp_path):
    key, other = opened(path), tmp_path / "other.db"
    other.write_bytes(path.read_bytes())
    votes = [("w", "a"), ("x", "b"), ("y", "b"), ("z", "a")]
    for file, order in ((path, votes), (other, votes[::-1])):
        for voter, answer in order:
            questions.vote(file, key, voter, answer)
            class_file.predict(file, "", [Prediction("filter", voter, "holds", False)])
    assert path.read_bytes() == other.read_bytes()


@pytest.mark.parametrize(
    ("closed", "named", "votes", "late"),
    [
        (False, "holds", {"holds": 1}, 0),
        (False, "partly", {"partly": 1}, 0),
        (True, "holds", {"holds": 1}, 0),
        (True, "partly", {"holds": 1}, 1),
    ],
)
def test_a_browser_that_gives_a_name_after_its_vote_counts_once(path, closed, named, votes, late):
    class_file.predict(path, "a", [Prediction("filter", "mark", "holds", False)])
    if closed:
        class_file.close_vote(path, "filter")
    for _ in range(2):
        class_file.save(path, student("a", named), {"filter": "mark"})
    assert counted(path) == votes and tally("filter", class_file.read(path)).late == late
    assert (b"mark" in path.read_bytes()) == bool(late)


def test_the_lesson_that_was_answered_last_comes_first_with_or_without_a_name(path):
    class_file.predict(path, "", [Prediction("price", "x", "holds", False)])
    class_file.save(path, student("a", "holds"))
    class_file.predict(path, "", [Prediction("merges", "y", "holds", False)])
    assert answered(class_file.read(path)) == ["merges", "filter", "price"]


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_file_keeps_every_value_and_takes_questions(tmp_path, version):
    path, original = stored(tmp_path, version), ROOT / f"tests/stored/class-v{version}.db"
    with (
        closing(sqlite3.connect(f"{original.as_uri()}?immutable=1", uri=True)) as old,
        closing(sqlite3.connect(path)) as new,
    ):
        for [table] in old.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            before, after = (db.execute(f"SELECT * FROM {table}").fetchall() for db in (old, new))
            assert before and before == [row[: len(before[0])] for row in after]
    rows = saved_rows(path)
    questions.vote(path, key := opened(path, options=None), "x", "-1,000")
    questions.show_tally(path, key)
    *same, vote = saved_rows(path)
    assert same == rows and answered(class_file.read(path)) == ["filter"]
    assert list(filter(None, vote.values())) == ["1", "Which?", "-1000"]


def test_the_version_3_sample_opens_with_its_questions_and_nameless_votes(tmp_path):
    path = stored(tmp_path, 3)
    ready, choice, number, still_open = questions.read(path)
    assert (ready.stage, still_open.stage, still_open.voters) == ("ready", "open", 1)
    assert bars_of(choice) == [("1", 0), ("2", 1), ("3", 2)]
    assert choice.link == "compare?v=2&text=strawberry&t=gpt2"
    assert number.answers == ("12.5", "50000")
    assert counted(path) == {"holds": 1, "partly": 1}
    assert [(row["Student"], row["Counted vote"], row["Answer"]) for row in saved_rows(path)] == [
        ("Student A", "holds", ""),
        ("", "partly", ""),
        *(("", "", answer) for answer in ("2", "3", "3", "12.5", "50000", HIDDEN)),
    ]
