"""Are the pieces of one word read by different heads, as separate words are?"""

from functools import partial
from itertools import pairwise

import numpy as np

from tokviz.base import names, stats
from tokviz.base.progress import Progress, part
from tokviz.features.attention.capture import capture
from tokviz.features.attention.report import heat_map
from tokviz.features.attention.weights import Heads
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import HEAD, evidence, link_to, worded
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.lessons.sentences import sentences
from tokviz.models.heads import Head
from tokviz.models.info import LANGUAGE_MODELS
from tokviz.models.passage import read_passage
from tokviz.render.report import Note, Report
from tokviz.text.visible import visible

SENTENCES = 12
READERS = 3  # the tokens after a token, whose attention to it is counted


def run(setup: Setup, progress: Progress) -> Outcome:
    """Compare which heads read each piece, with the same for whole words and for one piece."""
    word, placed = setup["word"], sentences(setup["word"], SENTENCES)
    passages = [read_passage(sentence.text, setup.subject) for sentence in placed]
    terms = [s.term(p.tokenization).tokens for s, p in zip(placed, passages, strict=True)]

    from tokviz.models.loading import load_model

    model = load_model(setup.subject, part(progress, 0, 0.3))
    pieces, words, read = [], [], []
    for done, (sentence, passage, own) in enumerate(zip(placed, passages, terms, strict=True)):
        progress(0.3 + 0.7 * done / SENTENCES, "Reading the heads")
        read.append(capture(model, passage).heads())
        shares = _shares(read[-1].weights)[len(model.start_ids) :]
        pieces.append(shares[list(own)])
        whole = [w.tokens[0] for w in sentence.whole_words(passage)]
        pairs = [
            (a, b) for a, b in pairwise(whole) if b == a + 1 and b + READERS < len(passage.ids)
        ]
        words += [_apart(shares[a], shares[b]) for a, b in pairs]
    pieces = [one for one in pieces if len(one) == len(pieces[0])]
    ring = [*pieces, pieces[0]] if len(pieces) > 2 else pieces  # two sentences make one pair
    same = stats.mean([_apart(a, b) for a, b in pairwise(ring)] or [np.nan])
    fragmented = len(terms[0]) > 1
    between = stats.mean([_apart(one[:-1], one[1:]) if fragmented else 0 for one in pieces])
    separate = stats.mean(words or [np.nan])
    statement = "From piece to piece, the heads change as much as they do from word to word"
    check = verdicts.by_scale(statement, between, same, separate, ".0%")
    lead = worded(
        check,
        holds=f"The pieces of “{word}” are read by different heads, as separate words are",
        partly=f"The pieces of “{word}” are read by partly different heads",
        fails=f"The pieces of “{word}” are read by much the same heads",
        unsure=f"It is unclear whether different heads read the pieces of “{word}”",
    )
    headline = (
        f"{lead}. From one piece to the next, {between.value:.0%} of the attention moves to other "
        f"heads. From one word to the next, {separate.value:.0%} does, and {same.value:.0%} when "
        "the same piece turns up in another sentence."
    )
    unable = ""
    if not fragmented:
        headline = f"“{word}” is one token here, so it has no pieces. Try a rarer word."
        check = verdicts.untestable(statement, headline)
    elif not separate.value > same.value + verdicts.ROUNDING:
        headline = unable = (
            f"{names.short(setup.subject)} does not read even separate words with different heads, "
            "so this test shows nothing."
        )
        [check] = verdicts.unjudged([check])
    labels = [visible(passages[0].labels[index], spaces=True) for index in terms[0]]
    report = evidence(
        headline,
        Bars(
            "Attention that moves to other heads",
            [
                Bar("From piece to piece", between),
                Bar("From word to word", separate, control=True),
                Bar("Same piece, new sentence", same, control=True),
            ],
            ".0%",
        ),
        tokens={"The first sentence": passages[0].tokenization},
        notes=[HEAD],
        rows=[
            {"Piece": label, **_busiest(shares)}
            for label, shares in zip(labels, np.mean(pieces, axis=0), strict=True)
        ],
        link=link_to(
            "attention", tab="heads", text=" ".join(s.text for s in placed[:3]), m=setup.subject
        ),
    )
    closer = [partial(_one_head, read[0])]
    return Outcome(between.value, same.value, [check], report, closer, unable)


def _one_head(heads: Heads) -> Report:
    pieces = [index for word in heads.columns.fragmented for index in word.tokens]
    paid = np.tril(heads.weights, -1)[..., pieces].sum((-2, -1))
    head = Head(*map(int, np.unravel_index(paid.argmax(), paid.shape)))
    caption = Note(
        f"The first sentence in {head}, which reads the pieces most. The first token is left out, "
        "as heads rest their spare attention there."
    )
    return Report(blocks=[caption, heat_map(heads.matrix(head, "token", hide_sink=True))])


def _shares(weights: np.ndarray) -> np.ndarray:
    """For each token, how the attention of its next few tokens divides among layers and heads."""
    paid = np.stack(
        [weights[:, :, at + 1 : at + 1 + READERS, at].sum(-1) for at in range(weights.shape[-1])]
    )
    return paid / np.maximum(paid.sum((1, 2), keepdims=True), 1e-12)


def _apart(one: np.ndarray, other: np.ndarray) -> float:
    """0 for the same heads in the same shares, 1 for no head in common."""
    one, other = (shares.reshape(*shares.shape[:-2], -1) for shares in (one, other))
    return float(stats.total_variation(one, other).mean())


def _busiest(shares: np.ndarray) -> dict[str, str]:
    places = zip(*np.unravel_index(np.argsort(-shares, axis=None), shares.shape), strict=True)
    return {
        rank: f"{Head(*map(int, at))} ({shares[at]:.0%})"
        for rank, at in zip(("Busiest head", "Second", "Third"), places, strict=False)
    }


EXPERIMENT = Experiment(
    run,
    plan=f"See which heads read each piece, in {SENTENCES} sentences. For comparison, two separate "
    "words show what “different” looks like, and one piece in two sentences shows “the same”.",
    method=f"For each token, the attention paid to it by the next {READERS} tokens is divided "
    "among all the heads. Two tokens differ by the share that would have to move to other heads to "
    "make them alike (total variation). The controls are one piece met in two sentences, and two "
    "neighbouring whole words. Attention shows where a head looks, and not what it does there.",
    rules=[verdicts.BY_SCALE],
    fields=[Field("word", "Word")],
    kinds=LANGUAGE_MODELS,
    seconds=5,
)
