"""Does a model know the letters inside a token?"""

import re
from collections import Counter
from random import Random

from tokviz.base import catalog, names, stats
from tokviz.base.errors import TokvizError
from tokviz.base.paths import asset_text
from tokviz.base.phrases import count
from tokviz.base.progress import Progress
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import evidence, split_of, worded
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.lessons.passes import answers, tokenizer_for
from tokviz.models.writing.any_model import has_chat_template
from tokviz.models.writing.question import ask_settings
from tokviz.render.report import Link, Sentence
from tokviz.text import graphemes
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer

WORDS = 100  # with under 92, even a faultless model could not rule out an effect that matters
PLACES = {"first": 0, "second": 1, "last": -1}

_SOLVED = ("house", "music", "garden")  # shown with their answers before each question
_SMALL_VOCABULARY = "openai-community/gpt2"


def run(setup: Setup, progress: Progress) -> Outcome:
    """Ask for one letter of each word, written as usual and then spelled out."""
    model, own, place = setup.subject, setup["word"], setup["letter"]
    if len(graphemes.split(own)) < 2:
        raise TokvizError("The word has only one letter. Type a longer one.")
    tok, notes = tokenizer_for(model)
    words = _one_token_words(tok or load_tokenizer(_SMALL_VOCABULARY))
    if tok is None:
        notes.append(
            "The server does not show its tokens. These everyday words are one token even in "
            "gpt2's small vocabulary, so they very likely are for this model too."
        )
    prompts = [_question(word, place, gap) for word in (own, *words) for gap in ("", " ")]
    own_whole, own_spelled, *said = answers(model, prompts, _answer, 3, progress)
    letters = [word[PLACES[place]] for word in words]
    asked = list(zip(letters, said[::2], said[1::2], strict=True))
    done = [(letter, a, b) for letter, a, b in asked if a is not None and b is not None]
    as_token = [a.lower() == letter for letter, a, _ in done]
    as_letters = [b.lower() == letter for letter, _, b in done]
    whole, spelled = (stats.proportion(sum(side), len(done)) for side in (as_token, as_letters))
    commonest, times = Counter(letters).most_common(1)[0]
    blind = stats.proportion(times, WORDS)
    gain = stats.paired(as_letters, as_token)
    checks = [
        verdicts.by_margin(
            "It is wrong more often when the word is one token", gain, verdicts.POINTS, ".0%"
        ),
        verdicts.by_scale(
            "When the word is one token, it can only guess", whole, spelled, blind, ".0%"
        ),
    ]
    helps = worded(
        checks[0],
        holds=worded(
            checks[1], holds="helps a lot", partly="helps", fails="helps a little", unsure="helps"
        ),
        partly="hardly helps",
        fails="does not help",
        unsure="may or may not help",
    )
    name, reason = names.short(model), ""
    headline = (
        f"Spelling the word out {helps}: {name} gets the {place} letter right {spelled.value:.0%} "
        f"of the time, against {whole.value:.0%} when the word is one token."
    )
    if len(done) < WORDS / 2:
        reason = f"{name} leaves most of its answers unfinished, so they cannot be marked."
    elif spelled.value < verdicts.ABLE:
        reason = (
            f"{name} cannot do this task. Even with the word spelled out, it gets the {place} "
            f"letter right only {spelled.value:.0%} of the time. "
            f"Always saying “{commonest}” would get {blind.value:.0%}."
        )
    if reason:
        checks = verdicts.unjudged(checks)
    if left_out := WORDS - len(done):
        notes.append(f"Left out, because an answer was unfinished: {count(left_out, 'word')}.")
    spellings = {"As usual": f" {own}", "Spelled out": f" {_written(own, ' ')}"}
    counting = f"How many times does the letter r appear in the word {own}?"
    report = evidence(
        reason or headline,
        Bars(
            "Right answers",
            [
                Bar("One token", whole),
                Bar("Spelled out", spelled, control=True),
                Bar(f"Always guessing “{commonest}”", blind, control=True),
            ],
            ".0%",
        ),
        tokens={title: tokenize(text, tok) for title, text in spellings.items() if tok},
        more=[
            Sentence(
                f"Asked for the {place} letter of “{own}”, it {_wrote(own_whole)}. With the word "
                f"spelled out, it {_wrote(own_spelled)}."
            )
        ],
        notes=notes,
        rows=[
            {
                "Token": split_of(tok.encode(f" {word}"), tok) if tok else word,
                "Letter": letter,
                "Said for one token": one,
                "Said when spelled out": other,
            }
            for word, (letter, one, other) in zip(words, asked, strict=True)
        ],
        link=Link(
            "Ask it to count letters",
            "ask",
            ask_settings(counting, model=model, chat=has_chat_template(model), max_new_tokens=40),
        ),
    )
    return Outcome(whole.value, spelled.value, checks, report, unable=reason)


def _one_token_words(tok: Tokenizer) -> list[str]:
    """A seeded choice of everyday words that the model gets whole."""
    prose = asset_text("samples/filler.txt") + asset_text("samples/everyday.txt")
    words = sorted(set(re.findall(r"\b[a-z]{4,9}\b", prose)) - set(_SOLVED))
    whole = [word for word in words if len(tok.encode(f" {word}")) == 1]
    if len(whole) < WORDS:
        raise TokvizError(
            f"{names.short(tok.name)} keeps too few English words whole. Choose another model."
        )
    return Random(0).sample(whole, WORDS)


def _question(word: str, place: str, gap: str) -> str:
    """A few solved lines, then one for the model to finish.

    >>> _question("tea", "last", " ").split("\\n")[2:]
    ['The last letter of g a r d e n is n.', 'The last letter of t e a is']
    """
    lines = [f"The {place} letter of {_written(w, gap)} is {w[PLACES[place]]}." for w in _SOLVED]
    return "\n".join([*lines, f"The {place} letter of {_written(word, gap)} is"])


def _written(word: str, gap: str) -> str:
    return gap.join(graphemes.split(word))


def _answer(text: str) -> str | None:
    """The word that the model gave, once it has ended its clause. It is judged as text.

    >>> _answer(' "s".'), _answer(" st."), _answer(" the letter s, and"), _answer(" the letter")
    ('s', 'st', 's', None)
    """
    found = re.match(r"\W*(?:(?:the |an? )?letter\W+|an? ['\"‘“])?(\w+).*?[.,;!?\n]", text)
    return found[1] if found else None


def _wrote(answer: str | None) -> str:
    return "did not finish its answer" if answer is None else f"wrote “{answer}”"


EXPERIMENT = Experiment(
    run,
    plan=f"Ask the model for one letter of {WORDS} words that it gets as a single token. For "
    "comparison, spell the same words out, so that each letter is a token of its own.",
    method=f"Each question follows {len(_SOLVED)} solved ones, and the model's likeliest answer is "
    f"read as text. First: does one token make the task harder? {verdicts.POINTS_MATTER} Second: "
    "is the model nearer to seeing the letters, or to always guessing the commonest one? If it "
    f"gets under {verdicts.ABLE:.0%} of the spelled-out words, it cannot do the task at all, and "
    "nothing is concluded. A word is left out if either answer is unfinished. Your own word is "
    "shown, and does not count.",
    rules=[verdicts.BY_MARGIN, verdicts.BY_SCALE],
    fields=[
        Field("word", "A word to look at"),
        Field("letter", "Which letter", default="first", choices=tuple(PLACES)),
    ],
    kinds=("causal",),
    subject=catalog.CHAT_MODEL,
    seconds=30,
    only_writes=True,
)
