"""Lessons that only need a model to write take a served one."""

from dataclasses import replace

import pytest

from tests.pages import open_page, plain, press
from tokviz.lessons import runner
from tokviz.lessons.course import load_course
from tokviz.lessons.experiments import letters, numbers
from tokviz.lessons.page import attempts
from tokviz.models.writing import any_model, servers
from tokviz.tokens.loading import load_tokenizer


@pytest.fixture(autouse=True)
def disconnected():
    yield
    servers.forget()


def test_letters_runs_on_ollama_and_on_llama_cpp(llama_cpp, ollama, cli, monkeypatch):
    monkeypatch.setattr(letters, "WORDS", 6)
    results = []
    for address in (llama_cpp.address, f"{ollama.address}#smollm2"):
        [result] = cli("lessons", "--run", "letters", "-m", address, "--json").json["lessons"]
        assert result["model"].startswith("served:") and not result["downloads"]
        results.append(result)
    assert all(result["control"] > 0 for result in results)
    assert ["does not show its tokens" in " ".join(r["notes"]) for r in results] == [False, True]
    refused = cli("lessons", "--run", "heads", "-m", llama_cpp.address)
    assert refused.status == 2 and "letters, numbers" in refused.err


def test_numbers_reads_a_served_models_cuts_and_runs_on_the_page(llama_cpp, monkeypatch):
    [served] = servers.connect(llama_cpp.address)
    own = load_tokenizer(letters.EXPERIMENT.subject)
    for lead in (" ", ""):
        assert numbers.cuts_of(any_model.tokenizer_of(served), lead) == numbers.cuts_of(own, lead)
    monkeypatch.setattr(numbers, "PAIRS", 3)
    app = open_page("lessons", lesson="numbers", **{"numbers-other": served})
    app.get("button_group")[-1].set_value("no idea").run()
    app = press(app, "Run the experiment")
    assert not app.error and any("Verdict" in one.value for one in app.subheader)


def test_a_served_model_is_offered_only_where_the_lesson_can_use_it(llama_cpp, plant):
    [served] = servers.connect(llama_cpp.address)  # it reads single digits
    suits = numbers.EXPERIMENT.suits
    assert (suits(served, "model"), suits(served, "other")) == (False, True)
    plant.writing(lambda model, prompt: " x.")
    for name, offered in (("letters", True), ("numbers", False)):
        lesson = load_course().find(name)
        outcome = runner.run_experiment(name, lesson.subject, lesson.inputs)
        plant.patch(attempts, "outcome_of", lambda *_, found=outcome: replace(found, larger=""))
        app = open_page("lessons", lesson=name)
        app = press(app.segmented_control[0].set_value("holds").run(), "Run the experiment")
        assert app.warning
        assert any("(in llama.cpp)" in plain(button.label) for button in app.button) == offered
