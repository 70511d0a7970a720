"""Does position move a fragmented term more than it moves whole words?"""

from itertools import cycle
from typing import NamedTuple

import numpy as np

from tokviz.base import stats
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import SLIGHT
from tokviz.base.progress import Progress, part
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import LOSS, evidence, link_to, worded
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.lessons.sentences import TermSentence, sentences
from tokviz.models.fillers import BASELINE_TOKENS, rotations, shipped_prose
from tokviz.models.info import LANGUAGE_MODELS
from tokviz.models.passage import scorable_passage
from tokviz.models.sweep import MODES, Mode, default_offsets, sweep, usual_offsets
from tokviz.tokens.tokenization import tokenize

SENTENCES = {"shift": 12, "filler": 6}  # each filler is a pass over a thousand tokens

_MOVED_BY = {"shift": "Changing position numbers", "filler": "Putting real text in front"}
_NOTES = {
    "shift": "The model was told that the sentence stands later, with nothing before it. For what "
    f"a long prompt does, choose “{_MOVED_BY['filler']}” (mode=filler).",
    "filler": "Real text was put in front. It ends the same way at both positions, and only "
    f"begins earlier at the far one. It has at least {BASELINE_TOKENS} tokens, because a model "
    "expects other things at the very start of a document.",
}


class _Moved(NamedTuple):
    """One sentence: the term's loss at each position, and the size of each change."""

    losses: list[float]
    term: float
    control: float


def run(setup: Setup, progress: Progress) -> Outcome:
    """Put the term's first token at each of two positions, in each sentence."""
    word, model, wanted = setup["word"], setup.subject, [int(setup["near"]), int(setup["far"])]
    if wanted[0] >= wanted[1]:
        raise TokvizError("The far position is not past the near one. Try 10 and 1000.")
    mode: Mode = "shift" if setup["mode"] == "shift" else "filler"
    placed = sentences(word, SENTENCES[mode])
    near, far = _positions(placed, model, mode, wanted)
    # Each sentence gets its own filler, so that one filler's subject cannot pass for position.
    fillers = cycle(rotations(shipped_prose().strip(), len(placed)))
    moves = []
    for done, sentence in enumerate(placed):
        step = part(progress, done / len(placed), (done + 1) / len(placed))
        moves.append(_move(sentence, model, mode, [near, far], next(fillers), step))
    term, control = stats.mean([m.term for m in moves]), stats.mean([m.control for m in moves])
    tokens = tokenize(placed[0].text, model)
    excess = stats.mean([m.term - m.control for m in moves])
    checks = [
        verdicts.by_margin(statement, effect, verdicts.NATS, verdicts.FACTOR)
        for statement, effect in (
            ("Moving the term changes how likely the model finds it", term),
            ("The change is greater than for words that are one token", excess),
        )
    ]
    # The size of a change is never below zero, so being above zero shows nothing.
    if checks[0].verdict == verdicts.PARTLY:
        small = (
            f"It changes by a factor of {_factor(term.value)}, and it would take "
            f"{_factor(verdicts.NATS)} to matter."
        )
        checks[0] = verdicts.Check(checks[0].statement, verdicts.FAILS, small)
    matters = worded(
        checks[1],
        holds="matters more",
        partly="matters slightly more",
        fails="matters no more",
        unsure="may or may not matter more",
    )
    lead = f"The place in the prompt {matters} for “{word}” than for words that are one token."
    if checks[0].verdict == verdicts.FAILS:
        lead = f"Moving “{word}” changes almost nothing."
    if len(placed[0].term(tokens).tokens) == 1:
        lead = f"“{word}” is one token here, so it has no pieces to put together."
        checks = [verdicts.untestable(check.statement, lead) for check in checks]
    notes = [_NOTES[mode]]
    if near > wanted[0]:
        notes.append(f"To leave room for the text in front, the near position is {near:,}.")
    if far < wanted[1]:
        notes.append(f"With this model, the far position is {far:,} instead of {wanted[1]:,}.")
    unreal = " Only the position numbers changed here, which no real prompt does."
    report = evidence(
        f"{lead} From position {near:,} to {far:,}, the chance of its tokens "
        f"{_change(term.value)}. That of whole words {_change(control.value)}."
        f"{unreal if mode == 'shift' else ''}",
        Bars(
            "Change in surprise, up or down (nats per token)",
            [Bar(word, term), Bar("Whole words", control, control=True)],
            as_factors="Times more or less likely (1 is no change)",
        ),
        tokens={"The first sentence": tokens},
        rows=[
            {
                "Sentence": sentence.text,
                "Loss near": move.losses[0],
                "Loss far": move.losses[1],
                "Change in loss": move.term,
                "Change for whole words": move.control,
            }
            for sentence, move in zip(placed, moves, strict=True)
        ],
        key=LOSS,
        notes=notes,
        link=link_to("position", text=placed[0].text, m=model, tab=mode),
    )
    return Outcome(term.value, control.value, checks, report)


