"""In English sentences, is a word drawn towards what it means in another language?"""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from tokviz.base import catalog, names, stats
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import listed
from tokviz.base.progress import Progress
from tokviz.lessons import larger, verdicts
from tokviz.lessons.charts import Bar, Bars, Layers, Line
from tokviz.lessons.evidence import COSINE, evidence, link_to, quoted
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.lessons.passes import mean_states
from tokviz.lessons.sentences import sentences
from tokviz.render.report import Chart
from tokviz.tokens.tokenization import tokenize
from tokviz.weights.geometry import unit

SENTENCES = 3
CONTROLS = (
    *("window", "river", "anger", "cheese", "ladder", "wisdom", "winter", "medicine", "pencil"),
    *("harbour", "sleep", "butter", "luggage", "friendship", "detergent", "thunder", "wallet"),
    *("fever", "blanket", "reward"),
)
BACKGROUND = (
    *("garden", "silence", "hammer", "soup", "mountain", "courage", "autumn", "carpet", "engine"),
    *("village", "hunger", "sugar", "furniture", "marriage", "candle", "traffic", "mirror"),
    *("cough", "pillow", "salary"),
)


def directions(words: Sequence[str], model: str, progress: Progress) -> dict[str, np.ndarray]:
    """The direction of each word, and of each of `CONTROLS`, in every layer.

    All words stand in the same sentences, which would make their states alike, so the mean state
    of `BACKGROUND` is taken away. The controls' own mean would not do: taking it away leaves them,
    and only them, with a likeness of zero on average.
    """
    words = list(dict.fromkeys([*CONTROLS, *words]))
    background = [word for word in BACKGROUND if word not in words]
    words += background
    placed = [sentence for word in words for sentence in sentences(word, SENTENCES)]
    results = [tokenize(sentence.text, model) for sentence in placed]
    spans = [(r.ids, s.term(r).tokens) for s, r in zip(placed, results, strict=True)]
    states = mean_states(model, spans, progress)
    means = states.reshape(len(words), SENTENCES, *states.shape[1:]).mean(1)
    return dict(zip(words, unit(means - means[-len(background) :].mean(0)), strict=True))


def run(setup: Setup, progress: Progress) -> Outcome:
    """Compare each word with its own meaning, its other meaning and the control words."""
    groups = setup.groups("words")
    for group in groups:
        if len({word.casefold() for word in group}) < len(group):
            raise TokvizError(
                f"The line “{' | '.join(group)}” has the same word twice, and a word is always "
                "like itself. Give three different words."
            )
    found = directions([word for group in groups for word in group], setup.subject, progress)

    def cosines(first: str, second: str) -> np.ndarray:
        return (found[first] * found[second]).sum(-1)

    checks, bars, rows, layers, unknown = [], [], [], {}, []
    for word, own, other in groups:
        plain = [control for control in CONTROLS if control not in (word, own, other)]
        pairs = np.array([cosines(control, end) for control in plain for end in (word, other)])
        to_own, to_other = cosines(word, own), cosines(word, other)
        near, far = verdicts.exact(float(to_own.mean())), verdicts.exact(float(to_other.mean()))
        control = verdicts.spread(pairs.mean(1))
        statement = f"“{word}” is more like “{other}” than unrelated words are"
        halfway = (near.value - control.value) / 2
        if near.value > control.high:
            checks.append(verdicts.by_margin(statement, stats.difference(far, control), halfway))
        else:
            unknown.append((word, own))
            reason = f"The model does not clearly link it even to “{own}”, its English meaning."
            checks.append(verdicts.untestable(statement, reason))
        bars += [
            Bar(f"{word} and {own}", near),
            Bar(f"{word} and {other}", far),
            Bar("Unrelated words", control, control=True),
        ]
        layers[word] = [
            Line(f"{own} (own meaning)", to_own.tolist()),
            Line(f"{other} (other meaning)", to_other.tolist()),
            Line("unrelated words", pairs.mean(0).tolist(), control=True),
        ]
        rows += [
            {"Word": word, "Layer": n, "Own meaning": a, "Other meaning": b, "Unrelated": c}
            for n, (a, b, c) in enumerate(zip(*(line.values for line in layers[word]), strict=True))
        ]
    foreign, typical = (fmean(bar.estimate.value for bar in bars[i::3]) for i in (1, 2))
    text = " ".join(word for word, _, _ in groups)
    unable = ""
    if len(unknown) == len(groups):
        checks = verdicts.unjudged(checks)
        unable = (
            f"{names.short(setup.subject)} fails the easy part of this test: it does not clearly "
            f"link even {listed(f'“{word}” to “{own}”' for word, own in unknown)}. So a foreign "
            "meaning might not show either."
        )
    report = evidence(
        unable or _headline([word for word, _, _ in groups], checks),
        Bars("Likeness, averaged over the layers", bars),
        more=[
            Chart(f"layers-{at}", Layers(f"Likeness to {word}", lines), "Likeness in each layer")
            for at, (word, lines) in enumerate(layers.items())
        ],
        notes=[COSINE],
        tokens={"The words": tokenize(text, setup.subject)},
        rows=rows,
        link=link_to("term", term=groups[0][0], more="languages"),
    )
    return Outcome(foreign, typical, checks, report, unable=unable)


def _headline(words: Sequence[str], checks: Sequence[verdicts.Check]) -> str:
    """Each word under its own verdict: an average would hide the one that is drawn."""
    forms = {
        verdicts.HOLDS: "The model links {} to the foreign meaning.",
        verdicts.PARTLY: "The model weakly links {} to the foreign meaning.",
        verdicts.FAILS: "The model does not link {} to the foreign meaning.",
        verdicts.INCONCLUSIVE: "This test cannot tell whether the model links {} to the foreign "
        "meaning.",
    }
    said = []
    for verdict, sentence in forms.items():
        if own := [w for w, check in zip(words, checks, strict=True) if check.verdict == verdict]:
            said.append(sentence.format(quoted(own)))
    return " ".join(said)


EXPERIMENT = Experiment(
    run,
    plan="Put each word in English sentences, and see how like its foreign meaning it looks to the "
    "model. For comparison, do the same with its English meaning, which should be easy, and with "
    f"{len(CONTROLS)} unrelated words.",
    method="In each layer, a model holds a row of numbers for each token: its **state**. A word's "
    f"state is the mean over its tokens in {SENTENCES} sentences; layer 0 is the input. The mean "
    "state of other everyday words is taken away, as the sentences would make all words alike. The "
    "verdict uses the mean likeness (cosine) over all layers, so no layer is picked afterwards. "
    "The control pairs both words with unrelated ones, and one pair is judged against the range "
    "that holds 95% of those. An effect matters if it reaches halfway from there to the word's "
    "English meaning. A word whose English meaning is itself within that range is not judged.",
    rules=[verdicts.BY_MARGIN],
    fields=[Field("words", "Word | English meaning | other meaning", "lines", columns=3)],
    kinds=("masked", "causal"),
    subject=catalog.MULTILINGUAL_MODEL,
    seconds=15,
    ladders={"model": larger.MULTILINGUAL},
)
