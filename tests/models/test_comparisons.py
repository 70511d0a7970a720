"""Cuts, cost, two models and variants."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.support import DISTILBERT, DISTILGPT2, FLAN_T5, PYTHIA
from tokviz.features.position.cost import measure_cost
from tokviz.features.position.cuts import find_cuts
from tokviz.models.two_models import compare_models
from tokviz.models.variant import variant_effect
from tokviz.tokens.loading import load_tokenizer

TEXT = "Doctors say COVID-19 and TurboIN are unrelated to $AAPL."


@pytest.mark.parametrize("name", [DISTILBERT, DISTILGPT2])
def test_a_cut_falls_where_transformers_truncates(name, plain):
    tokenizer = plain(name)[1]
    for window in range(3, 20):
        kept = tokenizer(TEXT, truncation=True, max_length=window, return_offsets_mapping=True)
        [cut] = find_cuts(TEXT, [name], window).cuts
        assert cut.at == max(end for _, end in kept.offset_mapping)
        assert cut.tokens - cut.lost_tokens == len(kept.input_ids)


@pytest.mark.parametrize(
    ("text", "window", "at", "inside", "words"),
    [
        ("one TurboIN two", 1, 3, None, 2),
        ("one TurboIN two", 2, 9, "word", 2),
        ("a🦉b", 2, 1, "character", 1),
        ("one two", 2, 7, None, 0),
    ],
)
def test_a_cut_says_what_it_parts(text, window, at, inside, words):
    [cut] = find_cuts(text, [DISTILGPT2], window).cuts
    assert (cut.at, cut.inside, cut.lost_words) == (at, inside, words)


@given(st.text(min_size=1, max_size=30), st.integers(3, 20))
def test_any_text_can_be_cut(text, window):
    cuts = find_cuts(text, [DISTILGPT2, DISTILBERT, FLAN_T5], window)
    for cut in cuts.cuts:
        count = len(load_tokenizer(cut.tokenizer).encode(text, special=True))
        assert cut.lost_tokens == max(0, count - window)
        assert (cut.at < len(text)) == (count > window)


def test_attention_memory_is_that_of_the_weights():
    cost = measure_cost(PYTHIA, 32)
    assert [point.length for point in cost.points] == [4, 8, 16, 32]
    assert [p.attention_bytes for p in cost.points] == [6 * 8 * 4 * n * n for n in (4, 8, 16, 32)]
    assert cost.power("attention_bytes") == pytest.approx(2)
    assert all(point.seconds > 0 for point in cost.points)


def test_cost_stops_at_the_context_limit(tiny):
    assert measure_cost(str(tiny(n_positions=48))).points[-1].length == 48


@pytest.mark.parametrize("other", [PYTHIA, FLAN_T5])
def test_two_models_words_add_up_to_their_totals(other, plain):
    text = 'Say "5 µg".\n\nTurboIN  🦉 ok'
    pair = compare_models(text, DISTILGPT2, other, offsets=[0, 5])
    assert "".join(word.text for word in pair.words) == "".join(text.split())
    assert "TurboIN" in [word.text for word in pair.words]
    for column, one in enumerate(pair.sweeps):
        bits = sum(word.bits[column] for word in pair.words)
        assert bits / len(text.encode()) == pytest.approx(pair.bits_per_byte[column], rel=1e-5)
        assert sum(word.tokens[column] for word in pair.words) == len(one.passage.ids)
    network, tokenizer = plain(DISTILGPT2)
    ids = torch.tensor([[50256, *tokenizer.encode(text)]])
    nats = float(network(ids, labels=ids).loss) * (ids.shape[1] - 1)
    assert pair.bits_per_byte[0] == pytest.approx(nats / math.log(2) / len(text.encode()), rel=1e-4)
    assert len(pair.cautions) == (2 if other == FLAN_T5 else 0)


@pytest.mark.parametrize(
    "texts",
    [
        ("Take 5 μg of it", "Take 5 µg of it"),
        ("my iPhone is", "my IPHONE is"),
        ("Once upon a", "Once upon a "),
    ],
)
def test_spellings_are_compared_by_total_log_probability(texts, plain):
    network, tokenizer = plain(DISTILGPT2)
    totals, following = [], []
    for text in texts:
        ids = torch.tensor([[50256, *tokenizer.encode(text)]])
        output = network(ids, labels=ids)
        totals.append(-float(output.loss) * (ids.shape[1] - 1))
        following.append(output.logits[0, -1].softmax(-1))
    effect = variant_effect(*texts, DISTILGPT2)
    assert effect.log_probabilities == pytest.approx(totals, abs=2e-3)
    assert effect.change.log_probability == pytest.approx(totals[1] - totals[0], abs=2e-3)
    moved = float((following[0] - following[1]).abs().sum() / 2)
    assert effect.change.moved == pytest.approx(moved, abs=1e-3)
    assert effect.next_tokens[0].id == following[0].argmax()
    assert len({control.moved for control in effect.controls}) == 4
    for side, text in enumerate(texts):
        assert "".join(stretch.texts[side] for stretch in effect.stretches) == text
        summed = sum(stretch.log_probabilities[side] for stretch in effect.stretches)
        assert summed == pytest.approx(totals[side], abs=2e-3)


def test_spellings_with_the_same_tokens_change_nothing():
    effect = variant_effect("my iPhone", "my IPHONE", DISTILBERT)
    assert effect.change == pytest.approx((0, 0, 0), abs=1e-5)
    assert "same tokens" in effect.headline
