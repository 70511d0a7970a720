"""Does a model read another split of a word as that word?"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from random import Random

import numpy as np

from tokviz.base import stats
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress
from tokviz.features.inside.report import splits_report
from tokviz.features.inside.sampling import sample_splits
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import evidence, link_to, split_of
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
    asked = []
    for lead in leads:
        decoys = [[generator.choice(alike[_shape(i, tok)]) for i in s.ids] for s in others]
        asked += [(lead, ids) for ids in (usual, *(split.ids for split in others), *decoys)]
    written, following = score_sequences(setup.subject, asked, progress)
    written = written.reshape(SENTENCES, -1).mean(0)
    following = following.reshape(SENTENCES, -1, following.shape[-1])
    kept = np.minimum(following[:, :1], following[:, 1:]).sum(-1).mean(0)
    by_split, by_decoy = np.split(kept, 2)
    measured, control = stats.mean(by_split), stats.mean(by_decoy)
    statement = "After another split, the model predicts what it does after the usual one"
    report = evidence(
        f"After other splits of “{word}”, the model keeps {measured.value:.0%} of its usual "
        f"prediction, against {control.value:.0%} after unrelated pieces.",
        Bars(
            "Share of the usual prediction that is kept",
            [Bar("Other splits", measured), Bar("Unrelated pieces", control, control=True)],
            ".0%",
        ),
        tokens={"The usual split": tokenize(f" {word}", tok)},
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
        link=link_to("inside", tab="splits", text=f" {word}", t=setup.subject, dropout=dropout),
    )
    check = verdicts.by_scale(statement, measured, nothing=control, claimed=verdicts.exact(1))
    return Outcome(measured.value, control.value, [check], report, [partial(splits_report, drawn)])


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
    plan="Hand the model other splits of the word, as ids, and see whether it predicts the same "
    "next token. The control is unrelated pieces of the same lengths.",
    method=f"The {SPLITS} commonest other splits are drawn by BPE dropout or Unigram sampling, and "
    f"each ends {SENTENCES} sentence openings. The prediction that is **kept** is the overlap "
    "between the next-token probabilities after a split and after the usual one. The scale runs "
    "from unrelated pieces to 100%, and intervals are over the splits. **Log-probability** is how "
    "likely the model is to write that split itself.",
    rules=[verdicts.BY_SCALE],
    fields=[Field("word", "Word")],
    kinds=("causal",),
    seconds=5,
)
