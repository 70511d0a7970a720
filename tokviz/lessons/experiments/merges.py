"""Does a tokenizer spend fewer tokens on one spelling, and are its merges the reason?"""

import string
from functools import partial
from random import Random

import numpy as np

from tokviz.base import catalog, names
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress
from tokviz.features.inside.report import stepper
from tokviz.features.inside.trace import trace
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import evidence, link_to, quoted, split_of
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.render.report import Report
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer

SCRAMBLES = 200
PLACES = ("Alone", "After a space", "Capitalized", "Capitalized, after a space")


def run(setup: Setup, progress: Progress) -> Outcome:
    """Count both spellings' tokens in each place, then again with their letters swapped."""
    tok, pair = load_tokenizer(setup.subject), [setup["word"], setup["other"]]
    if pair[0] == pair[1]:
        raise TokvizError("The two spellings are the same. Change one.")
    cheap, dear = sorted(pair, key=lambda word: _counts(word, tok).sum())
    gaps = _counts(dear, tok) - _counts(cheap, tok)
    ciphers = _ciphers(cheap + dear)
    scrambled = np.array(
        [_counts(dear.translate(c), tok) - _counts(cheap.translate(c), tok) for c in ciphers]
    )
    gap, control = float(gaps.mean()), verdicts.spread(scrambled.mean(axis=1))
    # With equal totals there is no favourite, though each may lead somewhere.
    leads = [gap > 0 and saved > 0 for saved in gaps.tolist()]
    learned = gap > max(control.high, 0)
    checks = [
        verdicts.by_cases("One spelling takes fewer tokens", leads, "places"),
        verdicts.Check(
            "It saves more than it would with scrambled letters",
            verdicts.HOLDS if learned else verdicts.FAILS,
            f"It saves {gap:.2f} tokens on average. Scrambled, it saves {control.written()}.",
        ),
    ]
    under = f"For {names.short(tok.name)},"
    headline = f"{under} {quoted(pair)} take the same number of tokens on average."
    if gap:
        cause = (
            "The tokenizer has learned to favour it: with the letters scrambled, it saves less."
            if learned
            else "It can save as much with the letters scrambled, so what the tokenizer learned "
            "need not be the reason."
        )
        saved = "1 token" if gap == 1 else f"{gap:g} tokens"
        headline = f"{under} “{cheap}” takes {saved} fewer than “{dear}” on average. {cause}"
    results = {word: tokenize(word, tok) for word in pair}
    # A word that becomes one unknown token looks cheap, and no merge made it so.
    if lost := [w for w, r in results.items() if not r.ids or any(t.unknown for t in r.tokens)]:
        headline = f"{under} part of {quoted(lost)} is lost, so the counts cannot be compared."
        checks = [verdicts.untestable(check.statement, headline) for check in checks]
    report = evidence(
        headline,
        Bars(
            f"Tokens saved by writing {cheap}",
            [
                *(
                    Bar(place, verdicts.exact(float(n)))
                    for place, n in zip(PLACES, gaps, strict=True)
                ),
                Bar("Scrambled letters", control, control=True),
            ],
            ".1f",
        ),
        tokens=results,
        rows=[
            {
                "Place": place,
                "First spelling": split_of(tok.encode(first), tok),
                "Second spelling": split_of(tok.encode(second), tok),
                "Tokens saved": int(gaps[i]),
                "Tokens saved when scrambled": float(scrambled[:, i].mean()),
            }
            for i, (place, first, second) in enumerate(
                zip(PLACES, *map(_placed, pair), strict=True)
            )
        ],
        notes=[f"This is a {tok.algorithm} tokenizer: its vocabulary is fixed, with no merges."]
        if tok.algorithm != "BPE"
        else [],
        link=link_to("inside", text=pair[0], tokenizer=tok.name),
    )
    closer = [partial(_steps, word, tok.name) for word in pair]
    return Outcome(gap, control.value, checks, report, closer)


def _steps(word: str, tokenizer: str) -> Report:
    traced = trace(word, tokenizer)
    chunks = [chunk for chunk in traced.chunks if len(chunk.chunk) > 1]
    return Report(blocks=[stepper(traced, one, f"steps-{at}") for at, one in enumerate(chunks)])


def _placed(word: str) -> list[str]:
    capital = word[0].upper() + word[1:]
    return [word, f" {word}", capital, f" {capital}"]


def _counts(word: str, tok: Tokenizer) -> np.ndarray:
    return np.array([len(ids) for ids in tok.encode_batch(_placed(word))])


def _ciphers(text: str) -> list[dict[int, int]]:
    """Seeded swaps of letters: a to z among themselves, and the text's others among themselves."""
    generator = Random(0)
    others = sorted({c for c in text.lower() if c.isalpha() and not c.isascii()})
    ciphers = []
    for _ in range(SCRAMBLES):
        swaps: dict[str, str] = {}
        for letters in (string.ascii_lowercase, others):
            swaps |= zip(letters, generator.sample(letters, len(letters)), strict=True)
        swaps |= {a.upper()[0]: b.upper()[0] for a, b in swaps.items()}
        ciphers.append({ord(a): ord(b) for a, b in swaps.items()})
    return ciphers


EXPERIMENT = Experiment(
    run,
    plan="Count the tokens of both spellings: alone, after a space, and with a capital. For "
    "comparison, scramble the letters. That keeps the lengths and the hyphens, but leaves nothing "
    "that the tokenizer has learned.",
    method="A BPE tokenizer joins letters by a list of **merges** that was fixed when it was "
    "trained. The spelling with fewer tokens in all is the favourite. A shorter spelling would "
    "save tokens with no help from the merges, so the control puts both through the same random "
    f"swap of letters, {SCRAMBLES} times. Its bar shows the range of 95% of the swaps, and the "
    "merges get the credit only for a saving above that range.",
    rules=[verdicts.BY_CASES],
    fields=[Field("word", "One spelling"), Field("other", "Another spelling")],
    subject=catalog.DEFAULT_TOKENIZERS[0],
)
