"""`tokviz lessons` and `tokviz term`."""

import subprocess
import sys
from dataclasses import replace

import pytest

from tests.support import DISTILBERT, DISTILGPT2, GPT2, PYTHIA, ROOT, SMOLLM2
from tokviz.base import limits
from tokviz.lessons.term.parts import TermRequest, make_section
from tokviz.lessons.term.report import term_report
from tokviz.render.terminal import to_text

FAST = ["--only", "splits", "--only", "variants", "--only", "template"]


def sections(outcome):
    assert outcome.status == 0, outcome.err
    return {section["name"]: section for section in outcome.json["sections"]}


def test_the_list_names_each_claim_and_download(cli):
    listed = cli("lessons", "--json").json
    assert listed["version"] == 1 and len(listed["lessons"]) == 19
    keys = {"name", "title", "claim", "experiment", "model", "inputs", "downloads"}
    assert set(listed["lessons"][0]) == keys and listed["lessons"][0]["downloads"] == [DISTILGPT2]
    assert "no download" in cli("lessons").out.splitlines()[2]


def test_a_run_takes_other_words_and_saves_a_page(cli, tmp_path):
    words = ["--set", "words=label", "--set", "words=<b>", "--export", tmp_path / "out.html"]
    [result] = cli("lessons", "--run", "13", "-t", DISTILBERT, *words, "--json").json["lessons"]
    added = {"verdict", "measured", "control", "checks", "finding", "unit", "figures", "rows"}
    assert added < set(result) and result["inputs"] == {"words": "label\n<b>"}
    assert (result["verdict"], result["measured"], result["control"]) == ("does not hold", 0, 0)
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "Verdict: does not hold" in page and "label, &lt;b&gt;" in page
    assert "Verdict: holds" in cli("lessons", "--run", "leading-space").out


def test_a_teachers_lesson_runs_and_a_broken_one_is_reported(cli, folder):
    own = (ROOT / "tests" / "stored" / "lesson-v1.toml").read_text(encoding="utf-8")
    outcome = cli("lessons", "--lessons", folder(own=own, bad="?"), "--run", "own", "--json")
    assert outcome.json["lessons"][0]["verdict"] == "partly"
    assert outcome.status == 2 and "bad.toml is not TOML" in outcome.err


def test_with_no_network_tokenizer_lessons_run_and_the_rest_name_their_download(
    offline, nothing_cached
):
    status, printed, _ = offline("lessons", "--run", "all", **nothing_cached)
    ran = {lesson["name"]: lesson["tokenizer"] for lesson in printed["lessons"]}
    assert status == 2 and ran == dict.fromkeys(
        ["merges", "filter", "leading-space", "price"], "builtin:bpe"
    )
    for name, needed in (("gradient", DISTILGPT2), ("version", f"{DISTILGPT2} FacebookAI/roberta")):
        status, _, said = offline("lessons", "--run", name, **nothing_cached)
        assert status == 2 and f"tokviz prefetch {needed}" in said


@pytest.mark.quick
@pytest.mark.parametrize("tokenizer", ["builtin:bpe", "builtin:wordpiece", "builtin:unigram"])
def test_tokenizer_lessons_run_on_every_built_in(cli, tokenizer):
    runs = ["--run", "merges", "--run", "filter", "--run", "leading-space"]
    results = cli("lessons", *runs, "-t", tokenizer, "--json").json["lessons"]
    assert len(results) == 3 and all(one["verdict"] != "inconclusive" for one in results)


