"""The same text at later positions: shifted over a gap, or after filler."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress, part, silent
from tokviz.models.fillers import make_fillers
from tokviz.models.passage import Placement, scorable_passage
from tokviz.models.sweep.curves import MODES, Mode, Sweep
from tokviz.models.sweep.offsets import checked

if TYPE_CHECKING:
    from tokviz.models.batches import Scored

OFFSETS = (0, 1, 2, 5, 10, 20, 50, 100, 200, 300, 500, 1000)
FILLERS = 3
TOP = 5
FEW_OFFSETS = (0, 1, 10, 50, 150)  # where every token or word needs its own pass over the filler


def sweep(
    text: str,
    model: str,
    mode: Mode = "shift",
    offsets: Sequence[int] | None = None,
    filler: str | None = None,
    fillers: int = FILLERS,
    progress: Progress = silent,
    longest: int = OFFSETS[-1],
) -> Sweep:
    """Measure a text at each offset; by default, at those of `OFFSETS` that fit, up to `longest`.

    The start token stays at position 0, and the text's first token sits at offset + 1. `filler`
    is the caller's own prose, from which up to `fillers` different fillers are cut.
    """
    if mode not in MODES:
        raise TokvizError(f"There is no mode {mode!r}. Choose shift or filler.")
    if offsets is not None:
        offsets = checked(offsets)
    passage = scorable_passage(text, model)

    from tokviz.models import scoring
    from tokviz.models.loading import load_model
    from tokviz.models.sweep.branches import score_after_leads

    loaded = load_model(model, part(progress, 0, 0.1))
    scoring.require_placeable(loaded, passage)
    if offsets is None:
        offsets = checked([min(offset, longest) for offset in usual_offsets(text, model, mode)])
    scoring.require_placeable(loaded, passage, max(offsets))
    prose = make_fillers(loaded.tokenizer, fillers, filler) if mode == "filler" else []
    later = [offset for offset in offsets if offset]
    stages = np.linspace(0.1, 1, (len(prose) or 2) + 1).tolist()
    steps = [part(progress, stages[i], stages[i + 1]) for i in range(len(stages) - 1)]

    with scoring.room_to_score(loaded, passage, max(offsets)):
        [baseline] = scoring.score(loaded, passage, progress=part(progress, 0.1, 0.1))
        at_zero = _summarize(baseline, baseline, passage.ids)

        def run(results: Iterable["Scored"]) -> list[list[np.ndarray]]:
            summaries = (_summarize(baseline, scored, passage.ids) for scored in results)
            return [next(summaries) if offset else at_zero for offset in offsets]

        together = None
        if mode == "shift":
            runs = [
                run(scoring.score(loaded, passage, [Placement(gap=n) for n in later], steps[0]))
            ]
            placements = [Placement(gap=n, together=True) for n in later]
            moved = run(scoring.score(loaded, passage, placements, steps[1]))
            together = np.array([point[0].mean() for point in moved])
        else:
            loaded.require_known(prose[0].ids)
            runs = [
                run(score_after_leads(loaded, passage, [one.lead(n) for n in later], step))
                for one, step in zip(prose, steps, strict=True)
            ]

    loss, divergence, distance, top_ids, top_probabilities = (
        np.array([[point[index] for point in points] for points in runs]) for index in range(5)
    )
    return Sweep(
        model=loaded.facts,
        mode=mode,
        passage=passage,
        offsets=tuple(offsets),
        baseline=at_zero[0],
        loss=loss,
        divergence=divergence,
        state_distance=distance,
        top_ids=top_ids,
        top_probabilities=top_probabilities,
        labels={i: loaded.tokenizer.label(i) for i in np.unique(top_ids).tolist()},
        together=together,
        repeated=any(len(one.ids) + len(one.ending) < max(offsets) for one in prose),
    )


def usual_offsets(text: str, model: str, mode: Mode) -> tuple[int, ...]:
    """The default offsets that leave the text room, and the last that does if some do not."""
    from tokviz.models.loading import load_model
    from tokviz.models.rows import overhead, takes_positions

    loaded = load_model(model)
    longest = min(loaded.context, limits.RUN_LENGTH.value)
    room = max(longest - len(loaded.tokenizer.encode(text)) - overhead(loaded), 0)
    numbered = takes_positions(loaded) and loaded.facts.window is None  # a gap then costs nothing
    cheap = loaded.kind == "causal" or (mode == "shift" and numbered)
    return tuple(sorted({min(offset, room) for offset in (OFFSETS if cheap else FEW_OFFSETS)}))


def _summarize(baseline: "Scored", scored: "Scored", ids: list[int]) -> list[np.ndarray]:
    """Boil a result down to the five arrays of a Sweep, so that its logits can be freed."""
    from tokviz.models.scoring import divergence, state_distance

    top = scored.log_probs.topk(TOP)
    measured = (
        scored.losses(ids),
        divergence(baseline.log_probs[:-1], scored.log_probs[:-1]),
        state_distance(baseline.states[:-1], scored.states[:-1]),
        top.indices,
        top.values.exp(),
    )
    return [values.cpu().numpy() for values in measured]
