"""A verdict follows the result: other words and models give other verdicts."""

import pickle

import pytest

from tests.support import DISTILBERT, DISTILGPT2, FLAN_T5, GPT2, PYTHIA, SMOLLM2
from tokviz.files.tables import DataFile
from tokviz.lessons.course import load_course
from tokviz.lessons.evidence import evidence_json
from tokviz.lessons.experiments.numbers import NumberMap, cuts_of
from tokviz.lessons.runner import changed, run_experiment
from tokviz.tokens.loading import load_tokenizer

LESSONS = load_course().lessons


def run(name, subject=None, data=None, **inputs):
    lesson = changed(LESSONS[name], subject, inputs)
    outcome = run_experiment(lesson.experiment, lesson.subject, lesson.inputs, data)
    return pickle.loads(pickle.dumps(outcome))  # as it comes back from a worker


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "subject", "inputs", "verdict"),
    [
        ("leading-space", DISTILBERT, {}, "does not hold"),
        ("leading-space", GPT2, {"words": "label\nCOVID-19"}, "partly"),
        ("leading-space", DISTILBERT, {"words": "\u200d"}, "inconclusive"),
        ("merges", GPT2, {"word": "because", "other": "becuase"}, "holds"),
        ("merges", DISTILBERT, {"word": "Paris", "other": "PARIS"}, "does not hold"),
        ("lookalikes", None, {"pairs": "a | \u0430"}, "holds"),
        ("capitals", DISTILBERT, {"spellings": "iPhone\nIPHONE"}, "does not hold"),
        ("version", None, {"other": GPT2}, "does not hold"),
        ("position", PYTHIA, {"word": "table", "far": "100"}, "inconclusive"),
        ("heads", PYTHIA, {"word": "table"}, "inconclusive"),
        ("gradient", PYTHIA, {"word": "table"}, "inconclusive"),
        ("gradient", SMOLLM2, {}, "partly"),  # a quarter on average, but far from evenly
        ("preprocessing", None, {"steps": "nfc", "rows": "10"}, "inconclusive"),
    ],
)
def test_another_word_or_model_gives_another_verdict(name, subject, inputs, verdict):
    assert run(name, subject, **inputs).verdict == verdict


def test_a_language_that_the_tokenizer_cannot_spell_gets_no_price():
    shown = evidence_json(run("price", DISTILBERT, languages="Thai\nSwahili").report)
    assert "in Swahili" in shown["finding"] and shown["notes"][-1].endswith("text: Thai.")


def test_the_map_of_numbers_has_each_ones_cut():
    cuts = cuts_of(load_tokenizer(GPT2))
    [cells, *legend] = NumberMap(cuts)().data
    assert (cells.text[76][69], cells.text[76][70]) == ("7|669", "76|70")
    assert cells.z[76][69] != cells.z[76][70] and legend[0].name.endswith("(4,680)")
    assert set(cuts_of(load_tokenizer(SMOLLM2))[1000:]) == {(1, 1, 1, 1)}


def test_bert_drops_the_joiner_so_a_filter_on_ids_catches_it():
    checks = run("filter", DISTILBERT).checks
    assert [check.verdict for check in checks] == ["holds", "does not hold", "does not hold"]


def test_the_same_ids_are_the_same_embedding():
    assert run("lookalikes", DISTILBERT, pairs="Tea | tea").measured == pytest.approx(1)


@pytest.mark.slow
def test_a_short_context_brings_the_far_position_in_and_says_so():
    shown = evidence_json(run("position", DISTILBERT, word="$AAPL").report)
    assert "instead of 1,000" in shown["notes"][-1] and "to 1,000" not in shown["finding"]


@pytest.mark.slow
def test_ids_that_the_model_lacks_are_counted():
    report = run("version", other="FacebookAI/xlm-roberta-base").report
    assert "would crash" in evidence_json(report)["notes"][0]


def test_a_teachers_rows_are_used_and_a_guessing_classifier_is_not_judged():
    rows = "text;label\n" + "".join(f"The Same Words;{n % 2}\n" for n in range(12))
    data = DataFile(rows.encode(), "mine.csv")
    outcome = run("preprocessing", FLAN_T5, data, labels="0=negative,1=positive", steps="lowercase")
    assert outcome.control == 0.5 and "no better than a guess" in outcome.unable
    assert outcome.larger == "google/flan-t5-base"
    assert "12 of the 12 rows of mine.csv" in evidence_json(outcome.report)["notes"][0]


def test_scored_ids_and_states_match_plain_transformers():
    import torch
    from transformers import AutoModelForCausalLM

    from tokviz.lessons.passes import mean_states, score_sequences

    lead, body = [464, 3290], [739, 5646, 13]
    network = AutoModelForCausalLM.from_pretrained(DISTILGPT2).eval()
    with torch.no_grad():
        plain = network(torch.tensor([[50256, *lead, *body]]), output_hidden_states=True)
    log_probs = plain.logits[0].log_softmax(-1)
    written, following = score_sequences(DISTILGPT2, [([40], [716]), (lead, body)])
    assert written[1] == pytest.approx(float(log_probs[[2, 3, 4], body].sum()), abs=1e-3)
    assert following[1] == pytest.approx(log_probs[-1].exp().numpy(), abs=1e-4)
    states = mean_states(DISTILGPT2, [([40] * 9, [0]), ([*lead, *body], [2, 3])])[1]
    expected = torch.stack([layer[0, 3:5].mean(0) for layer in plain.hidden_states])
    assert states == pytest.approx(expected.numpy(), abs=1e-2)
