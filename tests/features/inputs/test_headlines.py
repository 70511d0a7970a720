"""Each headline finds nothing where there is nothing, and finds what was planted."""

import pytest

from tests.support import DISTILBERT, GPT2
from tokviz.features.inputs.entities import recognize
from tokviz.features.inputs.grid import TokenizerCall, build_grid
from tokviz.features.inputs.label_report import recognition_report, spans_report
from tokviz.features.inputs.masking import mask
from tokviz.features.inputs.spans import label_spans
from tokviz.features.inputs.tensor_report import grid_headline, masking_report


@pytest.mark.parametrize(
    ("last", "flags", "status", "said"),
    [
        ("Paris", [], 0, "2 of 2 entities"),
        ("Paris", ["--max-length", 6], 0, "2 of 2 entities"),
        ("Paris", ["--max-length", 5], 1, "1 of 2 entities"),
        ("\u200b", [], 1, "1 of 2 entities"),
    ],
)
def test_align_fails_only_when_it_loses_an_entity(cli, tmp_path, last, flags, status, said):
    (file := tmp_path / "a.conll").write_text(f"Ada B-PER\nwas O\nin O\n{last} B-LOC\nthen O\n")
    done = cli("align", file, "-t", DISTILBERT, *flags)
    assert (done.status, done.out[: len(said)]) == (status, said)


def test_padding_and_cuts_are_named_only_where_they_happen():
    def said(*texts, **options):
        return grid_headline(build_grid(TokenizerCall(GPT2, texts, **options)))

    assert said("a b", "c d") == "The model gets 2 rows of 2 positions, 4 in all: 4 for your text."
    assert said("a b c", "d").endswith("4 for your text and 2 for padding.")
    assert said("a b c", truncation="longest_first", max_length=2).endswith("1 token is cut.")


def test_a_span_is_exact_unless_it_ends_inside_a_token():
    assert spans_report(label_spans("in [Paris](LOC)", GPT2)).headline.startswith("1 of 1 span")
    assert spans_report(label_spans("in [Par](LOC)is", GPT2)).headline.startswith("0 of 1 span")


def test_part_of_a_word_is_said_to_show_only_where_words_are_split():
    def said(text):
        return masking_report(mask(build_grid(TokenizerCall(DISTILBERT, (text * 40,))))).headline

    assert "part of the same word" not in said("cats sleep ")
    assert "part of the same word" in said("tokenizers ")


def test_entities_are_found_only_in_a_text_that_has_some():
    def said(text):
        return recognition_report(recognize(text), "first").headline

    assert said("The soup was cold.").endswith("finds 0 entities.")
    assert said("Mary lives in Paris.").endswith("finds 2 entities.")
