"""The cleaned text, and its list of changes."""

import pytest
from hypothesis import given

from tests.text.test_audit import ORDINARY, TEXTS, WARNED
from tokviz import audit
from tokviz.text.cleaning import Change, clean


def test_every_change_is_listed_at_its_place_in_the_original():
    cleaned = clean("P\u0430y\u200b cafe\u0301 itâ€™s")
    assert cleaned.text == "Pay café it’s"
    assert cleaned.changes == (
        Change("confusable", 1, 2, "\u0430", "a"),
        Change("invisible", 3, 4, "\u200b", ""),
        Change("not_nfc", 8, 10, "e\u0301", "é"),
        Change("mojibake", 13, 16, "â€™", "’"),
    )


def test_a_repair_that_uncovers_another_is_followed_through():
    cleaned = clean("\u200bHelloÂ\xa0world")
    assert cleaned.text == "Hello world"
    assert [(c.kind, c.start, c.end) for c in cleaned.changes] == [
        ("invisible", 0, 1),
        ("mojibake", 6, 8),
        ("odd_space", 6, 8),
    ]


def test_text_garbled_twice_is_restored_and_text_garbled_once_no_further():
    assert clean("cafÃƒÂ©").text == "café"
    assert clean("Â«Â\xa0sÃ©curitÃ©Â\xa0Â»").text == "«\xa0sécurité\xa0»"


@pytest.mark.parametrize("text", ORDINARY, ids=ascii)
def test_ordinary_writing_is_left_alone(text):
    assert clean(text).text == text


def test_a_doubled_joiner_loses_only_its_double():
    assert clean("می\u200c\u200cروم").text == "می\u200cروم"


def test_notes_are_rewritten_only_on_request_and_emoji_never():
    assert clean("5\xa0m² ™\ufe0f", notes=True).text == "5 m2 ™\ufe0f"


def test_an_ignored_kind_is_kept():
    assert clean("P\u0430y\u200b", ignore=["invisible"]).text == "Pay\u200b"


def test_only_lost_bytes_are_beyond_repair():
    texts = ["".join(parts) for examples in WARNED.values() for parts in examples]
    assert [text for text in texts if clean(text).remaining] == ["caf\ufffd", "a\ud800b"]


@given(TEXTS)
def test_cleaning_is_final_and_says_what_is_left(text):
    cleaned = clean(text)
    assert clean(cleaned.text).changes == ()
    assert cleaned.remaining == sum(f.severity == "warning" for f in audit(cleaned.text))
    assert bool(cleaned.changes) == (cleaned.text != text)
