"""Do a term's pieces share out the gradient that one token would get?"""

from functools import partial

from tokviz.base.progress import Progress
from tokviz.base.stats import Estimate
from tokviz.features.finetuning.record import Schedule
from tokviz.features.finetuning.report import gradient_headline, of_gradients, pushes_note
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import evidence, link_to
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.text.visible import visible
from tokviz.tokens.tokenization import tokenize


def run(setup: Setup, progress: Progress) -> Outcome:
    """Take the gradients of the pieces' rows, and of one added row, with no training."""
    from tokviz.features.finetuning.gradient import compare_gradients

    word, model = setup["word"], setup.subject
    result = compare_gradients(word, model, Schedule(steps=0), progress=progress)
    pieces, added = result.pieces, result.added
    checks = [
        *_judge("From reading the term", result.reading_ratio, result.reading_shares),
        *_judge("From reading and predicting it together", result.ratio, result.shares),
    ]
    named = [
        *((visible(row.label, spaces=True), row) for row in pieces.rows),
        ("One added token", added.rows[0]),
    ]
    report = evidence(
        gradient_headline(result),
        Bars(
            "Size of the training push (gradient)",
            [
                Bar("Reading: average piece", pieces.as_input),
                Bar("Reading: as one token", added.as_input, control=True),
                Bar("Both: average piece", pieces.norm),
                Bar("Both: as one token", added.norm, control=True),
            ],
            ".1f",
        ),
        tokens={word: tokenize(f" {word}", model)},
        notes=[pushes_note(result)],
        rows=[
            {
                "Row": label,
                "Gradient": row.norm.value,
                "From reading it": row.as_input.value,
                "From predicting it": row.as_output,
            }
            for label, row in named
        ],
        link=link_to("finetuning", tab="gradient", term=word, m=model),
    )
    closer = [partial(of_gradients, result)]
    return Outcome(pieces.norm.value, added.norm.value, checks, report, closer)


def _judge(source: str, average: Estimate, shares: list[float]) -> list[verdicts.Check]:
    """The pieces' average share, and then each piece's: a mean can be even when no piece is."""
    even = 1 / len(shares)
    statement = f"{source}, the average piece gets {even:.0%} of the push that one token would"
    if len(shares) == 1:
        return [verdicts.untestable(statement, "The term is one token here: nothing is shared.")]
    check = verdicts.by_scale(statement, average, verdicts.exact(1), verdicts.exact(even), ".0%")
    if check.verdict != verdicts.HOLDS:
        return [check]
    near = [even / 2 <= share <= even * 2 for share in shares]
    each = f"{source}, no piece gets under half of that share, or over twice it"
    return [check, verdicts.by_cases(each, near, "pieces")]


EXPERIMENT = Experiment(
    run,
    plan="Measure how hard training pushes each piece's row of numbers. A token is pushed when the "
    "model reads it, and when the model predicts it. For comparison, add the whole term as one "
    "token, and measure its push in the same sentences.",
    method="A private copy of the model reads six sentences with the term. A row's **gradient** is "
    "the push that training would give it, to make the sentence more likely; its size is its "
    "length as a vector. It comes from reading the token and from predicting it, so the claim is "
    "judged twice: on reading alone, and on both. With no effect, each piece would get a whole "
    "token's push; by the claim, it gets an even share. If the average piece is near that share, "
    "each piece is checked too. Ranges are over the sentences.",
    rules=[verdicts.BY_SCALE],
    fields=[Field("word", "Term")],
    kinds=("causal",),
    seconds=15,
)
