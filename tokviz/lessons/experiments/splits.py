"""Does a model read another split of a word as that word?"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from random import Random

import numpy as np

from tokviz.base import names, stats
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress
from tokviz.features.inside.report import splits_report
from tokviz.features.inside.splits import sample_splits
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import BETS, evidence, link_to, split_of, worded
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.lessons.passes import score_sequences
from tokviz.lessons.sentences import sentences
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer

SENTENCES = 6
SPLITS = 8

_DROPOUTS = (0.1, 0.3, 0.5)  # the least that gives enough splits is used


def run(setup: Setup, progress: Progress) -> Outcome:
    """Feed each split's ids after each sentence's start, and compare what is predicted next."""
    word, tok = setup["word"], load_tokenizer(setup.subject)
    for dropout in _DROPOUTS:
        drawn = sample_splits(f" {word}", tok, dropout=dropout)
        usual = drawn.usual.ids
        others = [split for split in drawn.splits if split.ids != usual][:SPLITS]
        if len(others) == SPLITS:
            break
    if not others:
        raise TokvizError(f"No other split of “{word}” was drawn. Try a longer word.")
    leads = tok.encode_batch([s.text[: s.start - 1] for s in sentences(word, SENTENCES)])
    alike, generator = _by_shape(tok), Random(0)

    def unrelated(token_id: int) -> int:
        return generator.choice(alike[_shape(token_id, tok)])

    asked = []
    for lead in leads:
        decoys = [_decoy(split.ids, usual, unrelated) for split in others]
        asked += [(lead, ids) for ids in (usual, *(split.ids for split in others), *decoys)]
    written, following = score_sequences(setup.subject, asked, progress)
    written = written.reshape(SENTENCES, -1).mean(0)
    following = following.reshape(SENTENCES, -1, following.shape[-1])
    kept = np.minimum(following[:, :1], following[:, 1:]).sum(-1).mean(0)
    by_split, by_decoy = np.split(kept, 2)
    measured, control = stats.mean(by_split), stats.mean(by_decoy)
    statement = "The model expects the same next token, however the word is split"
    check = verdicts.by_scale(statement, measured, control, verdicts.exact(1), ".0%")
    lead_in = worded(
        check,
        holds="The model recognises",
        partly="The model partly recognises",
        fails="The model hardly recognises",
        unsure="It is unclear whether the model recognises",
    )
    if check.verdict == verdicts.FAILS and measured.low <= control.value:
        lead_in = "The model shows no sign of recognising"
    unable = ""
    if control.value > 1 - verdicts.POINTS:
        [check] = verdicts.unjudged([check])
        unable = (
            f"{names.short(setup.subject)} cannot do this task. It hardly notices which word it "
            f"reads: even after unrelated pieces, {control.value:.0%} of its bets on the next "
            "token stay the same."
        )
    report = evidence(
        unable
        or f"{lead_in} “{word}” when it is split another way: {measured.value:.0%} of its bets on "
        "the next token stay the same. After unrelated pieces with the same ending, "
        f"{control.value:.0%} do.",
        Bars(
            "Bets on the next token that stay the same",
            [Bar("Other splits", measured), Bar("Unrelated pieces", control, control=True)],
            ".0%",
        ),
        tokens={"The usual split": tokenize(f" {word}", tok)},
        notes=[BETS],
        rows=[
            {
                "Split": split_of(split.ids, tok),
                "Share of draws": split.share.value,
                "Log-probability": float(written[at]),
                "Prediction kept": float(by_split[at - 1]) if at else 1.0,
                "Kept by unrelated pieces": float(by_decoy[at - 1]) if at else None,
            }
            for at, split in enumerate([drawn.usual, *others])
        ],
        link=link_to(
            "inside", tab="splits", text=f" {word}", tokenizer=setup.subject, dropout=dropout
        ),
    )
    closer = [partial(splits_report, drawn)]
    return Outcome(measured.value, control.value, [check], report, closer, unable)


def _decoy(
    split: Sequence[int], usual: Sequence[int], unrelated: Callable[[int], int]
) -> list[int]:
    """Unrelated pieces, then the split's last piece, or all the ending that it shares with `usual`.

    The ending alone says much about what comes next, even to a model that cannot read the word.

    >>> _decoy([1, 2, 3], [9], lambda _: 0), _decoy([1, 2, 3, 4], [9, 3, 4], lambda _: 0)
    ([0, 0, 3], [0, 0, 3, 4])
    """
    ending = 1
    while ending < len(split) and list(split[-ending - 1 :]) == list(usual[-ending - 1 :]):
        ending += 1
    return [*map(unrelated, split[:-ending]), *split[-ending:]]


def _shape(token_id: int, tok: Tokenizer) -> tuple[bool, int, bool]:
    data = tok.spelled(token_id)
    return data.startswith(b" "), len(data), data.strip().isalpha()


def _by_shape(tok: Tokenizer) -> dict[tuple[bool, int, bool], Sequence[int]]:
    found = defaultdict(list)
    for entry in tok.entries:
        found[_shape(entry.id, tok)].append(entry.id)
    return dict(found)


EXPERIMENT = Experiment(
    run,
    plan="Hand the model the word in other pieces, and see whether it expects the same next token. "
    "For comparison, hand it unrelated pieces of the same lengths, with the same ending.",
    method="Other splits are drawn by letting the tokenizer choose at random (BPE dropout or "
    f"Unigram sampling). The {SPLITS} commonest each end {SENTENCES} sentence openings. The bets "
    "that **stay the same** are the overlap between the next token's probabilities after a split "
    "and after the usual one. By the claim that would be 100%; with no effect, it would be what "
    "unrelated pieces get. They keep the split's ending, since a last piece such as “ing” says "
    "much by itself. Ranges are over the splits. **Log-probability** is the logarithm of how "
    "likely the model is to write that split itself.",
    rules=[verdicts.BY_SCALE],
    fields=[Field("word", "Word")],
    kinds=("causal",),
    seconds=5,
)
