"""Ask a model, under AppTest and in Chromium."""

import pytest
from playwright.sync_api import expect

from scripts.drive import settle
from tests.measuring import command
from tests.pages import errors, headlines, open_page
from tests.support import GPT2
from tokviz.features.ask.examples import EXAMPLES


@pytest.fixture
def by_command(cli, tmp_path, monkeypatch):
    """An example's page, and what the command that it shows prints."""
    monkeypatch.chdir(tmp_path)

    def run(example, *flags):
        (tmp_path / "text.txt").write_text(example["text"])
        app = open_page("ask", **example)
        return app, cli(*command(app), *flags)

    return run


@pytest.mark.slow
@pytest.mark.parametrize("title", EXAMPLES)
def test_each_example_is_answered_and_its_command_agrees(title, by_command):
    app, done = by_command(EXAMPLES[title])
    assert not errors(app) and headlines(app)[0] in " ".join(done.out.split())


@pytest.mark.slow
def test_the_glitch_example_really_fails_and_cutting_it_helps(by_command):
    [example] = (one for title, one in EXAMPLES.items() if "glitch" in title)
    whole, cut = by_command(example, "--json")[1].json["answers"]
    assert "quickShip" not in whole["text"] and cut["text"].startswith("quickShip")


def test_an_old_link_to_a_variant_leads_here():
    app = open_page("position", tab="variant", text="Salt and", variant="Salt and ", m=GPT2)
    assert headlines(app)[0].startswith("The answers differ from the start")


@pytest.mark.browser
def test_two_prompts_get_a_chart_of_what_comes_next_after_each(visit):
    page = visit("position", tab="variant", text="Good", variant="Good ")
    expect(page.locator(".tokviz-headline").last).to_contain_text("takes 2 tokens instead of 1")
    chart = settle(page).locator(".js-plotly-plot")
    expect(chart).to_contain_text("·morning")
    expect(chart).to_contain_text("!!!")  # likely only after the space


@pytest.mark.tour("ask")
def test_a_visitor_picks_a_token_cuts_a_word_and_reloads(visit):
    page = visit("ask", text="My understanding is", m=GPT2, length=5, v=2)
    page.locator(".answer .t").first.click()
    choices = page.locator(".ask .top button")
    expect(choices).to_have_count(10)
    other = choices.nth(2).locator("b").inner_text()
    choices.nth(2).click()
    expect(page.locator(".answer .picked")).to_have_text(other)

    settle(page).get_by_role("button", name="Cut between ·under and s").focus()
    page.keyboard.press("Enter")
    cut = page.locator(".sides section").nth(1).locator(".prompt")
    expect(cut.locator("i", has_text="standing")).to_have_text("standing")
    expect(page.get_by_text("How much changed?")).to_be_visible()
    expect(page.locator(".tokviz-headline").first).to_contain_text("Without your pick")
    expect(page.locator(".sides h4").first).to_have_text("Usual cuts (steered by you)")
    expect(page.locator(".answer .parts")).to_have_count(0)
    settle(page).reload()
    expect(cut.locator("i", has_text="standing")).to_have_text("standing")


@pytest.mark.browser
def test_an_answer_streams_and_can_be_stopped(visit):
    page = visit("ask", text="Once", m=GPT2, length=200, v=2)
    page.get_by_role("textbox", name="Prompt").fill("Once upon a time, in a land")
    expect(page.locator(".end", has_text="…")).to_be_visible()
    page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped before the end.")).to_be_visible()
    assert 0 < settle(page).locator(".answer .t").count() < 200


@pytest.mark.browser
def test_a_variant_follows_the_prompt_and_healing_says_what_it_did(visit, little):
    page = visit("ask", text="tea", versus="TEA", m=little, chat=True, heal=True, length=2, v=2)
    expect(page.get_by_text("Turn chat off to let the model finish it.")).to_be_visible()
    prompt = page.get_by_role("textbox", name="Prompt", exact=True)
    variant = page.get_by_role("textbox", name="Variant")
    prompt.fill("hot milk")
    expect(variant).to_have_value("HOT MILK")

    variant.fill("my own words")
    expect(page.locator(".sides section").nth(1)).to_contain_text("own")
    prompt.fill("cold water")
    expect(variant).to_have_value("cold water ")
    expect(page.get_by_text("Your variant was for the old prompt")).to_be_visible()


@pytest.mark.browser
def test_healed_prompts_are_the_same_on_the_page(visit):
    page = visit("ask", **{**EXAMPLES["A space at the end"], "heal": True, "length": 3, "v": 2})
    expect(page.locator(".tokviz-headline").first).to_contain_text("Both answers are the same")
    expect(page.locator(".tokviz-headline").last).to_contain_text("sees no difference")
