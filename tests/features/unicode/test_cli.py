"""`tokviz unicode`."""

import subprocess
import sys

import pytest

from tests.support import DISTILBERT, GPT2, ROOT
from tokviz.base import limits


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["plain"], 0),
        (["wait…"], 0),
        (["Hel\u200blo"], 1),
        (["Hel\u200blo", "--ignore", "invisible"], 0),
        (["Hel\u200blo", "--ignore", "bidi"], 1),
        (["Hel\u200blo", "--clean"], 0),
        (["caf\ufffd", "--clean"], 1),
        (["a", "--ignore", "everything"], 2),
        (["a", "--clean", "--variants"], 2),
        (["a", "-t", "builtin:none"], 2),
    ],
    ids=ascii,
)
def test_exit_status(cli, words, status):
    assert cli("unicode", *words).status == status


def test_people_get_line_column_name_and_effect(cli):
    assert cli("unicode", "one\r\nHel\u200blo", "-t", DISTILBERT).out.splitlines()[2:4] == [
        "2:4: warning: invisible: U+200B ZERO WIDTH SPACE cannot be seen.",
        "    distilbert-base-uncased: dropped: same ids",
    ]


def test_json_keys(cli):
    found = cli(
        "unicode", "Hel\u200blo", "-t", GPT2, "--clean", "--variant", "Hello", "--json"
    ).json
    assert set(found) == {"version", "findings", "cleaned", "variants"}
    assert found["findings"] == [
        {
            "kind": "invisible",
            "start": 3,
            "end": 4,
            "severity": "warning",
            "message": "U+200B ZERO WIDTH SPACE cannot be seen.",
            "replacement": "",
            "hidden": "",
            "effects": [{"tokenizer": GPT2, "fate": "kept", "ids": [9525], "extra_tokens": 2}],
        }
    ]
    change = {"kind": "invisible", "start": 3, "end": 4, "before": "\u200b", "after": ""}
    assert found["cleaned"] == {"text": "Hello", "changes": [change], "remaining": 0}
    assert found["variants"][-1] == {
        "name": "own",
        "text": "Hello",
        "look": "same",
        "results": [{"tokenizer": GPT2, "ids": [15496], "same_ids": False}],
    }


def test_clean_prints_the_text_alone_with_its_line_endings(cli, tmp_path):
    (tmp_path / "in.txt").write_bytes("P\u0430y\r\nm²\r\n".encode())
    outcome = cli("unicode", "--file", tmp_path / "in.txt", "--clean")
    assert outcome.out == "Pay\r\nm²\r\n"
    assert "1:2: confusable: \u0430 → a" in outcome.err
    assert cli("unicode", "m²", "--clean-notes").out == "m2"


def test_variants_are_listed_with_their_verdicts(cli):
    lines = cli("unicode", "café", "--variants").out.splitlines()
    ways = "Accents apart (NFD) · Plain forms, accents apart (NFKD) · Look-alike letters"
    assert f"Look the same, but get different tokens: {ways}" in " ".join(lines)


def test_the_text_cannot_act_on_the_terminal(cli):
    out = cli("unicode", "\x1b[2Jp\u0430y\u202e", "--variants").out
    assert "U+001B ESCAPE" in out
    assert not set(out) & {"\x1b", "\u202e"}


HOSTILE = {
    "empty": ("", []),
    "nul": ("a\0b", ["invisible"]),
    "surrogate": ("a\ud800b", ["mojibake"]),
    "spaces": (" " * 1_000_000 + "\u200b", ["invisible"]),
    "marks": ("a" + "\u0301\u0316" * 5_000, ["not_nfc"]),
    "special": ("<|endoftext|>\u200b[CLS]", ["invisible"]),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_text_gives_a_result_or_a_clear_message(cli, name):
    text, kinds = HOSTILE[name]
    found = cli("unicode", text, "-t", GPT2, "-t", DISTILBERT, "--clean", "--json").json
    assert [finding["kind"] for finding in found["findings"]] == kinds
    varied = cli("unicode", text, "--variants")
    refusal = {"surrogate": "lone surrogate", "spaces": "over the limit"}.get(name)
    assert (refusal in varied.err and varied.status == 2) if refusal else "Original" in varied.out


def test_a_corrupt_tokenizer_file_gets_a_message(cli, tmp_path):
    (tmp_path / "tokenizer.json").write_text('{"model": ')
    outcome = cli("unicode", "a", "-t", tmp_path / "tokenizer.json")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)


def test_limits_hold_just_past_their_edge(cli):
    edge = "a " * (limits.VARIANT_TEXT.value // 2)
    assert cli("unicode", edge, "--variants").status == 0
    for words in (
        [edge + "a", "--variants"],
        ["a", "--variant", edge + "a"],
        ["a" * (limits.TEXT.value + 1)],
    ):
        outcome = cli("unicode", *words)
        assert (outcome.status, "over the limit" in outcome.err) == (2, True)


def test_both_commands_run_from_a_pipe_without_the_heavy_libraries():
    script = (
        "import sys; from tokviz.cli.main import main;"
        f"assert main(['unicode', '-t', '{GPT2}', '--variants']) == 1;"
        "assert main(['twins', '-t', 'builtin:bpe']) == 0;"
        "assert not {'torch', 'transformers', 'streamlit', 'pandas'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, input="a\u200bb".encode(), capture_output=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
