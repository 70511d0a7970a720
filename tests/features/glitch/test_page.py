"""The Glitch scan page."""

import json
import re
import shlex

import pytest
from playwright.sync_api import expect

from scripts.drive import download, settle
from tests.features.glitch.planted import ENTRIES, INPUT, PLANTED, matrix, write
from tests.pages import checked, components, errors, headlines, open_page, plain, press
from tests.support import DISTILBERT, GPT2, PYTHIA


def table(app, index=0):
    return app.dataframe[index].value


def command(app):
    return shlex.split(app.code[-1].value)[1:]


def test_it_opens_on_a_token_that_fails_and_then_the_scan():
    app = open_page("glitch")
    assert headlines(app)[0] == "Asked to copy “rawdownload”, gpt2 writes “idem” instead."
    assert "suspects: tokens that look untrained, such as “InstoreAndOnline”" in headlines(app)[1]
    assert len(app.get("plotly_chart")) == 2 and table(app)["Id"][0] == 40241
    assert app.text_input(key="glitch-reference").value == "124-125, 177-187"


def test_the_threshold_moves_and_the_command_gives_the_same_rows(cli):
    app = open_page("glitch", m=GPT2)
    checked(app.slider(key="glitch-threshold").set_value(0.9).run())
    assert headlines(app)[-1].startswith("gpt2 has 15 suspects")
    rows = table(app)
    listed = [row["id"] for row in cli(*command(app), "--json").json["suspects"]]
    assert listed == list(rows["Id"][rows["Suspect"] == "yes"])


def test_the_reference_can_be_edited_and_a_bad_one_is_kept():
    app = open_page("glitch", m=GPT2)
    checked(app.text_input(key="glitch-reference").set_value("262, 2156, 9999").run())
    assert "weaker indicator" in headlines(app)[-1] and "262,2156,9999" in command(app)
    checked(app.text_input(key="glitch-reference").set_value("12, x").run())
    assert "'x' is not an id" in errors(app)[0] and "look untrained" in headlines(app)[-1]
    assert app.text_input(key="glitch-reference").value == "12, x"
    assert not errors(press(app, "Reset"))


def test_another_model_starts_from_its_own_reference_and_threshold():
    app = open_page("glitch", m=GPT2, reference="177-187", threshold=0.9)
    checked(app.selectbox(key="glitch-m").set_value(PYTHIA).run())
    assert app.text_input(key="glitch-reference").value == "50277-50303"
    assert app.slider(key="glitch-threshold").value < 0.9


def test_the_table_is_searched_and_filtered():
    assert table(open_page("glitch", search="solidgold"))["Token"][0] == "·SolidGoldMagikarp"
    assert set(table(open_page("glitch", category="byte"))["Kind"]) == {"byte"}
    assert table(open_page("glitch", m=DISTILBERT, search="##ing"))["Token"][0] == "##ing"


@pytest.mark.parametrize("tab", ["scan", "verify", "token", "text", "compare"])
def test_odd_settings_from_a_link_give_no_traceback(tab):
    odd = {"threshold": 7, "category": "x", "top": -3, "token": "<b>no such</b>", "search": "("}
    app = open_page("glitch", tab=tab, **odd)
    assert [
        e for e in errors(app) if "No entry of distilgpt2 holds '<b>no such</b>'" not in e
    ] == []


def test_a_threshold_of_one_leaves_nothing_to_verify():
    app = open_page("glitch", tab="verify", threshold=1.0)
    assert "No token of the chosen kinds" in plain(app.info[0].value)


def test_a_model_that_cannot_be_run_is_still_scanned(tmp_path):
    app = open_page("glitch", m=write(tmp_path, quantization_config={"bits": 4}))
    assert sorted(table(app)["Id"][:4]) == PLANTED


def test_with_no_sound_reference_the_page_says_so(tmp_path):
    app = open_page("glitch", m=write(tmp_path, {INPUT: matrix(rows=ENTRIES)}))
    assert "no never-used tokens" in plain(app.warning[0].value)


