"""Do a term's pieces share out the gradient that one token would get?"""

from functools import partial

from tokviz.base.progress import Progress
from tokviz.features.finetuning.record import Schedule
from tokviz.features.finetuning.report import of_gradients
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
    pieces, [added] = result.pieces.rows, result.added.rows
    statement = f"Each piece gets {result.even_share:.0%} of one token's gradient"
    check = verdicts.by_scale(
        statement, result.ratio, verdicts.exact(1), verdicts.exact(result.even_share)
    )
    if len(pieces) == 1:
        check = verdicts.untestable(statement, "The term is one token here: nothing is shared.")
    checks = [check]
    if check.verdict == verdicts.HOLDS:  # a mean can be an even share when no piece has one
        shares = [row.norm.value / added.norm.value / result.even_share for row in pieces]
        near = [1 / 2 <= share <= 2 for share in shares]
        checks.append(verdicts.by_cases("Every piece is within 2× of that share", near, "pieces"))
    named = [
        *((visible(row.label, spaces=True), row) for row in pieces),
        ("One added token", added),
    ]
    report = evidence(
        of_gradients(result).headline,
        Bars(
            "Size of the row's gradient",
            [Bar(label, row.norm, control=row is added) for label, row in named],
            ".1f",
        ),
        tokens={word: tokenize(f" {word}", model)},
        rows=[
            {
                "Row": label,
                "Gradient": row.norm.value,
                "From reading it": row.as_input,
                "From predicting it": row.as_output,
            }
            for label, row in named
        ],
        link=link_to("finetuning", tab="gradient", term=word, m=model),
    )
    measured = sum(row.norm.value for row in pieces) / len(pieces)
    return Outcome(measured, added.norm.value, checks, report, [partial(of_gradients, result)])


EXPERIMENT = Experiment(
    run,
    plan="Measure the gradient that reaches each piece's embedding row. The control is the same "
    "term as one added token, in the same sentences.",
    method="A private copy of the model reads six sentences with the term, and the loss is summed "
    "over each. A row's gradient is the push that training would give it; its size is the norm. "
    "The scale runs from a whole token's gradient for every piece to an even share of it. "
    "If the pieces' mean is near that share, each piece is checked too. Intervals are over the "
    "sentences.",
    rules=[verdicts.BY_SCALE],
    fields=[Field("word", "Term")],
    kinds=("causal",),
    seconds=15,
)
