"""A class in Chromium: nobody's work is lost, and the teacher's page says only what is so."""

import csv
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from scripts import drive
from scripts.drive import settle
from tests.lessons.test_class_page import LESSON
from tests.lessons.test_in_browser import run, verdict
from tokviz.base.formats import LINK_VERSION
from tokviz.files import class_file
from tokviz.files.class_file import Answer, Student

pytestmark = pytest.mark.browser

NAME = "Your name, to join the class"
# A phone whose timers have gone to sleep never looks whether the vote is still open.
ASLEEP = """{
  const every = setInterval;
  window.setInterval = (act, ms, ...rest) => every(act, ms >= 2000 ? 1e9 : ms, ...rest);
}"""


class Classroom:
    """A server with a class, on a port that it keeps through a restart."""

    def __init__(self, browser, folder):
        (folder / "own.toml").write_text(LESSON, encoding="utf-8")
        self.browser, self.path, self.port = browser, folder / "class.db", drive.free_port()
        self.secret = class_file.start(self.path).secret
        self.empty = self.path.read_bytes()
        self.address = f"http://127.0.0.1:{self.port}"
        self.server, self.tabs = ExitStack(), ExitStack()

    def start(self):
        flags = [f"--port={self.port}", f"--class={self.path}", f"--lessons={self.path.parent}"]
        command = [*drive.TOKVIZ, "app", "--no-browser", *flags]
        self.server.enter_context(drive.listening(command, self.port))

    def open(self, **query):
        """These pages look at the file every few seconds, so on a busy machine they never idle."""
        page = self.tabs.enter_context(self.browser.new_context()).new_page()
        page.set_default_timeout(drive.PATIENCE * 1000)
        page.goto(f"{self.address}/lessons?{urlencode({'v': LINK_VERSION, **query})}")
        page.wait_for_function("window.tokviz?.finished")
        return page

    def teacher(self, **query):
        return self.open(teacher=self.secret, **query)

    def student(self, name):
        page = self.open(lesson="own")
        page.get_by_label(NAME).fill(name)
        shows(page, f"Sent to your teacher as {name}")
        return page

    def phone(self, script=""):
        """A browser of its own, on its way to the address in the QR code."""
        context = self.tabs.enter_context(
            self.browser.new_context(viewport={"width": 390, "height": 700})
        )
        context.add_init_script(script)
        page = context.new_page()
        page.set_default_timeout(drive.PATIENCE * 1000)
        page.goto(f"http://localhost:{self.port}/lessons", wait_until="commit")
        return page

    def vote(self, key, name, prediction):
        class_file.save(self.path, Student(key, name, [Answer("own", prediction)], []))

    def rows(self):
        return [
            (one.name, [answer.prediction for answer in one.answers], len(one.runs))
            for one in class_file.students(self.path)
        ]


@pytest.fixture(scope="module")
def served(browser, tmp_path_factory):
    room = Classroom(browser, tmp_path_factory.mktemp("class"))
    with room.server:
        room.start()
        yield room


@pytest.fixture
def room(served):
    served.path.write_bytes(served.empty)
    with served.tabs:
        yield served


def shows(page, words):
    expect(page.get_by_text(words).filter(visible=True).first).to_be_visible()


def click(page, label):
    page.get_by_role("button", name=label).click()


def test_two_students_share_a_browser_and_one_who_clears_is_counted_once(room):
    page = room.student("Ana")
    run(page, "holds")
    shows(page, "as Ana: 1 prediction, 1 result")
    page.get_by_label(NAME).fill("Ben")
    shows(page, "This browser holds the work of Ana")
    assert "Ben" not in page.url
    click(page, "No, I am Ben")
    shows(page, "as Ben: your name")
    page.get_by_role("radio", name="partly").click()
    shows(page, "as Ben: 1 prediction")
    assert room.rows() == [("Ana", ["holds"], 1), ("Ben", ["partly"], 0)]

    page.get_by_label(NAME).fill("Ana")
    click(page, "No, I am Ana")
    shows(page, "You predicted “holds”.")
    click(page, "Clear my results")
    click(page, "Clear them")
    shows(page, "You have given no name")
    settle(page).reload()
    settle(page).get_by_label(NAME).fill("ana")
    page.get_by_role("radio", name="does not hold").click()
    shows(page, "as ana: 1 prediction")
    assert room.rows() == [("Ana", ["holds"], 1), ("Ben", ["partly"], 0)]


def test_the_teacher_joins_and_removes_rows_and_a_late_vote_changes_nothing(room):
    room.vote("phone", "Ana", "holds")
    room.vote("laptop", "Ana", "partly")
    ben, page = room.student("Ben"), room.teacher(lesson="own")

    def change(button, *students):
        for label in students:
            drive.choose(settle(page), "Students to join or remove", label)
            page.keyboard.press("Escape")
        page.get_by_role("button", name=button, exact=True).click()

    page.get_by_text("Names and answers").click()
    shows(page, "These share a name")
    change("Join into one", "Ana (no. 1)", "Ana (no. 2)")
    shows(page, "1 student voted so far.")

    click(page, "Run the experiment")
    expect(verdict(page)).to_contain_text("does not hold")
    ben.get_by_role("radio", name="does not hold").click()
    shows(ben, "Too late for the vote")
    shows(page, "Not counted: what 1 student predicted")
    shows(page, "The verdict is “does not hold”, and 0 of 1 predicted that.")

    change("Remove", "Ben (no. 2)")
    shows(page, "1 student joined the class list.")
    shows(ben, "has taken Ben off the class list")
    expect(ben.get_by_text("Sent to your teacher as")).to_have_count(0)


