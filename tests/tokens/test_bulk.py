"""Whichever program encodes in bulk, the ids are the library's."""

import sys

import pytest

from tests.support import DISTILBERT, GPT2, ROBERTA, SMOLLM2
from tokviz.base.paths import asset_text
from tokviz.files.tables import DataFile
from tokviz.prompts.counter import DocumentCounter
from tokviz.prompts.documents import Corpus
from tokviz.tokens import bulk
from tokviz.tokens.bulk import BulkEncoder
from tokviz.tokens.loading import load_tokenizer

END = "<|endoftext|>"
LARGE = 10**9
TEXTS = [
    *asset_text("samples/messages.csv").split("\n"),
    *("", " ", "a  \n\n b ", f"a{END}b", "<s>x <mask> y", "café 👩‍💻 \x07", "1234567"),
]


class Wrong:
    """An encoder that goes wrong on one character."""

    def __init__(self, fast, character):
        self._fast, self._character = fast, character

    def encode_batch_flat(self, texts):
        return self._fast.encode_batch_flat([text.replace(self._character, "") for text in texts])


@pytest.mark.parametrize(
    "texts",
    [
        ["One line.", "", "Another, with a space "],
        [END, f"a{END}b{END}", "", f"{END}{END} c", "plain", END],
        ["<|endof", "text|>"],
        [END],
    ],
)
def test_tiktoken_encodes_a_chunk_in_one_call(texts, tiktoken_files, monkeypatch):
    tok = load_tokenizer("tiktoken:cl100k_base")
    expected = tok.encode_batch(texts)
    monkeypatch.setattr(tok, "encode_batch", lambda _: pytest.fail("encoded a second time"))
    assert BulkEncoder(tok).encode(texts).rows() == expected


@pytest.mark.parametrize("name", [GPT2, ROBERTA, SMOLLM2, DISTILBERT])
def test_a_large_file_gets_the_librarys_ids(name):
    tok = load_tokenizer(name)
    assert BulkEncoder(tok).encode(TEXTS, LARGE).rows() == tok.encode_batch(TEXTS)


@pytest.mark.parametrize("name", [GPT2, SMOLLM2])
def test_fastokens_is_loaded_only_for_a_file_that_repays_it(name):
    pytest.importorskip("fastokens")
    encoder = BulkEncoder(load_tokenizer(name))
    encoder.encode(TEXTS, 10_000)
    assert not encoder.is_fast
    encoder.encode(TEXTS, LARGE)
    assert encoder.is_fast


def test_without_fastokens_the_library_counts(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastokens", None)
    tok = load_tokenizer(GPT2)
    encoder = BulkEncoder(tok)
    assert encoder.encode(TEXTS, LARGE).rows() == tok.encode_batch(TEXTS)
    assert not encoder.is_fast


@pytest.mark.parametrize("character", ["e", "☃"])
def test_a_difference_on_a_common_or_a_single_character_changes_no_count(character, monkeypatch):
    pytest.importorskip("fastokens")
    load = bulk._load
    monkeypatch.setattr(bulk, "_load", lambda tok: Wrong(load(tok), character))
    monkeypatch.setattr(bulk, "REPAYS", 0)
    monkeypatch.setattr(bulk, "_FIRST_CHECK", 0)
    texts = [f"Line {number} of the file." for number in range(6_000)]
    texts[5_500] = "A late ☃."
    tok = load_tokenizer(GPT2)
    counter, corpus = DocumentCounter(tok), Corpus([DataFile("\n".join(texts).encode(), "a.txt")])
    lengths = [length for chunk in corpus for length in counter.encode(chunk).lengths.tolist()]
    assert lengths == list(map(len, tok.encode_batch(texts)))
