"""Every lesson on real models: after `prefetch`, with no network, as on a shared server."""

import pytest

from tokviz.cli.main import main
from tokviz.lessons.course import load_course
from tokviz.lessons.runner import downloads

pytestmark = pytest.mark.slow

LESSONS = load_course().lessons
VERDICTS = {
    "position": "partly",
    "merges": "partly",
    "heads": "partly",
    "gradient": "partly",
    "lookalikes": "does not hold",
    "splits": "does not hold",
    "languages": "inconclusive",
    "capitals": "holds",
    "filter": "partly",
    "drift": "holds",
    "template": "partly",
    "version": "holds",
    "leading-space": "holds",
    "preprocessing": "inconclusive",
    "glitch": "holds",
    "letters": "partly",
    "numbers": "holds",
    "price": "holds",
    "assembly": "holds",
}


@pytest.fixture(scope="module")
def results(offline):
    models = {lesson.subject for lesson in LESSONS.values() if lesson.test.kinds}
    others = {name for one in LESSONS.values() for name in downloads(one) or [one.subject]}
    assert main(["prefetch", *models]) == main(["prefetch", "--no-weights", *others]) == 0
    status, printed, errors = offline("lessons", "--run", "all", TOKVIZ_SHARED="1")
    assert status == 0, errors
    return {lesson["name"]: lesson for lesson in printed["lessons"]}


def figures(result):
    return {figure["label"]: figure["value"] for figure in result["figures"]}


@pytest.mark.parametrize("name", LESSONS)
def test_each_lesson_gives_its_verdict_beside_a_control(results, name):
    result = results[name]
    assert result["claim"] == LESSONS[name].claim
    assert result.get("model", result.get("tokenizer")) == LESSONS[name].subject
    assert result["verdict"] == VERDICTS[name]
    assert isinstance(result["measured"], float) and isinstance(result["control"], float)
    assert {figure["control"] for figure in result["figures"]} == {True, False}
    assert result["checks"] and result["rows"] and "nan" not in result["finding"].split()


def test_only_one_shipped_model_fails_its_task_and_a_larger_one_is_named(results):
    offers = {name: result["larger"] for name, result in results.items() if result["unable"]}
    assert offers == {"languages": "FacebookAI/xlm-roberta-base"}


def test_a_shift_moves_whole_words_at_least_as_much_as_the_term(results):
    result = results["position"]
    assert "position 10 to 1,000" in result["finding"]
    assert [check["verdict"] for check in result["checks"]] == ["holds", "does not hold"]


def test_the_hyphen_and_not_the_merges_makes_e_commerce_dearer(results):
    result = results["merges"]
    assert result["rows"][0]["First spelling"] == "ec | om | merce"
    assert result["measured"] == 0.75 < result["control"]


def test_pieces_differ_in_their_heads_more_than_one_piece_does_from_itself(results):
    assert 0 < results["heads"]["control"] < results["heads"]["measured"] < 1


def test_the_gradient_is_quartered_in_reading_and_not_with_predicting(results):
    result = results["gradient"]
    assert [check["verdict"] for check in result["checks"]] == ["holds", "partly", "does not hold"]
    assert len(result["rows"]) == 4 + 1
    assert result["measured"] == pytest.approx(result["control"], rel=0.15)


def test_look_alikes_are_related(results):
    result = results["lookalikes"]
    assert result["verdict"] == "does not hold"
    assert all(row["First ids"] != row["Second ids"] for row in result["rows"])


def test_other_splits_are_read_better_than_unrelated_pieces_and_seldom_written(results):
    usual, *others = results["splits"]["rows"]
    assert len(others) == 8
    assert results["splits"]["control"] < results["splits"]["measured"] < 1
    assert all(row["Log-probability"] < usual["Log-probability"] for row in others)


def test_a_shared_word_is_nearer_its_english_meaning_and_every_layer_is_given(results):
    found = figures(results["languages"])
    assert found["pain and ache"] > found["pain and bread"]
    assert len(results["languages"]["rows"]) == 3 * 13


def test_only_cleaning_stops_the_joiner(results):
    assert list(figures(results["filter"]).values()) == [1, 1, 0, 0]
    assert results["filter"]["verdict"] == "partly"


def test_training_on_a_ticker_harms_prices(results):
    prices = results["drift"]["rows"][0]
    assert prices["Loss after"] > prices["Loss before"] + 2
    assert prices["Unrelated, after"] == pytest.approx(prices["Unrelated, before"], abs=0.5)


def test_a_space_changes_the_ids_and_moves_the_answers_a_little(results):
    result = results["template"]
    assert result["checks"][0]["verdict"] == "holds"
    assert 0 < result["measured"] < result["control"]


def test_mismatched_ids_spell_other_text(results):
    result = results["version"]
    assert result["measured"] > 2 * result["control"]
    assert all(row["Sent"] != row["What the model reads"] for row in result["rows"])


def test_upper_case_costs_accuracy(results):
    result = results["preprocessing"]
    assert result["control"] > 0.8 and result["checks"][1]["verdict"] == "holds"
