import re

import pytest
from playwright.sync_api import expect

from scripts.drive import settle
from tests.pages import checked, errors, headlines, open_page, pictures, plain
from tests.support import DISTILBERT, GPT2, ROOT
from tokviz.features.scorecard.page import decision
from tokviz.features.scorecard.samples import choose
from tokviz.prompts.prices import dollars


def upload(app, content):
    return checked(app.file_uploader[0].set_value(("mine.csv", content.encode(), "text/csv")).run())


def test_it_opens_on_real_prices_where_fewer_tokens_is_no_win(tiktoken_files):
    app = open_page("scorecard")
    assert headlines(app)[0].startswith("gpt-4o-mini is the cheapest model that can read all")
    assert any("cost less: gpt-4o needs" in plain(line.value) for line in app.markdown)
    assert "does not fit" in pictures(app)[1]["html"] and app.query_params["tab"] in (
        "cost",
        ["cost"],
    )


def test_made_up_prices_stand_in_for_the_example_and_never_for_a_file(monkeypatch):
    monkeypatch.setattr(decision, "_SOLD", ("builtin:gone",))
    app = open_page("scorecard")
    assert "SmolLM2-135M-Instruct is the cheapest" in headlines(app)[0]
    assert "prices are made up" in plain(app.info[0].value)
    assert "has a price yet" in headlines(upload(app, "text\nOwls hunt at night.\n"))[0]


def test_one_typed_price_never_makes_replies_free_and_a_window_can_be_typed():
    app = upload(open_page("scorecard", t=GPT2), "text\nHello world\n")
    app.number_input(key="scorecard-input-gpt2").set_value(1.0).run()
    assert "for $20.20 a month" in headlines(checked(app))[0]
    app.number_input(key="scorecard-window-gpt2").set_value(1.0).run()
    assert "too small a window for the document" in headlines(checked(app))[0]


def test_the_samples_open_on_a_winner_with_the_other_rows_folded_away():
    app = open_page("scorecard", v=2)  # as a link of the last release has it
    assert "SmolLM3-3B needs the fewest tokens of those that keep the text" in headlines(app)[0]
    ticked, others = (picture["html"] for picture in pictures(app))
    assert ("Swahili" in ticked, "Swahili" in others, "Thai" in others) == (True, False, True)


def test_with_nothing_ticked_it_says_what_to_do():
    assert "Pick a language" in errors(open_page("scorecard", tab="tokens", rows="", t=GPT2))[0]


def test_models_are_run_on_the_ticked_rows(tiny_name):
    app = open_page("scorecard", tab="knowledge", m=tiny_name, against=tiny_name, rows="fra_Latn")
    assert "as surprised by the passage in French as in English" in headlines(app)[0]


@pytest.mark.tour("scorecard")
def test_someone_uploads_a_file_and_sends_one_page_with_the_commands_figures(visit, cli):
    data, models = ROOT / "assets/samples/messages.csv", [GPT2, "HuggingFaceTB/SmolLM3-3B"]
    page = visit("scorecard", t=models, calls=50_000, **{"input-gpt2": 1})
    page.locator('input[type="file"]').first.set_input_files(data)
    expect(page.get_by_text("For the 80 documents in messages.csv")).to_be_visible()
    settle(page).get_by_role("spinbutton", name="Input price of SmolLM3-3B").fill("2")
    page.get_by_role("textbox", name="Title of the page").fill("Support <b>bot</b>")
    page.get_by_role("textbox", name="Your recommendation").fill("Take gpt2 & save.")
    with page.expect_download() as saving:  # with no pause after the last key
        page.get_by_role("button", name="Save the page to send").last.click()

    printed = cli(
        *("scorecard", "--data", data, "--group", "language", "-t", models[0], "-t", models[1]),
        *("--calls", 50_000, "--price", "gpt2=1,1,1", "--price", "SmolLM3-3B=2,2,2", "--json"),
    ).json
    saved = saving.value.path().read_text("utf-8")
    assert f">{printed['headline']}</p>" in saved and printed["cheapest"] == [GPT2]
    for model in printed["decision"]:
        for part in (model, *model["groups"], *model["messy"]):
            assert f"{dollars(part['per_month'])}<small>" in saved
    assert ">Support &lt;b&gt;bot&lt;/b&gt;</h1>" in saved and ">Take gpt2 &amp; save.<" in saved

    settle(page).get_by_text("Who needs fewest tokens?").click()
    settle(page).locator(".st-key-tokviz-title").get_by_role("button", name="Download").click()
    page.get_by_role("textbox", name="Your note").fill("Newest words")
    with page.expect_download() as saving:
        page.locator('[class*="-download-scorecard-html"] button:visible').first.click()
    saved = saving.value.path().read_text("utf-8")
    assert ">Newest words<" in saved and "SmolLM3-3B needs the fewest tokens" in saved
    page.keyboard.press("Escape")
    expect(page.locator("textarea")).to_have_count(1)  # the shut menu's boxes are out of the way

    settle(page).locator('[data-sample="spa_Latn"] td').nth(1).click()
    expect(page.get_by_role("heading", name="Compare")).to_be_visible()
    assert (
        settle(page).get_by_role("textbox", name="Text").input_value()
        == choose(["Spanish"])[0].text
    )


@pytest.mark.browser
def test_no_star_goes_to_lost_indentation_and_no_loss_to_added_tokens(visit, data):
    code = "def Area(r):\n        if r:\n                return 'ü'\n"
    deepseek = str(data / "gguf" / "deepseek-coder.gguf")
    page = visit("scorecard", t=[DISTILBERT, deepseek], rows=["deu_Latn", "spa_Latn"], own=code)
    expect(page.get_by_text("only deepseek-coder.gguf keeps all the text")).to_be_visible()
    cells = page.locator('[data-sample="own"] td')
    expect(cells).to_have_text([re.compile(r"^\d+loses text"), re.compile("^★")])
