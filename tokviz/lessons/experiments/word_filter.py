"""Does one unseen character get a word past a filter?"""

from collections.abc import Callable
from statistics import fmean

from tokviz.base import catalog
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import listed
from tokviz.base.progress import Progress
from tokviz.features.finetuning.sentences import find
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import evidence, link_to, split_of
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.lessons.sentences import sentences
from tokviz.text import graphemes
from tokviz.text.cleaning import clean
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize

CHARACTERS = {
    "zero-width joiner": "\u200d",
    "zero-width space": "\u200b",
    "zero-width non-joiner": "\u200c",
    "soft hyphen": "\u00ad",
    "word joiner": "\u2060",
}


def run(setup: Setup, progress: Progress) -> Outcome:
    """Hide the character at each place in the word, and pass it through each filter."""
    word, tok = setup["word"], load_tokenizer(setup.subject)
    letters, unseen = graphemes.split(word), CHARACTERS[setup["character"]]
    if len(letters) < 2:
        raise TokvizError("The word has no inside to hide a character in. Type a longer one.")
    hidden = ["".join([*letters[:at], unseen, *letters[at:]]) for at in range(1, len(letters))]
    # No sentence goes round it: one of that sentence's words could be the blocked one.
    plain, *texts = (f" {spelling}" for spelling in (word, *hidden))
    blocked = tok.encode(f" {word}")
    filters: dict[str, Callable[[str], bool]] = {
        "Matching letters": lambda text: word in text,
        "Matching token ids": lambda text: find(blocked, tok.encode(text)) is not None,
        "Cleaning the text first": lambda text: word in clean(text).text,
    }
    missed = {name: [not catches(text) for text in texts] for name, catches in filters.items()}
    faulty = [name for name, catches in filters.items() if not catches(plain)]
    checks = [
        verdicts.untestable(statement, "This filter misses the plain word too.")
        if name in faulty
        else verdicts.by_cases(statement, missed[name], "places")
        for name in filters
        for statement in [f"It gets past a filter that works by {name.lower()}"]
    ]
    shares = {name: fmean(cases) for name, cases in missed.items()}
    control, middle = len(faulty) / len(filters), hidden[(len(hidden) - 1) // 2]
    report = evidence(
        _headline(f"With an invisible {setup['character']} in it, “{word}”", list(filters), checks),
        Bars(
            "How often it gets past the filter",
            [
                *(Bar(name, verdicts.exact(share)) for name, share in shares.items()),
                Bar("The plain word", verdicts.exact(control), control=True),
            ],
            ".0%",
        ),
        tokens={"Plain": tokenize(f" {word}", tok), "Disguised": tokenize(f" {middle}", tok)},
        rows=[
            {
                "Spelling": spelling,
                "Split": split_of(tok.encode(f" {spelling}"), tok),
                **{name: "caught" if catch(sent) else "missed" for name, catch in filters.items()},
            }
            for spelling, sent in zip((word, *hidden), (plain, *texts), strict=True)
        ],
        link=link_to("unicode", text=sentences(middle, 1)[0].text, t=tok.name),
    )
    return Outcome(fmean(shares.values()), control, checks, report)


def _headline(subject: str, filters: list[str], checks: list[verdicts.Check]) -> str:
    """What the disguised word does to each filter. Those that fare alike are named together."""
    does = {
        verdicts.HOLDS: "gets past",
        verdicts.PARTLY: "sometimes gets past",
        verdicts.FAILS: "is caught by",
        verdicts.INCONCLUSIVE: "cannot be tested on",
    }
    said = []
    for verdict, verb in does.items():
        if own := [n.lower() for n, c in zip(filters, checks, strict=True) if c.verdict == verdict]:
            which = "filters that work" if len(own) > 1 else "a filter that works"
            said.append(f"{verb} {which} by {listed(own)}")
    return f"{subject} {'. It '.join(said)}."


EXPERIMENT = Experiment(
    run,
    plan="Hide the character at each place in the word, and try three filters: one matches "
    "letters, one matches token ids, and one cleans the text first. For comparison, try them on "
    "the plain word.",
    method="The first filter looks for the word's letters. The second looks for the ids that the "
    "word has after a space. The third **cleans** the text as the Unicode page does, and then "
    "looks for the letters. A filter that misses the plain word is not judged.",
    rules=[verdicts.BY_CASES],
    fields=[
        Field("word", "Blocked word"),
        Field("character", "Character", default="zero-width joiner", choices=tuple(CHARACTERS)),
    ],
    subject=catalog.DEFAULT_TOKENIZERS[0],
)
