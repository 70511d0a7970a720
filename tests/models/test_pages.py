import shlex

import numpy as np
import pytest
from playwright.sync_api import expect

from scripts.drive import settle
from tests.pages import checked, components, errors, headlines, open_page, plain, press
from tests.support import DISTILBERT, DISTILGPT2, FLAN_T5, PYTHIA
from tokviz.base import hub
from tokviz.ui import jobs
from tokviz.ui.runner.process import WorkerProcess

TEXT = "We like TurboIN, COVID-19 and $AAPL"
MARKUP = "<img src=x onerror=alert(1)> **b** %{x} </svg>"


def measured(route, **query):
    """The page, once any button that states a time has been pressed."""
    app = open_page(route, **query)
    return press(app, "(about") if any("(about" in plain(b.label) for b in app.button) else app


def command(app):
    return shlex.split(next(code.value for code in app.code if code.value.startswith("tokviz")))[1:]


def captions(app):
    return " ".join(plain(caption.value) for caption in app.caption)


@pytest.mark.parametrize(
    ("route", "query"),
    [
        ("position", {"offsets": "100, 0"}),
        ("position", {"tab": "filler", "offsets": "0,8", "fillers": 2}),
        ("position", {"tab": "models", "offsets": "0,8", "against": DISTILGPT2}),
        ("position", {"tab": "variant", "variant": TEXT.upper()}),
        ("position", {"tab": "length", "window": 6}),
        ("attention", {}),
        ("attention", {"tab": "split"}),
        ("attention", {"tab": "off", "layer": 1, "head": 2}),
    ],
    ids=str,
)
def test_each_section_shows_what_its_command_prints(cli, route, query):
    app = open_page(route, text=TEXT, m=PYTHIA, **query)
    if not headlines(app):
        press(app, "(about")
    assert not errors(app)
    printed = cli(*command(app)).out
    assert headlines(app)
    assert all(finding in printed for finding in headlines(app))


def test_position_opens_on_a_result_and_explains_it():
    app = open_page("position")
    assert "next-token loss rises" in headlines(app)[0]
    assert "COVID-19" in headlines(app)[1]
    for fact in (
        "learned positions",
        "context limit 1,024",
        "in front",
        "never occurs in training",
    ):
        assert fact in captions(app)


def test_slow_work_waits_behind_a_button_that_states_its_time():
    app = open_page("position", tab="filler")
    assert not headlines(app)
    assert any(plain(button.label).startswith("Measure (about") for button in app.button)


def test_the_cost_of_length_is_charted(tiny):
    app = measured("position", tab="length", m=tiny(n_positions=64))
    assert "256 times the attention memory" in headlines(app)[1]


