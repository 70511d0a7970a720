"""The Lessons and Term report pages under AppTest."""

import shlex

import pytest

from tests.pages import checked, components, errors, headlines, open_page, plain, press
from tests.support import DISTILBERT, PYTHIA, ROOT
from tokviz.lessons.course import load_course

COURSE = load_course()


def predict_and_run(app, prediction="holds"):
    checked(app.segmented_control[0].set_value(prediction).run())
    return press(app, "Run the experiment")


def verdicts(app):
    return [h.value.split("] ")[-1] for h in app.subheader if h.value.startswith("Verdict")]


def said(app):
    return " ".join(plain(element.value) for element in (*app.markdown, *app.caption))


@pytest.mark.parametrize("lesson", COURSE.lessons.values(), ids=lambda one: one.name)
def test_a_lesson_opens_on_its_claim_and_waits_for_a_prediction(lesson):
    app = open_page("lessons", lesson=lesson.name)
    assert headlines(app) == [f"The claim: {lesson.claim}"] and not errors(app)
    assert (
        not verdicts(press(app, "Run the experiment")) and "Pick a prediction" in app.info[0].value
    )
    assert app.code[-1].value == f"tokviz lessons --run {lesson.name}"


def test_a_student_predicts_runs_and_keeps_the_results():
    app = predict_and_run(open_page("lessons", lesson="filter"))
    assert verdicts(app) == ["partly"] and "You predicted “holds”." in said(app)
    assert not app.segmented_control  # too late to change it
    app = predict_and_run(press(press(app, "Previous"), "Previous"))
    assert verdicts(app) == ["holds"] and "1 of 2 predictions came true" in said(app)
    assert list(app.dataframe[-1].value["Verdict"]) == ["partly", "holds"]


def test_a_link_changes_the_word_and_tokenizer_and_the_command_agrees(cli):
    changes = {"leading-space-words": "tea\n<b>", "leading-space-tokenizer": DISTILBERT}
    app = predict_and_run(open_page("lessons", lesson="13", **changes), "no idea")
    assert verdicts(app) == ["does not hold"] and "You predicted" not in said(app)
    [result] = cli(*shlex.split(app.code[-1].value)[1:], "--json").json["lessons"]
    assert result["finding"] == headlines(app)[1]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["merges", "heads", "gradient", "splits", "capitals"])
def test_look_closer_draws_the_full_pages_view(name):
    query = {"lesson": name, f"{name}-model": PYTHIA}
    app = predict_and_run(open_page("lessons", **query)).run()

    def pictures():
        return len(app.get("plotly_chart")) + len(app.get("bidi_component"))

    before = pictures()
    app = checked(app.toggle[0].set_value(True).run())
    assert pictures() > before and not errors(app)


def test_bad_input_is_explained_and_kept():
    app = open_page("lessons", lesson="heads", **{"heads-word": "a" * 61})
    assert "over the limit of 60" in errors(app)[0]
    assert "a" * 61 in components(app, "editor")[0]["text"]
    app = predict_and_run(open_page("lessons", lesson="filter", **{"filter-word": "a"}))
    assert "no inside" in errors(app)[0] and not verdicts(app)
    assert "no lesson “nothing”" in errors(open_page("lessons", lesson="nothing"))[0]


def test_the_overview_starts_with_what_people_come_for_and_lists_every_lesson():
    app = open_page("lessons")
    cards = [plain(b.label).strip("*") for b in app.button if b.label.startswith("**")]
    assert cards[:4] == [COURSE.find(str(number)).title for number in (16, 17, 18, 19)]
    assert sorted(cards) == sorted(lesson.title for lesson in COURSE.lessons.values())
    assert headlines(press(app, "Frozen merges")) == [f"The claim: {COURSE.find('2').claim}"]


def test_an_old_link_with_no_lesson_still_opens_the_first():
    app = open_page("lessons", **{"position-mode": "filler"})
    assert headlines(app) == [f"The claim: {COURSE.find('1').claim}"]


@pytest.mark.parametrize(
    ("query", "allowed", "reason"),
    [
        ({"lesson": "lookalikes"}, PYTHIA, "distilgpt2, which is not allowed on this server"),
        ({"lesson": "merges"}, PYTHIA, "gpt2, which is not allowed on this server"),
        ({"lesson": "splits", "splits-model": DISTILBERT}, "", "uncased, which cannot do it"),
    ],
)
def test_no_other_model_gives_the_verdict_until_the_student_agrees(
    query, allowed, reason, monkeypatch
):
    monkeypatch.setenv("TOKVIZ_SHARED", "1")
    monkeypatch.setenv("TOKVIZ_ALLOW", allowed)
    app = open_page("lessons", **query)
    assert reason in plain(app.warning[0].value) and not app.segmented_control
    app = press(app, "instead")
    assert app.segmented_control and not app.warning


def test_a_teachers_folder_adds_lessons_and_reports_broken_ones(folder, monkeypatch):
    own = (ROOT / "tests" / "stored" / "lesson-v1.toml").read_text(encoding="utf-8")
    monkeypatch.setenv("TOKVIZ_LESSONS", str(folder(own=own, bad="?")))
    monkeypatch.setenv("TOKVIZ_SHARED", "1")
    app = predict_and_run(open_page("lessons", lesson="own"))
    assert verdicts(app) == ["partly"] and "Kubernetes" in headlines(app)[1]
    assert "bad.toml" in plain(app.warning[0].value)


def test_the_report_leads_with_what_matters_and_puts_fast_sections_first(roomy_model):
    app = open_page("term", term="p\u0430ypal", m=roomy_model, more="version", other=roomy_model)
    titles = [header.value for header in app.header]
    assert titles[0] == "Splits" and titles[-2:] == [
        "Late in a prompt",
        "Another tokenizer version",
    ]
    assert "CYRILLIC" in headlines(app)[0] and not errors(app) and not app.warning
    assert "Still to come" not in said(app)


@pytest.mark.parametrize(("term", "message"), [(" ", "term is empty"), ("a" * 61, "limit of 60")])
def test_an_empty_or_oversized_term_is_explained(term, message):
    app = open_page("term", term=term)
    assert message in errors(app)[0] and not app.header


def test_a_section_that_fails_leaves_the_others_and_its_own_input():
    app = open_page("term", term="tea", m="no such model!", template="No slot")
    warnings = [plain(box.value) for box in app.warning]
    assert "no slot" in warnings[0] and all("needs a model" in one for one in warnings[1:])
    assert len(warnings) == 4 and "No slot" in components(app, "editor")[1]["text"]
