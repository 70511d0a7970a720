import re

import numpy as np
import pytest
from playwright.sync_api import expect

from scripts.drive import download, settle
from tests.measuring import MARKUP, command, drawn, measured
from tests.pages import checked, components, errors, headlines, open_page, press
from tests.support import FLAN_T5, PYTHIA
from tokviz.ui.runner.process import WorkerProcess

TEXT = "We like TurboIN, COVID-19 and $AAPL"


@pytest.mark.parametrize(
    "query",
    [
        {},
        {"tab": "word"},
        {"tab": "split"},
        {"tab": "off", "layer": 1, "head": 2},
    ],
    ids=str,
)
def test_each_section_shows_what_its_command_prints(cli, query):
    app = open_page("attention", text=TEXT, m=PYTHIA, **query)
    if not headlines(app):
        press(app, "(about")
    assert not errors(app)
    printed = cli(*command(app)).out
    assert headlines(app)
    assert all(finding in printed for finding in headlines(app))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"text": " a" * 1025}, "over the limit"),
        ({"tab": "split", "spelling": "a b"}, "different number of words"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_message_and_the_text_is_kept(query, message):
    query = {"text": TEXT, **query}
    app = open_page("attention", **query)
    assert message in errors(app)[0]
    assert query["text"] in components(app, "editor")[0]["text"]


@pytest.mark.parametrize("text", ["a", " ", "🦉", MARKUP])
@pytest.mark.parametrize("tab", ["heads", "off"])
def test_odd_texts_give_a_result(tiny_name, tab, text):
    app = measured("attention", tab=tab, text=text, m=tiny_name, layer=99, level="nonsense")
    assert (errors(app), bool(headlines(app))) == ([], True)


def test_changing_layer_head_or_level_never_reruns_the_model(monkeypatch):
    app = open_page("attention", text=TEXT, m=PYTHIA)
    sent = []
    monkeypatch.setattr(WorkerProcess, "send", lambda worker, payload: sent.append(payload))
    pictures = [drawn(app, "lines")["html"]]
    for change in (
        lambda: app.selectbox("attention-layer").set_value(3),
        lambda: app.selectbox("attention-head").set_value(1),
        lambda: app.toggle("attention-hide_sink").set_value(False),
        lambda: app.button_group("attention-level").set_value("word"),
    ):
        pictures.append(drawn(checked(change().run()), "lines")["html"])
    assert len(set(pictures)) == 5
    assert not sent


def test_a_long_text_is_drawn_a_window_at_a_time():
    app = measured("attention", text=" TurboIN" * 40, m=PYTHIA, start=20)
    assert drawn(app, "lines")["html"].count("<text") == 32
    overview = drawn(app, "overview")["data"]
    assert (overview["width"], overview["layers"], overview["heads"]) == (24, [*range(6)], 8)


def test_an_encoder_decoder_shows_cross_attention():
    app = open_page("attention", text="Say hi", m=FLAN_T5, part="cross", answer="Hallo Welt")
    assert app.button_group("attention-part").options == ["Encoder", "Decoder", "Cross"]
    svg = drawn(app, "lines")["html"]
    assert "Say" in svg
    assert "Welt" in svg


def test_two_visitors_keep_their_own_heads_off():
    first = measured("attention", tab="off", text="We like TurboIN", m=PYTHIA, layer=0, head=7)
    before = headlines(first)
    second = measured("attention", tab="off", text="We like TurboIN", m=PYTHIA, layer=2, head=1)
    assert "layer 0, head 7 off" in before[0]
    assert "layer 2, head 1 off" in headlines(second)[0]
    assert headlines(first.run()) == before


@pytest.mark.browser
def test_choices_follow_a_new_text_or_are_cleared(visit, builtin_model):
    old = {"text": "We saw the owl", "word": "the", "spelling": "thhe", "m": builtin_model}
    page = visit("attention", tab="split", **old)
    headline, box = page.locator(".tokviz-headline"), page.get_by_role("textbox", name="Text")
    expect(headline).to_contain_text("“thhe”")
    box.fill("They fed the cat")
    expect(page.locator(".js-plotly-plot").first).to_contain_text("fed")
    expect(headline).to_contain_text("“thhe”")
    box.fill("Rain and snow")
    expect(headline).to_contain_text("“snow”")
    expect(page.get_by_role("textbox", name="Other spelling")).to_have_value("")
    assert "word=" not in settle(page).url and "spelling=" not in page.url

    page = visit("attention", text=" TurboIN" * 20, m=builtin_model, start=20)
    window = page.get_by_text("Draw 32 of the")
    before = window.inner_text()
    assert "start=20" in settle(page).url
    page.get_by_role("textbox", name="Text").fill(" Kubernetes" * 21)
    expect(page.get_by_text(before)).to_have_count(0)  # for a moment, both labels are there
    expect(window).to_be_visible()
    assert "start=" not in settle(page).url


@pytest.mark.browser
def test_a_word_with_no_token_gets_its_chart_and_no_middle_layer(visit, builtin_model):
    page = visit("attention", tab="assembly", pieces="hippopotamus", m=builtin_model)
    expect(page.locator(".tokviz-headline").first).to_contain_text("no layer can be named")
    expect(page.locator(".js-plotly-plot").first).to_contain_text("Likeness to the made-up words")


@pytest.mark.browser
def test_one_split_word_leads_to_its_head_in_the_grid(visit, little):
    page = visit("attention", tab="word", text="We saw a flamingo", m=little, v=2)
    expect(page.locator(".split-word .rest").first).to_contain_text("%")
    head = re.search(r"layer \d+, head \d+", page.get_by_text("This is layer").inner_text())[0]
    page.get_by_role("link", name="See this head").click()
    expect(page.get_by_text(head.capitalize(), exact=True)).to_be_visible()
    assert "tab=heads" in settle(page).url


@pytest.mark.tour("attention")
def test_a_click_opens_a_head_with_raw_numbers_and_text_stays_text(visit, cli):
    page = visit("attention", text=MARKUP, m=PYTHIA, level="word")
    page.get_by_role("button", name="Layer 0, head 5").click()
    expect(page.get_by_text("Layer 0, head 5", exact=True)).to_be_visible()
    assert "layer=0" in settle(page).url
    found = cli("attention", MARKUP, "-m", PYTHIA, "--layer", 0, "--head", 5, "--json").json
    page.locator(".lines .from").nth(2).hover()
    expect(page.locator(".lines + p")).to_contain_text(f"{np.max(found['matrix'][3][1:]):.3f}")
    expect(page.locator(".lines")).to_contain_text("onerror=alert")
    assert page.locator("img[src=x]").count() == 0
    page.locator(".js-plotly-plot .nsewdrag").first.hover(force=True)
    expect(page.locator(".hovertext").first).to_contain_text("→")
    assert str(found["matrix"][3][1]) in download(page, "weights.csv").read_text("utf-8")