@pytest.mark.parametrize(
    ("route", "query", "message"),
    [
        ("position", {"offsets": "ten"}, "not whole numbers"),
        ("position", {"offsets": "1020"}, "context limit"),
        ("position", {"m": "no such model"}, "not a hub id"),
        ("attention", {"text": " a" * 1025}, "over the limit"),
        ("attention", {"tab": "split", "spelling": "a b"}, "different number of words"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_message_and_the_text_is_kept(route, query, message):
    query = {"text": TEXT, **query}
    app = open_page(route, **query)
    assert message in errors(app)[0]
    assert query["text"] in components(app, "editor")[0]["text"]


@pytest.mark.parametrize("text", ["a", " ", "🦉", MARKUP])
@pytest.mark.parametrize(
    ("route", "tab"),
    [("attention", "heads"), ("attention", "off"), ("position", "shift"), ("position", "variant")],
)
def test_odd_texts_give_a_result(tiny_name, route, tab, text):
    app = measured(route, tab=tab, text=text, m=tiny_name, layer=99, level="nonsense")
    assert (errors(app), bool(headlines(app))) == ([], True)


def test_changing_layer_head_or_level_never_reruns_the_model(monkeypatch):
    app = open_page("attention", text=TEXT, m=PYTHIA)
    sent = []
    monkeypatch.setattr(WorkerProcess, "send", lambda worker, payload: sent.append(payload))
    pictures = [components(app, "lines")[0]["svg"]]
    for change in (
        lambda: app.selectbox("attention-layer").set_value(3),
        lambda: app.selectbox("attention-head").set_value(1),
        lambda: app.toggle("attention-hide_sink").set_value(False),
        lambda: app.button_group("attention-level").set_value("word"),
    ):
        pictures.append(components(checked(change().run()), "lines")[0]["svg"])
    assert len(set(pictures)) == 5
    assert not sent


def test_a_long_text_is_drawn_a_window_at_a_time():
    app = measured("attention", text=" TurboIN" * 40, m=PYTHIA, start=20)
    assert components(app, "lines")[0]["svg"].count("<text") == 32
    overview = components(app, "overview")[0]
    assert (overview["width"], overview["layers"], overview["heads"]) == (24, 6, 8)


def test_an_encoder_decoder_shows_cross_attention():
    app = open_page("attention", text="Say hi", m=FLAN_T5, part="cross", answer="Hallo Welt")
    assert app.button_group("attention-part").options == ["Encoder", "Decoder", "Cross"]
    svg = components(app, "lines")[0]["svg"]
    assert "Say" in svg
    assert "Welt" in svg


def test_two_visitors_keep_their_own_heads_off():
    first = measured("attention", tab="off", text="We like TurboIN", m=PYTHIA, layer=0, head=7)
    before = headlines(first)
    second = measured("attention", tab="off", text="We like TurboIN", m=PYTHIA, layer=2, head=1)
    assert "layer 0, head 7 off" in before[0]
    assert "layer 2, head 1 off" in headlines(second)[0]
    assert headlines(first.run()) == before


def test_the_picker_states_the_size_and_downloads_nothing_unasked(monkeypatch):
    cached = hub.Repo.cached
    monkeypatch.setattr(
        hub.Repo, "cached", lambda repo, file: None if "safetensors" in file else cached(repo, file)
    )
    monkeypatch.setattr(hub.Repo, "listing", frozenset(["model.safetensors"]))
    monkeypatch.setattr(hub.Repo, "size", lambda repo, file: 123_000_000)
    monkeypatch.setattr(jobs, "run", lambda *_: pytest.fail("work began"))
    app = open_page("attention")
    assert [plain(button.label) for button in app.button] == ["Download distilgpt2 (123 MB)"]
    monkeypatch.setenv("TOKVIZ_MEMORY_MB", "500")
    app = open_page("attention")
    assert "Choose a smaller model" in errors(app)[0]
    assert not app.button


def test_a_shared_servers_picker_offers_only_the_allow_list(monkeypatch):
    monkeypatch.setenv("TOKVIZ_SHARED", "1")
    monkeypatch.setenv("TOKVIZ_ALLOW", f"{PYTHIA},tiktoken:o200k_base")
    picker = open_page("position", tab="filler").selectbox("position-m")
    assert (picker.options, picker.proto.accept_new_options) == (["pythia-70m"], False)
    assert "allow-list" in errors(open_page("position", m=DISTILBERT))[0]


def test_a_model_of_the_wrong_kind_gives_way_to_the_default():
    app = open_page("position", tab="filler", m="dslim/bert-base-NER")
    assert "distilgpt2 stands in" in plain(app.info[0].value)


@pytest.mark.browser
def test_a_link_opens_the_effect_of_a_variant(visit):
    page = visit("position", tab="variant", text="my iPhone", variant="my IPHONE")
    expect(page.locator(".tokviz-headline")).to_contain_text("from 2 to 4 tokens")
    page.get_by_role("button", name="A trailing space", exact=True).click()
    expect(page.locator(".tokviz-headline")).to_contain_text("from 7 to 8 tokens")
    expect(settle(page).locator(".js-plotly-plot")).to_contain_text("morning")


@pytest.mark.browser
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
    with page.expect_download() as download:
        page.get_by_role("button", name="Weights as CSV").click()
    assert str(found["matrix"][3][1]) in download.value.path().read_text(encoding="utf-8")
