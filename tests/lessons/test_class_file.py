"""The file that keeps a class's answers, the tally, and the teacher's CSV."""

import csv
import io
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support import ROOT
from tokviz.base import limits
from tokviz.base.errors import LimitError, TokvizError
from tokviz.base.formats import CLASS_VERSION
from tokviz.files import class_file
from tokviz.files.class_file import Answer, Run, Student
from tokviz.lessons.classroom import join_link, questions
from tokviz.lessons.classroom.answers import tally
from tokviz.lessons.classroom.report import answer_rows
from tokviz.render.tables import to_csv

pytestmark = pytest.mark.quick

# A replica: thirty students, who all vote and answer five lessons once the test says "go".
REPLICA = """
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tokviz.files.class_file import Answer, LockedError, Student, save, start
from tokviz.lessons.classroom import questions

def answer(number):
    key = f"{sys.argv[2]}{number}"
    send(questions.vote, "question", key, str(number))
    for lesson in "abcde":
        send(save, Student(key, "Sam", [Answer(lesson, "holds", lesson)], []))

def send(write, *what):  # as a page does
    while True:
        try:
            return write(path, *what)
        except LockedError:
            pass

path = Path(sys.argv[1])
print(start(path).secret, flush=True)
input()
with ThreadPoolExecutor(30) as room:
    list(room.map(answer, range(30)))
"""


@pytest.fixture
def path(tmp_path):
    class_file.start(tmp_path / "class #1?.db")
    return tmp_path / "class #1?.db"


def run(verdict, changed=False, key="run"):
    return Run("filter", key, "holds", verdict, "gpt2", "word: tea", changed, "It got past.", 1e9)


def student(key, vote, *runs):
    return Student(key, key.title(), [Answer("filter", vote)], list(runs))


def test_two_replicas_share_one_link_and_lose_none_of_sixty_students(tmp_path):
    replicas = [
        subprocess.Popen(
            [sys.executable, "-c", REPLICA, tmp_path / "class.db", name],
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for name in "xy"
    ]
    assert len({replica.stdout.readline() for replica in replicas}) == 1
    questions.add(tmp_path / "class.db", questions.Question("question", "Your seat?"), opened=True)
    for replica in replicas:
        print("go", file=replica.stdin, flush=True)
    for replica in replicas:
        replica.communicate()
        assert replica.returncode == 0
    everyone = class_file.students(tmp_path / "class.db")
    assert [[a.written for a in one.answers] for one in everyone] == [list("abcde")] * 60
    assert questions.read(tmp_path / "class.db")[0].voters == 60


def test_each_class_has_its_own_secret_in_a_file_that_only_its_owner_reads(path, tmp_path):
    assert class_file.start(path) == class_file.start(path) != class_file.start(tmp_path / "b.db")
    assert path.stat().st_mode & 0o077 == 0


def test_sending_again_adds_no_row_and_a_tab_that_is_behind_wipes_nothing(path):
    sent = Student("a", "An", [Answer("filter", "holds", "Because.")], [run("partly")])
    for one in (sent, sent, Student("a", "Ana", [Answer("filter", "")], [])):
        class_file.save(path, one)
    [kept] = class_file.students(path)
    assert (kept.name, kept.runs) == ("Ana", sent.runs)
    assert [answer[:3] for answer in kept.answers] == [("filter", "holds", "Because.")]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("Robert'); DROP TABLE students;--", "Robert'); DROP TABLE students;--"),
        ('Nguyễn "Bảo",\nสมชาย', 'Nguyễn "Bảo",\nสมชาย'),
        ("=SUM(A1)", "'=SUM(A1)"),
        ("007", "007"),
        ("a\udc80", "a\\udc80"),
    ],
    ids=ascii,
)
def test_names_and_answers_stay_text(path, text, cell):
    class_file.save(path, Student("a", text, [Answer("filter", "holds", text)], []))
    [row] = csv.DictReader(io.StringIO(to_csv(answer_rows(class_file.students(path), {}))))
    assert (row["Student"], row["Written answer"]) == (cell, cell)


def stored(tmp_path, version):
    path = tmp_path / "class.db"
    shutil.copy(ROOT / "tests" / "stored" / f"class-v{version}.db", path)
    assert class_file.start(path).secret == "0" * 32
    return path


def counted(path):
    """The votes on the lesson, without the predictions that nobody made."""
    return {name: n for name, n in tally("filter", class_file.read(path)).votes.items() if n}


def test_a_version_1_file_keeps_every_value_and_takes_more_answers(tmp_path):
    path, original = stored(tmp_path, 1), ROOT / "tests" / "stored" / "class-v1.db"
    with (
        closing(sqlite3.connect(f"{original.as_uri()}?immutable=1", uri=True)) as old,
        closing(sqlite3.connect(path)) as new,
    ):
        assert new.execute("PRAGMA user_version").fetchone() == (CLASS_VERSION,)
        for table in ("class", "students", "answers", "results"):
            before, after = (db.execute(f"SELECT * FROM {table}").fetchall() for db in (old, new))
            assert before and before == [row[: len(before[0])] for row in after]
    class_file.save(path, Student("new", "Late", [], []))
    rows = answer_rows(class_file.students(path), {"filter": "Invisible characters"})
    assert [list(row.values())[:6] for row in rows] == [
        ["Student A", 1, "Invisible characters", "holds", "partly", "Cleaning caught it."],
        ["Student B", 2, "Invisible characters", "partly", "", ""],
        ["Late", 3, "", "", "", ""],
    ]
    assert counted(path) == {"holds": 1, "partly": 1}


