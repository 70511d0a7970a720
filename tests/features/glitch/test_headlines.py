"""Each headline finds nothing where there is nothing, and finds what was planted."""

from dataclasses import replace

import numpy as np
import pytest

from tests.features.glitch.planted import INPUT, OUTPUT, PADDING, PLANTED, matrix, write
from tokviz.features.glitch import report, suspects, usage
from tokviz.features.glitch.comparison import compare
from tokviz.features.glitch.repetition import Attempt
from tokviz.features.glitch.report import verification_headline
from tokviz.features.glitch.toy.recipe import IDS, RARE, Frame, Toy
from tokviz.features.glitch.toy.report import toy_headline
from tokviz.features.glitch.verification import Group, Verification, verify
from tokviz.files.tables import DataFile
from tokviz.tokens.loading import load_tokenizer
from tokviz.weights.scan import scan


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    """Scan a model in which only the padding and the given ids are untrained."""

    def run(name, unused, seed=0):
        tensors = {INPUT: matrix(seed=9), OUTPUT: matrix([*PADDING, *unused], seed=seed)}
        return scan(write(tmp_path_factory.mktemp("scan") / name, tensors))

    return run


@pytest.fixture(scope="module")
def clean(scanned):
    return scanned("clean", [])


@pytest.fixture(scope="module")
def glitchy(scanned):
    return scanned("glitchy", PLANTED)


def headline(result):
    return report.scan_report(result, []).headline


def test_a_scan_counts_the_planted_tokens_and_no_others(scanned, clean, glitchy):
    assert headline(clean).startswith("clean has no suspect")
    assert headline(glitchy).startswith("glitchy has 4 suspects: tokens that look untrained")
    assert "has 1 suspect: a token that looks" in headline(scanned("one", PLANTED[:1]))


def test_with_no_reference_the_top_of_pure_noise_is_not_called_untrained(tmp_path):
    result = scan(write(tmp_path, {INPUT: matrix(rows=1500)}, tie_word_embeddings=True))
    assert headline(result).startswith("The scan cannot tell")
    [top] = suspects.worst(result, 1)
    assert "least trained" not in report.standing(result, top)


def test_one_token_is_a_suspect_only_if_planted_and_a_tie_is_not_the_worst(clean, glitchy):
    def standing(result):
        return report.standing(result, *suspects.rows_of(result, PLANTED[:1]))

    assert "is not a suspect" in standing(clean) and "is a suspect" in standing(glitchy)
    cosines = glitchy.cosines.copy()
    cosines[PLANTED] = 1
    assert "one of the 4 least trained" in standing(replace(glitchy, cosines=cosines))


def test_a_text_and_a_file_hold_a_suspect_only_if_it_was_planted(clean, glitchy):
    text = usage.example_text(glitchy)
    assert len(set(load_tokenizer(glitchy.model).encode(text)) & set(PLANTED)) == 1
    file = DataFile(f"{text}\nNo more.\n{text}\n".encode(), "rows.txt")
    assert "holds no suspect" in report.hits_report(clean, usage.find_hits(clean, text)).headline
    assert "holds no suspect" in report.file_report(clean, usage.check_file(clean, file)).headline
    assert "holds 1 suspect" in report.hits_report(glitchy, usage.find_hits(glitchy, text)).headline
    assert (
        "holds 2 suspects" in report.file_report(glitchy, usage.check_file(glitchy, file)).headline
    )


def test_two_models_share_only_what_was_planted_in_both(scanned, clean, glitchy):
    assert report.comparison_report(compare(clean, scanned("other", [], 1))).headline.startswith(
        "Neither clean nor other"
    )
    assert (
        "share no suspect. clean has 0 of its own"
        in report.comparison_report(compare(clean, glitchy)).headline
    )
    assert report.comparison_report(compare(glitchy, scanned("twin", PLANTED, 1))).headline == (
        "glitchy and twin share 4 suspects, where luck alone would give 0.01. "
        "Neither has one of its own."
    )


def attempts(failed, total):
    chances = [0.0] * failed + [0.9] * (total - failed)
    return Group(tuple(Attempt(400 + i, " owl", p, "copy", " cat") for i, p in enumerate(chances)))


def test_suspects_that_fail_like_any_token_are_not_set_apart(glitchy):
    def checked(failed, ordinary):
        return Verification(glitchy.model, attempts(failed, 40), attempts(ordinary, 100))

    assert verification_headline(checked(4, 10)).endswith("no more often than any token does.")
    assert verification_headline(checked(36, 1)).endswith(
        "36 of 40 suspects, against 1 of 100 ordinary tokens."
    )
    lead = [report.failure_report(glitchy, checked(failed, 0)).headline for failed in (0, 1)]
    assert lead[0].startswith("No glitch token was confirmed")
    assert lead[1] == "Asked to copy “·owl”, glitchy writes “·cat” instead."


def test_a_token_that_is_no_suspect_is_not_called_one(little):
    first, *_, last = scan(little).order.tolist()
    assert "of 1 suspect," in verification_headline(verify(little, [first], controls=1))
    assert "of 1 tested token," in verification_headline(verify(little, [last], controls=1))


def test_the_toys_unused_rows_point_one_way_only_once_they_do():
    def said(cosines):
        return toy_headline(Toy(0, 0, (Frame(10, cosines, np.zeros(IDS)),), np.zeros((IDS, IDS))))

    cosines = np.random.default_rng(0).normal(0, 0.18, IDS)
    assert "do not stand apart yet" in said(cosines)
    cosines[RARE.start :] = 0.9
    assert "all point one way. Their untrained score is 0.90" in said(cosines)
