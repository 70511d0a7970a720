from urllib.parse import parse_qs, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokviz import TokvizError
from tokviz.base import limits, links


@given(st.lists(st.text(st.characters(), max_size=300), min_size=1, max_size=3))
def test_any_text_survives_a_link(texts):
    query, left_out = links.encode({"text": texts})
    address = urlencode(links.versioned(query), doseq=True)
    assert not left_out
    assert links.decode(parse_qs(address, keep_blank_values=True)) == {"text": texts}


def test_what_does_not_fit_is_named_and_the_rest_kept():
    room = limits.LINK.value
    assert links.encode({"a": ["x"] * (room // 4)})[1] == []
    assert links.encode({"a": ["x"] * (room // 4 + 1), "t": ["gpt2"]}) == ({"t": ["gpt2"]}, ["a"])


def test_a_private_tokenizer_never_enters_a_link():
    assert links.encode({"t": ["gpt2", f"private:{'0' * 32}/mine"]}) == ({"t": ["gpt2"]}, ["t"])


@pytest.mark.parametrize(
    ("query", "message"),
    [({"text.z": ["eJzLSM3J"]}, "cut short"), ({"v": ["3"]}, "Upgrade"), ({"v": ["x"]}, "version")],
)
def test_a_link_that_cannot_be_read_says_why(query, message):
    with pytest.raises(TokvizError, match=message):
        links.decode(query)
