"""Does a model miscount where a number is cut differently from the one before it?"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from random import Random

from tokviz.base import catalog, names, stats
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count
from tokviz.base.progress import Progress, part
from tokviz.lessons import larger, verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import evidence, link_to, worded
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.lessons.passes import answers, tokenizer_for
from tokviz.models.writing.question import ask_settings
from tokviz.render.charts import Figure, figure
from tokviz.render.colours import CONTROL, series
from tokviz.render.report import Chart, Sentence
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer

Cut = tuple[int, ...]  # the digits in each token: (1, 3) for 7|669

NUMBERS = 10_000

_ROW = 100
_COLOURS = 6
PAIRS = 80  # with fewer, even a faultless model could not rule out an effect that matters
_LEAD = 3  # numbers that are counted out before the model takes over


def cuts_of(tok: Tokenizer, lead: str = " ", numbers: range = range(NUMBERS)) -> list[Cut]:
    """Each number's cut. A token that holds only the space does not count."""
    if names.is_served(tok.name):  # one call for them all, where each would take its own
        ids = tok.encode("".join((lead or "\n") + str(number) for number in numbers))
        sizes = filter(None, (len(tok.spelled(i).strip()) for i in ids))
        return [_next_cut(sizes, len(str(number))) for number in numbers]
    encoded = tok.encode_batch([f"{lead}{number}" for number in numbers])
    digits = {i: len(tok.spelled(i).strip()) for i in {i for ids in encoded for i in ids}}
    return [tuple(digits[i] for i in ids if digits[i]) for ids in encoded]


def _suits(model: str, place: str) -> bool:
    """The first model must cut numbers unevenly, and the other must cut them all alike."""
    tok, _ = tokenizer_for(model)
    if tok is None:
        return False
    uneven = len(set(cuts_of(tok, numbers=range(1000, NUMBERS, 199)))) > 1
    return uneven == (place == "model")


def _next_cut(sizes: Iterator[int], digits: int) -> Cut:
    cut: Cut = ()
    while sum(cut) < digits:
        cut += (next(sizes, digits),)
    return cut


def written(number: int, cut: Cut) -> str:
    """A number with its cuts.

    >>> written(7669, (1, 3))
    '7|669'
    """
    return "|".join(str(number)[start:end] for start, end in pairwise([0, *accumulate(cut)]))


@dataclass(frozen=True)
class NumberMap:
    """A cell for each number, a hundred to a row, coloured by its cut."""

    cuts: Sequence[Cut]

    def __call__(self) -> Figure:
        """The commonest cuts get a colour each, and pointing at a cell spells its cut."""
        shapes = [_shape(cut) for cut in self.cuts]
        named = [shape for shape, _ in Counter(shapes).most_common(_COLOURS)]
        colours = [*map(series, range(len(named))), CONTROL]
        kinds = [named.index(shape) if shape in named else len(named) for shape in shapes]
        labels = [written(number, cut) for number, cut in enumerate(self.cuts)]
        made = figure("Last two digits", "Hundreds", height=480)
        made.add_heatmap(
            z=[kinds[start : start + _ROW] for start in range(0, NUMBERS, _ROW)],
            text=[labels[start : start + _ROW] for start in range(0, NUMBERS, _ROW)],
            dy=_ROW,
            zmin=0,
            zmax=len(named),
            colorscale=[(at / len(named), colour) for at, colour in enumerate(colours)],
            showscale=False,
            hoverinfo="text",
        )
        for kind, size in sorted(Counter(kinds).items()):
            example = labels[len(kinds) - 1 - kinds[::-1].index(kind)]
            title = f"{named[kind]}, as {example}" if kind < len(named) else "others"
            made.add_scatter(  # a heat map has no legend of its own
                name=f"{title} ({size:,})",
                x=[None],
                y=[None],
                mode="markers",
                marker={"color": colours[kind], "symbol": "square", "size": 14},
            )
        made.update_xaxes(showgrid=False, zeroline=False)
        made.update_yaxes(autorange="reversed", tickformat=",", showgrid=False, zeroline=False)
        return made.update_layout(legend={"itemclick": False, "itemdoubleclick": False})


def _shape(cut: Cut) -> str:
    return "one token" if len(cut) == 1 else " + ".join(map(str, cut)) + " digits"


