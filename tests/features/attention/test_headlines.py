"""Each headline finds nothing where there is nothing, and finds what was planted."""

import shutil
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from tests.support import DISTILGPT2
from tokviz.features.attention import report, respelling, split_word
from tokviz.features.attention.ablation import switch_off
from tokviz.features.attention.assembly import cuts, word
from tokviz.features.attention.assembly.report import assembly_json, assembly_report, survey_report
from tokviz.features.attention.capture import attend
from tokviz.features.attention.ranking import rank_heads
from tokviz.features.attention.split_word_report import split_word_report
from tokviz.lessons.experiment import Setup
from tokviz.lessons.experiments import EXPERIMENTS
from tokviz.models import attention_passes, loading
from tokviz.render.report import Chart, walk
from tokviz.tokens.loading import load_tokenizer

TEXT = "It is the owl and the fox that we see in the garden, and it is a zebra that we do not."
LAYERS, WIDTH = 13, 64


@pytest.fixture(scope="module")
def heads(builtin_model):
    return attend(TEXT, builtin_model).heads()


def random_heads(heads, seed, joining=()):
    """144 heads that look back at random. Those `joining` look only within the word."""
    size, word_of = len(heads.rows.ids), np.array(heads.rows.word_ids)
    weights = np.tril(np.random.default_rng(seed).exponential(size=(12, 12, size, size)))
    for head in joining:
        weights[head] = np.tril(word_of[:, None] == word_of)
    weights /= weights.sum(-1, keepdims=True)
    return replace(heads, weights=weights, layers=tuple(range(12)))


def ranked(heads):
    return report.ranking_headline(rank_heads(heads))


def test_the_best_of_many_random_heads_is_not_said_to_join_words(heads):
    said = [ranked(random_heads(heads, seed)) for seed in range(40)]
    assert sum(not line.startswith("No head clearly joins") for line in said) <= 40 * 0.1


@pytest.mark.parametrize("back", [0, 1])
def test_heads_that_always_look_the_same_way_back_join_nothing(heads, back):
    alike = np.broadcast_to(np.eye(len(heads.rows.ids), k=-back), heads.weights.shape)
    said = ranked(replace(heads, weights=alike))
    assert said.startswith("No head clearly joins") and "layer" not in said.lower()


def test_planted_joining_heads_are_all_named(heads):
    assert ranked(random_heads(heads, 0, [(5, 3)])).startswith("Layer 5, head 3 does most")
    tied = ranked(random_heads(heads, 0, [(5, 3), (7, 1)]))
    assert tied.startswith("Layer 5, head 3 and layer 7, head 1 do most")


@pytest.fixture
def looks(monkeypatch, tiny_name):
    """Plant every head's habit. The `joining` head gives a later piece's all to the one before."""
    tokenizer = load_tokenizer(tiny_name)

    def plant(habit, text, word, joining=None):
        def layer_weights(eager, ids, decoder_ids=()):
            weights = np.tril(np.broadcast_to(habit(len(ids)), (2, 2, len(ids), len(ids))))
            weights[..., 0] += 1e-9
            for place, token_id in enumerate(ids):
                if joining and place > 1 and tokenizer.label(token_id).isalpha():
                    weights[joining][place] = np.arange(len(ids)) == place - 1
            return {"self": list(torch.tensor(weights / weights.sum(-1, keepdims=True)))}

        monkeypatch.setattr(attention_passes, "layer_weights", layer_weights)
        monkeypatch.setattr(split_word, "_joining", WeakKeyDictionary())
        return split_word.follow_word(text, tiny_name, word)

    return plant


def evenly(size):
    return np.ones((size, size))


@pytest.mark.parametrize("text", ["We saw a hippopotamus there", "hippopotamus and then others"])
@pytest.mark.parametrize("habit", [evenly, lambda size: np.eye(size, k=-1)])
def test_a_piece_that_looks_back_as_any_token_does_is_not_said_to_find_its_word(looks, habit, text):
    result = looks(habit, text, "hippopotamus")
    assert result.last == pytest.approx(result.usual)
    assert "about as much as whole words give" in split_word_report(result).headline


def test_heads_that_look_back_at_random_seldom_single_out_a_word(looks):
    generator = np.random.default_rng(0)
    results = [
        looks(
            lambda size: generator.exponential(size=(size, size)), "We saw a flamingo", "flamingo"
        )
        for _ in range(40)
    ]
    assert sum("looks back" in split_word_report(r).headline for r in results) <= 40 * 0.1


def test_a_head_planted_to_join_pieces_is_the_one_shown(looks):
    result = looks(evenly, "We saw a flamingo there", "flamingo", joining=(1, 0))
    made = split_word_report(result)
    # The last piece is the sixth token, so with even attention each one gets a sixth.
    assert made.headline == (
        "In one head, the last piece of “flamingo” looks back at the rest of its word: 100% of its "
        "attention goes there, against 17% when whole words stand in its place."
    )
    assert result.head == (1, 0)
    assert all(f"<b>{share}</b>" in made.blocks[0].html for share in ("100%", "17%"))
    matching = result.stand_ins[0]._replace(shares=result.last)
    matched = replace(result, stand_ins=(matching, *result.stand_ins[1:]))
    assert "as much in 1 of 19 tries" in split_word_report(matched).headline


