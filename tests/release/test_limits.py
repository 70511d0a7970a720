"""The table of limits, and the edges that no area's own tests reach."""

import pytest
from streamlit.testing.v1 import AppTest

import tokviz
from scripts.limits_table import table
from tests.pages import errors, headlines, open_page
from tests.support import ROOT
from tokviz.base import limits
from tokviz.base.errors import LimitError

KEEP_MANY = """
from tokviz.base.paths import ASSETS
from tokviz.ui import say
from tokviz.ui.own_tokenizers import keep_tokenizer

for number in range(1, 20):
    with say.errors():
        data = (ASSETS / "tokenizers/bpe.json").read_bytes() + b" " * number
        keep_tokenizer(data, f"{number}.json")
"""


def test_the_manual_lists_every_limit_as_it_is():
    assert (ROOT / "docs/limits.md").read_text(encoding="utf-8") == table()


def test_a_text_one_character_too_long_is_refused():
    with pytest.raises(LimitError, match="2,000,001 characters"):
        tokviz.tokenize("a" * (limits.TEXT.value + 1), "builtin:bpe")


def test_a_page_takes_its_longest_text_and_no_more():
    text = "word " * (limits.PAGE_TEXT.value // 5)
    assert headlines(open_page("compare", text=text, t="builtin:bpe"))
    assert "200,001" in errors(open_page("compare", text=text + "!", t="builtin:bpe"))[0]


def test_a_tokenizer_file_one_byte_too_large_is_refused(tmp_path):
    with (tmp_path / "tokenizer.json").open("wb") as file:
        file.truncate(limits.TOKENIZER_FILE.value + 1)
    with pytest.raises(LimitError, match="104,857,601 bytes"):
        tokviz.load_tokenizer(tmp_path / "tokenizer.json")


def test_a_visitor_keeps_only_so_many_tokenizers():
    refusals = errors(AppTest.from_string(KEEP_MANY, default_timeout=60).run())
    assert len(refusals) == 19 - limits.PRIVATE_TOKENIZERS.value


@pytest.mark.parametrize(
    ("given", "message"), [("a" * 2_001, "2,001 characters"), ("a\n" * 13, "13 lines")]
)
def test_a_lessons_input_has_a_length_and_a_number_of_lines(cli, given, message):
    assert message in cli("lessons", "--run", "leading-space", "--set", f"words={given}").err
