"""Twins in real vocabularies, and the command that lists them."""

import pytest

from tests.support import DISTILBERT, GPT2
from tokviz.features.unicode.twins import find_twins, matching


@pytest.fixture(scope="module")
def gpt2():
    return find_twins(GPT2)


def rules_joining(twins, *ids):
    return [group.rule for group in twins.groups if set(ids) <= set(group.ids)]


def test_gpt2_has_two_ellipses_and_two_mus(gpt2):
    assert rules_joining(gpt2, 986, 1399) == ["nfkc"]
    assert rules_joining(gpt2, 18919, 31324) == ["nfkc"]


def test_each_other_rule_finds_its_own(gpt2):
    assert rules_joining(gpt2, 64, 16142) == ["confusable"]  # Latin and Cyrillic a
    assert rules_joining(gpt2, 262, 383) == ["case"]  # " the", " The"
    assert rules_joining(gpt2, 262, 1169) == ["space"]  # " the", "the"


def test_parts_of_characters_are_not_twins_of_each_other(gpt2):
    assert all(len(set(group.texts)) == len(group.ids) > 1 for group in gpt2.groups)


def test_wordpiece_markers_are_read_as_spaces():
    [group, *_] = matching(find_twins(DISTILBERT, ["space"]).groups, "er")
    assert set(group.texts) == {" er", "er"}


def test_a_search_takes_an_id_or_any_spelling(gpt2):
    for query in ("1399", "…", "..."):
        assert matching(gpt2.under("nfkc"), query)[0].ids == (986, 1399)


def test_a_group_names_what_sets_it_apart(gpt2):
    assert "U+00B5 MICRO SIGN" in matching(gpt2.groups, "31324")[0].difference
    assert "DIGIT ZERO" in matching(gpt2.under("confusable"), "0")[0].difference


def test_json_lists_every_group(cli, gpt2):
    outcome = cli("twins", "-t", GPT2, "--json")
    assert (outcome.status, set(outcome.json)) == (0, {"version", "tokenizer", "groups"})
    assert len(outcome.json["groups"]) == len(gpt2.groups)
    assert {"rule": "nfkc", "ids": [986, 1399], "texts": ["...", "…"]} in outcome.json["groups"]


def test_flags_narrow_the_list_for_people(cli):
    out = cli("twins", "-t", GPT2, "--rule", "nfkc", "--find", "...", "--top", 1).out
    assert "986 1399" in out
    assert "2644" not in out
    assert "Differ in case" not in out


@pytest.mark.parametrize("words", [("--rule", "x"), ("--top", "0"), ("-t", "builtin:x")])
def test_bad_input_exits_with_2(cli, words):
    outcome = cli("twins", *words)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
