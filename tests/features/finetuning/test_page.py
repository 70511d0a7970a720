import pytest
from playwright.sync_api import expect

from scripts.drive import settle
from tests.pages import errors, headlines, open_page, plain, press


def test_it_opens_on_the_terms_pieces_and_states_the_time():
    app = open_page("finetuning")
    assert any("4 tokens: ·CO | VID | - | 19." in plain(line.value) for line in app.markdown)
    assert any(plain(b.label).startswith("Train a private copy (about ") for b in app.button)
    assert "You will see" in plain(app.info[0].value)
    assert not headlines(app)


@pytest.mark.parametrize(
    ("query", "openings"),
    [
        (
            {"tab": "gradient", "steps": 2},
            ["After 2 training steps, the model", "Training pushes the average piece"],
        ),
        ({"tab": "gradient", "steps": 0, "term": "bread"}, ["“bread” is one token already"]),
        ({"tab": "drift", "steps": 2, "term": "<b>$x$"}, ["After 2 training steps on “<b>$x$”"]),
        (
            {"tab": "adding", "steps": 2, "starts": ["random", "mean", "pieces"]},
            ["With 3 added tokens, this text takes 75", "Before any", "Training saw “TurboIN”"],
        ),
    ],
    ids=range(4),
)
def test_each_experiment_runs_and_leads_with_its_findings(tiny, query, openings):
    app = press(open_page("finetuning", m=tiny, **query), "Train a private copy")
    assert not errors(app)
    found = headlines(app)
    assert [line[: len(start)] for line, start in zip(found, openings, strict=True)] == openings
    assert app.get("plotly_chart")
    assert app.dataframe


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"term": ""}, "The term is empty"),
        ({"term": "a" * 61}, "over the limit"),
        ({"sentences": "Only {term} here."}, "too little training text"),
        ({"tab": "drift", "others": "No money."}, "None of your other sentences"),
        ({"tab": "adding", "terms": ""}, "no term to add"),
    ],
    ids=range(5),
)
def test_bad_input_gets_a_message_and_no_button(query, message):
    app = open_page("finetuning", **query)
    [error] = errors(app)
    assert message in error
    assert not any("Train" in button.label for button in app.button)


@pytest.mark.tour("finetuning")
def test_the_gradient_is_shown_from_reading_and_with_predicting(visit, little):
    page = visit("finetuning", m=little, steps=0)
    page.get_by_role("button", name="Train a private copy").click()
    expect(page.locator(".tokviz-headline")).to_contain_text("only the push from reading")
    titles = ["Push from reading", "Push from reading and predicting"]
    expect(page.locator(".js-plotly-plot .ytitle")).to_have_text(titles)


@pytest.mark.browser
def test_the_first_click_trains_on_the_term_and_the_steps_just_typed(hurry, tiny):
    page = hurry("finetuning", m=tiny, tab="drift")
    page.get_by_text("Settings").click()
    page.get_by_role("spinbutton", name="Steps").fill("3")
    page.get_by_role("textbox", name="Term", exact=True).fill("#TurboIN")
    page.get_by_role("button", name="Train a private copy").click()
    expect(page.locator(".tokviz-headline")).to_contain_text(
        "3 training steps on “#TurboIN”", timeout=180_000
    )
    expect(page.get_by_text("·# | Tur | bo | IN")).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_have_count(2)


@pytest.mark.browser
def test_the_first_click_after_a_number_starts_the_run_and_stop_ends_it_for_good(hurry, tiny):
    page = hurry("finetuning", m=tiny)
    page.get_by_text("Settings").click()
    page.get_by_role("spinbutton", name="Steps").fill("200")
    train = page.get_by_role("button", name="Train a private copy")
    train.click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(train).to_be_visible()
    page.get_by_role("spinbutton", name="Steps").press("Enter")
    expect(settle(page).get_by_role("progressbar")).to_have_count(0)
    expect(train).to_be_visible()
