"""Each section of the term report is quiet about an ordinary term, and finds a planted fault."""

import numpy as np
import pytest

from tests.support import DISTILBERT, GPT2, ROBERTA
from tokviz.base import catalog
from tokviz.lessons.evidence import evidence_json
from tokviz.lessons.term import behaviour, spelling, vocabulary
from tokviz.lessons.term.parts import TEMPLATE, TermRequest, make_section
from tokviz.lessons.term.report import headline
from tokviz.lessons.term.sections import Section
from tokviz.render.report import Report
from tokviz.tokens.loading import load_tokenizer

BPE = "builtin:bpe"


def says(weighed, weight, *words):
    assert weighed.weight == weight, weighed.report.headline
    for word in words:
        assert word in weighed.report.headline


def test_splits():
    says(spelling.splits("table", [GPT2, ROBERTA]), "ordinary", "1 token", "the term takes 1")
    says(spelling.splits("qzxqj", [GPT2]), "note", "4 tokens")
    lossy = spelling.splits("🤖", [DISTILBERT, "builtin:wordpiece"])
    says(lossy, "warning", "dropped in distilbert-base-uncased and ")


def test_variants():
    says(spelling.respelled("table", DISTILBERT), "ordinary")
    says(spelling.respelled("%", GPT2), "ordinary")
    says(spelling.respelled("t\u0430ble", GPT2), "warning", "CYRILLIC")


def test_all_of_the_cheapest_variants_are_named():
    says(spelling.respelled("gARDEN", GPT2), "note", "“garden”", "“Garden”", "would take 1 token")


def test_a_variant_that_becomes_an_unknown_token_is_no_saving():
    says(spelling.respelled("Kubernetes", "builtin:wordpiece"), "ordinary")


def test_template():
    says(spelling.in_template("table", DISTILBERT, TEMPLATE), "ordinary", "the same ids in all 7")
    says(spelling.in_template("table", GPT2, TEMPLATE), "ordinary", "takes 1 token in all 7")
    says(spelling.in_template("strawberry", GPT2, TEMPLATE), "note", "takes 1 to 3 tokens")
    says(spelling.in_template("<|endoftext|>", GPT2, TEMPLATE), "warning", "special token")


def test_twins():
    says(vocabulary.twins("strawberry", DISTILBERT), "ordinary", "No piece")
    says(vocabulary.twins("table", GPT2), "ordinary", "for “·table”")
    says(vocabulary.twins("\u03bc", GPT2), "note", "look-alikes of “·\u03bc”")


def test_sharing_names_every_piece_that_is_shared_most(monkeypatch):
    monkeypatch.setattr(vocabulary, "asset_text", lambda name: "")
    for words, said in (
        (("table", "chair"), "None of 2 words"),
        (
            ("TurboZ", "chair"),
            "piece “·Turbo” also turns up in 1 of 2 words in the vocabularies, such",
        ),
        (("TurboZ", "tableIN"), "pieces “·Turbo” and “IN” each turn up in 1 of 2 words"),
    ):
        monkeypatch.setattr(vocabulary, "_words", lambda tok, words=words: words)
        says(vocabulary.sharing("TurboIN", [GPT2]), "ordinary", said)


def test_version(builtin_model):
    says(vocabulary.other_version("tea", BPE, builtin_model), "ordinary", "the same ids")
    says(vocabulary.other_version("tea", BPE, "builtin:unigram"), "warning", "reads its ids as")


def test_glitch_names_every_untrained_piece(plant, builtin_model):
    model = plant.unused_rows(builtin_model, load_tokenizer(BPE).encode("#~"))
    says(behaviour.glitch("tea", model), "ordinary", "No piece")
    says(behaviour.glitch("tea#~", model), "warning", "“#” and “~” look untrained")


def test_a_scan_with_nothing_to_go_by_neither_condemns_nor_clears(builtin_model):
    tok = load_tokenizer(BPE)
    labels = (tok.label(i).strip() for i in behaviour.scan(builtin_model).suspect_ids)
    picked = next(label for label in labels if label.isalpha())
    says(behaviour.glitch(picked, builtin_model), "note", "rough scan")
    assert not behaviour.glitch("tea", builtin_model).cleared


@pytest.mark.parametrize(
    ("joined", "weight", "said"),
    [
        (lambda word: False, "note", "No head clearly"),
        (lambda word: word.text != "TurboIN", "note", "No head clearly"),
        (lambda word: word.text == "TurboIN", "ordinary", "Layer 1, head 0"),
    ],
    ids=["none", "other words", "the term"],
)
def test_a_head_gets_credit_only_for_joining_the_term(plant, builtin_model, joined, weight, said):
    def weights_for(axis):
        weights = np.zeros((2, 2, len(axis.ids), len(axis.ids)))
        weights[..., 0] = 1
        for word in filter(joined, axis.fragmented):
            for at in word.tokens[1:]:
                weights[1, 0, at, [0, at - 1]] = 0, 1
        return weights

    plant.attention(behaviour, "attend", weights_for)
    says(behaviour.heads("TurboIN", builtin_model), weight, said)


@pytest.mark.parametrize("term", ["C++", "New Zqxland", "3.5"])
def test_heads_are_ranked_for_a_term_with_punctuation_or_a_space(tiny_name, term):
    assert evidence_json(behaviour.heads(term, tiny_name).report)["rows"]


def test_position(plant, builtin_model):
    plant.predictions(lambda *_: None)
    says(behaviour.position("PyTorch", builtin_model), "ordinary", "changes almost nothing")
    plant.lost_when_far()
    says(behaviour.position("PyTorch", builtin_model), "ordinary", "no more for")
    plant.lost_when_far("PyTorch")
    says(behaviour.position("PyTorch", builtin_model), "note", "matters more")


@pytest.mark.parametrize(
    ("planted", "weight", "cleared"),
    [({}, "ordinary", True), ({"harm": 1}, "warning", True), ({"learned": 0}, "ordinary", False)],
)
def test_drift(plant, builtin_model, planted, weight, cleared):
    plant.training(builtin_model, "$AAPL", **planted)
    request = TermRequest("$AAPL", builtin_model, (BPE,))
    section = make_section("drift", request, lambda make, given: make(*given))
    assert (section.weight, section.cleared) == (weight, cleared)
    assert ("could not rule out" in headline("$AAPL", [section])) == (not cleared)


def test_languages_names_only_neighbours_that_beat_chance_and_all_that_tie(plant, builtin_model):
    plant.patch(catalog, "MULTILINGUAL_MODEL", builtin_model)
    plant.meanings(BPE, str)
    nothing = behaviour.languages("zebra")
    says(nothing, "ordinary", "no word is clearly nearer")
    four = [row["Word"] for row in evidence_json(nothing.report)["rows"][-4:]]
    plant.meanings(BPE, lambda word: "zebra" if word in four else word)
    found = behaviour.languages("zebra")
    says(found, "ordinary", *(f"“{word}”" for word in four))
    assert found.report.headline.count("“") == 1 + 4


def test_the_summary_names_every_section_of_the_top_rank():
    def summary(*weights):
        sections = [
            Section(n, n, "", w, Report(f"{n}!")) for n, w in zip("ABC", weights, strict=True)
        ]
        return headline("tea", sections)

    assert (
        summary("ordinary", "ordinary", "ordinary") == "Nothing is flagged for “tea” in 3 sections."
    )
    assert summary("note", "warning", "ordinary") == "B!"
    assert summary("warning", "warning", "warning") == "A! Also needs attention: “B” and “C”."