def test_an_idle_head_changes_nothing_and_the_only_working_one_matters_most(
    builtin_model, tmp_path
):
    shutil.copytree(builtin_model, tmp_path / "model")
    tensors = load_file(f"{builtin_model}/model.safetensors")
    tensors["transformer.h.0.attn.c_proj.weight"][:] = 0
    tensors["transformer.h.1.attn.c_proj.weight"][:8] = 0  # only layer 1, head 1 writes anything
    save_file(tensors, tmp_path / "model" / "model.safetensors", {"format": "pt"})
    idle, working = (
        report.ablation_headline(switch_off(TEXT, str(tmp_path / "model"), n, n)) for n in (0, 1)
    )
    assert "nothing changes. Of 3 other heads, 1 made a bigger difference, and 2 made the" in idle
    assert " times " in working and working.endswith("none made a bigger difference.")


def respelled(monkeypatch, model, moved):
    """The headline when every other word stirs all heads alike, and `moved` heads feel a split."""
    generator, capture = np.random.default_rng(0), respelling.capture

    def planted(loaded, passage):
        attention = capture(loaded, passage)
        heads = attention.heads()
        weights = np.zeros_like(heads.weights)
        weights[..., 0] = generator.uniform(0.9, 1, size=(*heads.shape, 1))
        if "thhe" in passage.tokenization.text:
            for head in moved:
                weights[head] = 0
        if "the" in passage.tokenization.text:
            weights[..., 0] = 1
        weights[..., 1] = 1 - weights[..., 0]
        return replace(attention, parts={heads.part: replace(heads, weights=weights)})

    monkeypatch.setattr(respelling, "capture", planted)
    return respelling.respell("We saw the owl", model, "the", "thhe")


def test_a_spelling_that_moves_heads_like_any_word_names_none(monkeypatch, builtin_model):
    said = report.respelling_headline(respelled(monkeypatch, builtin_model, []))
    assert said.endswith("no head clearly changes more than it does for a similar word.")


def test_heads_planted_to_feel_a_split_are_named(monkeypatch, builtin_model):
    result = respelled(monkeypatch, builtin_model, [(1, 0)])
    assert "layer 1, head 0 moves 100% of its attention" in report.respelling_headline(result)
    tied = replace(result, heads=(result.heads[0], result.heads[0]._replace(head=1)))
    assert "layer 1, head 0 and layer 1, head 1 move 100%" in report.respelling_headline(tied)


@pytest.fixture
def joins_at(monkeypatch, tiny_name):
    """Plant states: from a given layer, a real word's last piece has the whole word's own state.

    Any other state is that of its last piece, with a trace of the pieces before it.
    """
    tokenizer = load_tokenizer(tiny_name)
    known = {cut.ids: (cut.whole,) for cut in cuts.common_cuts(tokenizer)}
    hippopotamus = cuts.read_cut(tokenizer, "hippopotamus").ids
    known[hippopotamus] = (*hippopotamus, 0)

    def vector(ids):
        return np.random.default_rng(ids).normal(size=WIDTH)

    def plant(layer):
        def states(ids):
            found = np.tile(vector(ids[-1:]), (LAYERS, 1))
            found[1:] += 0.3 * vector(ids)
            if layer is not None and ids in known:
                found[layer:] = vector(known[ids])
            return found

        def last_states(model, words, progress=None):
            return np.stack([states(tuple(ids)) for ids in words], axis=1)

        monkeypatch.setattr(word, "last_states", last_states)
        monkeypatch.setattr(word, "_pools", {})
        return tiny_name

    return plant


@pytest.mark.parametrize("layer", [None, 2, 8])
def test_a_word_with_no_token_parts_at_the_planted_layer_or_at_none(joins_at, layer):
    result = word.assemble("hippopotamus", joins_at(layer))
    report = assembly_report(result)
    assert assembly_json(result)["parts_at"] == layer
    assert (f"At layer {layer}, " if layer else "no layer can be named") in report.headline
    [chart] = (block.build() for block in walk(report) if isinstance(block, Chart))
    assert [line.x0 for line in chart.layout.shapes] == ([layer] if layer else [])


def test_a_real_word_parts_from_its_controls_and_nonsense_does_not():
    model = loading.load_model(DISTILGPT2)
    tokenizer = model.tokenizer
    donors = cuts.common_cuts(tokenizer)
    centre = word.centre_of(word.last_states(model, [cut.ids for cut in donors[:200]]))

    def apart(written):
        cut = cuts.read_cut(tokenizer, written)
        ids = [one.ids for one in (cut, *cuts.with_other_starts(cut, donors, word.CONTROLS))]
        return word.parting(word.directions(word.last_states(model, ids), centre)).layers

    assert apart("sax|ophone") and not apart("arch|ophone")


def test_a_word_with_a_token_is_put_together_only_where_that_was_planted(joins_at):
    never, planted = (
        assembly_report(word.assemble("under|standing", joins_at(layer))).headline
        for layer in (None, 4)
    )
    assert "never quite puts" in never
    assert planted.startswith("By layer 4,") and "back together" in planted


def test_a_word_that_its_control_reaches_too_is_not_put_together(joins_at):
    result = word.assemble("under|standing", joins_at(4))
    said = assembly_report(replace(result, control_layers=result.layers)).headline
    assert "does not need the first piece" in said and "back together" not in said


@pytest.mark.parametrize(("layer", "verdict"), [(None, "does not hold"), (10, "holds")])
def test_the_survey_and_its_lesson_find_joining_only_where_it_was_planted(joins_at, layer, verdict):
    model = joins_at(layer)
    said = survey_report(word.survey(model, 200)).headline
    assert ("100% by layer 10" if layer else "no clear sign") in said
    setup = Setup(model, {"word": "hippopotamus", "words": "200"})
    outcome = EXPERIMENTS["assembly"].run(setup, lambda *_: None)
    assert (outcome.verdict, outcome.report.headline) == (verdict, said)
    assert "parting" in [block.name for block in walk(outcome.report) if isinstance(block, Chart)]
