"""Does training on a term harm other uses of its pieces?"""

from functools import partial

from tokviz.base.phrases import how_likely
from tokviz.base.progress import Progress
from tokviz.features.finetuning.record import BRIEF, Schedule
from tokviz.features.finetuning.report import of_drift
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import LOSS, evidence, link_to, worded
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.text.visible import visible
from tokviz.tokens.tokenization import tokenize


def run(setup: Setup, progress: Progress) -> Outcome:
    """Train a private copy, and judge all the pieces together, not the worst one."""
    from tokviz.features.finetuning.drift import measure_drift

    word, model = setup["word"], setup.subject
    result = measure_drift(word, model, Schedule(steps=int(setup["steps"])), progress=progress)
    statement = "Other text with these pieces suffers more than unrelated text does"
    # Unrelated text that gets easier does not make the other uses any worse.
    harm = result.excess if result.control.change.value > 0 else result.uses.change
    check = verdicts.by_margin(statement, harm, verdicts.NATS, verdicts.FACTOR)
    harms = worded(
        check,
        holds="harms",
        partly="slightly harms",
        fails="does no special harm to",
        unsure="may or may not harm",
    )
    headline = (
        f"Training on “{word}” {harms} other text that uses its pieces. There, the model now finds "
        f"the right next token {how_likely(result.uses.change.value)}. In unrelated text, it finds "
        f"it {how_likely(result.control.change.value)}."
    )
    if result.learned.change.high >= 0:
        headline = f"The model did not learn “{word}”, so this shows nothing. Give it more steps."
        check = verdicts.untestable(statement, headline)
    labels = [visible(piece.label, spaces=True) for piece in result.pieces]
    pieces = list(zip(labels, result.pieces, strict=True))
    report = evidence(
        headline,
        Bars(
            "Rise in surprise (nats)",
            [
                Bar("After any piece", result.uses.change),
                *(Bar(f"After {label}", piece.curve.change) for label, piece in pieces),
                Bar("Unrelated text", result.control.change, control=True),
            ],
            as_factors="Times less likely after training (1 is no change)",
        ),
        tokens={word: tokenize(f" {word}", model)},
        rows=[
            {
                "Piece": label,
                "Example": piece.uses[0].lead + piece.uses[0].follows,
                "Loss before": piece.curve.before,
                "Loss after": piece.curve.after,
                "Unrelated, before": piece.control.before,
                "Unrelated, after": piece.control.after,
            }
            for label, piece in pieces
        ],
        key=LOSS,
        link=link_to("finetuning", tab="drift", term=word, m=model),
    )
    closer = [partial(of_drift, result)]
    return Outcome(result.uses.change.value, result.control.change.value, [check], report, closer)


EXPERIMENT = Experiment(
    run,
    plan="Train a private copy of the model on the term. Then see how well it predicts what "
    "follows each piece in other text. For comparison, do the same on text without the pieces.",
    method=f"Training uses AdamW, with a learning rate of {BRIEF.rate:g}, on sentences with the "
    "term. Before and after, we read the probability of the token that really follows a piece. The "
    "verdict takes all pieces together, so that the worst is not picked afterwards. Ranges are "
    f"over the uses. {verdicts.FACTOR_MATTERS} If the term itself is not learned, nothing is "
    "concluded.",
    rules=[verdicts.BY_MARGIN],
    fields=[Field("word", "Term"), Field("steps", "Training steps", "number", str(BRIEF.steps))],
    kinds=("causal",),
    seconds=40,
)
