"""Both pages in Chromium, the pages that they download, and the links of the workshop guide."""

import re
import shutil
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from scripts import drive
from scripts.drive import TOKVIZ, download, free_port, listening, serving, settle
from tests.lessons.test_links import LINKS
from tests.support import PYTHIA, ROOT
from tokviz.lessons.course import load_course
from tokviz.ui.routes import ROUTES

pytestmark = pytest.mark.browser

HOSTILE = "<img src=x onerror=alert(1)>"
PLAIN = [link for link in LINKS if re.fullmatch(r"lessons\?v=\d+&lesson=[\w-]+", link)]


def downloaded(page, filename, path):
    return Path(shutil.copy(download(page, filename), path))


def opened_alone(browser, path):
    """A saved page, which must ask for nothing and raise nothing."""
    page, trouble = browser.new_context(offline=True).new_page(), []
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request))
    page.on("pageerror", trouble.append)
    page.goto(path.as_uri())
    assert not trouble and not page.locator("img").count()
    assert page.locator("meta[name=generator]").get_attribute("content").endswith("format 1")
    words = page.locator("main").inner_text()
    page.context.close()
    return words


def run(page, prediction):
    page.get_by_role("radio", name=prediction).click()
    page.get_by_role("button", name="Run the experiment").click()


def verdict(page):
    return page.get_by_role("heading", name="Verdict")


@pytest.mark.tour("lessons")
def test_a_student_who_never_waits_gets_the_result_and_the_page_for_what_they_typed(
    hurry, browser, tmp_path
):
    page = hurry("lessons", lesson="filter")
    page.get_by_label("Blocked word").fill(HOSTILE)
    run(page, "does not hold")
    expect(verdict(page)).to_contain_text("partly")
    settle(page).get_by_label("In your own words").fill("Plain words were caught.")
    page.get_by_label("Your name").fill("<i>Class 4</i>")
    saved = downloaded(page, "lessons.html", tmp_path / "results.html")
    words = opened_alone(browser, saved)
    assert "Lessons: <i>Class 4</i>" in words and HOSTILE in words
    assert "You predicted “does not hold”" in words and "Plain words were caught." in words
    assert "Class" not in settle(page).url
    assert "1 experiment run" in words  # and none on the word that was there before
    page.get_by_text("Open in Unicode").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Unicode")
    page.get_by_role("link", name="Lessons").click()
    expect(page.get_by_role("heading", name="Your results")).to_be_visible()


def test_results_survive_a_reload_other_tabs_and_a_restart_until_they_are_cleared(browser):
    port = free_port()
    address, command = (
        f"http://127.0.0.1:{port}",
        [*TOKVIZ, "app", "--no-browser", f"--port={port}"],
    )
    with browser.new_context() as context:
        with listening(command, port):
            first = drive.visit(context.new_page(), address, "lessons", lesson="filter")
            second = drive.visit(context.new_page(), address, "lessons", lesson="merges")
            for page, prediction in ((first, "partly"), (second, "holds")):
                run(page, prediction)
                expect(verdict(page)).to_be_visible()
                settle(page)
            first.reload()
            expect(first.get_by_text("2 experiments run; 1 of 2")).to_be_visible()
        with listening(command, port):
            page = drive.visit(context.new_page(), address, "lessons", lesson="merges")
            expect(page.get_by_text("You predicted “holds”.")).to_be_visible()
            page.get_by_role("button", name="Run it again").click()
            expect(page.get_by_text("Look closer", exact=True).last).to_be_visible()
            expect(settle(page).get_by_text("2 experiments run; 1 of 2")).to_be_visible()
            page.get_by_role("button", name="Clear my results").click()
            page.get_by_role("button", name="Clear them").click()
            expect(verdict(page)).to_have_count(0)
            settle(page).reload()
            expect(settle(page).get_by_role("radio", name="holds")).to_be_visible()
            expect(page.get_by_text("Your results", exact=True)).to_have_count(0)