def _change(nats: float) -> str:
    """
    >>> _change(1), _change(0.001)
    ('changes by a factor of 2.7', 'stays the same')
    """
    return "stays the same" if nats < SLIGHT else f"changes by a factor of {_factor(nats)}"


def _factor(nats: float) -> str:
    return verdicts.written(nats, verdicts.FACTOR)


def _positions(
    placed: list[TermSentence], model: str, mode: Mode, wanted: list[int]
) -> tuple[int, int]:
    """The two positions nearest to those wanted that the term can have in every sentence."""
    near, far = wanted
    for sentence in placed:
        start = _start(sentence, model)
        near = max(near, start + (BASELINE_TOKENS if mode == "filler" else 0))
        last = max(usual_offsets(sentence.text, model, mode))
        if last < max(default_offsets(mode, cheap=True)):
            far = min(far, start + last)
    if far <= near:
        remedy = "Give a later one." if far == wanted[1] else "Try another model or near position."
        raise TokvizError(
            f"Here the near position is {near:,} at the earliest, and the far one, {far:,}, is not "
            f"past it. {remedy}"
        )
    return near, far


def _start(sentence: TermSentence, model: str) -> int:
    """The term's position with nothing before its sentence but the start token, which is at 0."""
    return 1 + sentence.term(tokenize(sentence.text, model)).tokens[0]


def _move(
    sentence: TermSentence,
    model: str,
    mode: Mode,
    positions: list[int],
    filler: str,
    progress: Progress,
) -> _Moved:
    passage = scorable_passage(sentence.text, model)
    word = sentence.term(passage.tokenization)
    offsets = [position - _start(sentence, model) for position in positions]
    result = sweep(sentence.text, model, mode, offsets, filler, fillers=1, progress=progress)
    change = np.abs(result.loss[0, 1] - result.loss[0, 0])
    whole = [other.tokens[0] for other in sentence.whole_words(passage)]
    return _Moved(
        result.curve("loss", word).mean.tolist(),
        float(change[list(word.tokens)].mean()),
        float(change[whole].mean()) if whole else np.nan,
    )


EXPERIMENT = Experiment(
    run,
    plan="Move the term from the near position to the far one, in a few sentences, and see how "
    "much more or less likely the model finds it. For comparison, do the same for the whole words "
    "beside it: those that are one token.",
    method="Each sentence is scored with the term's first token at either position. It is moved by "
    "changing only the position numbers (**shift**), which leaves a gap that never occurs in "
    "training, or by putting real text in front (**filler**). Each token's probability changes by "
    "some factor, up or down. That factor is averaged, as a logarithm, over the term, and over the "
    "sentence's other one-token words. Ranges are over the sentences. "
    f"{verdicts.FACTOR_MATTERS}",
    rules=[verdicts.BY_MARGIN],
    fields=[
        Field("word", "Term"),
        Field("near", "Near position", "number", "10"),
        Field("far", "Far position", "number", "1000"),
        Field("mode", "Moved by", default="shift", choices=MODES, titles=_MOVED_BY),
    ],
    kinds=LANGUAGE_MODELS,
    seconds=10,
)
