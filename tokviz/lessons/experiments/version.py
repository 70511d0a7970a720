"""What does a model make of ids from another version of its tokenizer?"""

from random import Random

from tokviz.base import names, stats
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count, how_likely
from tokviz.base.progress import Progress
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import LOSS, evidence, link_to, worded
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.lessons.passes import score_sequences
from tokviz.lessons.sentences import sentences
from tokviz.render.report import Sentence
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize

SENTENCES = 12


def run(setup: Setup, progress: Progress) -> Outcome:
    """Score each sentence's ids from the model's own tokenizer, from the other, and at random."""
    own, other = load_tokenizer(setup.subject), load_tokenizer(setup["other"])
    own_name, other_name = names.short_names([own.name, other.name])
    texts = [sentence.text for sentence in sentences(setup["word"], SENTENCES)]
    right, sent = own.encode_batch(texts), other.encode_batch(texts)
    wrong = [[i for i in ids if own.has(i)] for ids in sent]
    if not all(wrong):
        raise TokvizError(f"{own_name} has none of the ids that {other_name} gives. Try another.")
    generator, pool = Random(0), [i for i in range(own.size) if own.has(i) and i not in own.added]
    rows = [*right, *wrong, *(generator.choices(pool, k=len(ids)) for ids in wrong)]
    written, _ = score_sequences(setup.subject, [((), ids) for ids in rows], progress)
    losses = (-written / [len(ids) for ids in rows]).reshape(3, SENTENCES)
    matched, mismatched, noise = map(stats.mean, losses)
    statement = "The model treats those ids more like random ones than like its own"
    check = verdicts.by_scale(statement, mismatched, matched, noise, ".1f")
    if check.verdict != verdicts.INCONCLUSIVE:
        way = (mismatched.value - matched.value) / (noise.value - matched.value)
        said = f"On the chart, they are {way:z.0%} of the way from its own ids to random ones."
    else:
        said = "These sentences are too few to tell."
    check = check._replace(evidence=said)
    are = worded(
        check,
        holds="look like noise",
        partly="look partly like noise",
        fails="do not look like noise",
        unsure="may or may not look like noise",
    )
    headline = (
        f"To {own_name}, ids from {other_name} {are}. Compared with its own ids, it finds each one "
        f"{how_likely(mismatched.value - matched.value)}, and each random id "
        f"{how_likely(noise.value - matched.value)}."
    )
    unable = ""
    if sent == right:
        headline = "Both tokenizers give these sentences the same ids, so the model gets no noise."
        check = verdicts.Check(statement, verdicts.FAILS, "They are its own ids.")
    elif not matched.high + verdicts.NATS < noise.low:
        headline = unable = (
            f"{own_name} cannot do this task. It does not clearly tell even its own ids for "
            "English sentences from random ones."
        )
        [check] = verdicts.unjudged([check])
    beyond = sum(map(len, sent)) - sum(map(len, wrong))
    left_out = f"{count(beyond, 'id')} that the model lacks, and would crash on, were left out."
    report = evidence(
        headline,
        Bars(
            "Surprise (nats per token)",
            [
                Bar(f"Ids from {other_name}", mismatched),
                Bar("Its own ids", matched, control=True),
                Bar("Random ids", noise, control=True),
            ],
            ".1f",
            as_factors="The model gives each id one chance in …",
        ),
        tokens={own_name: tokenize(texts[0], own), other_name: tokenize(texts[0], other)},
        rows=[
            {"Sent": text, "What the model reads": own.decode(ids), "Own loss": a, "Loss": b}
            for text, ids, a, b in zip(texts, wrong, *losses[:2].tolist(), strict=True)
        ],
        key=LOSS,
        notes=[left_out] if beyond else [],
        more=[Sentence(f"Sent “{texts[0]}”, the model reads “{own.decode(wrong[0])}”.")],
        link=link_to("versions", t=own.name, new=other.name),
    )
    return Outcome(mismatched.value, matched.value, [check], report, unable=unable)


EXPERIMENT = Experiment(
    run,
    plan=f"Turn {SENTENCES} sentences into ids with the other tokenizer, and see how likely the "
    "model finds them. For comparison, give it the ids from its own tokenizer, and random ids.",
    method="A model receives only numbers, and reads each as its own tokenizer's entry. We average "
    "the logarithm of the probability that it gives each id. With no effect, that would be the "
    "same as for its own ids; by the claim, the same as for random ones. Ranges are over the "
    "sentences. To see two versions that agree, give gpt2 as the other tokenizer of distilgpt2.",
    rules=[verdicts.BY_SCALE],
    fields=[Field("word", "Word"), Field("other", "The other tokenizer", "tokenizer")],
    kinds=("causal",),
    seconds=5,
)
