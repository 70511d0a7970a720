import json

import pytest

from scripts.drive import download, settle
from tests.pages import components, errors, headlines, open_page, plain, press
from tests.support import DISTILGPT2, GPT2


def test_it_opens_on_two_tokenizers_whose_ids_moved():
    app = open_page("versions")
    assert "adds 8 tokens and gives 50,255 tokens a different id" in headlines(app)[0]
    assert 'data-ids="15496"' in components(app, "token_view")[0]["html"]
    next(box for box in app.text_input if box.label == "Find a piece").set_value("madeup").run()
    assert list(app.dataframe[0].value["new id"]) == [50261, 50262, 50263]


def test_an_edited_folder_is_compared_again(edited):
    folder = edited("builtin:bpe", config={"eos_token": "<|endoftext|>"})
    app = open_page("versions", t="builtin:bpe", new=folder)
    assert "identical" in headlines(app)[0]
    assert any("Not compared" in plain(caption.value) for caption in app.caption)
    with open(f"{folder}/tokenizer.json", "r+") as file:
        changed = json.load(file) | {"normalizer": {"type": "Lowercase"}}
        file.seek(0)
        json.dump(changed, file)
    assert "differ in normalizer" in headlines(app.run())[0]


def test_a_bad_name_leaves_both_pickers():
    app = open_page("versions", t="no such.json")
    assert len(errors(app)) == 1 and len(app.selectbox) == 3


def test_auto_tokenizer_differs_for_the_example():
    app = press(open_page("versions", tab="auto"), "Compare tokenizer.json")
    assert "differ in pre-tokenizer" in headlines(app)[0]


def test_the_model_check_names_each_misfit():
    app = open_page("versions", tab="model")
    assert "does not fit" in headlines(app)[0] and len(app.warning) == 4
    assert " fits " in headlines(open_page("versions", tab="model", t=GPT2, m=DISTILGPT2))[0]


@pytest.mark.tour("versions")
def test_a_saved_fingerprint_checks_in_the_browser(visit, tmp_path):
    page = visit("versions", tab="fingerprint", t="builtin:bpe")
    saved = tmp_path / "saved.json"
    saved.write_bytes(download(page, "fingerprint.json").read_bytes())
    for name, verdict in (("builtin:bpe", "are identical"), ("builtin:unigram", "differ in")):
        page = visit("versions", tab="fingerprint", t=name)
        page.locator(".st-key-versions-saved_file input").set_input_files(saved)
        page.get_by_text(verdict).wait_for()
        assert not settle(page).get_by_test_id("stException").count()
