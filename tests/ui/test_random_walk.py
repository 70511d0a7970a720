"""A seeded walk: after every step, the box holds the visitor's text and the result is of that."""

import json
import os
import random
import re
import string

import pytest
from playwright.sync_api import expect

from scripts.drive import download, settle
from tests.hurry import restart
from tests.support import GPT2
from tokviz import load_tokenizer

pytestmark = pytest.mark.browser

STEPS = 200
PAGES = ("Compare", "Unicode", "Inside the tokenizer", "Model inputs")
WEIGHTS = {"rest": 12, "toggle": 8, "page": 22, "link": 6, "back": 14, "forward": 5, "reload": 8}
WEIGHTS |= {"download": 22, "restart": 3}
# What our own components draw, apart from the boxes that are typed in.
RESULT = """() => [...document.querySelectorAll('[data-testid="stBidiComponentIsolated"]')]
  .filter((host) => !host.shadowRoot.querySelector("textarea"))
  .flatMap((host) => [...host.shadowRoot.children].filter((part) => !part.querySelector("style")))
  .map((part) => part.textContent).join(" ")"""


class Walk:
    """A visitor, and what they have a right to see: a title and a text for each history entry."""

    def __init__(self, page, chance):
        self.page, self.chance = page, chance
        self.history, self.at = [["Compare", "a telescope"]], 0
        labels = (entry.label for entry in load_tokenizer(GPT2).entries[20_000:])
        self.words = [w for w in labels if re.fullmatch(" [a-z]{10,}", w)]
        self.box = page.locator("textarea#text").first

    @property
    def title(self):
        return self.history[self.at][0]

    @property
    def text(self):
        return self.history[self.at][1]

    @property
    def word(self):
        return self.text.split()[1]

    def type(self):
        """A rare word that is one token. A tenth of the texts are too long for a link."""
        text = "a" + self.chance.choice(self.words)
        if self.chance.random() < 0.1:
            text += " " + "".join(self.chance.choices(string.ascii_lowercase + "    ", k=12_000))
        self.history[self.at][1] = text
        self.box.fill(self.text[:-2])
        self.page.keyboard.type(self.text[-2:])

    def possible(self):
        allowed = dict.fromkeys(("toggle", "link"), self.title == "Compare")
        allowed |= {"back": self.at > 0, "forward": self.at < len(self.history) - 1}
        return {step: weight for step, weight in WEIGHTS.items() if allowed.get(step, True)}

    def take(self, step):
        page = self.page
        if step == "toggle":
            page.get_by_text("Ids", exact=True).click()
        elif step == "page":
            title = self.chance.choice([title for title in PAGES if title != self.title])
            page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
            self._open(title)
        elif step == "link":
            page.get_by_role("link", name="Look for hidden characters").click()
            self._open("Unicode")
        elif step in ("back", "forward"):
            getattr(page, f"go_{step}")()
            self.at += 1 if step == "forward" else -1
        elif step == "reload":
            page.reload()
        elif step == "restart":
            restart(page)
        elif step == "download":
            self._check_download()

    def check(self):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(self.title)
        settle(self.page)
        assert self.box.input_value() == self.text
        assert not self.page.get_by_test_id("stException").count()
        assert self.word in self.page.evaluate(RESULT) or self._refused()

    def _refused(self):
        alerts = self.page.get_by_test_id("stAlert").all_text_contents()
        return any(f"{len(self.text):,}" in alert for alert in alerts)

    def _open(self, title):
        self.history[self.at + 1 :] = [[title, self.text]]
        self.at += 1

    def _check_download(self):
        if self.title == "Compare":
            assert json.loads(download(self.page, "tokens.json").read_text())["text"] == self.text
        elif len(self.text) < 100:  # other pages may refuse a long one
            route = self.page.url.partition("?")[0].rpartition("/")[2]
            assert self.word in download(self.page, f"{route}.html").read_text()


def test_the_result_is_always_that_of_the_text_in_the_box(hurry):
    chance = random.Random(os.environ.get("TOKVIZ_WALK_SEED", "1"))
    page = hurry(v=2, t=GPT2, text="a telescope")
    page.get_by_text("For engineers").click()
    page.set_default_timeout(60_000)
    walk, taken = Walk(page, chance), []
    for _ in range(STEPS):
        (step,) = chance.choices(*zip(*walk.possible().items(), strict=True))
        typed = step == "rest" or chance.random() < 0.6
        taken.append((step, typed, walk.title))
        try:
            if typed:
                walk.type()
            walk.take(step)
            walk.check()
        except Exception as failure:
            failure.add_note(f"Step {len(taken)}, after {taken[-6:]}")
            raise
    assert {step for step, _, _ in taken} == WEIGHTS.keys()
