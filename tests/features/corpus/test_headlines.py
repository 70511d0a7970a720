"""Each headline finds nothing where there is nothing, and finds what was planted."""

import pytest

from tests.support import DISTILBERT, DISTILGPT2, GPT2, PYTHIA, ROBERTA, XLMR
from tokviz.base.paths import asset_text
from tokviz.features.corpus import report, skew_report
from tokviz.features.corpus.pipelines import compare_pipelines
from tokviz.features.corpus.scan import scan_corpus
from tokviz.features.corpus.skew import check_skew
from tokviz.files.tables import DataFile

PROSE = [line for line in asset_text("samples/training.txt").split("\n") if line]


def lines(texts):
    return DataFile("\n".join(texts).encode(), "a.txt")


def said(texts, *tokenizers):
    return report.headline(scan_corpus([lines(texts)], tokenizers))


def test_one_vocabulary_under_three_names_has_no_winner():
    named = "gpt2, distilgpt2 and roberta-base need the same: 3 tokens"
    assert said(["are birds."], GPT2, DISTILGPT2, ROBERTA).startswith(named)


def test_all_who_tie_at_either_end_are_named():
    indented = ["if a:", " " * 16 + "b"]
    assert said(indented, GPT2, DISTILGPT2, PYTHIA).startswith("pythia-70m needs the fewest")
    assert said(indented, GPT2, DISTILGPT2, PYTHIA).endswith("fewer than gpt2 and distilgpt2.")
    tied = said([" Obamacare"], "builtin:bpe", GPT2, DISTILGPT2)
    assert tied.startswith("gpt2 and distilgpt2 tie for the fewest tokens")


@pytest.mark.parametrize(
    ("texts", "blind", "lost"),
    [
        (["PLEASE ANSWER QUICKLY"], DISTILBERT, "capitals"),
        (["if a:", " " * 16 + "b"], XLMR, "indentation"),
    ],
)
def test_a_low_count_that_comes_from_losing_something_does_not_win(texts, blind, lost):
    counts = scan_corpus([lines(texts)], [GPT2, blind])
    assert counts.results[1].whole.lengths.tokens < counts.results[0].whole.lengths.tokens
    assert report.headline(counts).startswith("Only gpt2 keeps")
    assert report.cautions(counts)[0].endswith(f"loses the text's {lost}.")


def test_a_tokenizer_that_would_lose_capitals_can_win_where_there_are_none():
    counts = scan_corpus([lines(["hippo sleeps"])], [GPT2, DISTILBERT])
    assert not report.cautions(counts)
    assert not report.headline(counts).startswith("Only")


def test_skew_is_found_where_it_was_put_and_a_few_rows_give_no_all_clear():
    def skew(train, serve):
        return skew_report.headline(check_skew(lines(train), lines(serve), GPT2))

    train, serve = PROSE[::2], PROSE[1::2]
    assert skew(train, serve) == "The two texts use much the same tokens."
    assert skew(train, map(str.upper, serve)).startswith(
        "The two texts do not match. The serving text"
    )
    assert skew(train, serve[:3]).endswith("3 documents on one side is too few to tell.")


def test_pipelines_differ_only_in_the_rows_that_a_step_changes():
    def compared(*texts):
        both = compare_pipelines(lines(texts), GPT2, [], ["lowercase"])
        return skew_report.pipeline_report(both).headline

    assert compared("one", "two") == "The two pipelines give the same ids for all 2 rows."
    assert compared("One", "two") == "The two pipelines give different ids for 1 of 2 rows."
