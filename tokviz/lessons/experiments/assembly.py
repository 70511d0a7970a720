"""Does the last piece of a split word come to stand for the whole word?"""

from functools import partial

from tokviz.base import stats
from tokviz.base.progress import Progress, part
from tokviz.features.attention.assembly.cuts import read_cut
from tokviz.features.attention.assembly.pictures import ladder, survey_chart
from tokviz.features.attention.assembly.report import parting_blocks, survey_headline, word_headline
from tokviz.features.attention.assembly.word import assemble, best_share, survey
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import evidence, link_to
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.render.report import Chart, Sentence
from tokviz.tokens.loading import load_tokenizer


def run(setup: Setup, progress: Progress) -> Outcome:
    """Survey many words, and judge them at their best layer, beside the control at its own best."""
    model, word, size = setup.subject, setup["word"], int(setup["words"])
    read_cut(load_tokenizer(model), word)  # a word that cannot be cut is refused before the wait
    surveyed = survey(model, size, part(progress, 0, 0.2))
    own = assemble(word, model, part(progress, 0.2, 1))
    joined, alone, control = map(
        best_share, (surveyed.hits, surveyed.hits[:1], surveyed.control_hits)
    )
    checks = [
        verdicts.by_margin(statement, stats.difference(joined, other), verdicts.POINTS, ".0%")
        for statement, other in (
            ("Its layers recognise more words than the last piece alone gives away", alone),
            ("It recognises fewer when the first piece is wrong", control),
        )
    ]
    report = evidence(
        survey_headline(surveyed),
        Bars(
            "Words recognised from their last piece",
            [
                Bar(f"At its best layer, {surveyed.best_layer}", joined),
                Bar("Before any layer", alone, control=True),
                Bar("Wrong first piece, at best", control, control=True),
            ],
            ".0%",
        ),
        more=[
            Chart("survey", partial(survey_chart, surveyed), "Words recognised at each layer"),
            Sentence(word_headline(own)),
            *parting_blocks(own),
            ladder(own),
        ],
        rows=[
            {"Layer": layer, "Recognised": float(found), "With the wrong first piece": float(other)}
            for layer, (found, other) in enumerate(
                zip(surveyed.found, surveyed.control, strict=True)
            )
        ],
        link=link_to("attention", tab="assembly", pieces=word, m=model),
    )
    return Outcome(joined.value, control.value, checks, report)


EXPERIMENT = Experiment(
    run,
    plan="Cut common words in two, and ask at each layer which whole word the last piece is most "
    "like. For comparison, keep the last piece, and put another word's first piece before it.",
    method="At each layer, a model holds a list of numbers for each token: its **state**. A word "
    "is **recognised** if, of all the surveyed words, the state of its last piece is most like "
    "that of the word itself as one token. The verdict uses the best layer, and the control gets "
    f"its own best layer too. {verdicts.POINTS_MATTER} A likeness does "
    "not prove that the model uses it. Your own word is shown, and does not count.",
    rules=[verdicts.BY_MARGIN],
    fields=[
        Field("word", "A word to watch, with | where it is cut"),
        Field("words", "How many common words to try", "number", "100", least=20),
    ],
    kinds=("causal", "masked"),
    seconds=20,
)
