import re

import pytest

from tests.pages import components, errors, headlines, open_page, plain, press
from tests.support import DISTILBERT, GPT2, XLMR
from tokviz.base import limits
from tokviz.prompts.prices import price_of

HOSTILE = ["", "\0", " " * 150_000, "e" + "\u0301" * 5_000, "<|endoftext|>[CLS]</s>", "\u200d"]


def table(app):
    return app.dataframe[0].value.to_dict("list")


def test_it_opens_with_a_current_model_but_an_old_link_keeps_its_three_tokenizers():
    old = ["gpt2", "distilbert-base-uncased", "xlm-roberta-base"]
    app = open_page("compare")
    assert "tokens" in headlines(app)[0]
    assert table(app)["Tokenizer"] == ["SmolLM3-3B", *old]
    assert table(open_page("compare", text="a"))["Tokenizer"] == old
    assert table(open_page("compare", v=2, text="a"))["Tokenizer"] == ["SmolLM3-3B", *old]


def test_an_old_link_to_why_counts_differ_shows_the_spans():
    app = open_page("compare", tab="differences", text="a 12345", t=[GPT2, "builtin:bpe"])
    assert app.dataframe[1].value["gpt2"].tolist() == [1]
    assert headlines(app)[1].startswith("The biggest difference is “123")


def test_the_summary_counts_unknown_and_dropped_characters():
    summary = table(open_page("compare", text="a\u200db 🤖", t=[GPT2, DISTILBERT]))
    assert (summary["Unknown"], summary["Dropped"]) == ([0, 1], [0, 1])
    assert summary["Decodes to the text"] == ["yes", "no"]


def test_one_failing_tokenizer_leaves_the_others_drawn():
    app = open_page("compare", t=["builtin:nope", GPT2])
    assert "builtin:nope" in errors(app)[0]
    assert table(app)["Tokenizer"] == ["gpt2"]


def test_with_no_tokenizer_the_text_is_kept():
    app = open_page("compare", t=[], text="mine")
    assert errors(app) == ["No tokenizer is chosen. Pick one above."]
    assert components(app, "editor")[0]["text"] == '"mine"'


def test_a_seventh_tokenizer_is_refused_and_six_are_drawn():
    names = [GPT2, DISTILBERT, XLMR, "gpt2", "builtin:bpe", "builtin:unigram", "builtin:wordpiece"]
    app = open_page("compare", t=names)
    assert "limit of 6" in errors(app)[0]
    assert len(table(app)["Tokenizer"]) == limits.TOKENIZERS.value


def test_a_translation_stands_beside_the_text_with_its_ratio():
    app = press(open_page("compare"), "English beside Hindi")
    ratios = dict(zip(table(app)["Tokenizer"], table(app)["Ratio"], strict=True))
    assert ratios["gpt2"] > 5 > 2 > ratios["xlm-roberta-base"]
    assert len(components(app, "token_view")) == 2


def test_price_and_window_turn_counts_into_cost_and_fit():
    row = table(open_page("compare", text="a b c", t=GPT2, tab="cost", price=2.0, window=2))
    assert row["Cost"] == [pytest.approx(6e-6)]
    assert row["Fits"] == ["no"]


def test_a_listed_price_is_dated_and_can_be_changed():
    app = press(open_page("compare", text="a b c", t=GPT2, tab="cost"), "Add GPT-4o")
    assert table(app)["Cost"][1] == pytest.approx(3 * price_of("gpt-4o").fresh / 1e6)
    assert table(app)["Window"][1] == 128_000
    assert any(re.search(r"dated \d{4}-", plain(note.value)) for note in app.caption)
    app.number_input(key="compare-price_gpt-4o").set_value(1000.0).run()
    assert not any("List prices" in plain(note.value) for note in app.caption)
    assert headlines(app)[1].startswith("Sending this text 1,000 times costs $3.00 with")
    assert "gpt-4o (your price)" in headlines(app)[1]


def test_ids_are_decoded_and_bad_ones_named():
    assert "Hello world" in [
        c.value for c in open_page("compare", tab="decode", decode="[15496, 995]").code
    ]
    assert "Id 99999" in errors(open_page("compare", tab="decode", decode="99999"))[0]
    assert "“-100”" in errors(open_page("compare", tab="decode", decode="1 -100"))[0]


def test_the_vocabulary_search_puts_the_exact_entry_first():
    assert table(open_page("compare", tab="vocabulary", find=" classify"))["Id"][0] == 36509


def test_an_open_token_shows_bytes_and_code_points():
    lines = [
        plain(line.value) for line in open_page("compare", t=GPT2, token="tokens:0:1399").markdown
    ]
    assert "Bytes: E2 80 A6" in lines
    assert any("U+2026" in line and "ellipsis" in line.lower() for line in lines)


@pytest.mark.parametrize("tab", ["differences", "second", "cost", "decode"])
@pytest.mark.parametrize("text", HOSTILE, ids=lambda text: ascii(text[:8]))
def test_hostile_text_gives_a_result(text, tab):
    app = open_page("compare", text=text, second=text[:50], tab=tab, show=["ids", "special"])
    assert headlines(app)
    assert not errors(app)


def test_a_ratio_that_ends_in_a_half_is_the_same_in_the_headline_and_the_table():
    app = open_page("compare", text="a b c d e f g h", second="a", tab="second", t=GPT2)
    assert "0.12" in headlines(app)[-1]
    assert app.dataframe[-1].value["Ratio"].tolist() == [0.12]  # a browser would make 0.125 0.13


def test_nonsense_in_a_link_falls_back_on_defaults():
    app = open_page(
        "compare", tab="x", show="y", row="9", price="nan", token="tokens:7:1", tokens_part=99
    )
    assert headlines(app)
    assert not errors(app)
