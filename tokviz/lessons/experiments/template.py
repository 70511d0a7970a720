"""Does one space in a template move the answers, as a reworded heading does?"""

import numpy as np

from tokviz.base import catalog, stats
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import evidence, link_to, worded
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.lessons.labelled import labelled_rows, only_guessing, row_fields
from tokviz.models.classifier import KINDS, Scores, classify
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize

SLOT = "{heading}"
TEMPLATE = f"{SLOT}\nSay if the review is positive or negative.\n\nReview: {{text}}\nSentiment:"


def run(setup: Setup, progress: Progress) -> Outcome:
    """Classify the same rows under each of three headings."""
    if SLOT not in setup["template"]:
        raise TokvizError(f"The template has no {SLOT}. Write it where the heading goes.")
    tok = load_tokenizer(setup.subject)
    headings = [setup["heading"], setup["respaced"], setup["reworded"]]
    if len(set(headings)) < len(headings):
        raise TokvizError("Two of the three headings are the same. Change one.")
    templates = [setup["template"].replace(SLOT, heading) for heading in headings]
    examples, source = labelled_rows(setup, templates[0])
    results = classify(setup.subject, templates, examples, progress)
    spaced, reworded = (stats.mean(_moved(results[0], other)) for other in results[1:])
    usual, changed = tok.encode_batch(templates[:2])
    statement = "The space sways the answers as much as changing a word does"
    moves = verdicts.by_scale(statement, spaced, verdicts.exact(0), reworded, ".1%")
    still = spaced.high <= verdicts.ROUNDING
    # Where another word does nothing there is no scale, but these two cases need none.
    if still:
        moves = verdicts.Check(statement, verdicts.FAILS, "The answers do not move at all.")
    elif spaced.low > reworded.high:
        moves = verdicts.Check(statement, verdicts.HOLDS, "They move more than with another word.")
    checks = [
        verdicts.by_cases(
            "The prompt gets other token ids", [usual != changed], "respaced headings"
        ),
        moves,
    ]
    flips = [int(np.not_equal(r.predicted, results[0].predicted).sum()) for r in results]
    lead = worded(
        moves,
        holds="One space matters at least as much as changing a word",
        partly="One space matters less than changing a word",
        fails="One space matters much less than changing a word",
        unsure="It is unclear whether one space matters as much as changing a word",
    )
    if moves.verdict == verdicts.HOLDS and spaced.value < reworded.value:
        lead = "One space matters nearly as much as changing a word"
    headline = (
        f"{lead}. The space flips {flips[1]} of {len(results[0].truth)} answers, and the word "
        f"flips {flips[2]}. On average, the space moves the model's confidence by "
        f"{100 * spaced.value:.1f} percentage points, and the word by {100 * reworded.value:.1f}."
    )
    if still:
        headline = f"Writing “{headings[1]}” makes no difference to the answers."
    # One heading that works shows that the model can do the task.
    best = max((result.accuracy for result in results), key=lambda accuracy: accuracy.value)
    if unable := only_guessing(setup.subject, best, examples):
        checks = verdicts.unjudged(checks)
    report = evidence(
        unable or headline,
        Bars(
            "Change in the model's confidence",
            [Bar(headings[1], spaced), Bar(headings[2], reworded, control=True)],
            ".1%",
        ),
        tokens={heading: tokenize(heading, tok) for heading in headings},
        rows=[
            {"Heading": heading, "Accuracy": result.accuracy.value, "Answers flipped": flipped}
            for heading, result, flipped in zip(headings, results, flips, strict=True)
        ],
        notes=[source],
        link=link_to("template_search", template=templates[0], m=setup.subject),
    )
    return Outcome(spaced.value, reworded.value, checks, report, unable=unable)


def _moved(before: Scores, after: Scores) -> np.ndarray:
    """For each row, the total variation between the answers' shares."""
    shares = []
    for scores in map(np.array, (before.log_probs, after.log_probs)):
        weights = np.exp(scores - scores.max(1, keepdims=True))
        shares.append(weights / weights.sum(1, keepdims=True))
    return np.asarray(stats.total_variation(*shares))


EXPERIMENT = Experiment(
    run,
    plan="Have the model say whether reviews are positive or negative, with and without the space "
    "in the prompt's heading, and see how far its answers move. For comparison, change a word of "
    "the heading instead.",
    method="The model's **confidence** is the probability that it gives each answer, scaled so "
    "that they sum to 100%. It is compared row by row. With no effect it would not move; by the "
    "claim, it moves as much as another word makes it. So the verdict says whether a space counts "
    "as much as a word, and the bars say whether either is much. Ranges are over the rows. A model "
    "that does no better than a guess under all three headings is not judged.",
    rules=[verdicts.BY_CASES, verdicts.BY_SCALE],
    fields=[
        Field("heading", "Heading"),
        Field("respaced", "With one space more or less"),
        Field("reworded", "With another word"),
        *row_fields(TEMPLATE, 40),
    ],
    kinds=KINDS,
    subject=catalog.CHAT_MODEL,
    seconds=20,
    takes_data=True,
)