def test_work_that_needs_no_model_imports_no_torch():
    program = (
        "import sys; from tokviz.cli.main import main\n"
        "assert main(['lessons', '--run', 'merges', '--run', 'lookalikes']) == 0\n"
        "assert main(['term', 'tea', '--only', 'splits', '--only', 'glitch']) == 0\n"
        "from tokviz.lessons.page import attempts, form, term\n"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["lessons", "--run", "nothing"], "no lesson “nothing”"),
        (["lessons", "--lessons", "no/such/folder"], "folder cannot be read"),
        (["lessons", "--set", "word=a"], "Name one with --run"),
        (["lessons", "--run", "heads", "--set", "word"], "has no value"),
        (["lessons", "--run", "heads", "--set", "size=3"], "no input “size”"),
        (["lessons", "--run", "heads", "--set", "word= "], "word is empty"),
        (["lessons", "--run", "heads", "--set", "word=" + "a" * 61], "over the limit of 60"),
        (["lessons", "--run", "heads", "--set", "word=\udc80"], "lone surrogate"),
        (["lessons", "--run", "heads", "-t", GPT2], "with -m"),
        (["lessons", "--run", "heads", "--data", "a.csv"], "reads no labelled rows"),
        (["lessons", "--run", "merges", "-m", GPT2], "with -t"),
        (["lessons", "--run", "merges", "--set", "other=ecommerce"], "are the same"),
        (["lessons", "--run", "filter", "--set", "word=a"], "no inside"),
        (["lessons", "--run", "filter", "--set", "character=x"], "Choose from zero-width"),
        (["lessons", "--run", "splits", "-m", DISTILBERT], "needs a model that is causal"),
        (["lessons", "--run", "lookalikes", "--set", "pairs=a"], "Put | between"),
        (["lessons", "--run", "position", "--set", "far=ten"], "whole number"),
        (["lessons", "--run", "position", "--set", "far=5"], "not past the near one"),
        (["lessons", "--run", "drift", "--set", "steps=201"], "over the limit of 200"),
        (["lessons", "--run", "glitch", "--set", "top=4961"], "over the limit of 5,000"),
        (["lessons", "--run", "template", "--set", "rows=2001"], "over the limit of 2,000"),
        (["lessons", "--run", "template", "--set", "template={text}"], "has no {heading}"),
        (["lessons", "--run", "template", "--set", "template=" + "a" * 2001], "limit of 2,000"),
        (["lessons", "--run", "13", *(f"--set=words=w{n}" for n in range(13))], "limit of 12"),
        (["lessons", "--run", "letters", "--set", "word=a"], "only one letter"),
        (["lessons", "--run", "numbers", "--set", f"other={GPT2}"], "are the same"),
        (["lessons", "--run", "numbers", "--set", f"other={DISTILBERT}"], "that is causal"),
        (["lessons", "--run", "numbers", "-m", SMOLLM2, "--set", f"other={GPT2}"], "numbers alike"),
        (["lessons", "--run", "price", "--set", "languages=Elvish"], "Choose from"),
        (
            ["lessons", "--run", "price", "-t", DISTILBERT, "--set", "languages=Thai"],
            "no fair price",
        ),
        (["lessons", "--run", "assembly", "--set", "word=und|erstanding"], "has no token"),
        (["term", ""], "term is empty"),
        (["term", " \n"], "term is empty"),
        (["term", "a\nb"], "line break"),
        (["term", "a" * (limits.TERM.value + 1)], "over the limit of 60"),
        (["term", "tea", "--template", "No slot"], "no slot for the term"),
        (["term", "tea", "-m", "no such model!"], "not a hub id"),
        (["term", "tea", *["-t", GPT2] * 7], "over the limit of 6"),
        (["term", "\u200d", "-m", DISTILBERT, "--only", "twins"], "gives no tokens"),
    ],
    ids=lambda value: " ".join(value)[:40].encode(errors="replace").decode(),
)
def test_bad_input_gets_one_clear_line(cli, words, said):
    outcome = cli(*words)
    assert outcome.status == 2 and said in outcome.err and outcome.err.count("\n") == 1


def test_a_shared_server_keeps_to_its_list(cli, monkeypatch):
    monkeypatch.setenv("TOKVIZ_SHARED", "1")
    assert "allow-list" in cli("lessons", "--run", "version", "--set", f"other={ROOT}").err
    assert "allow-list" in cli("term", "tea", "--only", "splits", "--other", ROOT).err
    assert "limit of 200" in cli("lessons", "--run", "preprocessing", "--set", "rows=201").err


