"""Find the format that works best: choose on half of the rows, and report on the other half.

The formats run in rounds over the same rows, and one that is clearly behind the leader stops.
Only the winner and the original ever see the held-out half.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import TYPE_CHECKING

from rapidfuzz.distance import Prefix

from tokviz.base import limits, stats
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count
from tokviz.base.progress import Progress, part, silent
from tokviz.base.stats import overlap
from tokviz.features.search.formats import DEFAULT_COUNT, Format, generate, require_same_slots
from tokviz.features.search.standings import (
    HeldOut,
    Search,
    Trial,
    clearly_behind,
    paired_difference,
)
from tokviz.models.classifier import Questions, Scores, load_answerer, questions
from tokviz.models.info import describe
from tokviz.prompts.chat.rendering import own_chat_template
from tokviz.prompts.coverage import never_sent
from tokviz.prompts.filled import fill
from tokviz.prompts.labelled_rows import Examples
from tokviz.prompts.templates.template import Template
from tokviz.tokens.loading import load_tokenizer

if TYPE_CHECKING:
    from tokviz.models.loaded import LoadedModel

LEAST_ROWS = 4
_FIRST_ROUND = 16  # rows, before which no format is dropped
_ROUND = 8  # the least rows in a later round
_SPEED = 4e10  # parameters times tokens a second, on two CPU cores
_LOADING = 10  # seconds
_SAMPLE = 40  # rows that are measured
_UNSHARED = 16  # tokens of a common opening that are counted; a longer one is run only once


@dataclass(frozen=True)
class Plan:
    """How to search. `formats` counts the original and the user's `own` too."""

    formats: int = DEFAULT_COUNT
    own: tuple[Template, ...] = ()
    rows: int | None = None
    seed: int = 0
    drop: bool = True


@dataclass(eq=False)
class _Runner:
    format: Format
    asked: Questions
    overlap: float = 1.0
    log_probs: list[tuple[float, ...]] = field(default_factory=list)