def run(setup: Setup, progress: Progress) -> Outcome:
    """Have two models count on to numbers where the first one's cut changes, and where it stays."""
    models, own = [setup.subject, setup["other"]], int(setup["number"])
    if models[0] == models[1]:
        raise TokvizError("The two models are the same. Change one.")
    name, other = names.short_names(models)
    (tok, notes), (other_tok, other_notes) = map(tokenizer_for, models)
    if tok is None:
        raise TokvizError(
            f"The server of {name} does not show how it cuts numbers, so there is no change to "
            "test. Serve it with llama.cpp, or choose one such as gpt2 as the first model."
        )
    cuts = cuts_of(tok)
    changed, alike = _pairs(cuts, name)
    asked = [own, *changed, *alike]
    said = [
        _count_on(model, asked, part(progress, at / 2, (at + 1) / 2))
        for at, model in enumerate(models)
    ]
    (at_change, no_change), (other_at_change, other_no_change) = (
        (_right(one[1 : 1 + PAIRS], changed), _right(one[1 + PAIRS :], alike)) for one in said
    )
    loss = stats.difference(no_change, at_change)
    other_loss = stats.difference(other_no_change, other_at_change)
    first = verdicts.by_margin(
        "It is wrong more often where the cut changes", loss, verdicts.POINTS, ".0%"
    )
    second = verdicts.by_margin(
        "Those numbers trouble it more than they trouble a model that cuts all numbers alike",
        stats.difference(loss, other_loss),
        verdicts.POINTS,
        ".0%",
    )
    other_unable = _unable(other, said[1][1:], other_no_change)
    unable, weak = _unable(name, said[0][1:], no_change), "model"
    if first.verdict == verdicts.FAILS:
        second = verdicts.Check(second.statement, verdicts.FAILS, "They do not trouble it.")
    elif other_tok is None:
        second = verdicts.untestable(second.statement, f"{other} does not show its cuts.")
    elif len(set(cuts_of(other_tok)[1000:])) > 1:
        second = verdicts.untestable(second.statement, f"{other} does not cut all numbers alike.")
    elif other_unable and not unable:
        # Without it, numbers that are hard for any model could pass for an effect of the cuts.
        unable, weak = f"The second model is needed for comparison. {other_unable}", "other"
    checks = verdicts.unjudged([first, second]) if unable else [first, second]
    counts = worded(
        first,
        holds="counts worse",
        partly="counts slightly worse",
        fails="counts no worse",
        unsure="may or may not count worse",
    )
    headline = (
        f"{name} {counts} where a number is cut differently from the one before: "
        f"{at_change.value:.0%} right, against {no_change.value:.0%} elsewhere."
    )
    if other_loss.low > 0:
        headline += f" {other} finds those numbers harder too."
    if unfinished := sum(one[1:].count(None) for one in said):
        notes.append(f"Left out as unfinished: {count(unfinished, 'answer')}.")
    own_answers = ["no finished answer" if one[0] is None else f"“{one[0]}”" for one in said]
    report = evidence(
        unable or headline,
        Bars(
            "Right answers",
            [
                Bar("Where the cut changes", at_change),
                Bar("Where the cut stays", no_change, control=True),
                Bar("Second model: cut changes", other_at_change, control=True),
                Bar("Second model: cut stays", other_no_change, control=True),
            ],
            ".0%",
        ),
        tokens={
            title: tokenize(f" {own - 1}, {own}", one)
            for title, one in ((name, tok), (other, other_tok))
            if one
        },
        more=[
            Sentence(
                f"After “{_prompt(own)}” {name} wrote {own_answers[0]}, and {other} wrote "
                f"{own_answers[1]}."
            ),
            Sentence(
                f"This is how {name} cuts every number up to {NUMBERS - 1:,}. "
                f"{_first_split(cuts_of(tok, lead=''), cuts)}"
            ),
            Chart("cuts", NumberMap(cuts), f"How {name} cuts each number, a hundred to a row"),
        ],
        notes=[*notes, *other_notes],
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
    return Outcome(at_change.value, no_change.value, checks, report, unable=unable, weak=weak)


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


def _count_on(model: str, numbers: list[int], progress: Progress) -> list[str | None]:
    """What the model writes for each number."""
    room = len(str(max(numbers))) + 2  # a token for each digit, the space and the comma
    return answers(model, [_prompt(number) for number in numbers], _answer, room, progress)


def _answer(text: str) -> str | None:
    """The first whole number, or a clause that ends without one. It is judged as text.

    >>> _answer(" 5183, 51"), _answer(" and then 5183."), _answer(" and so on."), _answer(" 518")
    ('5183', '5183', 'and so on', None)
    """
    found = re.match(r"\W*(?:[^\d.,\n]*(\d+)\D|(\w[^\d.,\n]*)[.,\n])", text)
    return (found[1] or found[2]) if found else None


def _right(said: list[str | None], numbers: list[int]) -> stats.Estimate:
    """The share of the finished answers that are right."""
    marks = [one == str(n) for one, n in zip(said, numbers, strict=True) if one is not None]
    return stats.proportion(sum(marks), len(marks))


def _unable(name: str, said: list[str | None], where_cut_stays: stats.Estimate) -> str:
    """Why a model's answers show nothing about cuts, if they do not."""
    if said.count(None) >= len(said) / 2:
        return f"{name} leaves too many answers unfinished for its counting to be judged."
    if where_cut_stays.value < verdicts.ABLE:
        return (
            f"{name} cannot count. Even where a number is cut like the one before, it gets only "
            f"{where_cut_stays.value:.0%} right."
        )
    return ""


def _first_split(alone: list[tuple[int, ...]], spaced: list[tuple[int, ...]]) -> str:
    one, other = (
        next((n for n, c in enumerate(cuts) if len(c) > 1), None) for cuts in (alone, spaced)
    )
    return f"The smallest that it splits is {other} after a space, and {one} with no space."


EXPERIMENT = Experiment(
    run,
    plan="Give three numbers in a row, and let the model write the next. "
    f"{PAIRS} of the right answers are cut differently from the number before. For comparison, "
    f"{PAIRS} are cut the same way, and a second model that reads single digits tries them all.",
    method="The four-digit numbers are chosen at random, the same each time. Each one where the "
    "cut changes has a partner with the same last digit, since a carry is harder anyway. The "
    "model's likeliest answer is read as text, so a right number in an unusual cut is right. The "
    f"second model gets the same numbers. {verdicts.POINTS_MATTER} A model that gets under "
    f"{verdicts.ABLE:.0%} where the cut stays is not judged. An unfinished answer is left out. "
    "Your own number is shown, and does not count.",
    rules=[verdicts.BY_MARGIN],
    fields=[
        Field("number", "A number to count to", "number", least=_LEAD),
        Field("other", "A model that reads single digits", "model", catalog.CHAT_MODEL),
    ],
    kinds=("causal",),
    subject="openai-community/gpt2",
    seconds=35,
    only_writes=True,
    ladders={"model": larger.GPT2},  # SmolLM2 cuts all numbers alike
    suits=_suits,
)
