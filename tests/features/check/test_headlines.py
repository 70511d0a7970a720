"""Each headline finds nothing where there is nothing, and finds what was planted."""

import shutil

import pytest

from tests.support import GPT2, ROOT, SMOLLM2
from tokviz.features.search import search as searching
from tokviz.features.search.report import overlap_verdict, search_report, verdict
from tokviz.prompts.labelled_rows import sample_examples
from tokviz.prompts.templates.template import Template
from tokviz.render.terminal import to_text

SOUND = "Review: {text}\nSentiment:"
CHAT = "- role: system\n  content: Be brief.\n- role: user\n  content: '{}'\n"


@pytest.fixture
def check(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *flags):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        return " ".join(cli("template", "check", *flags).out.split())

    return run


def test_a_problem_is_named_only_where_one_was_planted(check):
    files = {"a.txt": SOUND, "b.txt": SOUND, "c.txt": SOUND + " "}
    assert check(files, "a.txt").startswith("No problem")
    assert "space" in check(files, "c.txt").partition(".")[0]
    assert check(files, "a.txt", "b.txt").startswith("None of 2 files has a problem.")
    assert check(files, ".").startswith("1 of 3 files has a problem.")


@pytest.mark.parametrize("tokenizer", ["gpt-4o", SMOLLM2])
def test_messages_are_compared_with_a_reference(check, tiktoken_files, tokenizer):
    files = {"a.yaml": CHAT.format("Hi"), "b.yaml": CHAT.format("Hi there"), "c.txt": "Hi"}

    def against(name, reference):
        return check(files, name, "-t", tokenizer, "--reference", reference)

    assert "the model receives the same tokens." in against("a.yaml", "a.yaml")
    assert "message 2 (user) grew by 1 token." in against("b.yaml", "a.yaml")
    assert against("a.yaml", "c.txt").split()[2] in ("rose", "grew")
    assert against("c.txt", "a.yaml").split()[2] in ("fell", "shrank")


def test_the_costliest_part_is_named_only_if_there_is_one(check):
    def said(*lengths):
        parts = [f"# {name}\n{'word ' * n}end.\n" for name, n in zip("ABC", lengths, strict=True)]
        return check({"a.md": "".join(parts)}, "a.md", "-t", GPT2)

    assert "Its 3 parts cost the same." in said(9, 9, 9)
    assert "Its costliest parts are “A” and “C”" in said(9, 2, 9)
    assert "Its costliest part is “B”" in said(2, 9, 2)


def test_a_lock_has_drifted_only_under_another_tokenizer(cli):
    def said(*flags):
        return cli("template", "verify", ROOT / "tests/stored/lock-v1.json", *flags).out

    assert said().startswith("Nothing has drifted since")
    assert "changes since the lock was made" in said("-t", SMOLLM2)
    ignored = [word for kind in ("tokenizer", "probe", "answers") for word in ("--ignore", kind)]
    assert said("-t", SMOLLM2, *ignored).startswith("Nothing has drifted but")


def test_a_model_that_ignores_its_prompt_has_no_better_format_and_ties_are_named(tiny, tmp_path):
    from safetensors.torch import load_file, save_file

    name = tiny("gpt2")
    blank = tmp_path / "blank"
    shutil.copytree(name, blank)
    weights = load_file(blank / "model.safetensors")
    save_file({k: v * 0 for k, v in weights.items()}, blank / "model.safetensors", {"format": "pt"})
    partials = []
    plan = searching.Plan(3, rows=40)
    found = searching.search(
        str(blank),
        Template(SOUND),
        sample_examples(),
        plan,
        lambda *told: partials.extend(told[2:]),
    )
    assert verdict(found).startswith("No format beat your template")
    assert "not clearly better than always saying" in verdict(found)
    assert "too few different results" in overlap_verdict(found)
    for trial in found.trials:
        assert f"“{trial.format.name}”" in verdict(partials[0])
    assert "It tied with" in to_text(search_report(found))
