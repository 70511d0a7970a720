"""Does the same passage take more tokens in other languages, and is that only its length?"""

from statistics import fmean

import regex

from tokviz.base import catalog, names
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import listed
from tokviz.base.progress import Progress
from tokviz.features.scorecard.samples import ENGLISH, samples
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import evidence, link_to
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.text.characters import normalize
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer

LANGUAGES = {
    sample.title: sample
    for sample in samples().values()
    if sample.kind == "language" and sample.name != ENGLISH
}

_SHOWN = 80  # characters of a passage


def run(setup: Setup, progress: Progress) -> Outcome:
    """Divide each language's tokens by those of English, and its characters likewise."""
    tok, english = load_tokenizer(setup.subject), samples()[ENGLISH]
    chosen = [LANGUAGES[title] for title in setup.lines("languages")]
    texts = {sample.title: sample.text for sample in (english, *chosen)}
    counts = {title: len(tok.encode(text)) for title, text in texts.items()}
    # A tokenizer that loses text can look cheap, so such a language has no price.
    lost = [title for title, text in texts.items() if _loses_letters(text, tok)]
    kept = [sample.title for sample in chosen if sample.title not in lost]
    if not kept or english.title in lost:
        raise TokvizError(
            f"{names.short(tok.name)} loses part of the text in {', '.join(lost)}, so there is no "
            "fair price. Choose other languages, or another tokenizer."
        )
    price = {title: counts[title] / counts[english.title] for title in kept}
    length = {title: len(LANGUAGES[title].text) / len(english.text) for title in kept}
    ranked = sorted(kept, key=lambda title: -price[title])
    dearest = ranked[0]
    # Languages that the chart shows at the same price share first place.
    tied = [t for t in ranked if price[t] > 1 and f"{price[t]:.1f}" == f"{price[dearest]:.1f}"]
    checks = [
        verdicts.by_cases(
            "The passage takes more tokens than in English",
            [price[t] > 1 for t in kept],
            "languages",
        ),
        verdicts.by_cases(
            "That is not just because the translation is longer",
            [price[t] > max(length[t], 1) for t in kept],
            "languages",
        ),
    ]
    bars = []
    for title in ranked:
        bars += [
            Bar(f"{title}: tokens", verdicts.exact(price[title])),
            Bar(f"{title}: characters", verdicts.exact(length[title]), control=True),
        ]
    notes = ["The passage and its translations are model-written."]
    if lost:
        notes.append(f"Left out, because this tokenizer loses part of the text: {', '.join(lost)}.")
    under = f"For {names.short(tok.name)}, the same passage"
    headline = f"{under} takes no more tokens in {listed(ranked)} than in English."
    if tied:
        # A small excess would round to "1.0 times as many".
        more = f"{price[dearest]:.1f} times as many tokens in {listed(tied)} as"
        if more.startswith("1.0 "):
            more = f"slightly more tokens in {listed(tied)} than"
        longer = listed(f"{length[title]:.1f}" for title in tied)
        headline = f"{under} takes {more} in English. In characters, it is {longer} times as long."
    report = evidence(
        headline,
        Bars("Times as many as in English", bars, ".1f"),
        tokens={f"How it starts in {dearest}": tokenize(LANGUAGES[dearest].text[:_SHOWN], tok)},
        notes=notes,
        rows=[
            {
                "Language": sample.title,
                "Tokens": counts[sample.title],
                "Characters": len(sample.text),
                "Loses text": sample.title in lost,
            }
            for sample in (english, *chosen)
        ],
        link=link_to("scorecard", tab="tokens"),
    )
    return Outcome(fmean(price.values()), fmean(length.values()), checks, report)


def _loses_letters(text: str, tok: Tokenizer) -> bool:
    """Whether more is lost than capitals and spacing, which every language would lose alike."""
    ids = tok.encode(text)
    sent, received = (
        regex.sub(r"[\s\p{Cf}]", "", normalize("NFKC", one)).casefold()
        for one in (text, tok.decode_known(ids))
    )
    return tok.unknown_id in ids or sent != received


EXPERIMENT = Experiment(
    run,
    plan="Count the tokens of one passage in each language, and divide by those in English. For "
    "comparison, do the same with its characters, in case the translation is simply longer.",
    method="The passage is the one on the Choose a model page. A language costs more if it "
    "takes more tokens than English, and the tokenizer is to blame if that ratio is also greater "
    "than the ratio of characters. A language that the tokenizer cannot spell is left out. With "
    "only one passage, there is no range.",
    rules=[verdicts.BY_CASES],
    fields=[Field("languages", "Languages", "lines", choices=tuple(LANGUAGES))],
    subject=catalog.DEFAULT_TOKENIZERS[0],
)
