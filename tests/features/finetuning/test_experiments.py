import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from tests.support import DISTILGPT2, PYTHIA
from tokviz import load_tokenizer
from tokviz.base.progress import Cancelled
from tokviz.features.finetuning import report, training
from tokviz.features.finetuning.drift import measure_drift
from tokviz.features.finetuning.gradient import compare_gradients, row_gradients
from tokviz.features.finetuning.new_tokens import add_tokens
from tokviz.features.finetuning.record import Schedule
from tokviz.features.finetuning.sentences import read_term
from tokviz.features.finetuning.training import add_rows, matrices
from tokviz.models.loading import load_model, private_copy

SHORT = Schedule(steps=3, rate=1e-3)
EXPERIMENTS = {
    "gradient": lambda model, schedule, **more: compare_gradients("$AAPL", model, schedule, **more),
    "drift": lambda model, schedule, **more: measure_drift("$AAPL", model, schedule, **more),
    "adding": lambda model, schedule, **more: add_tokens(["$AAPL"], "x9z", model, schedule, **more),
}


def plain_network(name):
    return AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, local_files_only=True)


@pytest.mark.slow
def test_four_pieces_share_the_gradient_from_reading_and_not_that_from_predicting():
    result = compare_gradients("COVID-19", DISTILGPT2, Schedule(steps=0))
    assert [row.label for row in result.pieces.rows] == [" CO", "VID", "-", "19"]
    for row in (*result.pieces.rows, *result.added.rows):
        assert 125 < row.norm.value < 165
    assert result.even_share == 0.25
    assert 0.9 < result.ratio.low < result.ratio.high < 1.1
    assert 0.15 < result.reading_ratio.low < result.reading_ratio.high < 0.3
    said = report.gradient_headline(result)
    assert re.search(
        r"average piece .* 96% as hard .* from reading, it is 22%.* would be 25%", said
    )


@pytest.mark.slow
def test_a_model_that_knows_the_term_treats_its_pieces_unevenly_and_the_finding_says_so():
    result = compare_gradients("COVID-19", PYTHIA, Schedule(steps=0))
    first, *_, last = result.pieces.rows
    assert first.norm.value == pytest.approx(result.added.rows[0].norm.value, rel=0.2)
    assert last.norm.value < first.norm.value / 10
    said = report.gradient_headline(result)
    assert re.search(r"one whole token \(the pieces range from \d% to \d{2,3}%\)", said)


@pytest.mark.parametrize(
    ("uses", "control", "harm"), [(-0.1, -0.5, False), (1, 1, False), (1, 0, True)]
)
def test_harm_needs_a_loss_that_rose_and_by_more_than_its_control(tiny, uses, control, harm):
    def changed(by):
        return training.curve(Schedule(1), [[4.0, 5.0], [4.0 + by, 5.01 + by]])

    result = measure_drift("$AAPL", tiny, Schedule(0))
    piece = replace(result.worst[0], curve=changed(uses), control=changed(control))
    assert ("no clear harm" not in report.drift_headline(replace(result, pieces=(piece,)))) == harm


@pytest.mark.slow
def test_training_on_a_ticker_harms_prices_and_spares_unrelated_text():
    result = measure_drift("$AAPL", DISTILGPT2)
    [dollar] = result.worst
    assert (dollar.label, {use.source for use in dollar.uses}) == (" $", {"sample"})
    assert dollar.curve.change.low > 4
    assert abs(dollar.control.change.value) < 0.3
    assert dollar.pull[0] < 0.01 < 0.5 < dollar.pull[1]
    assert {use.source for use in result.pieces[2].uses} == {"model"}
    assert result.excess.low > 0
    assert result.learned.after < result.learned.before / 4
    assert "what follows “$” in other text" in report.drift_headline(result)


@pytest.mark.slow
def test_random_rows_wreck_gpt2_and_mean_rows_look_untrained():
    result = add_tokens(["COVID-19"], "TurboIN", DISTILGPT2, Schedule(steps=1))
    random, mean = result.runs
    assert (result.rows_before, result.rows_after) == (50_257, 50_259)
    assert random.taken[0] > 0.99
    assert random.unrelated.before > 5 * result.untouched.value
    assert mean.unrelated.before == pytest.approx(result.untouched.value, abs=1e-3)
    assert [row.seen for row in mean.rows] == [3, 1]
    assert (random.rows[-1].suspect, mean.rows[-1].suspect) == (False, True)
    said = report.glitch_headline(result)
    assert "does not flag it if the new tokens start as random numbers" in said
    assert "flags it if the new tokens start as the average token" in said


