import json
import shlex

import pytest
from playwright.sync_api import expect
from tokenizers import Tokenizer

from scripts.drive import download, settle
from tests.pages import checked, errors, headlines, open_page, pictures, plain, press
from tests.support import DISTILBERT, FLAN_T5
from tokviz.base import limits
from tokviz.features.inside.study import sample_text


def test_it_opens_on_the_merges_of_ecommerce():
    app = open_page("inside")
    assert headlines(app)[0] == (
        "gpt2 turns “ecommerce” into ec | om | merce, by joining 6 pairs of neighbours."
    )
    stepper = pictures(app)[0]["data"]
    assert stepper["steps"][1] == "Merge 1 of 6, rank 7: Join “e” and “r” into “er”."


def test_one_click_changes_the_algorithm():
    app = press(open_page("inside"), "WordPiece")
    assert headlines(app)[0].endswith("the longest piece that it knows.")
    assert "ways to spell it" in headlines(press(app, "Unigram"))[0]


def test_the_stages_say_whether_the_text_survives():
    finding, _ = headlines(open_page("inside", tab="stages", t=[DISTILBERT], text="Café"))
    assert finding.endswith("gives the model 3 tokens, and they turn back into a different text.")


@pytest.mark.parametrize("draws", [500, 6000])  # the second goes through the queue
def test_the_shown_command_gives_the_pages_splits(cli, draws):
    app = open_page("inside", tab="splits", t=[FLAN_T5], alpha=1, seed=3, draws=draws)
    [finding] = headlines(app)
    assert "keeps “understanding” whole 99.6% of the time" in finding
    [command] = [code.value for code in app.code if code.value.startswith("tokviz")]
    assert finding in cli(*shlex.split(command)[1:]).out


def test_a_long_text_is_followed_from_its_start():
    app = open_page("inside", text="ab " * 334)
    assert plain(app.info[0].value) == "This page follows the first 1,000 of your 1,002 characters."
    assert headlines(app)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"text": ""}, "The text is empty"),
        ({"text": "\u200d", "t": [DISTILBERT]}, "drops all of this text"),
        ({"text": "a" * (limits.SAMPLED_WORD.value + 1)}, "over the limit"),
        ({"tab": "splits", "t": [DISTILBERT]}, "Choose a BPE or Unigram tokenizer"),
        ({"tab": "train", "source": "paste", "corpus": "Too short."}, "too little training text"),
    ],
    ids=range(5),
)
def test_bad_input_gets_a_message(query, message):
    [error] = errors(open_page("inside", **query))
    assert message in error


def test_pasted_text_is_trained_on():
    app = open_page("inside", tab="train", source="paste", corpus=sample_text()[:2000], size=400)
    assert "with 400 entries" in headlines(app)[0]
    checked(app.number_input[0].set_value(350).run())
    assert "with 350 entries" in headlines(app)[0]


@pytest.mark.browser
def test_trying_wordpiece_keeps_the_buttons_in_place_and_compares_tokenizers(visit):
    word = "pneumonoultramicroscopic"
    page = visit("inside", t=["builtin:bpe", "builtin:unigram"], text=word)
    page.get_by_role("button", name="WordPiece").click()
    expect(page.locator(".tokviz-headline").first).to_contain_text("longest piece")
    settle(page).get_by_role("button", name="First step").click()
    onward, picture = page.get_by_role("button", name="Next"), page.locator(".stepper .picture")
    place = onward.bounding_box()
    for _ in range(40):  # with the pointer at rest, as a person clicks
        page.mouse.click(place["x"] + 10, place["y"] + 10)
    expect(page.locator(".stepper p")).to_contain_text("Try 41 of")
    assert onward.bounding_box() == place and picture.evaluate("p => p.scrollTop") > 0
    expect(picture.locator('[data-since="40"]').first).to_be_in_viewport()
    page.get_by_role("link", name="Compare").first.click()
    legend = page.locator(".tokviz .legend")
    expect(legend).to_contain_text("builtin:bpe")
    expect(legend).not_to_contain_text("distilbert")


@pytest.mark.tour("inside")
def test_step_through_a_word_then_train_on_a_file_and_compare(visit, tmp_path):
    page = visit("inside")
    picture = page.locator(".stepper svg")
    page.get_by_role("button", name="First step").click()
    expect(picture.get_by_text("rank 7", exact=True)).to_be_hidden()
    page.get_by_role("button", name="Next").click()
    expect(picture.get_by_text("rank 7", exact=True)).to_be_visible()
    expect(picture.get_by_text("rank 40", exact=True)).to_be_hidden()
    page.get_by_role("slider", name="Step").press("ArrowRight")
    expect(page.locator(".stepper p")).to_contain_text("Merge 2 of 6, rank 40")

    page = visit("inside", tab="train", source="file", size=600)
    (tmp_path / "mine.txt").write_text(sample_text().replace(" the ", " zork "), encoding="utf-16")
    page.locator("input[type=file]").set_input_files(tmp_path / "mine.txt")
    page.get_by_role("button", name="Use on Compare").first.wait_for()
    saved = download(settle(page), "bpe-600").read_text(encoding="utf-8")
    assert Tokenizer.from_str(saved).encode(" zork").tokens == ["Ġzork"]
    assert len(json.loads(saved)["model"]["vocab"]) == 600
    page.get_by_role("button", name="Use on Compare").first.click()
    expect(page.locator(".tokviz .legend")).to_contain_text("bpe-600")
    assert "private" not in settle(page).url
    expect(visit("compare").get_by_text("bpe-600")).to_have_count(0)
