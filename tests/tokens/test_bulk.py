"""Whichever program encodes in bulk, the ids are the library's."""

import io
import os
import sys
from pathlib import Path
from subprocess import PIPE, Popen

import pytest

from tests.support import DISTILBERT, GPT2, ROBERTA, SMOLLM2
from tokviz.base.errors import TokvizError
from tokviz.base.paths import asset_text
from tokviz.features.corpus.scan import scan_corpus
from tokviz.features.scorecard.documents import count_documents
from tokviz.files.tables import DataFile
from tokviz.prompts.counter import DocumentCounter, fast_if_exact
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
    """An encoder that leaves one string out."""

    def __init__(self, fast, lost):
        self._fast, self._lost = fast, lost

    def encode_batch_flat(self, texts):
        return self._fast.encode_batch_flat([text.replace(self._lost, "") for text in texts])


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


def faulty_file(lost, monkeypatch):
    """Lines for a fastokens that loses `lost`. Line 50 is too rare for the sample to meet."""
    pytest.importorskip("fastokens")
    load = bulk._load
    monkeypatch.setattr(bulk, "_load", lambda tok: Wrong(load(tok), lost))
    monkeypatch.setattr(bulk, "REPAYS", 0)
    monkeypatch.setattr(bulk, "_FIRST_CHECK", 0)
    lines = [f"Line {number} of the file." for number in range(12_000)]
    lines[50] = "Line 50 of the lie."
    lines[5_500] = "A late ☃."
    lines[9_000:] = [f"Line {number} of the lie." for number in range(3_000)]
    return "\n".join(lines).encode()


@pytest.mark.parametrize("lost", ["e", "☃", " lie"])
def test_an_early_or_a_late_difference_changes_no_count(lost, monkeypatch):
    data = faulty_file(lost, monkeypatch)
    tok, files = load_tokenizer(GPT2), [DataFile(data, "a.txt")]
    each = list(map(len, tok.encode_batch(data.decode().split("\n"))))

    def lengths(fast):
        counter = DocumentCounter(tok, fast=fast)
        return [n for chunk in Corpus(files) for n in counter.encode(chunk).lengths.tolist()]

    assert fast_if_exact(lengths, files) == each
    [scanned] = scan_corpus(files, [GPT2]).results
    [counted] = count_documents(files, [GPT2]).models
    assert scanned.whole.lengths.tokens == sum(each)
    assert sum(size.tokens * times for size, times in counted.whole.items()) == sum(each)


def test_a_late_difference_in_a_pipe_gives_no_count(monkeypatch):
    pipe = io.BytesIO(faulty_file(" lie", monkeypatch))
    with pytest.raises(TokvizError, match="Save it as a file"):
        scan_corpus([DataFile(pipe, "standard input")], [GPT2])


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="pipes have no path here")
def test_a_pipe_with_a_path_is_not_counted_again_from_its_middle(monkeypatch, tmp_path):
    (file := tmp_path / "a.txt").write_bytes(faulty_file(" lie", monkeypatch) * 20)
    with Popen(["cat", file], stdout=PIPE) as cat:
        pipe = Path(f"/dev/fd/{cat.stdout.fileno()}")  # as a shell names <(cat a.txt)
        with pytest.raises(TokvizError, match="Save it as a file"):
            scan_corpus([DataFile(pipe, "a pipe")], [GPT2])
