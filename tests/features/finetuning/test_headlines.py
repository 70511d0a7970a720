"""Each headline finds nothing where there is nothing, and finds what was planted."""

from dataclasses import replace

import pytest
import torch

from tokviz.base.errors import TokvizError
from tokviz.features.finetuning import gradient, report, training
from tokviz.features.finetuning.drift import measure_drift
from tokviz.features.finetuning.new_tokens import add_tokens
from tokviz.features.finetuning.record import Schedule
from tokviz.features.finetuning.report import of_gradients
from tokviz.features.finetuning.savings import count_savings
from tokviz.lessons.experiment import Setup
from tokviz.lessons.experiments import EXPERIMENTS
from tokviz.render.report import Chart, walk
from tokviz.tokens.loading import load_tokenizer

HOLDS, FAILS = "holds", "does not hold"
UNTRAINED = Schedule(0)


def changed(by):
    return training.curve(Schedule(1), [[4.0, 5.0, 6.0], [4.0 + by, 5.001 + by, 5.999 + by]])


@pytest.mark.parametrize(
    ("reading", "both", "verdicts"),
    [(1, 1, [FAILS, FAILS]), (0.25, 0.25, [HOLDS] * 4), (0.25, 1, [HOLDS, HOLDS, FAILS])],
    ids=["neither is shared", "both are shared", "only reading is shared"],
)
def test_each_share_of_the_gradient_gets_its_own_verdict(
    tiny, monkeypatch, reading, both, verdicts
):
    def planted(model, example, ids):
        norms = [100 * both, 20 * reading, 90] if len(ids) > 1 else [100, 20, 90]
        return torch.tensor([norms] * len(ids), dtype=torch.float32)

    monkeypatch.setattr(gradient, "row_gradients", planted)
    outcome = EXPERIMENTS["gradient"].run(Setup(tiny, {"word": "COVID-19"}), lambda *_: None)
    assert [check.verdict for check in outcome.checks] == verdicts
    page = outcome.closer[0]()
    assert page.headline == outcome.report.headline
    assert f"from reading, it is {reading:.0%}." in page.headline
    assert f"average piece of “COVID-19” {both:.0%} as hard" in page.headline
    charts = [block.build().data for block in walk(page) if isinstance(block, Chart)]
    drawn = [pieces.y[0] / added.y[0] for pieces, added, _ in charts]
    assert drawn == pytest.approx([reading, both], abs=0.01)


def test_a_term_of_one_token_gets_all_that_its_own_copy_gets(tiny):
    said = of_gradients(gradient.compare_gradients("bread", tiny, UNTRAINED)).headline
    assert "nothing is shared" in said and said.count("100%") == 2


def test_an_average_that_hides_uneven_pieces_gets_their_range(little, monkeypatch):
    def planted(model, example, ids):
        reading = [2, *[20] * (len(ids) - 1)] if len(ids) > 1 else [20]
        return torch.tensor([[100, one, 90] for one in reading], dtype=torch.float32)

    monkeypatch.setattr(gradient, "row_gradients", planted)
    said = report.gradient_headline(gradient.compare_gradients("COVID-19", little, UNTRAINED))
    assert "100% as hard as it would push one whole token. " in said
    assert "(the pieces range from 10% to 100%). Shared evenly" in said


def test_a_term_that_is_never_read_gets_a_message(little):
    frames = "\n".join(f"{name} likes {{term}}" for name in ("Ann", "Bob", "Cy", "Di"))
    with pytest.raises(TokvizError, match="Put a word or a full stop after it"):
        gradient.compare_gradients("COVID-19", little, UNTRAINED, frames)


def test_learning_is_reported_only_when_there_was_some(little):
    still, learned = (
        report.learning_headline(gradient.compare_gradients("COVID-19", little, Schedule(3, rate)))
        for rate in (1e-12, 0.01)
    )
    still, learned = (said.partition("Next to")[0] for said in (still, learned))
    assert still.count("just as likely") == 2 and learned.count("times more likely") == 2


def test_pieces_that_gain_most_and_still_trail_are_said_to_trail(little):
    result = gradient.compare_gradients("COVID-19", little, UNTRAINED)
    falling = training.curve(Schedule(1), [[9.0, 9.0], [6.0, 6.0]])
    level = training.curve(Schedule(1), [[5.0, 5.0], [5.0, 5.0]])
    forms = {
        "pieces": replace(result.pieces, curve=falling),
        "added": replace(result.added, curve=level),
    }
    said = report.learning_headline(replace(result, **forms))
    assert "20 times more likely when it is in pieces, and just as likely when" in said
    assert said.endswith("start 55 times less likely and end 2.7 times less likely.")


def test_drift_names_no_piece_without_harm_and_every_piece_that_ties_for_the_most(little):
    result = measure_drift("$AAPL", little, UNTRAINED)
    assert "no clear harm" in report.drift_headline(result)
    harms = [2, 1, 2]
    pieces = [
        replace(result.pieces[0], label=label, curve=changed(harm), control=changed(0))
        for label, harm in zip("abc", harms, strict=True)
    ]
    said = report.drift_headline(replace(result, pieces=tuple(pieces)))
    assert "“a” in other text 7.4 times less likely and what follows “c”" in said
    assert "“b”" not in said and said.endswith("unrelated text just as likely.")


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("a a a a", "still takes 4 tokens."),
        ("a COVID-19", "takes 2 tokens instead of 5: 60% fewer."),
        (" a" * 1000 + " COVID-19", "under 1% fewer."),
    ],
    ids=range(3),
)
def test_only_a_term_in_the_text_saves_tokens(tiny, text, ending):
    saved = count_savings(["COVID-19"], text, load_tokenizer(tiny))
    assert report.savings_headline(saved).endswith(ending)


def test_new_rows_disturb_text_and_are_flagged_only_where_that_was_planted(little):
    result = add_tokens(["COVID-19"], "TurboIN", little, UNTRAINED, starts=["mean"])
    assert "unrelated text just as likely" in report.starts_headline(result)
    assert report.glitch_headline(result).startswith("Training never saw “TurboIN”.")
    [run] = result.runs
    worse = replace(result.untouched, value=run.unrelated.before - 2)
    assert "7.4 times less likely" in report.starts_headline(replace(result, untouched=worse))
    for suspect, verdict in ((False, "does not flag it"), (True, "flags it")):
        rows = (*run.rows[:-1], replace(run.rows[-1], suspect=suspect))
        assert verdict in report.glitch_headline(replace(result, runs=(replace(run, rows=rows),)))
