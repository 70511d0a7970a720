"""`tokviz glitch`."""

import csv
import json
import subprocess
import sys

import pytest

from tests.features.glitch.published import GPT2_TOP
from tests.support import DISTILGPT2, GPT2, PYTHIA, ROOT
from tokviz.base import limits

ROW_KEYS = {"id", "label", "piece", "category", "cosine", "rank", "norm_percentile"}


def test_json_keys(cli):
    found = cli("glitch", "-m", GPT2, "--top", 26, "--json").json
    assert set(found) == {
        *("version", "model", "rows", "tied", "threshold", "median_cosine"),
        *("reference", "notes", "counts", "suspects"),
    }
    assert found["tied"] is True and len(found["reference"]["ids"]) == 13
    assert set(found["reference"]) == {"ids", "kind", "reason", "sound", "trimmed"}
    assert set(found["suspects"][0]) == ROW_KEYS | {"over_threshold"}
    assert {row["id"] for row in found["suspects"]} == set(GPT2_TOP)
    cosines = [row["cosine"] for row in found["suspects"]]
    assert cosines == sorted(cosines, reverse=True)


def test_other_categories_are_counted_and_listed_on_request(cli):
    found = cli("glitch", "-m", PYTHIA, "--category", "padding", "--top", 99, "--json").json
    assert found["counts"]["padding"] == 27
    assert sorted(row["id"] for row in found["suspects"]) == list(range(50277, 50304))


def test_nothing_is_called_a_glitch_token_before_it_is_verified(cli):
    plain = cli("glitch", "-m", GPT2, "--category", "all", "--top", 60)
    assert plain.status == 0 and "glitch" not in plain.out
    assert "⟨U+0001⟩" in plain.out and "\x01" not in plain.out


def test_verify_gives_both_rates(cli):
    words = ("glitch", "-m", PYTHIA, "--top", 2, "--token", " house", "--verify", "--controls", 20)
    found = cli(*words, "--json").json
    assert [row["verified"] for row in (*found["suspects"], found["token"])] == [True, True, False]
    assert {"probability", "prompt", "said"} < set(found["suspects"][0])
    assert set(found["verification"]) == {"conclusive", "suspects", "controls"}
    assert set(found["verification"]["controls"]) == {"tested", "failed", "rate", "low", "high"}
    assert "Suspects: 2 of 3 failed (21% to 94%)" in cli(*words).out


def test_token_text_vocabulary_and_comparison(cli):
    words = ("--token", "17629", "--text", "a\tb", "--vocabulary", "--compare", DISTILGPT2)
    found = cli("glitch", "-m", GPT2, *words, "--json").json
    assert found["token"]["longer"][0]["label"] == " practitioner"
    assert set(found["token"]["neighbours"][0]) == ROW_KEYS | {"over_threshold", "similarity"}
    assert [(hit["id"], hit["start"], hit["end"]) for hit in found["hits"]] == [(197, 1, 2)]
    assert found["vocabulary"]["byte"] == 256 and sum(found["vocabulary"].values()) == 50257
    assert set(found["comparison"]) == {
        *("model", "both", "only_first", "only_second", "by_chance", "correlation")
    }
    assert "Longer tokens that contain it: 2" in cli("glitch", "-m", GPT2, *words).out


def test_a_file_gives_hits_and_absent_entries(cli, tmp_path):
    file, absent = tmp_path / "notes.csv", tmp_path / "absent.csv"
    file.write_text("id;text\n1;hello\n2;rawdownload\n")
    found = cli("glitch", "-m", GPT2, "--file", file, "--absent", absent, "--json").json["file"]
    assert set(found) == {"documents", "tokens", "hits", "absent"}
    assert [(hit["id"], hit["count"], hit["line"]) for hit in found["hits"]] == [(30905, 1, 3)]
    with absent.open(encoding="utf-8", newline="") as saved:
        ids = {int(row["id"]) for row in csv.DictReader(saved)}
    assert set(range(50257)) - ids == {30905, 31373}


def test_the_block_list_is_still_the_stored_one(cli, tmp_path):
    cli("glitch", "-m", GPT2, "--top", 1, "--threshold", 0.9, "--block-list", tmp_path / "b.json")
    stored = json.loads((ROOT / "tests" / "stored" / "block-list-v1.json").read_text())
    assert json.loads((tmp_path / "b.json").read_text()) == stored
    assert stored["ids"] == sorted(GPT2_TOP[:15])


def test_the_toy(cli):
    found = cli("glitch", "--toy", "--rare", 1, "--json").json["toy"]
    used, rare, unused = found["groups"]
    assert set(rare) == {"name", "mean", "low", "high", "input_moved"}
    assert used["mean"] < rare["mean"] < unused["mean"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--reference", "12,x"], "'x' is not an id"),
        (["--reference", "9-3"], "rising range"),
        (["--reference", ""], "is empty"),
        (["--reference", "50257"], "no id 50257"),
        (["--reference", f"0-{limits.REFERENCE_ROWS.value}"], "over the limit"),
        (["--threshold", "nan"], "no cosine"),
        (["--top", "-1"], "0 or more"),
        (["--top", 0, "--verify"], "no suspect to verify"),
        (["--top", 1, "--verify", "--controls", limits.VERIFIED_TOKENS.value], "limit"),
        (["--token", ""], "No entry"),
        (["--file", "no-such-file.txt"], "does not exist"),
        (["--absent", "out.csv"], "Add --file"),
        (["--rare", 1], "Add --toy"),
        (["--compare", PYTHIA], "do not share a tokenizer"),
        (["-m", "builtin:bpe"], "not a model"),
    ],
)
def test_bad_input_gets_one_line(cli, words, said):
    outcome = cli("glitch", "-m", GPT2, *words)
    assert (outcome.status, outcome.out) == (2, "")
    assert said in outcome.err and outcome.err.count("\n") == 1


def test_a_scan_imports_neither_torch_nor_transformers():
    script = (
        "import sys; from tokviz.cli.main import main;"
        f"assert main(['glitch', '-m', '{GPT2}', '--token', 'the', '--text', 'a']) == 0;"
        "assert not {'torch', 'transformers', 'streamlit'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True, capture_output=True)
