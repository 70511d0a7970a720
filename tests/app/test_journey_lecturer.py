"""A lecturer shows five things, saves a slide of each, and collects a vote."""

import csv
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from scripts import drive
from tokviz.files import class_file

pytestmark = pytest.mark.browser


def test_five_demonstrations_five_slides_and_a_vote(browser, tmp_path):
    path = tmp_path / "class.db"
    with drive.serving("--class", str(path)) as address:
        student = drive.visit(browser.new_page(), address, "lessons", lesson="price")
        student.get_by_label("Your name, to join the class").fill("=Ann")
        student.get_by_role("radio", name="holds").click()
        expect(student.get_by_text("as =Ann: 1 prediction").first).to_be_visible()

        page, secret = browser.new_page(), class_file.start(path).secret
        for lesson in ("letters", "numbers", "glitch", "assembly", "price"):
            drive.visit(page, address, "lessons", teacher=secret, lesson=lesson)
            page.get_by_role("button", name="Run the experiment").click()
            verdict = page.get_by_role("heading", name=re.compile("^Verdict"))
            expect(verdict).to_be_visible(timeout=180_000)
            with Image.open(drive.slide(drive.settle(page))) as slide:
                assert slide.width >= 1600 and len(slide.convert("L").getcolors()) > 10
        expect(page.get_by_text("Thai").first).to_be_visible()

        saved = drive.download(page, "class-answers.csv").read_text("utf-8-sig")
        [row] = csv.DictReader(saved.splitlines())
        assert {"'=Ann", "holds"} <= set(row.values())
        student.close()
        page.close()