def test_the_version_2_sample_opens_with_its_joined_removed_and_late_rows(tmp_path):
    held = class_file.read(path := stored(tmp_path, 2))
    assert [(one.name, len(one.ids)) for one in held.students] == [
        ("Student A", 2),
        ("Student B", 1),
        ("Student E", 1),
    ]
    assert [one.name for one in held.removed] == ["Student D"] and held.closed == {"filter"}
    assert counted(path) == {"holds": 1, "partly": 1} and tally("filter", held).late == 1


def test_after_the_verdict_a_new_or_changed_vote_is_kept_and_not_counted(path):
    for sent in (student("a", "partly"), student("a", "holds"), student("b", "holds")):
        assert not class_file.save(path, sent).late
    class_file.close_vote(path, "filter")
    for sent in (student("b", "partly"), student("c", "partly", run("partly"))):
        assert class_file.save(path, sent).late == ("filter",)
    assert not class_file.save(path, student("a", "holds", run("partly"))).late
    assert counted(path) == {"holds": 2}
    rows = answer_rows(class_file.students(path), {})
    assert [(row["Counted vote"], row["Late vote"]) for row in rows] == [
        ("holds", ""),
        ("holds", "partly"),
        ("", "partly"),
    ]
    class_file.reopen_vote(path, "filter")
    assert counted(path) == {"holds": 2, "partly": 1}


def test_a_student_who_has_seen_their_own_result_cannot_vote_again(path):
    for sent in (student("a", "holds", run("partly")), student("a", "partly")):
        class_file.save(path, sent)
    assert counted(path) == {"holds": 1}


def test_one_name_from_one_browser_is_one_student_with_all_that_they_wrote(path):
    here, there = "a" * class_file.BROWSER, "b" * class_file.BROWSER
    for key, name, vote, words in (
        (here, "Ana", "holds", "First."),
        (f"{here}-1", "Ben", "no idea", None),
        (f"{here}-2", "ANA", "partly", "Second."),
        (there, "Ana", "no idea", None),
    ):
        class_file.save(path, Student(key, name, [Answer("filter", vote, words)], []))
    ana, *others = class_file.students(path)
    assert [one.name for one in others] == ["Ben", "Ana"]
    assert ana.answers[0][:3] == ("filter", "holds", "First.\n\nSecond.")
    class_file.separate(path, ana.ids)
    assert counted(path) == {"holds": 1, "partly": 1, "no idea": 2}


def test_joining_and_removing_outlast_what_is_sent_later_and_can_be_undone(path):
    for key, vote in (("a", "holds"), ("b", "partly"), ("c", "no idea")):
        class_file.save(path, student(key, vote))
    class_file.join(path, ["a", "b"])
    class_file.remove(path, ["c"])
    assert not class_file.save(path, student("b", "partly", run("partly"))).removed
    assert class_file.save(path, student("c", "no idea", run("partly"))).removed
    [one] = class_file.students(path)
    assert (one.name, len(one.runs), counted(path)) == ("A", 1, {"holds": 1})
    class_file.separate(path, one.ids)
    class_file.bring_back(path, ["c"])
    assert [len(one.runs) for one in class_file.students(path)] == [0, 1, 1]


@pytest.mark.parametrize("lock", ["BEGIN IMMEDIATE", "BEGIN EXCLUSIVE", "BEGIN"])
def test_a_locked_file_is_called_locked_and_takes_the_work_afterwards(path, lock):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute(lock)
        other.execute("SELECT * FROM class").fetchall()  # even a reader keeps writers out
        with pytest.raises(class_file.LockedError, match="is locked"):
            class_file.save(path, student("a", "holds"))
        assert class_file.keys(path).id
    class_file.save(path, student("a", "holds"))
    assert counted(path) == {"holds": 1}


def test_the_command_refuses_a_file_that_is_not_a_class_and_leaves_it_alone(
    cli, path, tmp_path, monkeypatch
):
    monkeypatch.setenv("TOKVIZ_CLASS", "")  # so that what the command sets is undone
    (tmp_path / "marks.csv").write_text("name,mark\n" * 50)
    for file, change in (
        (tmp_path / "a.db", "CREATE TABLE a (b)"),
        (path, f"PRAGMA user_version={CLASS_VERSION + 1}"),
    ):
        with closing(sqlite3.connect(file)) as db:
            db.execute(change)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for given, said in (
        (tmp_path / "marks.csv", "not a tokviz class file"),
        (tmp_path / "a.db", "not a tokviz class file"),
        (path, "Upgrade tokviz"),
        (tmp_path, "Check that it is a file"),
        (tmp_path / "no" / "class.db", "cannot be made"),
        ("", "has no name"),
    ):
        outcome = cli("app", "--no-browser", "--class", given)
        assert outcome.status == 2 and said in outcome.err
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_file_that_has_gone_is_reported_and_not_made_anew(path):
    path.unlink()
    with pytest.raises(TokvizError, match="cannot be used"):
        class_file.save(path, student("a", "holds"))
    assert not path.exists()


def test_too_many_results_are_refused_whole(path):
    runs = [run("holds", key=str(n)) for n in range(limits.CLASS_RESULTS.value + 1)]
    with pytest.raises(LimitError, match="501 results"):
        class_file.save(path, student("a", "holds", *runs))
    assert not class_file.students(path)


def test_students_join_at_the_machines_address_on_the_network(monkeypatch):
    monkeypatch.setattr(join_link, "_on_the_network", lambda: "192.0.2.7")
    own = "http://localhost:8501/x/lessons"
    assert join_link.join_address(own, "0.0.0.0") == "http://192.0.2.7:8501/x/lessons"
    assert join_link.join_address(own, "127.0.0.1") == own


def test_an_address_stays_text_in_its_qr_code():
    assert "<b>" not in join_link.qr_code("http://a/</title><b>").html
    with pytest.raises(TokvizError, match="too long"):
        join_link.qr_code("a" * 5000)
