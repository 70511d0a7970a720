"""Both pages in Chromium, the pages that they download, and the links of the workshop guide."""

import re
import shutil
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from scripts.drive import download, settle
from tests.support import PYTHIA, ROOT
from tokviz.lessons.files import load_course
from tokviz.ui.routes import ROUTES

pytestmark = pytest.mark.browser

HOSTILE = "<img src=x onerror=alert(1)>"
GUIDE = (ROOT / "docs" / "workshop.md").read_text(encoding="utf-8")
LINKS = re.findall(r"\]\(http://localhost:8501/([^)]*)\)", GUIDE)
PLAIN = [link for link in LINKS if re.fullmatch(r"lessons\?lesson=[\w-]+", link)]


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


def test_a_student_changes_the_word_predicts_and_takes_the_results_away(visit, browser, tmp_path):
    page = visit("lessons", lesson="filter")
    page.get_by_label("Blocked word").fill(HOSTILE)
    expect(page).to_have_url(re.compile("filter-word="))
    settle(page).get_by_role("radio", name="does not hold").click()
    page.get_by_role("button", name="Run the experiment").click()
    expect(page.get_by_role("heading", name="Verdict")).to_contain_text("partly")
    settle(page).get_by_label("Your name").fill("<i>Class 4</i>")
    page.keyboard.press("Enter")
    saved = downloaded(settle(page), "lessons.html", tmp_path / "results.html")
    words = opened_alone(browser, saved)
    assert "Lessons: <i>Class 4</i>" in words and HOSTILE in words
    assert "You predicted “does not hold”" in words
    page.get_by_role("link", name="Open in Unicode").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Unicode")
    page.get_by_role("link", name="Lessons").click()
    expect(page.get_by_role("heading", name="Your results")).to_be_visible()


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


def test_a_term_report_fills_in_and_downloads(visit, browser, tmp_path):
    page = visit("term", term=HOSTILE, m=PYTHIA)
    expect(page.get_by_text("Still to come")).to_have_count(0)
    assert not page.locator("[data-testid=stMain] img").count()
    words = opened_alone(browser, downloaded(page, "term.html", tmp_path / "term.html"))
    assert words.startswith(f"Term report: {HOSTILE}") and "From position 10 to 1,000" in words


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
    assert set(PLAIN) == {f"lessons?lesson={name}" for name in load_course().lessons}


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
