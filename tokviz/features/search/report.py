"""A format search as a Report, and as JSON, every key of which is a promise."""

from functools import partial
from typing import Any

from tokviz.base.phrases import count, listed
from tokviz.base.stats import Estimate
from tokviz.features.search import charts
from tokviz.features.search.standings import HeldOut, Search, Trial
from tokviz.models.classifier import Scores
from tokviz.prompts.request import unread_payload
from tokviz.render.report import Chart, Code, Details, Link, Note, Report, Table
from tokviz.render.tables import Rows
from tokviz.render.template_settings import settings_of
from tokviz.text.visible import visible

METHOD = """
Each format is filled with each row, and the model gives the log-probability of every whole answer
in its place; the likeliest answer is its prediction. An answer gets a leading space unless the
prompt ends in white space. The **chance of any answer** is how much they get at all: where it is
tiny, the model would rather say something else.

Formats are **chosen on half** of the rows, in rounds; one that is clearly behind the leader stops
early. The winner's score there is flattered by the choosing, so it is **reported on the other
half**, the test rows, beside your template and the commonest label. A lead is paired row by
row, and may be luck when its 95% interval includes zero. **Token overlap** divides the distinct
ids in both a format's prompts and yours by those in either.
"""
_FORMATS = {
    "accuracy": "percent",
    "token overlap": "%.2f",
    "tokens": "%.1f",
    "chance of any answer": "percent",
}
Payload = dict[str, Any]


def search_report(search: Search) -> Report:
    """The verdict, every format's accuracy, the winner, and its figures on held-out rows.

    A search that was stopped has only its standings.
    """
    chart = Chart("formats", partial(charts.formats, search), "Each format's accuracy")
    notes = [Note(note) for note in search.skipped]
    table = Table("formats", format_rows(search), _FORMATS)
    if (held := search.held_out) is None:
        return Report(
            f"The search did not finish. {verdict(search)}", [chart, table, *notes], method=METHOD
        )
    overlap = Chart("overlap", partial(charts.overlap, search), overlap_verdict(search))
    tested = Report(
        title=f"On {count(len(held.best.truth), 'test row')}, which played no part in choosing",
        blocks=[
            Table("held-out", _held_out_rows(search, held), _FORMATS),
            Note(
                "“Chance of any answer” is how likely the model is to say one of your answers at "
                "all. Where it is tiny, the model would rather say something else."
            ),
        ],
    )
    every = Details(
        f"Every format, on the {count(search.choosing_rows, 'row')} used for choosing",
        [table, overlap, Note(overlap_verdict(search))],
        printed=True,
    )
    return Report(verdict(search), [chart, _winner(search), tested, every, *notes], method=METHOD)


def _winner(search: Search) -> Report:
    best = search.best.format.template
    said = (
        f"The tokens that were scored: {', '.join(one.line for one in search.best.scores.answers)}."
    )
    if ending := best.text[len(best.text.rstrip()) :]:
        said = f"It ends in white space ({visible(ending, spaces=True)}). {said}"
    if tied := _leaders(search)[1:]:
        why = "it needs no change" if search.best is search.baseline else "the model was surest"
        said = f"It tied with {listed(tied)}, and was chosen because {why}. {said}"
    settings = {**settings_of(best), "t": [search.model]}
    link = Link("Check it", "template_check", settings)
    return Report("", [Code(best.text), Note(said), link], f"The winner: {search.best.format.name}")


def format_rows(search: Search) -> Rows:
    """Each format on the choosing half, best first."""
    return [
        {
            "format": trial.format.name,
            "accuracy": trial.scores.accuracy.value,
            "rows": len(trial.scores.truth),
            "chance of any answer": trial.scores.mass,
            "token overlap": trial.overlap,
            "tokens": trial.tokens,
            "scored": " ".join(one.line for one in trial.scores.answers),
            "template": trial.format.template.text,
        }
        for trial in search.trials
    ]


def _held_out_rows(search: Search, held: HeldOut) -> Rows:
    """The winner beside its two controls. Each lead is paired, row by row."""
    sides = [
        (f"winner: {search.best.format.name}", held.best.accuracy, held.best.mass, None),
        ("your template", held.baseline.accuracy, held.baseline.mass, held.over_baseline),
        (f"always “{held.majority_label}”", held.majority, None, held.over_majority),
    ]
    if search.best is search.baseline:
        del sides[1]
    return [
        {
            "on test rows": name,
            "accuracy": accuracy.value,
            "likely range (95%)": _interval(accuracy),
            "winner's lead": lead and f"{100 * lead.value:+.0f} ({_interval(lead, signed=True)})",
            "chance of any answer": mass,
        }
        for name, accuracy, mass, lead in sides
    ]


