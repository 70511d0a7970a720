"""Does a model miscount where a number is cut differently from the one before it?"""

import re
from random import Random

from tokviz.base import catalog, names, stats
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress, part
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import evidence, link_to
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.lessons.number_map import NUMBERS, NumberMap, cuts_of, written
from tokviz.models.generating import continue_all
from tokviz.render.asking import ask_settings
from tokviz.render.report import Chart, Sentence
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize

PAIRS = 40

_LEAD = 3  # numbers that are counted out before the model takes over


def run(setup: Setup, progress: Progress) -> Outcome:
    """Have two models count on to numbers where the first one's cut changes, and where it stays."""
    models, own = [setup.subject, setup["other"]], int(setup["number"])
    if models[0] == models[1]:
        raise TokvizError("The two models are the same. Change one.")
    name, other = names.short_names(models)
    tok = load_tokenizer(setup.subject)
    cuts = cuts_of(tok)
    changed, alike = _pairs(cuts, name)
    asked = [own, *changed, *alike]
    said = [
        _count_on(model, asked, part(progress, at / 2, (at + 1) / 2))
        for at, model in enumerate(models)
    ]
    right = [[answer == str(n) for answer, n in zip(one, asked, strict=True)][1:] for one in said]
    (at_change, no_change), (other_at_change, other_no_change) = (
        [stats.proportion(sum(half), len(half)) for half in (one[: len(alike)], one[len(alike) :])]
        for one in right
    )
    loss = verdicts.difference(no_change, at_change)
    other_loss = verdicts.difference(other_no_change, other_at_change)
    first = verdicts.by_margin(
        "It is wrong more often where the cut changes", loss, verdicts.POINTS, ".0%"
    )
    second = verdicts.by_margin(
        "Those numbers trouble it more than a model that cuts all numbers alike",
        verdicts.difference(loss, other_loss),
        verdicts.POINTS,
        ".0%",
    )
    other_cuts = cuts_of(load_tokenizer(models[1]))
    if len(set(other_cuts[1000:])) > 1:
        second = verdicts.untestable(second.statement, f"{other} does not cut all numbers alike.")
    elif other_no_change.value < verdicts.ABLE:
        second = verdicts.untestable(second.statement, f"{other} cannot count at all.")
    checks = [first, second]
    if no_change.value < verdicts.ABLE:
        checks = [verdicts.untestable(c.statement, f"{name} cannot count at all.") for c in checks]
    report = evidence(
        f"{name} gets the next number right {no_change.value:.0%} of the time when it is cut like "
        f"the one before, and {at_change.value:.0%} of the time when it is not.",
        Bars(
            "Right answers",
            [
                Bar("Where the cut changes", at_change),
                Bar("Where it stays", no_change, control=True),
                Bar("Other model, where it changes", other_at_change, control=True),
                Bar("Other model, where it stays", other_no_change, control=True),
            ],
            ".0%",
        ),
        tokens={
            title: tokenize(f" {own - 1}, {own}", model)
            for title, model in zip((name, other), models, strict=True)
        },
        more=[
            Sentence(
                f"After “{_prompt(own)}” {name} wrote {said[0][0]}, and {other} wrote {said[1][0]}."
            ),
            Sentence(
                f"This is how {name} cuts every number up to {NUMBERS - 1:,}. "
                f"{_first_split(cuts_of(tok, lead=''), cuts)}"
            ),
            Chart("cuts", NumberMap(cuts), f"How {name} cuts each number, a hundred to a row"),
        ],
        rows=[
            {
                "Before": written(n - 1, cuts[n - 1]),
                "Next": written(n, cuts[n]),
                "Cut changes": n in changed,
                "It wrote": one,
                "The other model wrote": two,
            }
            for n, one, two in zip(asked[1:], said[0][1:], said[1][1:], strict=True)
        ],
        link=link_to("ask", **ask_settings(_prompt(own), model=models[0], against=models[1])),
    )
    return Outcome(at_change.value, no_change.value, checks, report)


def _pairs(cuts: list[tuple[int, ...]], name: str) -> tuple[list[int], list[int]]:
    """Numbers where the cut changes, and as many where it stays.

    Cuts often change at a round number, where a carry makes counting harder anyway. So each
    number gets a partner with the same last digit.
    """
    order = Random(0).sample(range(1000 + _LEAD, NUMBERS), NUMBERS - 1000 - _LEAD)
    steady = [n for n in order if cuts[n] == cuts[n - 1]]
    changed, alike = [], []
    for number in (n for n in order if cuts[n] != cuts[n - 1]):
        partner = next((n for n in steady if n % 10 == number % 10 and n not in alike), None)
        if partner is not None:
            changed.append(number)
            alike.append(partner)
        if len(changed) == PAIRS:
            return changed, alike
    raise TokvizError(
        f"{name} cuts nearly all four-digit numbers alike, so there is no change to test. Make it "
        "the other model, and choose one such as gpt2 as the first."
    )


def _prompt(number: int) -> str:
    """
    >>> _prompt(5183)
    'Count: 5180, 5181, 5182,'
    """
    return "Count: " + " ".join(f"{n}," for n in range(number - _LEAD, number))


def _count_on(model: str, numbers: list[int], progress: Progress) -> list[str]:
    """What the model writes for each number. It is judged as text, however it was cut."""
    prompts = load_tokenizer(model).encode_batch([_prompt(number) for number in numbers])
    room = len(str(max(numbers))) + 2  # a token for each digit, the space and the comma
    texts = continue_all(model, prompts, room, progress)
    return [re.split(r"[,.\s]", text.strip())[0] for text in texts]


def _first_split(alone: list[tuple[int, ...]], spaced: list[tuple[int, ...]]) -> str:
    one, other = (
        next((n for n, c in enumerate(cuts) if len(c) > 1), None) for cuts in (alone, spaced)
    )
    return f"The first that it splits is {other} after a space, and {one} with no space."


EXPERIMENT = Experiment(
    run,
    plan="Give three numbers in a row, and let the model write the next. "
    f"{PAIRS} of the answers are cut differently from the number before. The controls are {PAIRS} "
    "that are cut alike, and a second model that reads single digits.",
    method="The four-digit numbers are a seeded choice, and each one where the cut changes has a "
    "partner with the same last digit, since a carry is harder anyway. The model's likeliest "
    "answer is read as text, so a right number in an unusual cut is right. The second model gets "
    f"the same numbers. A difference of {verdicts.POINTS:.0%} would matter. A model that gets "
    f"under {verdicts.ABLE:.0%} where the cut stays is not judged. Your own number is shown, and "
    "does not count.",
    rules=[verdicts.BY_MARGIN],
    fields=[
        Field("number", "A number to count to", "number", least=_LEAD),
        Field("other", "A model that reads single digits", "model", catalog.CHAT_MODEL),
    ],
    kinds=("causal",),
    subject="openai-community/gpt2",
    seconds=20,
)
