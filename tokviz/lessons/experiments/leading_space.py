"""Does a space before a word change all of its ids?"""

from statistics import fmean

from tokviz.base import catalog, names
from tokviz.base.phrases import count
from tokviz.base.progress import Progress
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import evidence, link_to, split_of
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize


def run(setup: Setup, progress: Progress) -> Outcome:
    """Compare each word's ids with a space before it, and with one after it."""
    tok, words = load_tokenizer(setup.subject), setup.lines("words")
    bare, before, after = (
        tok.encode_batch([form.format(word) for word in words]) for form in ("{}", " {}", "{} ")
    )
    leading, trailing = (
        [bool(a) and set(a).isdisjoint(b) for a, b in zip(bare, spaced, strict=True)]
        for spaced in (before, after)
    )
    cases = [
        lead for lead, trail, ids in zip(leading, trailing, bare, strict=True) if ids and not trail
    ]
    name, number = names.short(tok.name), count(len(words), "word")
    if not any(bare):
        headline = f"{name} makes no tokens of what you typed, so no id can change."
    elif before == bare:
        headline = f"For {name}, a space in front makes no difference to the ids."
    else:
        headline = (
            f"For {name}, a space in front changes every id in {sum(leading)} of "
            f"{number}. A space behind does that to {sum(trailing) or 'none'}."
        )
    report = evidence(
        headline,
        Bars(
            "Words whose ids all change",
            [
                Bar("Space in front", verdicts.exact(fmean(leading))),
                Bar("Space behind", verdicts.exact(fmean(trailing)), control=True),
            ],
            ".0%",
        ),
        tokens={"Alone": tokenize(words[0], tok), "After a space": tokenize(f" {words[0]}", tok)},
        rows=[
            {
                "Alone": split_of(alone, tok),
                "Ids": alone,
                "After a space": split_of(spaced, tok),
                "Ids after a space": spaced,
                "All change": changed,
            }
            for alone, spaced, changed in zip(bare, before, leading, strict=True)
        ],
        link=link_to("compare", text="\n".join(f"{w} {w}" for w in words), t=tok.name),
    )
    check = verdicts.by_cases("With a space in front, every id of the word changes", cases, "words")
    return Outcome(fmean(leading), fmean(trailing), [check], report)


EXPERIMENT = Experiment(
    run,
    plan="Tokenize each word alone and after a space, and see whether any of its ids stays the "
    "same. For comparison, put the space behind the word.",
    method="A word counts if none of the ids that it has alone is among those that it has after a "
    "space. A word that loses its ids to a space behind it too says nothing about leading spaces, "
    "and is left out of the verdict.",
    rules=[verdicts.BY_CASES],
    fields=[Field("words", "Words, one a line", "lines")],
    subject=catalog.DEFAULT_TOKENIZERS[0],
)