def test_the_teachers_own_link_pasted_as_the_address_gives_nothing_away(room):
    page = room.teacher()
    page.get_by_text("Wrong address?").click()
    box = page.get_by_label("The Lessons page, as students reach it")
    box.fill(f"http://room:8501/lessons?teacher={room.secret}")
    shows(page, "Join at http://room:8501/lessons")
    expect(box).to_have_value("http://room:8501/lessons")
    expect(page.locator("svg.segno title")).to_have_text("http://room:8501/lessons")
    page.get_by_role("button", name="Share", exact=True).click()
    shows(page, "join=http")
    assert room.secret not in page.url + page.content()


def test_a_locked_file_is_said_and_the_work_is_sent_later_without_a_click(room):
    ana, page = room.student("Ana"), room.teacher(lesson="own")
    with closing(sqlite3.connect(room.path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        run(ana, "holds")
        expect(verdict(ana)).to_be_visible()
        for tab in (ana, page):
            shows(tab, "class.db is locked")
        expect(ana.get_by_text("Sent to your teacher as")).to_have_count(0)
    shows(ana, "as Ana: 1 prediction, 1 result")
    shows(page, "1 student voted so far.")

    away = room.path.rename(room.path.with_name("away"))
    expect(ana.get_by_text("Sent to your teacher as")).to_have_count(0)
    away.write_bytes(room.empty)
    away.rename(room.path)
    shows(ana, "Sent to your teacher as")
    assert room.rows() == [("Ana", ["holds"], 1)]


def test_tabs_with_charts_and_tables_all_recover_from_a_restart(room):
    ana = room.student("Ana")
    ana.get_by_role("radio", name="holds").click()
    teachers = [room.teacher(), room.teacher(lesson="own")]
    room.server.close()
    for tab in (ana, *teachers):
        tab.wait_for_selector('[data-testid="stApp"]:not([data-test-connection-state="CONNECTED"])')
    room.vote("other", "Ben", "partly")
    room.start()
    for tab in teachers:
        shows(tab, "2 students voted so far.")
        expect(tab.locator(".js-plotly-plot")).to_have_count(1)  # the old one lingers a moment
        expect(tab.locator(".js-plotly-plot")).to_be_visible()
        expect(tab.get_by_test_id("stException")).to_have_count(0)
    click(ana, "Run the experiment")
    shows(ana, "as Ana: 1 prediction, 1 result")
    assert room.rows() == [("Ana", ["holds"], 1), ("Ben", ["partly"], 0)]


def pick(page, option):
    page.get_by_role("radiogroup").get_by_text(option, exact=True).click()
    shows(page, f"Your vote: {option}")


def saved_answers(page):
    saved = drive.download(page, "class-answers.csv").read_text("utf-8-sig")
    rows = list(csv.DictReader(saved.splitlines()))
    assert not any(row["Student"] or row["No."] or row["Time"] for row in rows)
    return Counter(row["Answer"] for row in rows)


def test_thirty_students_vote_through_a_restart_and_a_late_one_is_refused(room):
    question, odd = "How many <b>tokens</b> is *this*?", "=<img src=x>"

    def crowd(options):
        for start in range(0, len(options), 2):
            for phone, option in [(room.phone(), one) for one in options[start : start + 2]]:
                pick(phone, option)
                phone.context.close()

    page, early = room.teacher(), room.phone()
    early.get_by_role("button", name="Untrained tokens").scroll_into_view_if_needed()
    page.get_by_label("Your question").fill(question)
    page.get_by_label("Options, one a line").fill(f"two\nthree\n{odd}")
    link = f"{room.address}/?v={LINK_VERSION}&text=strawberry&t=builtin:bpe&teacher={room.secret}"
    page.get_by_label("Link to the answer").fill(link)
    click(page, "Open the vote")
    expect(early.get_by_text(question)).to_be_in_viewport()
    pick(early, "two")
    crowd(["three"] * 9 + ["two"] * 5)
    shows(page, "15 votes so far")

    room.server.close()
    for tab in (early, page):
        tab.wait_for_selector('[data-testid="stApp"]:not([data-test-connection-state="CONNECTED"])')
    room.start()
    crowd(["three"] * 8 + ["two"] * 5 + [odd] * 2)
    pick(early, "three")
    late = room.phone(ASLEEP)
    shows(page, "30 votes so far")
    assert saved_answers(page) == {"(hidden until the tally is shown)": 30}
    assert "strawberry" not in early.content() + page.url

    shows(late, question)
    settle(late)
    click(page, "Show the tally")
    said = f"{question} “three” got the most votes: 18 of 30."
    shows(page, said)
    late.get_by_role("radiogroup").get_by_text("two", exact=True).click()
    shows(late, "Too late: the vote had closed, so your answer “two” was not counted.")
    for tab in (page, early, late):
        shows(tab, said)
        expect(tab.locator(".vote td")).to_have_text(["10 votes", "18 votes", "2 votes"])
        expect(tab.locator(".vote th")).to_have_text(["two", "three", odd])
    assert saved_answers(page) == {"two": 10, "three": 18, f"'{odd}": 2}

    with early.context.expect_page() as opening:
        early.get_by_role("link", name="See the answer in Compare").click()
    expect(opening.value.get_by_label("Text", exact=True)).to_have_value("strawberry")
    assert opening.value.url.startswith(f"http://localhost:{room.port}/")
    assert room.secret not in early.content() + opening.value.url

    page.get_by_text("Ask another question").click()
    page.get_by_label("Your question").fill("How many entries?")
    page.get_by_text("A number", exact=True).click()
    click(page, "Open the vote")
    early.get_by_label("Your number").fill("50,000")
    click(early, "Vote")
    shows(early, "Your vote: 50,000")
    shows(page, "1 vote so far")
