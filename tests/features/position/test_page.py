import pytest
from playwright.sync_api import expect

from scripts.drive import settle
from tests.measuring import MARKUP, captions, command, measured
from tests.pages import components, errors, headlines, open_page, pictures, plain, press
from tests.support import DISTILGPT2, PYTHIA, SMOLLM2
from tokviz.ui.runner.process import WorkerProcess

TEXT = "We like TurboIN, COVID-19 and $AAPL"


@pytest.mark.parametrize(
    "query",
    [
        {"offsets": "100, 0"},
        {"tab": "filler", "offsets": "0,8", "fillers": 2},
        {"tab": "models", "offsets": "0,8", "against": DISTILGPT2},
        {"tab": "variant", "variant": TEXT.upper()},
        {"tab": "length", "window": 6},
    ],
    ids=str,
)
def test_each_section_shows_what_its_command_prints(cli, query):
    app = open_page("position", text=TEXT, m=PYTHIA, **query)
    if not headlines(app):
        press(app, "(about")
    assert not errors(app)
    printed = cli(*command(app)).out
    assert headlines(app)
    assert all(finding in printed for finding in headlines(app))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"offsets": "ten"}, "not whole numbers"),
        ({"offsets": "1020"}, "context limit"),
        ({"m": "no such model"}, "not a hub id"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_message_and_the_text_is_kept(query, message):
    query = {"text": TEXT, **query}
    app = open_page("position", **query)
    assert message in errors(app)[0]
    assert query["text"] in components(app, "editor")[0]["text"]


@pytest.mark.parametrize("text", ["a", " ", "🦉", MARKUP])
@pytest.mark.parametrize("tab", ["shift", "variant"])
def test_odd_texts_give_a_result(tiny_name, tab, text):
    app = measured("position", tab=tab, text=text, m=tiny_name, layer=99, level="nonsense")
    assert (errors(app), bool(headlines(app))) == ([], True)


def test_position_opens_on_a_text_that_is_cut_and_runs_no_model(monkeypatch):
    sent = []
    monkeypatch.setattr(WorkerProcess, "send", lambda worker, payload: sent.append(payload))
    app = open_page("position")
    assert headlines(app)[0].startswith("The text does not fit in a window of 48 tokens.")
    assert pictures(app)[0]["html"].count("<del>") == 4 and not sent
    assert headlines(open_page("position", **app.query_params)) == headlines(app)


@pytest.mark.slow
def test_a_link_that_names_no_section_opens_on_the_words_that_a_preamble_makes_harder():
    app = open_page("position", v=2)
    opening = "After 500 tokens of unrelated prose instead of 32"
    assert opening in headlines(app)[0] and opening in pictures(app)[0]["html"]
    assert "▼" in pictures(app)[0]["html"] and "nats" not in headlines(app)[0]


def test_a_link_from_before_that_change_opens_on_shift_and_explains_it():
    app = open_page("position", m="distilgpt2")
    assert "times less likely" in headlines(app)[0]
    assert "COVID-19" in headlines(app)[1]
    for fact in (
        "learned positions",
        "context limit 1,024",
        "in front",
        "position alone",
    ):
        assert fact in captions(app)


def test_slow_work_waits_behind_a_button_that_states_its_time():
    app = open_page("position", tab="filler", m=SMOLLM2)
    assert not headlines(app)
    assert any(plain(button.label).startswith("Measure (about") for button in app.button)


def test_a_column_has_a_plain_heading_on_the_page_and_its_own_name_in_a_terminal(cli, tiny_name):
    app = measured("position", tab="shift", text="tea", m=tiny_name, offsets="0,5")
    assert all(table.value.columns[0] == "Places moved (offset)" for table in app.dataframe)
    assert "\noffset " in cli(*command(app)).out


def test_the_cost_of_length_is_charted(tiny):
    app = measured("position", tab="length", m=tiny(n_positions=64))
    assert "256 times the attention memory" in headlines(app)[1]


@pytest.mark.browser
def test_a_link_opens_the_effect_of_a_variant(visit):
    page = visit("position", tab="variant", text="my iPhone", variant="my IPHONE")
    expect(page.locator(".tokviz-headline").last).to_contain_text("4 tokens instead of 2")


@pytest.mark.tour("position")
def test_shift_names_one_offset_in_the_headline_and_the_picture(visit, little):
    page = visit("position", tab="shift", text="tea time", offsets="0,20,1000", m=little, v=2)
    where = "With the text moved 1,000 places along"
    expect(page.locator(".tokviz-headline").first).to_contain_text(where)
    expect(page.locator("p", has_text="▼ harder")).to_contain_text(where)


@pytest.mark.browser
def test_two_models_are_compared_on_the_text_typed_in_another_section(visit, little):
    page = visit("scorecard", rows="numbers", t="builtin:bpe", m=little, against=little, v=2)
    page.get_by_role("textbox", name="Your own text").fill("marmalade")
    settle(page).get_by_text("Two models, word by word").click()
    expect(page.locator(".js-plotly-plot").first).to_contain_text("marmalade")
    expect(page.locator(".tokviz-headline").first).to_contain_text("equally surprised")
