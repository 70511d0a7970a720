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
from tokviz.files import class_file
from tokviz.files.class_file import Answer, Run, Student
from tokviz.lessons.classroom import joining
from tokviz.lessons.classroom.report import answer_rows, headline
from tokviz.lessons.classroom.tally import tally
from tokviz.render.tables import to_csv

pytestmark = pytest.mark.quick

# A replica: thirty students, who all answer five lessons once the test says "go".
REPLICA = """
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tokviz.files.class_file import Answer, Student, save, start

def answer(number):
    for lesson in "abcde":
        save(path, Student(f"{sys.argv[2]}{number}", "Sam", [Answer(lesson, "holds", lesson)], []))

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
    for replica in replicas:
        print("go", file=replica.stdin, flush=True)
    for replica in replicas:
        replica.communicate()
        assert replica.returncode == 0
    everyone = class_file.students(tmp_path / "class.db")
    assert [[a.written for a in one.answers] for one in everyone] == [list("abcde")] * 60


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


def test_the_stored_sample_opens_and_takes_more_answers(tmp_path):
    path = tmp_path / "class.db"
    shutil.copy(ROOT / "tests" / "stored" / "class-v1.db", path)
    assert class_file.start(path).secret == "0" * 32
    class_file.save(path, Student("new", "Late", [], []))
    rows = answer_rows(class_file.students(path), {"filter": "Invisible characters"})
    assert [list(row.values())[:6] for row in rows] == [
        ["Student A", 1, "Invisible characters", "holds", "partly", "Cleaning caught it."],
        ["Student B", 2, "Invisible characters", "partly", "", ""],
        ["Late", 3, "", "", "", ""],
    ]


def test_the_command_refuses_a_file_that_is_not_a_class_and_leaves_it_alone(
    cli, path, tmp_path, monkeypatch
):
    monkeypatch.setenv("TOKVIZ_CLASS", "")  # so that what the command sets is undone
    (tmp_path / "marks.csv").write_text("name,mark\n" * 50)
    for file, change in (
        (tmp_path / "a.db", "CREATE TABLE a (b)"),
        (path, "PRAGMA user_version=2"),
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


def test_the_verdict_beside_the_vote_is_that_of_the_lesson_as_it_was_set():
    changed = student("a", "holds", run("does not hold", changed=True))
    assert headline(tally("filter", [changed])) == "1 student voted so far."
    everyone = [changed, student("b", "partly", run("partly")), student("c", "partly")]
    votes = tally("filter", everyone)
    assert headline(votes) == "The verdict is “partly”, and 2 of 3 predicted that."
    assert votes.others == {"does not hold": 1}
    assert tally("filter", everyone, teachers=[run("holds")]).verdict == "holds"
    assert headline(tally("merges", everyone)) == "Nobody has voted yet."


def test_students_join_at_the_machines_address_on_the_network(monkeypatch):
    monkeypatch.setattr(joining, "_on_the_network", lambda: "192.0.2.7")
    own = "http://localhost:8501/x/lessons"
    assert joining.join_address(own, "0.0.0.0") == "http://192.0.2.7:8501/x/lessons"
    assert joining.join_address(own, "127.0.0.1") == own


def test_an_address_stays_text_in_its_qr_code():
    assert "<b>" not in joining.qr_code("http://a/</title><b>").html
    with pytest.raises(TokvizError, match="too long"):
        joining.qr_code("a" * 5000)
