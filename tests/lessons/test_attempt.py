"""The record of an attempt that a student's browser keeps."""

import json
from dataclasses import replace

import pytest

from tests.support import ROOT
from tokviz.base.stats import Estimate
from tokviz.lessons.attempt import attempt_of, from_stored, to_stored
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.course import load_course
from tokviz.lessons.evidence import bars_of, evidence, evidence_json
from tokviz.lessons.page.notebook import STORE
from tokviz.lessons.report import results_report
from tokviz.lessons.runner import changed, run_experiment
from tokviz.render.terminal import to_text

pytestmark = pytest.mark.quick

SAMPLE = json.loads((ROOT / "tests" / "stored" / "lesson-notebook-v1.json").read_bytes())
[RECORD] = [value for key, value in SAMPLE["records"].items() if key.startswith("attempt:")]


def test_an_attempt_comes_back_with_its_verdict_and_figures():
    lesson = changed(load_course().lessons["merges"], "builtin:bpe", {})
    outcome = run_experiment(lesson.experiment, lesson.subject, lesson.inputs)
    back = from_stored(json.loads(json.dumps(to_stored(attempt_of(lesson, outcome, "holds")))))
    assert (back.prediction, back.checks, back.inputs) == ("holds", outcome.checks, lesson.inputs)
    assert evidence_json(back.report) == {**evidence_json(outcome.report), "rows": ()}


def test_figures_in_nats_are_shown_as_factors_and_kept_as_they_were_measured():
    bars = Bars("Nats", [Bar("Up", Estimate(2.303, 0.693, 4.605))], as_factors="Times")
    attempt = replace(from_stored(RECORD), report=evidence("So.", bars))
    back = from_stored(json.loads(json.dumps(to_stored(attempt))))
    assert bars_of(back.report).table().rows == [{"Figure": "Up", "Times": "10 (2 to 100)"}]
    assert evidence_json(back.report)["figures"][0]["value"] == 2.303


def test_a_mixed_verdict_counts_its_parts():
    assert from_stored(RECORD).meaning == "Of the claim's 3 parts, 2 hold and 1 does not hold."


def test_the_stored_sample_opens():
    assert (SAMPLE["store"], SAMPLE["version"]) == (STORE.name, STORE.version)
    text = to_text(results_report([from_stored(RECORD)]))
    assert "Verdict: partly. You predicted “holds”." in text and "After cleaning" in text


@pytest.mark.parametrize("key", RECORD)
def test_a_damaged_record_is_dropped_or_still_reads(key):
    for value in (None, "x", 1e308, [[]], {"a": 1}, ">999999999f"):
        attempt = from_stored({**RECORD, key: value})
        if key in ("experiment", "prediction", "checks", "figures", "style", "time"):
            assert attempt is None
        assert attempt is None or "Verdict: partly" in to_text(results_report([attempt]))