def search(
    model_name: str, template: Template, examples: Examples, plan: Plan, progress: Progress = silent
) -> Search:
    """Score formats of a template. Each round's standings go to `progress` as a partial result."""
    examples = require_searchable(template, examples, plan)
    choosing, held = examples.halves(plan.seed)
    model = load_answerer(model_name, part(progress, 0, 0.04))
    runners, skipped = _runners(model, template, choosing, held, plan, part(progress, 0.04, 0.05))
    notes = (*examples.notes, *_slots_left_out(template, plan), *skipped)
    first = fill(template, model.tokenizer, choosing.rows[:1])
    missed = tuple(first.unread), tuple(never_sent(first))
    rows, alive, done = len(choosing.rows), list(runners), 0

    def standings() -> Search:
        trials = [_trial(runner, choosing, runner not in alive) for runner in runners]
        answers = dict(
            zip(examples.labels, examples.answers, strict=True), **dict(examples.aliases)
        )
        ranked = tuple(sorted(trials, key=_rank))
        return Search(model_name, answers, rows, ranked, notes, None, *missed)

    while done < rows:
        end = min(rows, max(_FIRST_ROUND, done + max(_ROUND, done // 4)))
        # Later rounds are lighter.
        shares = [0.05 + 0.85 * (at / rows) ** 0.7 for at in (done, end)]
        said = f"{count(len(alive), 'format')} on rows {done + 1} to {end} of {rows}"
        _run(model, alive, done, end, _saying(said, part(progress, *shares)))
        done = end
        if plan.drop and done < rows:
            trials = [_trial(runner, choosing, False) for runner in alive]
            leader = min(trials, key=_rank).scores.correct
            alive = [
                runner
                for runner, trial in zip(alive, trials, strict=True)
                if runner is runners[0] or not clearly_behind(trial.scores.correct, leader)
            ]
        progress(shares[1], said, standings())
    result = standings()
    best = next(runner for runner in runners if runner.format is result.best.format)
    finalists = list(dict.fromkeys([best, runners[0]]))
    said = "The winner and the original on the test rows"
    _run(model, finalists, rows, len(examples.rows), _saying(said, part(progress, 0.9, 1)))
    return replace(result, held_out=_held_out(best, runners[0], choosing, held))


def require_searchable(template: Template, examples: Examples, plan: Plan) -> Examples:
    """The rows that a search would use. What cannot be searched is refused before a model loads."""
    examples = examples.sample(plan.rows, plan.seed)
    limits.SEARCH_ROWS.check(len(examples.rows))
    limits.SEARCH_FORMATS.check(max(plan.formats, 1 + len(plan.own)))
    if len(examples.rows) < LEAST_ROWS:
        raise TokvizError(
            f"A search needs at least {LEAST_ROWS} rows, to choose on half and report on half. "
            "Give more; a hundred or more tell formats apart."
        )
    examples.require_classes()
    require_same_slots(template, plan.own)
    return examples


def _slots_left_out(template: Template, plan: Plan) -> list[str]:
    return [
        f"Your format {number} leaves out the slot {name!r}, so it asks a different question."
        for number, own in enumerate(plan.own, 1)
        for name in template.names
        if name not in own.names
    ]


def _runners(
    model: "LoadedModel",
    template: Template,
    choosing: Examples,
    held: Examples,
    plan: Plan,
    progress: Progress,
) -> tuple[list[_Runner], list[str]]:
    """The formats that this model can run and tell apart, the original first."""
    tok = model.tokenizer
    rows, lines = choosing.rows + held.rows, choosing.lines + held.lines
    chat = bool(template.chat_template or own_chat_template(tok))
    # Some formats come out as the same tokens, so more are generated than are wanted.
    most = min(3 * plan.formats, limits.SEARCH_FORMATS.value)
    runners: list[_Runner] = []
    skipped = []
    for one in generate(template, most, plan.own, chat, plan.seed):
        progress(min(len(runners) / plan.formats, 1), "Filling the formats")
        asked_for = one.template in (template, *plan.own)
        if len(runners) >= plan.formats and not asked_for:
            break
        try:
            asked = questions(model, fill(one.template, tok, rows), choosing.answers, lines)
        except TokvizError as error:
            if asked_for:
                raise
            skipped.append(f"“{one.name}” was left out. {error}")
            continue
        same = [
            (r.asked.prompts, r.asked.answers) == (asked.prompts, asked.answers) for r in runners
        ]
        if asked_for or not any(same):
            original = runners[0].asked.prompts if runners else asked.prompts
            shared = fmean(map(overlap, original[: len(choosing.rows)], asked.prompts))
            runners.append(_Runner(one, asked, shared))
    return runners, skipped


def _run(
    model: "LoadedModel", runners: Sequence[_Runner], start: int, end: int, progress: Progress
) -> None:
    """Score some rows under several formats at once, so that batches fill with like lengths."""
    from tokviz.models.batches import score_answers

    prompts = [ids for runner in runners for ids in runner.asked.prompts[start:end]]
    answers = [ids for runner in runners for ids in runner.asked.answers[start:end]]
    scores = iter(score_answers(model, prompts, answers, progress))
    for runner in runners:
        runner.log_probs += [tuple(next(scores)) for _ in range(start, end)]


def _saying(said: str, progress: Progress) -> Progress:
    def report(done: float, message: str, partial: object = None) -> None:
        progress(done, said)

    return report


def _trial(runner: _Runner, choosing: Examples, dropped: bool) -> Trial:
    done = len(runner.log_probs)
    scores = Scores(tuple(runner.log_probs), choosing.truth[:done], runner.asked.spelled)
    tokens = fmean(map(len, runner.asked.prompts))
    return Trial(runner.format, scores, runner.overlap, tokens, dropped)


def _rank(trial: Trial) -> tuple[bool, float, bool, float]:
    """By accuracy. A tie goes to the original, which needs no change, and then to confidence."""
    scores = trial.scores
    return trial.dropped, -scores.accuracy.value, bool(trial.format.changes), -scores.confidence


def _held_out(best: _Runner, baseline: _Runner, choosing: Examples, held: Examples) -> HeldOut:
    winner, original = (
        Scores(tuple(runner.log_probs[len(choosing.rows) :]), held.truth, runner.asked.spelled)
        for runner in (best, baseline)
    )
    commonest = Counter(choosing.truth).most_common(1)[0][0]
    guessed = [right == commonest for right in held.truth]
    return HeldOut(
        best=winner,
        baseline=original,
        majority_label=choosing.answers[commonest],
        majority=stats.proportion(sum(guessed), len(guessed)),
        over_baseline=paired_difference(winner.correct, original.correct),
        over_majority=paired_difference(winner.correct, guessed),
    )


@dataclass(frozen=True)
class Duration:
    """The time of a search in which no format is dropped early."""

    seconds_per_row: float

    def seconds(self, rows: int) -> float:
        """The time for so many rows."""
        return _LOADING + self.seconds_per_row * rows

    def rows_within(self, seconds: float) -> int:
        """The most rows that fit in a time.

        >>> Duration(2.0).rows_within(300)
        145
        """
        return int((seconds - _LOADING) / self.seconds_per_row)


def duration(model: str, template: Template, examples: Examples, formats: int) -> Duration:
    """Every format runs on half of the rows, and two run on the other half."""
    facts = describe(model)
    prompts = fill(template, load_tokenizer(model), examples.sample(_SAMPLE).rows).ids
    tokens = fmean(map(len, prompts))
    if facts.kind == "causal":
        tokens -= max(Prefix.similarity(min(prompts), max(prompts)) - _UNSHARED, 0)
    return Duration(facts.parameters * max(tokens, 1) * (formats + 2) / 2 / _SPEED)