def test_a_typed_number_counts_and_the_prediction_survives_leaving_the_run(hurry):
    page = hurry("lessons", lesson="position", **{"position-model": PYTHIA})
    page.get_by_text("More settings").click()
    page.get_by_role("radio", name="inconclusive").click()
    settle(page).get_by_label("Far position").fill("77")
    page.get_by_role("button", name="Run the experiment").click()
    expect(page.get_by_test_id("stMain").get_by_role("button", name="Stop")).to_be_visible()
    page.get_by_role("link", name="Unicode").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Unicode")
    page.get_by_role("link", name="Lessons").click()
    expect(page.get_by_text("You predicted “inconclusive”")).to_be_visible(timeout=180_000)
    expect(page.get_by_text("From position 10 to 77,")).to_be_visible()


def test_a_lesson_whose_model_is_not_allowed_says_so_and_offers_no_run(browser):
    with serving("--shared", "--allow", PYTHIA) as address, browser.new_context() as context:
        page = drive.visit(context.new_page(), address, "lessons", lesson="lookalikes")
        expect(page.get_by_text("distilgpt2, which is not allowed on this server")).to_be_visible()
        expect(page.get_by_role("button", name="Run the experiment")).to_have_count(0)


def test_the_term_reports_links_keep_the_term_and_back_keeps_the_tokenizers(hurry):
    page = hurry("term", term="Kubernetes", m="no such model!")
    chosen = page.get_by_test_id("stMultiSelect").inner_text()
    assert "gpt2" in chosen and "xlm-roberta" in chosen
    page.get_by_text("Open in Template check").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Template check")
    boxes = settle(page).get_by_role("textbox").all()
    assert "Kubernetes" in [box.input_value() for box in boxes]
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Term report")
    assert settle(page).get_by_test_id("stMultiSelect").inner_text() == chosen


def test_a_student_can_stop_a_run_and_use_their_own_rows(visit):
    page = visit("lessons", lesson="preprocessing", **{"preprocessing-labels": "0=bad,1=good"})
    rows = "Lovely.\t1\nAwful.\t0\n" * 6
    page.get_by_text("More settings").click()
    file = {"name": "mine.tsv", "mimeType": "text/plain", "buffer": rows.encode()}
    page.get_by_test_id("stExpander").locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("Read mine.tsv")).to_be_visible()
    settle(page).get_by_role("radio", name="holds").click()
    page.get_by_role("button", name="Run the experiment").click()
    page.get_by_role("button", name="Stop", exact=True).last.click()
    expect(settle(page).get_by_role("heading", name="Verdict")).to_have_count(0)
    page.get_by_role("button", name="Run the experiment").click()
    expect(page.get_by_text("12 of the 12 rows of mine.tsv")).to_be_visible(timeout=180_000)


@pytest.mark.tour("term")
def test_a_term_report_fills_in_and_downloads(visit, browser, roomy_model, tmp_path):
    page = visit("term", term=HOSTILE, m=roomy_model, t="builtin:bpe")
    expect(page.get_by_text("Still to come")).to_have_count(0)
    assert not page.locator("[data-testid=stMain] img").count()
    words = opened_alone(browser, downloaded(page, "term.html", tmp_path / "term.html"))
    assert words.startswith(f"Term report: {HOSTILE}")
    assert "to 1,000, the chance of its tokens" in words


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("lesson-results-v1.html", "Verdict: partly"),
        ("term-report-v1.html", "Term report: PyTorch"),
    ],
)
def test_the_stored_pages_open(browser, name, words):
    assert words in opened_alone(browser, ROOT / "tests" / "stored" / name)


def test_the_guide_links_to_every_lesson():
    # Each of these is opened in test_pages.py, which is quicker than a browser.
    assert {link.partition("lesson=")[2] for link in PLAIN} == set(load_course().lessons)


@pytest.mark.parametrize("link", [link for link in LINKS if link not in PLAIN])
def test_each_link_of_the_guide_opens_with_its_settings(visit, link):
    route, query = urlsplit(link).path or "compare", parse_qs(urlsplit(link).query)
    page = visit(link)
    expect(page.get_by_role("heading", level=1)).to_have_text(ROUTES[route].title)
    assert not page.locator("[data-testid=stException], [data-testid=stAlertContentError]").count()
    # A page writes back only the settings that it has read, and that are not its defaults.
    kept = parse_qs(urlsplit(page.url).query)
    if route == "lessons":
        claim = load_course().lessons[query.pop("lesson")[0]].claim
        expect(page.locator(".tokviz-headline")).to_contain_text(claim)
    assert {name: kept.get(name) for name in query} == query
