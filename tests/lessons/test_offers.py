"""A model that cannot do a lesson's task: that is said first, and one that may is offered."""

import re
from dataclasses import replace

import pytest

from tests.lessons.test_headlines import counter, speller
from tests.pages import checked, open_page, plain, press
from tests.support import DISTILGPT2, GPT2, SMOLLM2
from tokviz.base.errors import TokvizError
from tokviz.lessons import larger, runner
from tokviz.lessons.attempt import attempt_of, from_stored, to_stored
from tokviz.lessons.course import load_course
from tokviz.lessons.page import attempts, offers
from tokviz.lessons.report import attempt_report, score
from tokviz.models.info import describe
from tokviz.render.terminal import to_text

LESSONS = load_course().lessons
NEXT = "HuggingFaceTB/SmolLM2-360M-Instruct"


def tried(name, prediction="holds"):
    lesson = LESSONS[name]
    outcome = runner.run_experiment(lesson.experiment, lesson.subject, lesson.inputs)
    return outcome, attempt_of(lesson, outcome, prediction)


def uses(app):
    return [plain(button.label) for button in app.button if button.label.startswith("Use ")]


@pytest.fixture
def ran(plant):
    """The letters lesson's page, after a model that writes as `write` does."""

    def page(write, look_up=lambda name: replace(describe(SMOLLM2), to_download=724_000_000)):
        plant.writing(write)
        outcome, _ = tried("letters")
        plant.patch(attempts, "outcome_of", lambda *_: outcome)
        plant.patch(offers, "describe", look_up)
        app = open_page("lessons", lesson="letters")
        return press(app.segmented_control[0].set_value("holds").run(), "Run the experiment")

    return page


def test_a_model_that_can_do_the_task_gets_no_warning_and_no_offer(ran, cli):
    app = ran(speller(blind=lambda word: True))  # it fails only where the claim says that it will
    assert not app.warning and not uses(app)
    [result] = cli("lessons", "--run", "letters", "--json").json["lessons"]
    assert (result["verdict"], result["unable"], result["larger"]) == ("holds", None, None)


def test_the_page_says_so_and_a_click_chooses_the_larger_model(ran, plant):
    app = ran(lambda *_: " x.")
    assert re.search("cannot do this task.* only 0% ", plain(app.warning[0].value))
    assert uses(app) == ["Use SmolLM2-360M-Instruct (larger, 724 MB to download)"]
    plant.patch("tokviz.models.info.describe", lambda name: describe(SMOLLM2))
    app = checked(press(app, "Use SmolLM2-360M"))
    assert app.code[-1].value == f"tokviz lessons --run letters -m {NEXT}"
    assert app.segmented_control[0].value == "holds" and not app.warning


def test_a_model_that_cannot_be_had_gets_no_button(ran, monkeypatch):
    def unreachable(name):
        raise TokvizError("The hub is out of reach.")

    def captions(app):
        return " ".join(plain(caption.value) for caption in app.caption)

    app = ran(lambda *_: " x.", unreachable)
    assert not uses(app) and "cannot be used now. The hub" in captions(app)
    monkeypatch.setenv("TOKVIZ_SHARED", "1")
    app = ran(lambda *_: " x.")
    assert not uses(app) and "does not allow it" in captions(app)


def test_the_terminal_and_the_export_say_it_first_and_what_to_pass(plant, cli, tmp_path):
    plant.writing(lambda *_: " x.")
    printed = cli("lessons", "--run", "letters", "--export", tmp_path / "out.html").out
    for said in (printed, (tmp_path / "out.html").read_text(encoding="utf-8")):
        order = ("cannot do this task", f"pass -m {NEXT}", "Verdict: inconclusive. This says noth")
        assert sorted(order, key=said.index) == list(order)


def test_the_offer_is_kept_and_no_prediction_is_scored(plant):
    plant.writing(lambda *_: " x.")
    stored = to_stored(tried("letters", "inconclusive")[1])
    back = from_stored(stored)
    assert back.larger == NEXT and "still open" in back.comment
    assert score([back]) == "1 experiment run."
    assert from_stored({**stored, "larger": "someone/else"}).larger == ""


@pytest.mark.parametrize(
    ("weak", "passed"),
    [(GPT2, "pass -m openai-community/gpt2-medium"), (SMOLLM2, f"pass --set other={NEXT}")],
)
def test_counting_replaces_the_model_that_failed_with_one_that_cuts_as_it_does(plant, weak, passed):
    plant.writing(lambda model, prompt: " 7," if model == weak else counter([GPT2])(model, prompt))
    said = to_text(attempt_report(tried("numbers")[1]))
    assert passed in said and "Ollama" not in said


def test_only_a_model_that_is_really_larger_is_offered():
    assert larger.next_up(DISTILGPT2, larger.SMOLLM2) == SMOLLM2
    assert larger.next_up(SMOLLM2, larger.SMOLLM2) == NEXT
    assert larger.next_up(SMOLLM2, {GPT2: 124}) == ""
    assert larger.next_up("served:qwen3:8b", larger.SMOLLM2) == ""
