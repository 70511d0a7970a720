import pytest

from tests.measuring import MODEL, tokens
from tests.support import DISTILBERT, DISTILGPT2, PYTHIA, SMOLLM2
from tokviz.base import limits as limits

TEXT = "Doctors say COVID-19 and TurboIN are unrelated to $AAPL."


def test_position_json(cli):
    found = cli("position", TEXT, "--offsets", "0,10,100", "--word", "TurboIN", "--json").json
    assert set(found) == MODEL | {"mode", "measure", "ids", "baseline", "points", "word"}
    assert [point["offset"] for point in found["points"]] == [0, 10, 100]
    keys = {"offset", "loss", "divergence", "drift", "top"}
    assert set(found["points"][0]) == keys | {"loss_together"}
    assert set(found["points"][0]["top"][0]) == {"id", "label", "probability"}
    assert set(found["word"]["points"][0]) == keys | {"change", "control_change"}
    assert found["word"]["controls"] == ["say", "and", "are", "unrelated", "to"]


def test_position_takes_the_users_filler(cli, tmp_path):
    (tmp_path / "prose.txt").write_text("Rain fell all day. The shop was shut.", encoding="utf-16")
    words = ["position", "Hello there", "-m", PYTHIA, "--offsets", "0,6", "--json"]
    own = cli(*words, "--filler", tmp_path / "prose.txt").json["points"]
    shipped = cli(*words, "--mode", "filler").json["points"]
    assert own[0]["loss"] == shipped[0]["loss"]
    assert own[1]["loss"] != shipped[1]["loss"]
    assert own[1]["loss_low"] < own[1]["loss"] < own[1]["loss_high"]


@pytest.mark.parametrize(
    ("flags", "keys", "said"),
    [
        (["--offsets", "0,5"], {"mode", "measure", "ids", "baseline", "points"}, "position alone"),
        (
            ["--offsets", "0", "--against", DISTILGPT2],
            {"mode", "measure", "ids", "baseline", "points", "against", "words", "bits_per_byte"},
            "bits per byte",
        ),
        (
            ["--variant", "Once upon a "],
            {"measure", "original", "variant", "change", "controls", "next_tokens"},
            "4 tokens instead of 3",
        ),
        (["--cost", "16"], {"device", "lengths"}, "16 times the attention memory"),
    ],
)
def test_each_measure_speaks_to_people_and_programs(cli, flags, keys, said):
    words = ["position", "Once upon a", "-m", PYTHIA, *flags]
    assert set(cli(*words, "--json").json) == MODEL | keys
    assert said in cli(*words).out


def test_a_variant_in_a_file_keeps_its_line_endings(cli, tiny_name, tmp_path):
    (tmp_path / "variant.txt").write_bytes(b"a\r\nb")
    flags = ["--variant-file", tmp_path / "variant.txt", "-m", tiny_name, "--json"]
    assert cli("position", "a\nb", *flags).json["variant"]["ids"] == [64, 201, 198, 65]


def test_window_json(cli):
    found = cli("position", TEXT, "--window", 10, "-t", DISTILGPT2, "-t", DISTILBERT, "--json").json
    assert found["cuts"][1] == {
        "tokenizer": DISTILBERT,
        "tokens": 18,
        "lost_tokens": 8,
        "lost_words": 5,
        "cut_at": 30,
        "cut_inside": "word",
        "lost": "IN are unrelated to $AAPL.",
    }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["position", ""], "gives no tokens"),
        (["position", " \n", "-m", DISTILBERT], "gives no tokens"),
        (["position", "a\udcff"], "lone surrogate"),
        (["position", "hi", "--offsets", "1,-2"], "not whole numbers"),
        (["position", "hi", "--offsets", ""], "not whole numbers"),
        (["position", "hi", "--offsets", "1023"], "context limit of distilgpt2 is 1,024"),
        (["position", "hi", "--word", "ho"], "not a word of the text"),
        (["position", "hi", "--variant", ""], "The variant gives no tokens"),
        (["position", "hi", "--variant", "ho", "--offsets", "1"], "no effect"),
        (["position", "hi", "--mode", "shift", "--fillers", "2"], "no filler"),
        (["position", "hi", "--filler", "absent.txt"], "absent.txt"),
        (["position", "hi", "-t", "gpt2"], "-t goes with --window"),
        (["position", "hi", "--window", "2", "-t", DISTILBERT], "Give 3 or more"),
        (["position", "hi", "-m", "builtin:bpe"], "not a model"),
        (["position", "hi", "-m", "dslim/bert-base-NER"], "is token-classification"),
    ],
    ids=lambda value: str(value)[:60],
)
def test_bad_input_exits_2_with_one_line(cli, words, message):
    outcome = cli(*words)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err


@pytest.mark.parametrize("shared", ["0", "1"])
@pytest.mark.parametrize(
    ("limit", "words"),
    [
        (limits.MEASURED_TOKENS, lambda n: ["position", tokens(n)]),
        (limits.MASKED_TOKENS, lambda n: ["position", tokens(n), "-m", DISTILBERT]),
        (limits.OFFSETS, lambda n: ["position", "a", "--offsets", ",".join(map(str, range(n)))]),
        (limits.FILLERS, lambda n: ["position", "a", "--fillers", n]),
    ],
    ids=lambda value: getattr(value, "what", ""),
)
def test_input_just_past_a_limit_is_refused(cli, monkeypatch, shared, limit, words):
    monkeypatch.setenv("TOKVIZ_SHARED", shared)
    assert f"over the limit of {limit.value:,}" in cli(*words(limit.value + 1)).err


@pytest.mark.slow
def test_a_pass_just_past_its_limit_is_refused(cli, monkeypatch):
    monkeypatch.setenv("TOKVIZ_SHARED", "1")
    outcome = cli("position", "a", "-m", SMOLLM2, "--offsets", limits.RUN_LENGTH.value - 1)
    assert "2,049 tokens is over the limit" in outcome.err
