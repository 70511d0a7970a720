"""Are the embeddings of two look-alikes any closer than those of random tokens?"""

from statistics import fmean

import numpy as np

from tokviz.base import catalog
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import COSINE, evidence, link_to, quoted, split_of
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.models.info import LANGUAGE_MODELS
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.weights.embeddings import open_embeddings
from tokviz.weights.geometry import unit
from tokviz.weights.tensors import Matrix

RANDOM_PAIRS = 1_000


def run(setup: Setup, progress: Progress) -> Outcome:
    """Compare each pair's input rows, and those of random pairs with as many tokens."""
    tok, pairs = load_tokenizer(setup.subject), setup.groups("pairs")
    differing = [_differing(first, second, tok) for first, second in pairs]
    matrix = open_embeddings(setup.subject, progress).input
    pool = [i for i in range(min(tok.size, len(matrix))) if tok.has(i) and i not in tok.added]
    generator = np.random.default_rng(0)
    cosines, controls = [], []
    for sides in differing:
        cosines.append(float(_cosines(matrix, *(np.array([ids]) for ids in sides))[0]))
        drawn = (generator.choice(pool, (RANDOM_PAIRS, len(ids))) for ids in sides)
        controls.append(verdicts.spread(_cosines(matrix, *drawn)))
    titles = [f"{first} and {second}" for first, second in pairs]
    measured = list(zip(titles, cosines, controls, differing, strict=True))
    unrelated = [cosine <= control.high for _, cosine, control, _ in measured]
    check = verdicts.by_cases(
        "To the model, the two are no more alike than random tokens", unrelated, "pairs"
    )
    bars = []
    for title, cosine, control, _ in measured:
        bars += [Bar(title, verdicts.exact(cosine)), Bar("Random pairs", control, control=True)]
    cosine, typical = fmean(cosines), fmean(control.value for control in controls)
    said = []
    for pair, (_, likeness, control, (a, b)), apart in zip(pairs, measured, unrelated, strict=True):
        relation = "unrelated" if apart else "related"
        if set(a) & set(b) and not apart:
            relation += " by a token that they share"
        figures = f"likeness {likeness:z.2f}, against {control.value:z.2f} for random tokens"
        said.append(f"{quoted(pair)} are {'the same' if a == b else f'{relation} ({figures})'}")
    report = evidence(
        f"To the model, {'. '.join(said)}.",
        Bars("Likeness of their rows of numbers", bars),
        notes=[COSINE],
        tokens={
            heading: tokenize(" ".join(side), tok)
            for heading, side in zip(("First", "Second"), zip(*pairs, strict=True), strict=True)
        },
        rows=[
            {
                "Pair": title,
                "First": split_of(first, tok),
                "First ids": first,
                "Second": split_of(second, tok),
                "Second ids": second,
                "Likeness": cosine,
                "Random pairs": control.value,
                "Top of their range": control.high,
            }
            for title, cosine, control, (first, second) in measured
        ],
        link=link_to("unicode", tab="twins", t=setup.subject),
    )
    return Outcome(cosine, typical, [check], report)


def _differing(first: str, second: str, tok: Tokenizer) -> list[list[int]]:
    """The ids that tell two spellings apart: alone or after a space, whichever takes fewer."""
    options = [tok.encode_batch([lead + first, lead + second]) for lead in ("", " ")]
    a, b = min(options, key=lambda sides: sum(map(len, sides)))
    if not (a and b):
        raise TokvizError(f"One of “{first}” and “{second}” gives no tokens. Try another pair.")
    own = [[i for i in a if i not in b], [i for i in b if i not in a]]
    return own if all(own) else [a, b]


def _cosines(matrix: Matrix, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each side is pairs by tokens, and stands for the mean of those tokens' rows."""
    a, b = (unit(sum(matrix.rows(ids.tolist()) for ids in side.T)) for side in (first, second))
    return (a * b).sum(-1)


EXPERIMENT = Experiment(
    run,
    plan="Look up the model's row of numbers for each of the two, and measure how alike the rows "
    "are. For comparison, do the same for a thousand pairs of tokens drawn at random.",
    method="Only the rows that the model reads tokens with, its input **embeddings**, are used; "
    "the model is not run. Likeness is their cosine. Tokens that both spellings share are left "
    "out, and a spelling with several is their mean. Random pairs are averaged over as many "
    "tokens. A pair counts as unrelated if its likeness is not above the range that holds 95% of "
    "the random pairs.",
    rules=[verdicts.BY_CASES],
    fields=[Field("pairs", "Pairs, one a line, with | between", "lines", columns=2)],
    kinds=LANGUAGE_MODELS,
    subject=catalog.DEFAULT_MODEL,
    seconds=2,
)
