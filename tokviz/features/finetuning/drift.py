"""Train on a term, then measure other uses of its pieces beside unrelated text."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from torch import Tensor

from tokviz.base import stats
from tokviz.base.progress import Progress, part, silent
from tokviz.features.finetuning import training, uses
from tokviz.features.finetuning.record import BRIEF, Drift, PieceDrift, Schedule, Use
from tokviz.features.finetuning.sentences import (
    Example,
    Term,
    read_others,
    read_term,
    tunable_tokenizer,
)
from tokviz.features.finetuning.uses import Probe
from tokviz.models.loading import private_copy
from tokviz.tokens import spelling
from tokviz.tokens.tokenizer import Tokenizer


class _Checked(NamedTuple):
    """One use at one checkpoint."""

    loss: float
    guess: int
    pull: float


def measure_drift(
    term: str,
    model: str,
    schedule: Schedule = BRIEF,
    frames: str | None = None,
    others: str | None = None,
    progress: Progress = silent,
) -> Drift:
    """Follow the loss of the token after each piece, outside the term, while the term is learned.

    `frames` holds training sentences with `{term}`, and `others` holds sentences that use the
    pieces in other ways. Both are one a line, and optional.
    """
    schedule.check()
    tok = tunable_tokenizer(model)
    split = read_term(term, tok, frames)
    own = read_others(others, split, tok)

    def read(log_probs: Tensor, use: Example) -> _Checked:
        onward = uses.next_piece(use.ids[use.start - 1], split)
        pull = 0.0 if onward is None else float(log_probs[0, onward].exp())
        return _Checked(training.total_loss(log_probs, use), int(log_probs.argmax()), pull)

    checks, controls, learned = [], [], []
    with private_copy(model, part(progress, 0, 0.1)) as copy:
        progress(0.1, "Finding other uses of the pieces")
        probes = uses.gather(copy, split, own, schedule.seed)
        steps = training.batches(split.training, schedule)
        for _ in training.train(copy, steps, schedule, part(progress, 0.15, 1), "Training"):
            checks.append(training.measure(copy, [p.use for p in probes], read))
            controls.append(training.measure(copy, [p.control for p in probes], training.mean_loss))
            learned.append(training.measure(copy, split.held_out, training.total_loss))
    losses = [[check.loss for check in row] for row in checks]
    excess = np.subtract(losses[-1], losses[0]) - np.subtract(controls[-1], controls[0])
    return Drift(
        split.text,
        model,
        schedule,
        tuple(
            _piece(piece, split, probes, checks, controls, schedule, tok)
            for piece in dict.fromkeys(split.pieces)
        ),
        training.curve(schedule, losses),
        training.curve(schedule, controls),
        stats.mean(excess),
        training.curve(schedule, learned),
    )


def _piece(
    piece: int,
    term: Term,
    probes: Sequence[Probe],
    checks: Sequence[Sequence[_Checked]],
    controls: Sequence[Sequence[float]],
    schedule: Schedule,
    tok: Tokenizer,
) -> PieceDrift:
    own = [at for at, probe in enumerate(probes) if probe.piece == piece]
    rows = [[row[at] for at in own] for row in checks]
    label, onward = tok.entry(piece).label, uses.next_piece(piece, term)

    def described(probe: Probe, first: _Checked, last: _Checked) -> Use:
        ids, at, _ = probe.use
        lead = spelling.label(b"".join(tok.entry(i).data for i in ids[:at])).lstrip()
        follows, was, now = (tok.label(i) for i in (ids[at], first.guess, last.guess))
        return Use(label, lead, follows, probe.source, first.loss, last.loss, was, now)

    pull = fmean(r.pull for r in rows[0]), fmean(r.pull for r in rows[-1])
    return PieceDrift(
        piece,
        label,
        tuple(map(described, [probes[at] for at in own], rows[0], rows[-1])),
        training.curve(schedule, [[check.loss for check in row] for row in rows]),
        training.curve(schedule, [[row[at] for at in own] for row in controls]),
        None if onward is None else tok.entry(onward).label,
        None if onward is None else pull,
    )
