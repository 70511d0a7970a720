"""Does a classifier lose accuracy on text that is prepared unlike its training text?"""

from collections import Counter
from dataclasses import replace

from tokviz.base import stats
from tokviz.base.progress import Progress, part
from tokviz.features.corpus.steps import STEPS
from tokviz.lessons import larger, verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import evidence, link_to, worded
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.lessons.labelled import labelled_rows, only_guessing, row_fields
from tokviz.models.classifier import KINDS, Scores, classify
from tokviz.prompts.labelled_rows import Examples
from tokviz.tokens.tokenization import tokenize

TEMPLATE = "Review: {text}\nIs this review positive or negative?"


def run(setup: Setup, progress: Progress) -> Outcome:
    """Classify the rows as they are written, then after each step."""
    model, template, steps = setup.subject, setup["template"], setup.lines("steps")
    examples, source = labelled_rows(setup, template)
    served = {"As written": examples} | {STEPS[s].title: _through(examples, s) for s in steps}
    results = {
        title: classify(
            model, [template], rows, part(progress, i / len(served), (i + 1) / len(served))
        )[0]
        for i, (title, rows) in enumerate(served.items())
    }
    (_, control), *changed = results.items()
    checks = []
    said = [f"The model gets {control.accuracy.value:.0%} right on the text as written."]
    for title, result in changed:
        statement = f"With “{title}”, it gets fewer right"
        if served[title].rows == examples.rows:
            checks.append(verdicts.untestable(statement, "This step changes none of the rows."))
            said.append(f"“{title}” changes none of the rows.")
        else:
            cost = stats.paired(control.correct, result.correct)
            checks.append(verdicts.by_margin(statement, cost, verdicts.POINTS, ".1%"))
            does = worded(
                checks[-1],
                holds="makes it worse",
                partly="makes it slightly worse",
                fails="does no harm that matters",
                unsure="may or may not do harm",
            )
            said.append(f"“{title}” {does}: {result.accuracy.value:.0%} right.")
    if unable := only_guessing(model, control.accuracy, examples):
        checks = verdicts.unjudged(checks)
    first = {title: str(next(iter(rows.rows[0].values()))) for title, rows in served.items()}
    report = evidence(
        unable or " ".join(said),
        Bars(
            "Right answers",
            [Bar(title, r.accuracy, control=r is control) for title, r in results.items()],
            ".0%",
        ),
        tokens={title: tokenize(text[:80], model) for title, text in list(first.items())[:6]},
        rows=[
            {
                "Text": title,
                "Accuracy": result.accuracy.value,
                **dict(zip(("Turned wrong", "Turned right"), _flips(control, result), strict=True)),
            }
            for title, result in results.items()
        ],
        notes=[source],
        link=link_to("corpus", task="skew", t=model),
    )
    measured = sum(result.accuracy.value for _, result in changed) / len(changed)
    return Outcome(measured, control.accuracy.value, checks, report, unable=unable)


def _through(examples: Examples, step: str) -> Examples:
    apply = STEPS[step].apply
    rows = ({slot: apply(str(value)) for slot, value in row.items()} for row in examples.rows)
    return replace(examples, rows=tuple(rows))


def _flips(before: Scores, after: Scores) -> tuple[int, int]:
    pairs = Counter(zip(before.correct, after.correct, strict=True))
    return pairs[True, False], pairs[False, True]


EXPERIMENT = Experiment(
    run,
    plan="Change some reviews with each step, and have the model say whether they are positive or "
    "negative. For comparison, give it the same reviews as they were written.",
    method="The model's likelier answer is its label. The cost of a step is the share of rows that "
    f"turn wrong minus the share that turn right. {verdicts.POINTS_MATTER} A model that does not "
    "beat always giving the commonest label has nothing to lose, and is not judged. The example "
    "reviews are model-written and model-labelled.",
    rules=[verdicts.BY_MARGIN],
    fields=[
        Field(
            "steps",
            "What is done to the text",
            "lines",
            choices=tuple(STEPS),
            titles={name: step.title for name, step in STEPS.items()},
        ),
        *row_fields(TEMPLATE, 120),
    ],
    kinds=KINDS,
    subject="google/flan-t5-small",
    seconds=20,
    takes_data=True,
    ladders={"model": larger.FLAN_T5},
)