@pytest.mark.slow
def test_a_whole_report_has_every_section_and_leads_with_the_weightiest(cli, tmp_path):
    more = ["--with", "drift", "--with", "languages", "--other", GPT2]
    page = tmp_path / "term.html"
    outcome = cli("term", "$AAPL", "-m", PYTHIA, *more, "--export", page, "--json")
    found = sections(outcome)
    assert set(outcome.json) == {"version", "term", "model", "tokenizers", "sections"}
    assert set(found) == {
        *("splits", "variants", "template", "twins", "sharing", "glitch", "heads", "position"),
        *("drift", "languages", "version"),
    }
    keys = {"name", "title", "weight", "finding", "unit", "figures", "rows", "notes", "advice"}
    assert all(set(section) == keys and section["rows"] for section in found.values())
    weights = [section["weight"] for section in found.values()]
    assert weights == sorted(weights, key=["warning", "note", "ordinary"].index)
    assert (
        found["version"]["weight"] == "warning" and "$3" in found["sharing"]["rows"][0]["Such as"]
    )
    assert page.read_text(encoding="utf-8").count("<section>") == 11


@pytest.mark.parametrize(
    ("term", "flags", "first", "said"),
    [
        ("p\u0430ypal", FAST, "variants", "CYRILLIC"),
        ("<|endoftext|>", FAST, "template", "special token"),
        ("🤖", [*FAST, "-m", DISTILBERT], "splits", "unknown or dropped"),
        ("externalToEVA", [*FAST, "--only", "glitch", "-m", GPT2], "glitch", "untrained"),
    ],
)
def test_what_matters_most_depends_on_the_term(cli, term, flags, first, said):
    leader = next(iter(sections(cli("term", term, *flags, "--json")).values()))
    assert (leader["name"], leader["weight"]) == (first, "warning") and said in leader["finding"]
    assert leader["advice"]


def test_a_plain_word_has_nothing_flagged(cli):
    more = ["--only", "heads", "--only", "twins", "--other", GPT2]
    found = sections(cli("term", "table", *FAST, *more, "--json"))
    assert {section["weight"] for section in found.values()} == {"ordinary"}
    assert not any(section["advice"] for section in found.values())
    assert "nothing to join" in found["heads"]["finding"]
    assert "·Table" in found["twins"]["rows"][0]["Twins"]


@pytest.mark.quick
def test_a_report_says_what_to_do_and_clears_only_what_it_measured():
    request = TermRequest("p\u0430ypal", "", ("builtin:bpe",))
    section = make_section("variants", request, lambda make, given: make(*given))
    assert "What to do: Type the term again" in to_text(term_report(request, [section]))
    fine, failed = (replace(section, weight=weight) for weight in ("ordinary", "failed"))
    assert term_report(request, [fine, failed]).headline.endswith("1 more could not be measured.")
    assert term_report(request, [failed]).headline.startswith("Nothing could be measured")


def test_a_model_with_no_attention_gets_a_report(cli, tiny):
    mamba = tiny("mamba", state_size=4)
    only = ["--only", "glitch", "--only", "heads", "--only", "position"]
    found = sections(cli("term", "PyTorch", "-m", mamba, "-t", GPT2, *only, "--json"))
    assert "has no attention heads" in found["heads"]["finding"]
    assert "to 1,000" in found["position"]["finding"] and found["glitch"]["rows"]


def test_shared_words_hold_the_piece_itself_and_not_just_its_letters(cli):
    from tokviz import load_tokenizer

    tok = load_tokenizer(GPT2)
    row = sections(cli("term", "TurboIN", "--only", "sharing", "--json"))["sharing"]["rows"][1]
    words = row["Such as"].split(", ")
    assert len(words) == 12 and all(tok.encode("IN")[0] in tok.encode(f" {w}") for w in words)


def test_with_no_network_a_report_has_its_tokenizer_sections(offline, nothing_cached):
    status, printed, said = offline("term", "PyTorch", **nothing_cached)
    failed = [s["name"] for s in printed["sections"] if s["weight"] == "failed"]
    assert failed == ["glitch", "heads", "position"] and len(printed["sections"]) == 8
    assert status == 2 and f"tokviz prefetch {DISTILGPT2}" in said
