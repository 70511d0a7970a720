"""Does another case change a word's ids, and what the model predicts after it?"""

from functools import partial
from statistics import fmean

import numpy as np

from tokviz.base import stats
from tokviz.base.progress import Progress, part
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import BETS, evidence, link_to, quoted, split_of, worded
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.lessons.sentences import sentences
from tokviz.models.info import LANGUAGE_MODELS
from tokviz.models.variant import VariantEffect, variant_effect
from tokviz.models.writing.question import ask_settings
from tokviz.render.variant import variant_report
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.spelling import spelled
from tokviz.tokens.tokenization import tokenize

SENTENCES = 8


def run(setup: Setup, progress: Progress) -> Outcome:
    """End each sentence opening with each spelling, and compare with the first spelling."""
    model, tok = setup.subject, load_tokenizer(setup.subject)
    first, *others = words = setup.lines("spellings")
    openings = {word: [s.opening for s in sentences(word, SENTENCES)] for word in words}
    pairs = [pair for word in others for pair in zip(openings[first], openings[word], strict=True)]
    effects = [
        variant_effect(*pair, model, part(progress, i / len(pairs), (i + 1) / len(pairs)))
        for i, pair in enumerate(pairs)
    ]
    moved = np.array([effect.change.moved for effect in effects]).reshape(len(others), SENTENCES)
    prose = np.array([fmean(c.moved for c in effect.controls) for effect in effects[:SENTENCES]])
    ids = {word: tok.encode(f" {word}") for word in words}
    checks = [
        verdicts.by_cases(
            "The word gets other token ids", [ids[w] != ids[first] for w in others], "spellings"
        ),
        verdicts.by_margin(
            "The spelling changes the model's next guess more than unrelated text in front does",
            stats.mean(moved.mean(0) - prose),
            verdicts.POINTS,
            ".0%",
        ),
    ]
    likeliest = [_likeliest(effects[0], "original")]
    likeliest += [_likeliest(effect, "variant") for effect in effects[::SENTENCES]]
    matters = worded(
        checks[1],
        holds="matters to the model",
        partly="matters a little to the model",
        fails="matters no more than unrelated text in front of it",
        unsure="may or may not matter to the model",
    )
    headline = (
        f"How you write “{first}” {matters}. With another spelling, {moved.mean():.0%} of its bets "
        f"on the next token change. With more unrelated text in front, {prose.mean():.0%} do."
    )
    if checks[0].verdict == verdicts.FAILS:
        headline = f"{quoted(words)} get the same ids, so the model sees no difference."
    report = evidence(
        headline,
        Bars(
            "Bets on the next token that change",
            [
                *(Bar(word, stats.mean(row)) for word, row in zip(others, moved, strict=True)),
                Bar("More unrelated text in front", stats.mean(prose), control=True),
            ],
            ".0%",
        ),
        tokens={word: tokenize(f" {word}", tok) for word in words},
        rows=[
            {"Spelling": word, "Split": split_of(ids[word], tok), "Ids": ids[word], "Next": top}
            for word, top in zip(words, likeliest, strict=True)
        ],
        notes=[
            BETS,
            f"“Next” lists the likeliest tokens after “{pairs[0][0]}”, in each spelling.",
        ],
        link=link_to("ask", **ask_settings(pairs[0][0], model=model, versus=pairs[0][1])),
    )
    closer = [partial(variant_report, effects[0], (first, others[0]))]
    return Outcome(float(moved.mean()), float(prose.mean()), checks, report, closer)


def _likeliest(effect: VariantEffect, side: str) -> str:
    ranked = sorted(effect.next_tokens, key=lambda token: -getattr(token, side))
    return spelled(token.label for token in ranked[:4])


EXPERIMENT = Experiment(
    run,
    plan="Write the word each way, and see whether its token ids change, and what the model "
    "expects next. For comparison, keep the spelling, and put more unrelated text in front.",
    method=f"Each spelling ends {SENTENCES} sentence openings. The bets that **change** are the "
    "share of the next token's probability that moves to other tokens (the total variation). Any "
    "change to a prompt moves some, and the control shows how much: the sentence after a short "
    "paragraph, against the same sentence after only that paragraph's end. Ranges are over the "
    f"sentences. {verdicts.POINTS_MATTER}",
    rules=[verdicts.BY_CASES, verdicts.BY_MARGIN],
    fields=[Field("spellings", "Spellings, the usual one first", "lines", least=2)],
    kinds=LANGUAGE_MODELS,
    seconds=10,
)
