"""Each headline finds nothing where there is nothing, and finds what was planted."""

import pytest
from tokenizers import Tokenizer, models

from tokviz.features.inside import steps
from tokviz.features.inside.report import splits_report, stages_report, study_report
from tokviz.features.inside.splits import sample_splits
from tokviz.features.inside.stages import stages
from tokviz.features.inside.study import Point, Study, Trained
from tokviz.features.inside.trace import trace
from tokviz.tokens.json_tokenizer import JsonTokenizer
from tokviz.tokens.tokenizer import Origin

pytestmark = pytest.mark.quick


def made(model):
    return JsonTokenizer(Tokenizer(model).to_str(), Origin("mine", "mine"))


BPE = made(models.BPE({"a": 0, "b": 1, "ab": 2}, [("a", "b")]))
WORDPIECE = made(models.WordPiece({"[UNK]": 0, "a": 1, "##b": 2}, unk_token="[UNK]"))
UNIGRAM = made(models.Unigram([("<unk>", 0), ("a", -2), ("b", -2), ("aa", -3), ("ab", -4)], 0))


@pytest.mark.parametrize(
    ("tok", "word", "ending"),
    [
        (BPE, "ba", "into b | a, with nothing to join."),
        (BPE, "abab", "into ab | ab, by joining 2 pairs of neighbours."),
        (WORDPIECE, "a", "into 1 token, by always taking the longest piece that it knows."),
        (WORDPIECE, "abb", "into a | ##b | ##b, by always taking the longest piece that it knows."),
        (WORDPIECE, "a" * 101, "all of it is one unknown token."),
        (UNIGRAM, "ba", "into b | a, the only way to spell it."),
        (UNIGRAM, "aa", "into 1 token, the likeliest of 2 ways to spell it."),
        (
            UNIGRAM,
            "aaa",
            "into a | aa, which ties with aa | a as the likeliest of 3 ways to spell it.",
        ),
        (UNIGRAM, "z", "cannot spell “z”, so all of it is one unknown token."),
    ],
    ids=range(9),
)
def test_a_trace_tells_only_the_steps_that_its_vocabulary_allows(tok, word, ending):
    result = trace(word, tok)
    assert steps.headline(result, result.chunks[0]).endswith(ending)


def test_a_text_comes_back_different_only_if_something_was_lost():
    assert stages_report(stages("the owl", "builtin:wordpiece"), []).headline.endswith(
        "exactly the same text."
    )
    assert stages_report(stages("The owl", "builtin:wordpiece"), []).headline.endswith(
        "a different text."
    )


@pytest.mark.parametrize(
    ("tok", "word", "options", "said"),
    [
        (BPE, "ab", {"dropout": 0}, "whole 100% of the time. 2,000 draws gave no other split."),
        (BPE, "ba", {"dropout": 0.5}, "100% of the time. 2,000 draws gave no other split."),
        (BPE, "ab", {"dropout": 1}, "whole 0% of the time. 2,000 draws gave 1 other split."),
        (UNIGRAM, "aa", {"alpha": 0}, "whole 50% of the time. 2,000 draws gave 1 other split."),
        (UNIGRAM, "aa", {"alpha": 8}, "whole over 99.9% of the time."),
        (BPE, "z", {}, "drops “z”, so there is nothing to split."),
    ],
    ids=range(6),
)
def test_sampling_finds_other_splits_only_where_there_are_some(tok, word, options, said):
    assert said in splits_report(sample_splits(word, tok, **options)).headline


@pytest.mark.parametrize(
    ("rates", "opening"),
    [
        ((1.5, 1.501, 1.5), "BPE, WordPiece and Unigram need the same number of tokens"),
        ((1.5, 1.9, 1.5), "BPE and Unigram tie for the fewest tokens"),
        ((1.9, 1.9, 1.5), "Unigram needs the fewest tokens"),
        ((1.9, 1.5, 1.9), "WordPiece needs the fewest tokens"),
    ],
)
def test_training_names_every_winner_and_what_wordpiece_gave_up(rates, opening):
    trained = tuple(
        Trained(algorithm, (Point(300, 300, rate, 1.2, 0),), "")
        for algorithm, rate in zip(("bpe", "wordpiece", "unigram"), rates, strict=True)
    )
    said = study_report(Study(800, 200, trained)).headline
    assert said.startswith(opening) and ("loses capitals" in said) == ("WordPiece" in opening)