@pytest.mark.parametrize("tied", [True, False])
def test_row_gradients_equal_a_plain_backward_pass(tiny, tied):
    name = tiny if tied else PYTHIA
    term = read_term("COVID-19", load_tokenizer(name))
    ids, example = list(term.pieces), term.training[0]
    with private_copy(name) as copy:
        ours = row_gradients(copy, example, ids)
        assert len(matrices(copy)) == 2 - tied
        inputs = torch.tensor([[*copy.start_ids, *example.ids]])
    network = plain_network(name)
    (network(inputs, labels=inputs).loss * len(example.ids)).backward()
    weights = {network.get_input_embeddings().weight, network.get_output_embeddings().weight}
    theirs = torch.cat([weight.grad[ids] for weight in weights], dim=1).norm(dim=1)
    assert ours[:, 0].tolist() == pytest.approx(theirs.tolist(), rel=1e-2)


def test_training_equals_a_plain_transformers_loop(tiny):
    steps = training.batches(read_term("$AAPL", load_tokenizer(tiny)).training, SHORT)
    with private_copy(tiny) as copy:
        assert list(training.train(copy, steps, SHORT, lambda *_: None, "")) == [0, 1, 2, 3]
    network = plain_network(tiny)
    optimizer = torch.optim.AdamW(network.parameters(), lr=SHORT.rate)
    for batch in steps:
        ids, mask = copy.pad([[*copy.start_ids, *example.ids] for example in batch])
        network(ids, attention_mask=mask, labels=ids.masked_fill(mask == 0, -100)).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    ours, before = matrices(copy)[0], matrices(load_model(tiny))[0]
    assert (ours - before).abs().max() > 1e-3
    assert (ours - network.get_input_embeddings().weight).abs().max() < 2e-5


def test_a_padded_matrix_lends_its_spare_rows_and_both_sides_are_filled():
    with private_copy(PYTHIA) as copy:
        [new] = add_rows(copy, [(100, 200)], "pieces", seed=0)
    assert new == 50_277
    for matrix in matrices(copy):
        assert len(matrix) == 50_304
        assert torch.allclose(matrix[new], (matrix[100] + matrix[200]) / 2)


@pytest.mark.parametrize("run", EXPERIMENTS.values(), ids=EXPERIMENTS)
def test_a_run_repeats_reports_progress_and_leaves_the_shared_model_alone(tiny, run):
    shared, reports = load_model(tiny), []
    before = {name: value.clone() for name, value in shared.network.state_dict().items()}
    first = run(tiny, SHORT, progress=lambda done, message, partial=None: reports.append(done))
    assert first == run(tiny, SHORT)
    assert len(reports) > SHORT.steps
    assert np.diff(reports).min() > -1e-9
    assert all(torch.equal(before[name], v) for name, v in shared.network.state_dict().items())
    assert all(p.grad is None and not p.requires_grad for p in shared.network.parameters())
    assert shared.tokenizer.size == len(matrices(shared)[0])


def test_a_run_can_be_left_midway_and_another_seed_differs(tiny):
    def leave(done, message, partial=None):
        if "step 2" in message:
            raise Cancelled

    with pytest.raises(Cancelled):
        measure_drift("$AAPL", tiny, SHORT, progress=leave)
    first, second = (measure_drift("$AAPL", tiny, Schedule(1, seed=seed)) for seed in (0, 1))
    assert first.learned != second.learned


def test_your_own_uses_come_first_and_lines_with_the_term_are_left_out(tiny):
    others = "Tea is $2 here.\r\n\r\nBuy $AAPL for $9 now.\r\nIt was $4 or $5."
    result = measure_drift("$AAPL", tiny, Schedule(0), others=others)
    assert [(use.lead, use.follows, use.source) for use in result.pieces[0].uses] == [
        ("Tea is $", "2", "yours"),
        ("It was $", "4", "yours"),
        ("It was $4 or $", "5", "yours"),
    ]
    assert "no clear harm" in report.drift_headline(result)


@pytest.mark.parametrize("term", ["the", "🤖", "ha-ha-ha", "a b", "<|endoftext|>", "."])
def test_odd_terms_give_finite_results(tiny, term):
    once = Schedule(1)
    assert np.isfinite(compare_gradients(term, tiny, once).ratio.value)
    assert np.isfinite(measure_drift(term, tiny, once).excess.value)