def _interval(estimate: Estimate, signed: bool = False) -> str:
    """An interval of a share, or of a difference in points.

    >>> _interval(Estimate(0.1, -0.02, 0.21), signed=True)
    '-2 to +21 points'
    """
    if signed:
        return f"{100 * estimate.low:+.0f} to {100 * estimate.high:+.0f} points"
    return f"{estimate.low:.0%} to {estimate.high:.0%}"


def verdict(search: Search) -> str:
    """The outcome in a sentence or two, and what of the template played no part in it."""
    if not search.never_sent:
        return _outcome(search)
    said = f"{_outcome(search)} The model was not given {listed(search.never_sent)}"
    if not search.unread:
        return f"{said}."
    return f"{said}, so your real prompts take at least the tokens shown."


def _outcome(search: Search) -> str:
    if (held := search.held_out) is None:
        scores, leaders = search.best.scores, _leaders(search)
        return (
            f"After {len(scores.truth):,} of {count(search.choosing_rows, 'row')}, "
            f"{listed(leaders)} {'lead' if leaders[1:] else 'leads'} with "
            f"{scores.accuracy.value:.0%} right. "
            "Nothing has been tested on fresh rows, so that may be luck."
        )
    best, original = held.best.accuracy.value, held.baseline.accuracy.value
    rows = count(len(held.best.truth), "test row")
    if search.best is search.baseline:
        said = f"No format beat your template, which gets {original:.0%} of {rows} right."
    else:
        said = (
            f"“{search.best.format.name}” gets {best:.0%} of {rows} right, and your template "
            f"{original:.0%}: "
        )
        if best <= original:
            said += "its lead did not hold. Keep yours."
        else:
            said += "a real gain." if search.better else "a gap that could be luck."
    if held.over_majority.low > 0:
        return said
    return f"{said} That is not clearly better than always saying “{held.majority_label}”."


def overlap_verdict(search: Search) -> str:
    """Whether formats that differ more from the original do worse here."""
    link = search.overlap_link
    if link is None:
        return "There are too few different results to tell whether small changes do better."
    figure = f"(correlation {link.value:.2f}, likely {link.low:.2f} to {link.high:.2f})"
    if link.low <= 0 <= link.high:
        return f"Keeping more of your template's tokens makes no clear difference {figure}."
    trend = "higher" if link.value > 0 else "lower"
    return f"Formats that keep more of your template's tokens score {trend} here {figure}."


def _leaders(search: Search) -> list[str]:
    """The names of all formats that got as many of the choosing rows right as the winner."""
    top = search.best.scores.accuracy.value
    tied = [t for t in search.trials if not t.dropped and t.scores.accuracy.value == top]
    return [f"“{trial.format.name}”" for trial in tied]


def search_payload(search: Search) -> Payload:
    """A finished search."""
    held = search.held_out
    assert held
    return {
        "model": search.model,
        "answers": search.answers,
        "choosing_rows": search.choosing_rows,
        "held_out_rows": len(held.best.truth),
        "formats": [_trial(trial) for trial in search.trials],
        "best": _finalist(search.best, held.best),
        "baseline": _finalist(search.baseline, held.baseline),
        "majority": {"answer": held.majority_label, "held_out_accuracy": held.majority.value},
        "over_baseline": _estimate(held.over_baseline),
        "over_majority": _estimate(held.over_majority),
        "better": search.better,
        "verdict": verdict(search),
        "unread": unread_payload(search.unread),
        "notes": [*search.baseline.format.template.notes, *search.skipped],
    }


def _trial(trial: Trial) -> Payload:
    return {
        "name": trial.format.name,
        "template": trial.format.template.text,
        "accuracy": trial.scores.accuracy.value,
        "rows": len(trial.scores.truth),
        "dropped": trial.dropped,
        "answer_probability": trial.scores.mass,
        "overlap": trial.overlap,
        "scored": [answer.payload() for answer in trial.scores.answers],
    }


def _finalist(trial: Trial, scores: Scores) -> Payload:
    return {
        "name": trial.format.name,
        "template": trial.format.template.text,
        "held_out_accuracy": scores.accuracy.value,
        "interval": [scores.accuracy.low, scores.accuracy.high],
        "answer_probability": scores.mass,
    }


def _estimate(estimate: Estimate) -> Payload:
    return {"difference": estimate.value, "interval": [estimate.low, estimate.high]}
