"""Do the tokens that a scan of the weights picks out fail when the model is run?"""

from functools import partial

from tokviz.base import limits, names, stats
from tokviz.base.progress import Progress, part
from tokviz.features.glitch.pictures import histogram
from tokviz.features.glitch.report import story, verification_headline
from tokviz.features.glitch.suspects import Row, rows_of, worst
from tokviz.features.glitch.verification import FAILS_BELOW, MOST_CONTROL_FAILURES, verify
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import COSINE, evidence, link_to, quoted, worded
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.models.info import LANGUAGE_MODELS
from tokviz.render.report import Chart, Sentence
from tokviz.text.visible import visible
from tokviz.tokens.tokenization import tokenize
from tokviz.weights.scan import Scan, scan

CONTROLS = 40
MOST = 0.5  # a scan has found the untrained tokens if most of its picks are untrained


def run(setup: Setup, progress: Progress) -> Outcome:
    """Pick tokens by their rows alone, then ask the model to repeat them."""
    model, top = setup.subject, int(setup["top"])
    limits.VERIFIED_TOKENS.check(top + CONTROLS)
    scores = scan(model, progress=part(progress, 0, 0.1))
    picked = worst(scores, top)
    result = verify(model, [row.id for row in picked], CONTROLS, progress=part(progress, 0.1, 1))
    suspects, controls = result.suspects.rate, result.controls.rate
    statement = "The model fails to repeat the suspects more often than ordinary tokens"
    check = verdicts.by_margin(statement, stats.difference(suspects, controls), MOST, ".0%")
    unable = ""
    if not result.conclusive:
        unable = (
            f"{names.short(model)} cannot do this task. It fails to repeat "
            f"{result.controls.failures} of {len(result.controls)} ordinary tokens, so failing on "
            "a suspect shows nothing."
        )
        [check] = verdicts.unjudged([check])
    own = tokenize(f" {setup['word']}", model)
    failed = next((one for one in result.suspects.attempts if result.verified(one)), None)
    headline = unable
    if result.conclusive:
        lead = worded(
            check,
            holds="A scan of the weights finds tokens that the model cannot use.",
            partly="Only some of the tokens that the scan suspects trouble the model.",
            fails="Most of the tokens that the scan suspects do no worse than ordinary ones.",
            unsure="It is unclear whether the scan's suspects do worse than ordinary tokens.",
        )
        headline = f"{lead} {verification_headline(result)}"
    if failed and check.verdict in (verdicts.HOLDS, verdicts.PARTLY):
        headline += f" {story(result, failed)}"
    report = evidence(
        headline,
        Bars(
            "Tokens that the model cannot repeat",
            [Bar("The scan's suspects", suspects), Bar("Ordinary tokens", controls, control=True)],
            ".0%",
        ),
        tokens={setup["word"]: own},
        rows=[
            {
                "Token": visible(row.label, spaces=True),
                "Likeness to unused tokens": row.cosine,
                "Chance of repeating it": attempt.probability,
                "Said instead": attempt.said,
            }
            for row, attempt in zip(picked, result.suspects.attempts, strict=True)
        ],
        key=COSINE,
        more=[Sentence(_looked_up(setup["word"], rows_of(scores, own.ids), model))],
        link=link_to("glitch", m=model, tab="token", token=failed.id)
        if failed
        else link_to("glitch", m=model),
    )
    closer = [partial(_all_rows, scores)]
    return Outcome(suspects.value, controls.value, [check], report, closer, unable)


def _looked_up(word: str, pieces: list[Row], model: str) -> str:
    if suspects := dict.fromkeys(row.label.strip() for row in pieces if row.suspect):
        return f"In your word “{word}”, the scan suspects {quoted(suspects)}."
    return (
        f"In {names.short(model)}, the scan does not suspect your word “{word}”. Two models with "
        "the same tokens learn from different text, so a token that upsets one can be harmless in "
        "the other."
    )


def _all_rows(scores: Scan) -> Chart:
    return Chart("all-rows", partial(histogram, scores), "How like unused tokens each token is")


EXPERIMENT = Experiment(
    run,
    plan="Without running the model, find the tokens whose rows of numbers look most like those "
    "of unused tokens. Then ask the model to repeat these suspects. For comparison, ask it to "
    f"repeat {CONTROLS} ordinary tokens.",
    method="A model has a row of numbers for predicting each token. The rows of tokens that never "
    "came up in training all drift one way, so the scan ranks rows by their likeness (cosine) to "
    "those of tokens that are known to be unused. A token fails if, with the best of several "
    f"prompts, the model gives it a chance under {FAILS_BELOW:.0%}. To matter, the suspects must "
    f"fail {100 * MOST:.0f} percentage points more often than ordinary tokens. If over "
    f"{MOST_CONTROL_FAILURES:.0%} of ordinary tokens fail too, nothing is concluded.",
    rules=[verdicts.BY_MARGIN],
    fields=[
        Field("word", "A word to look up"),
        Field("top", "How many suspects to test", "number", "20", least=5),
    ],
    kinds=LANGUAGE_MODELS,
    subject="openai-community/gpt2",
    seconds=20,
)
