import numpy as np
import pytest

from tests.support import DISTILBERT, GPT2, SMOLLM2
from tokviz.models.fillers import make_fillers, rotations
from tokviz.models.sweep import sweep
from tokviz.render.curves import sweep_headline
from tokviz.tokens.loading import load_tokenizer


@pytest.mark.parametrize("name", [GPT2, SMOLLM2, "gpt-4o"])
def test_a_preamble_is_cut_as_it_would_be_with_the_text_typed_after_it(name):
    tokenizer = load_tokenizer(name)
    fillers = make_fillers(tokenizer, 4)
    assert len({filler.lead(32) for filler in fillers}) == 4
    for filler in fillers:
        prose = b"".join(map(tokenizer.spelled, filler.ids)).decode()
        assert prose.endswith(".\n\n")
        assert tokenizer.encode(f"{prose}Please") == [*filler.ids, *tokenizer.encode("Please")]
        assert filler.lead(3000)[-32:] == filler.lead(500)[-32:] == filler.ids[-32:]


def test_without_line_breaks_a_preamble_still_ends_a_sentence():
    tokenizer = load_tokenizer(DISTILBERT)
    assert {tokenizer.label(filler.ids[-1]) for filler in make_fillers(tokenizer, 8)} == {"."}


@pytest.mark.parametrize(
    ("prose", "endings"),
    [
        ("It was wrapped\nby hand. It stops in the", ["by hand."]),
        ("A title\n\nShe said “go.” He went, e.g. by bus!", ["by bus!", "“go.”"]),
        ("今天下雨。明天晴", ["下雨。"]),
        ("no stop\nat all", ["at all", "no stop"]),
    ],
)
def test_the_users_prose_is_ended_where_a_sentence_ends(prose, endings):
    for made, ending in zip(rotations(prose, 8), endings, strict=True):
        assert made.endswith(ending)
        assert sorted("".join(made.split())) == sorted("".join(prose.split()))


@pytest.mark.slow
def test_an_ordinary_sentence_hardly_notices_a_preamble():
    result = sweep("Please send the report by Friday.", GPT2, "filler", [0, 32, 500])
    assert np.ptp(result.curve().mean) < 0.75
    np.testing.assert_array_equal(result.baselines, result.loss[:, 1])
    assert abs(result.rises[:, 2].mean()) < np.log(1.3)
    said = sweep_headline(result)
    assert "After 500 tokens of unrelated prose instead of 32, gpt2" in said
    assert "to predict" not in said  # the verdict for a real change
