"""Does position move a fragmented term more than it moves whole words?"""

from typing import NamedTuple

import numpy as np

from tokviz.base import stats
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress, part
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import NAT, evidence, link_to
from tokviz.lessons.experiment import Experiment, Field, Outcome, Setup
from tokviz.lessons.sentences import TermSentence, sentences
from tokviz.models.info import LANGUAGE_MODELS
from tokviz.models.odds import times
from tokviz.models.passage import scorable_passage
from tokviz.models.sweep.curves import MODES, Mode
from tokviz.models.sweep.running import OFFSETS, sweep, usual_offsets
from tokviz.tokens.tokenization import tokenize

SENTENCES = {"shift": 12, "filler": 6}  # each filler is a pass over a thousand tokens

_NOTES = {
    "shift": "Only the position numbers were changed, as if the text before were missing. No real "
    "prompt looks like that. Choose filler to put real text in front.",
    "filler": "Filler puts real prose in front, so the context changes with the position.",
}


class _Moved(NamedTuple):
    """One sentence: where the term stood, its loss there, and the size of each change."""

    positions: list[int]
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
    moves = [
        _move(sentence, model, mode, wanted, part(progress, i / len(placed), (i + 1) / len(placed)))
        for i, sentence in enumerate(placed)
    ]
    term, control = stats.mean([m.term for m in moves]), stats.mean([m.control for m in moves])
    near, far = np.min([m.positions for m in moves], axis=0).tolist()
    tokens = tokenize(placed[0].text, model)
    excess = stats.mean([m.term - m.control for m in moves])
    checks = [
        verdicts.by_margin("The model's surprise at the term changes", term, verdicts.NATS),
        verdicts.by_margin("It changes more than for whole words", excess, verdicts.NATS),
    ]
    if len(placed[0].term(tokens).tokens) == 1:
        reason = "The term is one token here, so it has no fragments."
        checks = [verdicts.untestable(check.statement, reason) for check in checks]
    notes = [NAT, _NOTES[mode]]
    if far < wanted[1]:
        notes.append(f"With this model, the far position is {far:,} instead of {wanted[1]:,}.")
    report = evidence(
        f"From position {near:,} to {far:,}, a piece of “{word}” becomes {times(term.value)} "
        f"more or less likely. For whole words it is {times(control.value)}.",
        Bars(
            "Change in surprise, up or down (nats per token)",
            [Bar(word, term), Bar("Whole words", control, control=True)],
        ),
        tokens={"The first sentence": tokens},
        rows=[
            {
                "Sentence": sentence.text,
                "Loss near": move.losses[0],
                "Loss far": move.losses[1],
                "Term moves": move.term,
                "Whole words move": move.control,
            }
            for sentence, move in zip(placed, moves, strict=True)
        ],
        notes=notes,
        link=link_to("position", text=placed[0].text, m=model, tab=mode),
    )
    return Outcome(term.value, control.value, checks, report)


def _move(
    sentence: TermSentence, model: str, mode: Mode, wanted: list[int], progress: Progress
) -> _Moved:
    passage = scorable_passage(sentence.text, model)
    word = sentence.term(passage.tokenization)
    start = 1 + word.tokens[0]  # the start token is at 0
    offsets = [max(position - start, 0) for position in wanted]
    if (last := max(usual_offsets(sentence.text, model, mode))) < max(OFFSETS):
        offsets = [min(offset, last) for offset in offsets]
    result = sweep(sentence.text, model, mode, offsets, fillers=1, progress=progress)
    change = np.abs(result.loss[0, 1] - result.loss[0, 0])
    whole = [other.tokens[0] for other in sentence.whole_words(passage)]
    return _Moved(
        [offset + start for offset in offsets],
        result.curve("loss", word).mean.tolist(),
        float(change[list(word.tokens)].mean()),
        float(change[whole].mean()) if whole else np.nan,
    )


EXPERIMENT = Experiment(
    run,
    plan="Move the term from one position to the other, in a few sentences, and see how far its "
    "loss (the model's surprise at it) changes. The control is the whole words that move with it.",
    method="Loss is how surprised the model is by a token, in nats. Each sentence is scored with "
    "the term's first token at either position. **Shift** changes only the position numbers, a gap "
    "that never occurs in training; **filler** puts real prose in front. The size of each token's "
    "change is averaged over the term, and over the sentence's other one-token words. Intervals "
    f"are over the sentences, and {verdicts.NATS} nats would matter.",
    rules=[verdicts.BY_MARGIN],
    fields=[
        Field("word", "Term"),
        Field("near", "Near position", "number", "10"),
        Field("far", "Far position", "number", "1000"),
        Field("mode", "Moved by", default="shift", choices=MODES),
    ],
    kinds=LANGUAGE_MODELS,
    seconds=10,
)