def test_missing_weights_get_one_message(tmp_path):
    model = write(tmp_path)
    (tmp_path / "model.safetensors").unlink()
    [message] = errors(open_page("glitch", m=model))
    assert "safetensors" in message


@pytest.mark.slow
def test_verification_waits_for_its_button():
    app = open_page("glitch", m=PYTHIA, tab="verify", top=3)
    assert len(app.dataframe) == 1
    press(app, "Verify 3 tokens and 100 ordinary ones")
    assert "failed to repeat 3 of 3 suspects" in headlines(app)[2]
    assert set(table(app, 1)["Verdict"]) == {"glitch token"} and len(table(app, 2)) == 100
    app = open_page("glitch", m=PYTHIA, tab="token", token=" house")
    assert headlines(app)[0].startswith("pythia-70m can repeat “·house”")


def test_a_famous_token_that_is_harmless_here_leads_to_one_that_fails():
    app = open_page("glitch", m=GPT2, tab="token", token="SolidGoldMagikarp")
    said = plain(app.info[0].value)
    assert "glitchy in a model, not in a tokenizer" in said and "Asked to copy" in said


def test_an_id_does_not_carry_over_to_another_model():
    app = open_page("glitch", m=GPT2, tab="token", token="40241")
    checked(app.selectbox(key="glitch-m").set_value(PYTHIA).run())
    assert app.text_input(key="glitch-token").value == ""


def test_one_token_has_its_relatives():
    app = open_page("glitch", m=GPT2, tab="token", token="practition")
    assert headlines(app)[0].startswith("Asked to copy “·practition”, gpt2 writes")
    assert table(app)["Token"][0] == "·practitioner" and len(table(app, 1)) == 10
    assert "gpt2 can repeat" in headlines(press(app, "·practitioners"))[0]


@pytest.mark.parametrize("model", [GPT2, PYTHIA, DISTILBERT])
def test_the_example_text_holds_a_highlighted_suspect(model):
    app = open_page("glitch", m=model, tab="text")
    assert "holds 1 suspect" in headlines(app)[0]
    assert "alert" in components(app, "token_view")[0]["html"]


def test_two_models():
    app = open_page("glitch", tab="compare")
    assert headlines(app)[0].startswith("distilgpt2 and gpt2 share")
    assert "do not share a tokenizer" in errors(open_page("glitch", tab="compare", other=PYTHIA))[0]


def test_the_toy_trains_when_asked():
    app = press(open_page("glitch", tab="toy", rare=1), "Train it")
    used, rare, unused = table(app)["Untrained score"]
    assert used < rare < unused and "After 800 batches" in headlines(app)[0]
    assert any("After 7, it expects 8" in plain(line.value) for line in app.markdown)


@pytest.mark.tour("glitch")
def test_from_a_point_to_its_token_then_a_file_and_the_block_list(visit):
    page = visit("glitch", m=GPT2)
    marker = page.locator(".scatterlayer .trace").last.locator(".point").first
    marker.scroll_into_view_if_needed()
    point = marker.bounding_box()
    page.mouse.click(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2, delay=100)
    page.get_by_role("button", name="Look into").click()
    expect(settle(page).get_by_role("status").first).to_contain_text(
        re.compile("Asked to copy|can repeat")
    )
    page.get_by_text("Your text", exact=True).click()
    content = b"fine\r\n<b>a practition</b>\r\n"
    settle(page).locator("input[type=file]").set_input_files(
        {"name": "log.txt", "mimeType": "text/plain", "buffer": content}
    )
    page.get_by_text("log.txt holds 1 suspect").wait_for()
    expect(settle(page).locator(".flow").last.locator(".alert")).to_have_text("·practition")
    listed = json.loads(download(page, "block-list.json").read_text())
    assert 17629 in listed["ids"] and 17629 in listed["verified_ids"]
