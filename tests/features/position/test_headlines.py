"""Each headline finds no difference where there is none, and finds one that was planted.

The models here read no context, so the right answers are known.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

import tokviz
from tests.support import DISTILBERT, DISTILGPT2, GPT2
from tokviz.features.position.cost import Cost, CostPoint
from tokviz.features.position.cuts import find_cuts
from tokviz.features.position.harder import word_changes
from tokviz.features.position.report import (
    cost_headline,
    cuts_headline,
    harder_sentence,
    own_windows_sentence,
    sweep_notes,
    word_headline,
)
from tokviz.models.loading import load_model
from tokviz.models.sweep import sweep
from tokviz.models.two_models import compare_models
from tokviz.models.variant import variant_effect
from tokviz.render.curves import sweep_headline
from tokviz.render.two_models import two_models_headline
from tokviz.render.variant import next_token_sentence, variant_headline
from tokviz.tokens.loading import load_tokenizer

TEXT = "We saw the owl and the fox today."
FAR = 100  # the position from which a planted model changes its mind


@pytest.fixture(scope="module")
def made(tiny):
    """A model that reads only the last token. With `dislikes`, it reads only its position."""

    def make(dislikes=(), start=FAR, stop=None):
        folder = tiny(tie_word_embeddings=False, initializer_range=0.5)
        network = transformers.AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False)
        for block in network.transformer.h:
            block.attn.c_proj.weight.zero_()
            block.mlp.c_proj.weight.zero_()
        positions = network.transformer.wpe.weight.zero_()
        if dislikes:
            network.transformer.wte.weight.zero_()
            network.lm_head.weight.zero_()
            positions[start:stop, :2] = torch.tensor([1.0, -1.0])  # the layer norm makes this ±√8
            for word in dislikes:
                [token_id] = load_tokenizer(DISTILGPT2).encode(f" {word}")
                network.lm_head.weight[token_id, 0] = -torch.tensor(100.0).log() / 8**0.5
        network.save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture(scope="module")
def steady(made):
    return made()


@pytest.fixture(scope="module")
def tiring(made):
    """From position 100 on, it finds "owl" 100 times less likely."""
    return made(["owl"])


@pytest.mark.parametrize("mode", ["shift", "filler"])
def test_a_model_that_ignores_position_and_length_shows_no_change(steady, mode):
    result = tokviz.position(TEXT, steady, mode, [0, 32, 200], word="We")
    cause = "Moving the text" if mode == "shift" else "A longer preamble"
    assert result.report().headline.startswith(f"{cause} changes almost nothing. ")
    assert result.report().headline.endswith("predicts it just as well on average.")
    assert (
        harder_sentence(word_changes(result.sweep))
        == "No word is clearly harder or easier to predict."
    )
    assert word_headline(result.sweep, result.word).count("just as likely") == 2
    assert ("changes almost nothing" in " ".join(sweep_notes(result.sweep))) == (mode == "shift")


@pytest.mark.parametrize("mode", ["shift", "filler"])
def test_a_word_that_gets_harder_far_along_is_found(tiring, mode):
    result = tokviz.position(TEXT, tiring, mode, [200, 0, 32], word="owl")
    # One token of nine is 100 times less likely, and 100 ** (1 / 9) is 1.7.
    assert result.report().headline.endswith("finds the average token 1.7 times less likely.")
    assert "makes your words harder to predict." in result.report().headline
    assert harder_sentence(word_changes(result.sweep)) == (
        "Of your 8 words, 1 got clearly harder to predict, and none easier. "
        "“owl” suffers most: it is 100 times less likely."
    )
    assert word_headline(result.sweep, result.word).endswith(
        "100 times less likely. For comparison, 6 unsplit words are just as likely."
    )


def test_words_that_tie_are_all_named(made):
    changes = word_changes(sweep(TEXT, made(["owl", "fox"]), "shift", [200]))
    assert harder_sentence(changes).endswith(
        "“owl” and “fox” suffer most: each is 100 times less likely."
    )


def test_the_headline_and_the_picture_name_the_same_offset(made):
    report = tokviz.position(TEXT, made(["owl"], 20, FAR), "shift", [0, 20, 1000]).report()
    assert "changes almost nothing. With the text moved 1,000 places along" in report.headline
    assert "With the text moved 1,000 places along" in report.blocks[0].html


def test_preambles_that_disagree_are_no_clear_change(tiring):
    result = sweep(TEXT, tiring, "filler", [200], fillers=2)
    assert "no clear change" not in sweep_headline(result)
    mixed = replace(result, baselines=result.baselines + np.array([[0.0], [0.6]]))
    assert "no clear change" in sweep_headline(mixed)


@pytest.mark.parametrize(
    ("factors", "verdict"),
    [
        ((0.97, 1.05), "changes almost nothing"),
        ((1.2, 1.4), "changes little overall"),
        ((1.8, 2.2), "makes your words harder to predict"),
        ((5, 9), "makes your words much harder to predict"),
        ((0.1, 0.2), "makes your words much easier to predict"),
        ((0.1, 10), "makes no clear change: some help and some hurt"),
    ],
)
def test_a_preamble_is_said_to_change_little_or_much(steady, factors, verdict):
    result = sweep(TEXT, steady, "filler", [200], fillers=2)
    planted = replace(result, baselines=result.baselines - np.log(factors)[:, None])
    assert sweep_headline(planted).startswith(f"A longer preamble {verdict}. After 200 tokens")


def test_a_long_text_does_not_hide_the_one_word_that_changes(tiring):
    said = sweep_headline(sweep(TEXT + " We saw it" * 20, tiring, "shift", [200]))
    assert said.startswith("Moving the text changes little overall, but some words a lot.")


def test_an_unmoved_text_is_not_compared_with_itself(steady):
    assert "nothing to compare" in sweep_headline(sweep("?", steady, "filler", [0]))


def test_punctuation_is_no_lost_word():
    text = "One, two, three, four, five, six, seven, eight, nine, ten."
    assert find_cuts(text, [GPT2], 6).cuts[0].lost_words == 7
    [cut] = find_cuts("Wait ?!?!?!?!?!?!", [GPT2], 2).cuts
    assert (cut.lost_words, cut.inside) == (0, None)


def test_a_window_names_tokenizers_only_where_they_differ_and_then_all_that_tie():
    names = [GPT2, DISTILGPT2, DISTILBERT]
    text = "one two six ten one two six ten"

    def said(window, tokenizers=names, text=text):
        return cuts_headline(find_cuts(text, tokenizers, window))

    assert said(10) == "The text fits in a window of 10 tokens: it takes 8 to 10."
    assert said(4, names[:2]) == (
        "The text does not fit in a window of 4 tokens: it loses the last 4 of its 8 words."
    )
    assert said(8) == (
        "The text fits in a window of 8 tokens only with gpt2 and distilgpt2. It loses the last 2 "
        "of its 8 words with distilbert-base-uncased."
    )
    assert said(6) == (
        "The text does not fit in a window of 6 tokens. It loses the last 4 of its 8 words with "
        "distilbert-base-uncased, and 2 with gpt2 and distilgpt2."
    )
    assert said(7, [GPT2]).endswith("it loses its last word.")
    assert said(1, [GPT2], "Wait!").endswith("it loses its end, but no word.")


def test_the_window_that_is_tried_does_not_pass_for_a_models_own():
    def said(words, *tokenizers):
        return own_windows_sentence(find_cuts(" one" * words, tokenizers, 8))

    assert said(510, DISTILBERT).endswith("the text fits distilbert-base-uncased (512 tokens).")
    assert said(511, GPT2, DISTILBERT).endswith(
        "is too long for distilbert-base-uncased (512 tokens), but fits gpt2 (1,024 tokens)."
    )
    assert said(9, "builtin:bpe") == ""


def test_cost_grows_only_where_it_was_measured_to(steady):
    def headline(seconds, size):
        points = (CostPoint(8, 0.1, 1000), CostPoint(32, seconds, size))
        return cost_headline(Cost(load_model(steady).facts, points))

    assert "take hardly any more time and no more attention memory" in headline(0.11, 1000)
    assert "take 1.5 times the time and 16 times the attention memory" in headline(0.15, 16_000)


def test_a_variant_that_the_model_cannot_tell_apart_changes_nothing(tiring):
    same = variant_effect(TEXT, TEXT, tiring)
    assert "same tokens" in variant_headline(same)
    effect = variant_effect(TEXT, TEXT.replace("fox", "dog"), tiring)
    assert "also takes 9 tokens" in variant_headline(
        effect
    ) and "just as likely" in variant_headline(effect)
    assert next_token_sentence(effect).endswith("does not change.")


def test_a_variant_with_a_disliked_word_is_found(made):
    effect = variant_effect("We saw the fox", "We saw the owl", made(["owl"], 0))
    assert variant_headline(effect).endswith("finds it 100 times less likely.")


def test_the_variants_control_is_zero_where_only_the_last_token_matters(steady):
    effect = variant_effect("We saw the fox", "We saw the owl", steady)
    assert [*map(tuple, effect.controls)] == [pytest.approx((0, 0, 0), abs=1e-3)] * 4
    assert effect.change.moved > 0.5 and next_token_sentence(effect).endswith("changes it by 0%.")
    noisy = replace(effect, controls=(effect.change._replace(moved=1.0),))
    assert next_token_sentence(noisy).endswith("does not stand out.")


def test_a_model_beside_itself_has_no_winner(steady):
    said = two_models_headline(compare_models(TEXT, steady, steady, offsets=[0]))
    assert said.startswith("Both models are equally surprised") and "differ" not in said


def test_the_model_that_dislikes_some_words_loses_on_them(tiring, made):
    other = made(["owl", "fox"], 0)
    pair = compare_models(TEXT, other, tiring, offsets=[0])
    assert two_models_headline(pair).startswith(f"{pair.names[1]} is less surprised")
    assert two_models_headline(pair).endswith("They differ most on “owl” and “fox”.")


def test_models_whose_scores_mean_different_things_are_not_ranked(steady, tiny):
    writer = str(tiny("t5", d_kv=8, d_ff=8, decoder_start_token_id=0))
    said = two_models_headline(compare_models(TEXT, steady, writer, offsets=[0]))
    assert "cannot be ranked" in said and "scored in different ways" in said
    blind = str(tiny(tokenizer="builtin:wordpiece"))
    said = two_models_headline(compare_models("An owl 🦉", steady, blind, offsets=[0]))
    assert "cannot be ranked" in said and "never reaches" in said
