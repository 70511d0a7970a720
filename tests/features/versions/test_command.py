import json

import pytest

from tests.support import DISTILGPT2, GPT2, ROBERTA, ROOT, SMOLLM2
from tokviz.base import limits

BPE = "builtin:bpe"
STORED = ROOT / "tests" / "stored" / "fingerprint-v1.json"


def lower(file):
    file["normalizer"] = {"type": "Lowercase"}


def test_json_has_its_keys_and_counts(cli):
    done = cli("diff", GPT2, ROBERTA, "--json")
    found = done.json
    assert done.status == 1
    assert list(found) == [
        *("version", "identical", "added", "removed", "moved"),
        *("findings", "not_compared", "examples", "hub"),
    ]
    assert [found[key] for key in ("identical", "added", "removed", "moved")] == [
        False,
        8,
        0,
        50255,
    ]
    assert list(found["findings"][0]) == ["kind", "severity", "message"]
    assert list(found["examples"][0]) == ["text", "old_ids", "new_ids"]


def test_a_bare_file_is_identical_and_what_it_lacks_is_listed(cli, edited):
    done = cli("diff", SMOLLM2, edited(SMOLLM2))
    assert done.status == 0
    assert "Not compared" in done.out and "chat template" in done.out


def test_people_get_a_few_entries_or_all(cli):
    few, every = (cli("diff", BPE, "builtin:unigram", *flag).out for flag in ([], ["--all"]))
    assert "which --all lists" in few and few.count("\n") < 110
    assert every.count("\n") > 1500


@pytest.mark.quick
def test_the_export_shows_a_text_that_differs(cli, edited, tmp_path):
    assert cli("diff", BPE, edited(BPE, lower), "--export", tmp_path / "diff.html").status == 1
    page = (tmp_path / "diff.html").read_text()
    assert "Normalizer: none → Lowercase" in page and "data-ids=" in page


@pytest.mark.quick
def test_a_fingerprint_passes_until_the_tokenizer_changes(cli, edited, tmp_path):
    saved = tmp_path / "fingerprint.json"
    assert cli("diff", BPE, "--save", saved).status == 0
    assert cli("diff", BPE, "--save", saved, "--json").json == {"version": 1, "saved": str(saved)}
    assert cli("diff", saved, edited(BPE, indent=4)).status == 0
    changed = edited(BPE, lower)
    done = cli("diff", changed, saved)
    assert done.status == 1 and "Normalizer: Lowercase → none" in done.out
    assert cli("diff", saved, changed, "--ignore", "normalizer").status == 1
    assert (
        cli("diff", saved, changed, "--ignore", "normalizer", "--ignore", "behaviour").status == 0
    )
    assert cli("diff", saved, "builtin:unigram", "--json").json["added"] is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_stored_fingerprint_still_matches(encoding, cli, tmp_path):
    copy = tmp_path / "copy"
    copy.write_text(STORED.read_text(), encoding=encoding, newline="\r\n")
    found = cli("diff", copy, BPE, "--json").json
    assert (found["identical"], found["added"], found["moved"]) == (True, 0, 0)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade tokviz"),
        (lambda text: text.replace('"json"', '"JSON"'), "'kind' is damaged"),
        (lambda text: text[:900], "not valid JSON"),
        (lambda text: text.replace('"count": 1500', '"count": "x"'), "'vocabulary' is damaged"),
        (lambda text: text.replace('"behaviour"', '"other"'), "'behaviour' is damaged"),
        (lambda text: text.ljust(limits.FINGERPRINT_FILE.value + 1), "over the limit"),
    ],
)
def test_a_damaged_fingerprint_is_refused(damage, message, cli, tmp_path):
    copy = tmp_path / "copy.json"
    copy.write_text(damage(STORED.read_text()))
    done = cli("diff", copy, BPE)
    assert done.status == 2 and message in done.err


@pytest.mark.parametrize("junk", [None, 7, "x", [[1]], {"a": {}}])
def test_no_edit_to_a_fingerprint_gives_a_traceback(junk, cli, tmp_path):
    stored, copy = json.loads(STORED.read_text()), tmp_path / "copy.json"
    for part in stored["parts"]:
        copy.write_text(json.dumps(stored | {"parts": stored["parts"] | {part: junk}}))
        assert cli("diff", copy, BPE).status in (1, 2)


def test_saving_never_overwrites_a_tokenizer(cli, edited):
    file = edited(BPE)
    assert cli("diff", file, "--save", file).status == 2
    assert cli("diff", file, BPE).status == 0


def test_the_model_check_exits_1_only_for_warnings(cli):
    done = cli("diff", GPT2, "-m", DISTILGPT2, "--json")
    assert (done.status, list(done.json)) == (0, ["version", "fits", "ids", "rows", "findings"])
    done = cli("diff", ROBERTA, "-m", DISTILGPT2)
    assert done.status == 1 and "8 ids are past the embedding table" in done.out


def test_a_config_past_the_limit_is_refused(cli, tmp_path):
    (tmp_path / "config.json").write_text("{}".ljust(limits.MODEL_CONFIG.value + 1))
    assert "over the limit" in cli("diff", BPE, "-m", tmp_path).err


@pytest.mark.parametrize(
    "words", [[BPE], [BPE, BPE, "--auto"], [BPE, "missing.json"], [STORED, "--auto"], ["", ""]]
)
def test_bad_input_exits_2_with_one_line(words, cli):
    done = cli("diff", *words)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
