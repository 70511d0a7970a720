"""The Lessons page in a class, under AppTest: what is sent, and who sees it."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.lessons.test_pages import predict_and_run, said, verdicts
from tests.pages import checked, components, errors, headlines, open_page, pictures, plain, press
from tokviz.files import class_file
from tokviz.lessons.classroom import questions
from tokviz.lessons.classroom.join_link import qr_code

pytestmark = pytest.mark.quick

ONE_VOTE = "1 student voted so far."
LESSON = """version = 1
claim = "A space changes every id."
experiment = "leading-space"
tokenizer = "builtin:wordpiece"
[inputs]
words = ["tea"]
"""


@pytest.fixture
def path(folder, monkeypatch):
    lessons = folder(own=LESSON, bad="?")
    monkeypatch.setenv("TOKVIZ_LESSONS", str(lessons))
    monkeypatch.setenv("TOKVIZ_CLASS", str(lessons / "class.db"))
    return lessons / "class.db"


def typed(app, name, text):
    app.session_state["tokviz.session"].visit.put("lessons", name, [text])
    return checked(app.run())


def joined(path, name):
    return typed(open_page("lessons", lesson="own"), f"name:{class_file.start(path).id}", name)


def teacher(path, **query):
    return open_page("lessons", teacher=class_file.start(path).secret, **query)


def test_only_the_prediction_is_sent_before_a_name_and_all_of_it_after(path):
    app = typed(open_page("lessons", lesson="own"), "name", "A name from another day")
    app = typed(predict_and_run(app), "answer:own", "It drops spaces.")
    assert "Sent with no name: 1 prediction. To send your written answers, give a" in said(app)
    assert b"It drops" not in path.read_bytes() and b"another day" not in path.read_bytes()
    assert not class_file.students(path) and headlines(teacher(path))[0] == ONE_VOTE
    app = typed(app, f"name:{class_file.start(path).id}", " Ana ")
    assert "Sent to your teacher as Ana: 1 prediction, 1 result, 1 written answer." in said(app)
    assert headlines(teacher(path))[0] == ONE_VOTE
    [sent] = class_file.students(path)
    assert sent.answers[0][:3] == ("own", "holds", "It drops spaces.")
    assert (sent.runs[0].verdict, sent.runs[0].changed) == ("does not hold", False)
    assert list(app.dataframe[-1].value["Student"]) == ["Ana"] and "Ana" not in str(
        app.query_params
    )


def test_without_the_flag_there_is_no_class(path, monkeypatch):
    monkeypatch.delenv("TOKVIZ_CLASS")
    app = typed(predict_and_run(open_page("lessons", lesson="own")), "name", "Ana")
    assert "teacher" not in said(app) and not path.exists()
    assert "not the teacher's link" in errors(open_page("lessons", teacher="x"))[0]


def test_a_vote_counts_before_its_run_and_not_again_after_the_result(path):
    app = joined(path, "Ana")
    checked(app.segmented_control[0].set_value("holds").run())
    assert headlines(teacher(path))[0] == "1 student voted so far."
    app = typed(press(app, "Run the experiment"), "own-words", "coffee")
    predict_and_run(app, "does not hold")
    own = teacher(path)  # a quick student's result does not end the vote for the others
    assert headlines(own)[0] == "1 student voted so far." and "got" not in said(own)
    for shown in (press(own, "Show the verdict"), teacher(path)):
        assert headlines(shown)[0] == "The verdict is “does not hold”, and 0 of 1 predicted that."
    assert headlines(press(own, "Open the vote again"))[0] == "1 student voted so far."


def test_a_class_with_no_names_votes_and_a_late_prediction_is_told_so(path):
    early, late = open_page("lessons", lesson="own"), open_page("lessons", lesson="own")
    for prediction in ("holds", "does not hold"):
        checked(early.segmented_control[0].set_value(prediction).run())
    own = press(teacher(path, lesson="own"), "Run the experiment")
    assert "The verdict is “does not hold”, and 1 of 1 predicted that." in headlines(own)
    assert "Too late for the vote" in said(predict_and_run(late, "does not hold"))
    assert "and 1 of 1 predicted" in headlines(checked(own.run()))[-1]
    assert headlines(press(teacher(path), "Open the vote again"))[0] == "2 students voted so far."


def test_clearing_a_browser_gives_it_no_second_vote(path):
    nameless = predict_and_run(open_page("lessons", lesson="own"))
    named = predict_and_run(joined(path, "Ana"))
    for app, told in ((nameless, "Too late"), (named, "has already voted under a name")):
        assert told in said(predict_and_run(press(app, "Clear them"), "does not hold"))
    assert [a.prediction for a in class_file.read(path).answers if a.prediction] == ["holds"] * 2


def test_results_from_a_rehearsal_or_another_class_are_no_votes(path, monkeypatch):
    press(press(teacher(path, lesson="own"), "Run the experiment"), "Leave the teacher")
    assert not class_file.read(path).attended
    app, other = predict_and_run(open_page("lessons", lesson="own")), path.with_name("next.db")
    monkeypatch.setenv("TOKVIZ_CLASS", str(other))
    assert "Sent" not in said(checked(app.run())) and not class_file.read(other).attended


def test_a_rehearsal_closes_no_vote_and_is_hidden_once_a_student_joins(path):
    own = press(teacher(path, lesson="own"), "Run the experiment")
    assert verdicts(own) == ["does not hold"]
    checked(joined(path, "Ana").segmented_control[0].set_value("holds").run())
    assert not verdicts(checked(own.run())) and headlines(own)[1] == "1 student voted so far."
    assert "Your results" not in [heading.value for heading in own.subheader]
    assert verdicts(press(own, "Show the verdict")) == ["does not hold"]


def test_a_name_grows_as_it_is_typed_but_not_once_there_is_work_under_it(path):
    key = f"name:{class_file.start(path).id}"
    app = predict_and_run(typed(joined(path, "Da"), key, "Dan"))
    assert headlines(typed(app, key, "Daniel")) == [
        "This browser holds the work of Dan. Is that you?"
    ]
    assert [one.name for one in class_file.students(path)] == ["Dan"]
    assert verdicts(press(app, "Yes, change my name to Daniel"))
    assert [(one.name, len(one.runs)) for one in class_file.students(path)] == [("Daniel", 1)]
    assert "Is that you" in headlines(typed(app, key, ""))[0]
    assert "as Daniel" in said(press(app, "Yes, I am Daniel"))


def test_work_from_another_class_is_not_sent_under_a_new_name_unasked(path, monkeypatch):
    app, other = predict_and_run(joined(path, "Ana")), path.with_name("next.db")
    monkeypatch.setenv("TOKVIZ_CLASS", str(other))
    press(typed(app, f"name:{class_file.start(other).id}", "Ben"), "No, I am Ben")
    assert [one[1:4] for one in class_file.students(other)] == [("Ben", [], [])]


def test_work_that_the_file_has_lost_is_sent_again_and_never_called_sent(path):
    class_file.start(path)
    backup, app = path.read_bytes(), predict_and_run(joined(path, "Ana"))
    path.unlink()
    assert "Sent to" not in said(checked(app.run()))
    path.write_bytes(backup)
    assert "Sent to" in said(checked(app.run())) and class_file.students(path)[0].runs


@pytest.mark.parametrize("given", ["", "wrong", "é"])
def test_only_the_teacher_sees_names_and_broken_files(path, given):
    predict_and_run(joined(path, "Ana"))
    own, other = teacher(path), open_page("lessons", teacher=given, v=2)
    assert "bad.toml" in plain(own.warning[0].value) and not other.warning
    assert list(own.dataframe[1].value["Student"]) == ["Ana"] and not other.dataframe
    assert not pictures(other) and "Ana" not in said(other)
    assert bool(errors(other)) == bool(given)


def test_the_secret_leaves_the_address_and_is_in_no_link(path):
    app = teacher(path, lesson="own", join="http://room/lessons")
    shown = str([app.query_params, *(code.value for code in app.code), said(app)])
    assert class_file.start(path).secret not in shown
    assert pictures(app)[0]["html"] == qr_code("http://room/lessons?lesson=own&v=2").html
    assert pictures(checked(app.run())) and not pictures(press(app, "Leave the teacher"))


@pytest.mark.parametrize(
    ("setting", "text"),
    [
        ("join", "http://room/lessons?teacher={}"),
        ("join", "http://room/lessons#{}"),
        ("join", "http://room/lessons%3Fteacher%3D{}"),
        ("join", "{}"),
        ("own-words", "http://room/lessons?teacher={}"),
    ],
)
def test_a_pasted_secret_is_dropped_from_any_box_and_any_link(path, setting, text):
    secret = class_file.start(path).secret
    for app in (
        typed(teacher(path, lesson="own"), setting, text.format(secret.upper())),
        teacher(path, lesson="own", **{setting: text.format(secret)}),
    ):
        code = [block.value for block in app.code]
        shown = str([app.query_params, code, said(app), pictures(app), components(app, "editor")])
        assert pictures(app) and secret not in shown.lower()


def test_a_student_is_told_when_sending_fails_and_can_send_again(path):
    app = joined(path, "Ana")
    away = path.rename(path.with_name("away"))
    app = predict_and_run(app)
    assert "may not have reached your teacher" in errors(app)[0] and "Sent to" not in said(app)
    away.rename(path)
    assert not errors(press(app, "Send to your teacher")) and class_file.students(path)[0].runs


def asked(app, text, options=None, link="", button="Open the vote"):
    given = {"": text, "-options": options or "", "-link": link}
    for name, value in (given | {"-kind": "options" if options else "number"}).items():
        app.session_state["tokviz.session"].visit.put("lessons", f"question{name}", [value])
    assert "question" not in str(checked(app.run()).query_params)
    return press(app, button)


def answer_links(app):
    return [button.proto.url for button in app.get("link_button")]


def test_students_get_the_tally_and_the_link_only_once_it_is_shown(path):
    own = asked(teacher(path), "How many?", "two\nthree", "/?v=2&text=strawberry")
    ana, late = joined(path, "Ana"), open_page("lessons")
    assert headlines(ana)[0] == "How many?"
    for option in ("two", "three"):
        assert f"Your vote: {option}" in said(checked(ana.radio[0].set_value(option).run()))
    assert "1 vote so far" in pictures(checked(own.run()))[0]["html"]
    assert not pictures(ana) and not answer_links(ana) and not answer_links(own)
    press(own, "Show the tally")
    assert errors(checked(late.radio[0].set_value("two").run())) == [
        "Too late: the vote had closed, so your answer “two” was not counted."
    ]
    for app in (own, checked(ana.run()), late):
        assert "How many? The only vote is for “three”." in headlines(app)
        assert answer_links(app) == ["./?v=2&text=strawberry"]
    with closing(sqlite3.connect(path)) as db:
        [[voter]] = db.execute("SELECT voter FROM ballots")
    assert path.read_bytes().count(voter[:8].encode()) == 1


def test_a_number_vote_follows_another_and_the_earlier_one_stays(path):
    own = asked(teacher(path), "How many entries?", button="Keep for later")
    app = open_page("lessons")
    assert "entries" not in str(headlines(app))
    press(asked(own, "Tea?", "yes\nno"), "Show the tally")
    checked(next(one for one in own.button if one.label == "Open").click().run())
    assert "Your vote: 50,000" in said(checked(app.run().text_input[0].set_value("50 000").run()))
    assert "not a number" in errors(checked(app.text_input[0].set_value("lots").run()))[0]
    assert app.text_input[0].value == "lots" and "Your vote: 50,000" in said(app)
    for shown in (press(own, "Show the tally"), checked(app.run())):
        assert headlines(shown)[:2] == [
            "How many entries? The only vote is for 50,000.",
            "Tea? Nobody voted.",
        ]


def test_a_refused_or_withdrawn_question_stays_in_its_boxes(path):
    def boxes():
        return [json.loads(box["text"]) for box in components(own, "editor")][:3]

    own = asked(teacher(path), "Tea?", "yes\nno", "https://other.example/")
    assert "not to a page of this app" in errors(own)[0] and not questions.read(path)
    assert boxes() == ["Tea?", "yes\nno", "https://other.example/"]
    app = asked(own, "Tea?", "yes\nno", "/ask") and open_page("lessons")
    assert boxes() == ["", "", ""]
    press(own, "Take it back")
    assert boxes() == ["Tea?", "yes\nno", "ask"]
    asked(own, "Coffee?", "yes\nno")
    assert "Too late" in errors(checked(app.radio[0].set_value("yes").run()))[0]
    assert headlines(app)[0] == "Coffee?" and questions.read(path)[0].voters == 0


def test_a_vote_waits_for_a_file_that_is_away_and_is_not_called_counted(path):
    asked(teacher(path), "Tea?", "yes\nno")
    app = open_page("lessons")
    away = path.rename(path.with_name("away"))
    assert "has not reached" in errors(checked(app.radio[0].set_value("yes").run()))[0]
    assert "Your vote" not in said(app)
    away.rename(path)
    assert "Your vote: yes" in said(checked(app.run())) and not errors(app)
