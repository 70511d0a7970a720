import re
import subprocess
import sys

import pytest

from tests.support import DISTILBERT, FLAN_T5, GPT2
from tokviz.base import limits


def test_json_has_the_ranked_steps_and_the_ids(cli):
    found = cli("trace", "ecommerce", "-t", GPT2, "--json").json
    assert list(found) == ["version", "tokenizer", "algorithm", "steps", "ids"]
    assert [step["rank"] for step in found["steps"]] == [None, 7, 40, 88, 391, 465, 11391]
    assert found["steps"][-1] == {
        "chunk": 0,
        "kind": "merge",
        "labels": ["ec", "om", "merce"],
        "id": 11647,
        "rank": 11391,
        "score": None,
        "message": "Join “mer” and “ce” into “merce”.",
    }
    assert found["ids"] == [721, 296, 11647]


def test_special_tokens_come_only_when_asked_for(cli):
    plain, special = (
        cli("trace", "owlish [SEP]", "-t", DISTILBERT, "--json", *flag).json
        for flag in ([], ["--special"])
    )
    assert special["ids"] == [101, *plain["ids"], 102]
    assert [(s["chunk"], s["kind"]) for s in plain["steps"]] == [(0, "try")] * 5 + [(1, "lookup")]


def test_stages_and_splits_are_added_on_request(cli):
    found = cli("trace", "understanding", "-t", FLAN_T5, "--stages", "--alpha", 1, "--json").json
    assert found["steps"][1]["labels"] == [" understand", "ing"]
    assert found["stages"][3] == {
        "name": "post-processor",
        "components": ["TemplateProcessing"],
        "labels": [" understanding", "</s>"],
    }
    assert found["splits"][0] == {
        "ids": [1705],
        "labels": [" understanding"],
        "count": pytest.approx(1993, abs=10),
        "exact": pytest.approx(0.996, abs=0.001),
    }


def test_people_get_findings_and_tables(cli):
    out = cli("trace", "ecommerce 🤖\x1b", "-t", GPT2, "--stages", "--dropout", 0.5).out
    assert "gpt2 turns “ecommerce” into ec | om | merce, by joining 6 pairs" in out
    assert "·⟨F0 9F⟩" in out
    assert re.search(r"… and \d+ more", out)
    assert "\x1b" not in out
    assert "Ġ" not in out


@pytest.mark.quick
def test_the_export_holds_the_stages_the_steps_and_the_chart(cli, tmp_path):
    saved = tmp_path / "trace.html"
    cli("trace", "<b>bread", "-t", "builtin:bpe", "--stages", "--draws", 20, "--export", saved)
    page = saved.read_text().partition("</main>")[0]
    assert all(f'class="{name}"' in page for name in ("stages", "stepper", "chart"))
    assert "<b>bread" not in page


def test_a_word_can_come_from_a_file(cli, tmp_path):
    (tmp_path / "word.txt").write_text("ecommerce", encoding="utf-16")
    assert cli("trace", "--file", tmp_path / "word.txt", "--json").json["ids"] == [721, 296, 11647]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([""], "word is empty"),
        (["a" * (limits.TRACED_TEXT.value + 1)], "over the limit"),
        (["a", "--alpha", "1"], "Use --dropout"),
        (["a", "--draws", limits.SPLIT_DRAWS.value + 1], "over the limit"),
        (["a", "--seed", "1", "-t", "builtin:wordpiece"], "BPE or Unigram"),
    ],
    ids=range(5),
)
def test_bad_input_exits_2_with_one_line(cli, words, message):
    outcome = cli("trace", "-t", "builtin:bpe", *words)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err


def test_tracing_loads_no_heavy_library():
    code = (
        "import sys; from tokviz.cli.main import main;"
        "assert main(['trace', 'bread', '-t', 'builtin:bpe', '--seed', '1']) == 0;"
        "assert not {'torch', 'transformers', 'streamlit', 'plotly', 'pandas'} & {*sys.modules}"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
