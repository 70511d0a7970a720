import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import DISTILBERT, DISTILGPT2, FLAN_T5, PYTHIA
from tokviz.features.position.cost import measure_cost
from tokviz.features.position.cuts import find_cuts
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
