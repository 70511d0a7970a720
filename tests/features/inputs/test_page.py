import re

import pytest

from scripts.drive import settle
from tests.pages import checked, errors, headlines, open_page, pictures, plain, press
from tests.support import GPT2, SMOLLM2

MARKUP = "<img src=x onerror=alert(1)> **b**"


def drawn(app):
    return "".join(strip["html"] for strip in pictures(app))


def line(app, heading):
    """The values in the first line under a heading."""
    row = re.search(f'<th scope="row">{re.escape(heading)}</th>(.*?)(<tr>|</tbody>)', drawn(app))
    return re.findall(r">([^<]*)</span>", row[1])


def test_it_opens_on_a_padded_batch():
    app = open_page("inputs")
    assert headlines(app)[0].endswith("10 for your text, 4 for special tokens and 4 for padding.")
    assert line(app, "token_type_ids (not read)") == ["0"] * 9
    assert any("padding='longest'" in code.value for code in app.code)


def test_the_url_restores_a_truncated_pair_and_windows_undo_the_cut():
    pair = {"shape": "pair", "text": "a", "pair": "b c d e f", "truncation": "only_second"}
    app = open_page("inputs", **pair, max_length=7)
    assert line(app, "token") == ["[CLS]", "a", "[SEP]", "b", "c", "d", "[SEP]"]
    assert "<del>e f</del>" in drawn(app)
    checked(app.toggle(key="inputs-windows").set_value(True).run())
    assert "3 rows" in headlines(app)[0] and "<del>" not in drawn(app)


def test_an_impossible_setting_is_explained_and_can_be_changed():
    app = open_page("inputs", truncation="longest_first", max_length=2)
    assert "Raise it to 3" in errors(app)[0]
    assert not errors(app.number_input[0].set_value(3).run())


def test_auto_tokenizer_can_build_the_grid():
    app = open_page("inputs", t=SMOLLM2, text="a  1", auto=True)
    assert "differ here: input_ids" in plain(app.warning[0].value)
    assert line(app, "input_ids") == ["81", "216", "216", "33"]


def test_masking_shows_its_labels_or_says_why_it_cannot():
    app = open_page("inputs", tab="masking", text="a b", rate=100)
    assert line(app, "labels") == ["-100", "1037", "1038", "-100"]
    assert "no mask token" in errors(open_page("inputs", tab="masking", t=GPT2))[0]


def test_a_phrase_can_be_marked_without_typing_brackets():
    app = open_page("inputs", tab="spans")
    assert headlines(app)[0].startswith("2 of 3 spans")
    next(box for box in app.text_input if box.label == "Words to mark").set_value("baker")
    assert headlines(press(app, "Mark"))[0].startswith("3 of 4 spans")


def test_the_conll_sample_is_labelled_by_the_scheme():
    app = open_page("inputs", tab="conll", scheme="all")
    assert headlines(app)[0].startswith("8 of 8 entities")
    assert line(app, "label")[:3] == ["-100", "B-PER", "I-PER"]


def test_entities_are_sliced_beside_their_decoding():
    table = press(open_page("inputs", tab="ner"), "Find entities").dataframe[0].value
    assert table.iloc[2].tolist()[:3] == ["ORG", "AT&T", "AT & T"]


@pytest.mark.parametrize("tab", ["tensors", "masking", "spans"])
@pytest.mark.parametrize(
    "text", ["", " \r\n", MARKUP, f"[{MARKUP}](X)", "🦜 " * 2000, "a" * 10_001], ids=range(6)
)
def test_odd_text_stays_text(tab, text):
    app = open_page("inputs", tab=tab, text=text, marked=text, truncation="longest_first")
    assert "<img" not in drawn(app)
    assert bool(errors(app)) == (len(text) > 10_000)


@pytest.mark.tour("inputs")
def test_an_uploaded_file_is_settled_by_answers_and_wraps_on_a_phone(visit, tmp_path):
    file = tmp_path / "nested.conll"
    file.write_text(f"{MARKUP}\tB-ORG\tO\nItaly\tI-ORG\tB-LOC\n\nbroken\n")
    page = visit("inputs", tab="conll")
    page.set_viewport_size({"width": 390, "height": 900})
    page.locator(".st-key-inputs-conll_file input").set_input_files(file)
    page.get_by_text("Column 3").click()
    page.get_by_role("button", name="Leave out malformed rows").click()
    page.get_by_text("1 of 1 entity in 1 sentence").wait_for()
    strip = settle(page).locator(".strip")
    assert "B-LOC" in strip.inner_text() and MARKUP in strip.inner_text()
    assert strip.locator("table").count() > 1 and not strip.locator("img").count()
