"""The introduction on the first screen."""

import pytest
from playwright.sync_api import expect

from scripts.drive import download, settle
from tests.pages import open_page, plain, press

BPE = "builtin:bpe"


def introduced(app):
    return any("never sees your letters" in line.value for line in app.markdown)


def test_it_offers_three_ways_in_and_can_be_put_away_and_had_back():
    app = open_page("compare", t=BPE)
    ways = [(plain(link.proto.label), link.proto.page) for link in app.get("page_link")[:3]]
    assert introduced(app) and ways == [
        ("Teach a class", "lessons"),
        ("Check a prompt", "template_check"),
        ("Choose a model", "scorecard"),
    ]
    address = dict(app.query_params)
    assert not introduced(press(app, "Hide this")) and app.query_params == address
    assert introduced(press(app, "What is a token?"))


@pytest.mark.parametrize("link", [{"text": "mine"}, {"tab": "cost"}])
def test_a_shared_result_comes_without_it(link):
    app = open_page("compare", t=BPE, **link)
    assert not introduced(app)
    assert introduced(press(app, "What is a token?"))


@pytest.mark.browser
def test_it_leaves_the_box_in_view_and_stays_away_once_hidden(visit):
    page = visit()
    box, words = page.get_by_role("textbox", name="Text"), page.get_by_text("never sees your")
    for width, height in ((390, 844), (1280, 720)):
        page.set_viewport_size({"width": width, "height": height})
        expect(words).to_be_in_viewport()
        expect(box).to_be_in_viewport(ratio=1)
    assert "never sees your" not in download(page, "compare.html").read_text("utf-8")
    box.fill("typing moves nothing")
    settle(page)
    expect(words).to_be_visible()
    page.get_by_role("button", name="Hide this").click()
    expect(words).to_have_count(0)
    settle(page).goto(page.url.partition("?")[0])
    expect(settle(page).get_by_role("button", name="What is a token?")).to_be_visible()
    expect(box).not_to_have_value("typing moves nothing")  # so it is the choice that was kept
