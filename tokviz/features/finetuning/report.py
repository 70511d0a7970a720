"""Each fine-tuning result as a Report: its headline, its picture, then its table."""

from collections.abc import Mapping
from functools import partial

from tokviz.base.phrases import NAT, count, how_likely, listed
from tokviz.features.finetuning import charts
from tokviz.features.finetuning.record import Adding, Curve, Drift, Gradients, PieceDrift
from tokviz.features.finetuning.savings import Savings
from tokviz.render.report import Beside, Block, Chart, Details, Link, Note, Report, Table
from tokviz.render.tables import Rows
from tokviz.tokens.spelling import shown, spelled

_GRADIENT = """
Each token has a **row** of numbers in the model. Its **gradient** is the push that one sentence
gives that row, measured before training on up to six sentences. The push comes from **reading** the
token and from **predicting** it. The two can tell different stories, so both shares are given. The
loss is summed over the sentence, so that the longer form is not divided by more tokens. The pieces
are compared with the same term as one added token; how its row starts changes its gradient. A piece
that the model already expects gets little from predicting, so try a model that has met the term,
and one that has not.

Both forms are then trained alike. The curves show the loss of the whole term, all its pieces
together, in held-out sentences. AdamW scales each step by the recent gradients, so a larger
gradient need not move a row further: see **row moved**.
"""
_DRIFT = """
For each piece of the term, tokviz finds other uses, and measures the loss of the token that comes
next: the digits after `$`, say. Uses come from your sentences, else from a model-written sample
text. For a piece that neither holds, the untouched model writes what follows it.

Each use is compared with **unrelated text** of the same origin: a sentence with none of the pieces,
or a token that the model wrote after an unrelated one. Any training makes a model a little worse at
its own former words, so the loss of that second kind rises too.
"""
_ADDING = """
Each term is added with its leading space, and the embeddings are resized. **Random** rows are small
random numbers; **mean** rows are the mean of all rows (Hewitt, 2021); **pieces** rows are the mean
of the term's own pieces. Each is compared with the same unrelated text, with nothing added.

The last term is put in one training sentence; the others share the rest. The **untrained score** is
the cosine of a token's output row to the direction of unused tokens, as the Glitch scan finds it in
the published model. A row can be untrained and still score low, if it never lay in that direction.
"""
_TRAINING = f"""
Training changes every weight of a private copy, which is then thrown away: AdamW, four sentences a
step, dropout off. Every fourth sentence is held out. **Loss** is minus the log-probability, in
nats; lower is better. {NAT}

Intervals are 95%, over sentences, for one seed. A few steps on one term show what can happen, and
are harsher than training on varied text.
"""

_LOSS = "Loss measures surprise: 0.7 more means half as likely."
_SHARES = dict.fromkeys(
    ("its chance before", "its chance after", "chance taken before", "chance taken after"),
    "percent",
)
_SOURCES = {"yours": "your sentences", "sample": "sample text", "model": "written by the model"}


def of_gradients(result: Gradients) -> Report:
    """The two learning curves if there was any training, then the gradient of each row."""
    read, both = (partial(charts.gradient_chart, result, reading) for reading in (True, False))
    sides = [
        Chart("gradients-reading", read, "The gradient of each row from reading its token"),
        Chart("gradients", both, "The gradient of each row from reading and predicting it"),
    ]
    blocks: list[Block] = [
        Beside(sides),
        Note(pushes_note(result)),
        Table("gradients", _gradient_rows(result), {"row moved": "%.4f"}),
    ]
    method = _GRADIENT + _TRAINING
    if not result.schedule.steps:
        return Report(gradient_headline(result), blocks, method=method)
    curves = {"As pieces": result.pieces.curve, "As one added token": result.added.curve}
    build = partial(
        charts.curves_chart, curves, "Surprise at the term (loss)", "As one added token"
    )
    learning: list[Block] = [
        Chart("learning", build, "The term's loss in held-out sentences during training"),
        Note(f"{_LOSS} It is measured on sentences that training never saw, and lower is better."),
        Details("The curves as a table", [Table("learning", _curve_rows(curves))]),
        Report(gradient_headline(result), blocks, "How hard does training push each piece?"),
    ]
    return Report(learning_headline(result), learning, method=method)


def of_drift(result: Drift) -> Report:
    """What happened to other uses of each piece."""
    curves = {"Other uses, all pieces": result.uses, "Unrelated text": result.control}
    build = partial(charts.curves_chart, curves, "Surprise (loss)", "Unrelated text")
    changes = Chart("drift", partial(charts.drift_chart, result), "Change in loss after each piece")
    by_step = Chart("drift-curves", build, "Loss on other uses and on unrelated text, by step")
    uses = Table("uses", _use_rows(result))
    steps = Table("drift-curves", _curve_rows({**curves, "The term itself": result.learned}))
    blocks: list[Block] = [
        Beside([changes, by_step]),
        Note(_all_uses_note(result)),
        Table("drift", _piece_rows(result), _SHARES),
        Details("Every use, with the model's guess before and after", [uses]),
        Details("The curves as a table", [steps]),
    ]
    return Report(drift_headline(result), blocks, method=_DRIFT + _TRAINING)


def of_savings(result: Savings) -> Report:
    """The tokens that adding the terms saves."""
    return Report(savings_headline(result), [Table("savings", _saving_rows(result))])


def of_adding(result: Adding) -> Report:
    """The ways of filling new rows compared, and the new tokens in the glitch scan."""
    others = Chart("unrelated", partial(charts.unrelated_chart, result), "Loss on unrelated text")
    terms = Chart("new-tokens", partial(charts.terms_chart, result), "Loss of the new tokens")
    scores: list[Block] = [
        Chart("new-rows", partial(charts.glitch_chart, result), "Each new token's untrained score"),
        Note(f"{_glitch_control_note(result)} {_rows_moved_note(result)}"),
        Table(
            "new-rows",
            _glitch_rows(result),
            {"score before": "%.4f", "score after": "%.4f"},
        ),
        Link("See the model's own suspects", "glitch", {"m": result.model}),
    ]
    if not result.sound:
        weak = "This model has no tokens known to be unused, so the score is a weak sign."
        scores.insert(0, Note(weak, "warning"))
    blocks: list[Block] = [
        Beside([others, terms]),
        Note(
            f"{_resizing_note(result)} Read the two charts together: a token that is "
            "predicted everywhere has a low loss of its own. “Chance taken” is the probability "
            "that the new tokens get in unrelated text."
        ),
        Table("starts", _run_rows(result), _SHARES),
        Report(glitch_headline(result), scores),
    ]
    return Report(starts_headline(result), blocks, method=_ADDING + _TRAINING)


def gradient_headline(result: Gradients) -> str:
    """Both shares of the added token's gradient. A mean that hides a lot gets its range."""
    both, read = result.ratio.value, result.reading_ratio.value
    reading = "Counting only the push from reading, it is"
    if (pieces := len(result.pieces.rows)) == 1:
        return (
            f"“{result.term}” is one token already, so nothing is shared. Training pushes it "
            f"{both:.0%} as hard as a new copy of it. {reading} {read:.0%}."
        )
    return (
        f"Training pushes the average piece of “{result.term}” {both:.0%} as hard as it would push "
        f"one whole token{_if_uneven(result.shares)}. {reading} {read:.0%}"
        f"{_if_uneven(result.reading_shares)}. Shared evenly among {pieces} pieces, it would be "
        f"{result.even_share:.0%}."
    )


def _if_uneven(shares: list[float]) -> str:
    least, most = min(shares), max(shares)
    return f" (the pieces range from {least:.0%} to {most:.0%})" if most > 2 * least else ""


def pushes_note(result: Gradients) -> str:
    """What the two pushes are, and where each lands in this model."""
    rows = (
        "This model uses one row for both (its weights are tied), so that row gets both pushes."
        if result.tied
        else "This model has one row for reading a token and another for predicting it."
    )
    return (
        "The push is the gradient: how hard one sentence pulls at a token's row of numbers. It "
        f"comes from reading the token, and from predicting it. {rows} The average piece gets "
        f"{result.pieces.as_input.value:.3g} from reading, and {result.pieces.norm.value:.3g} in "
        f"all. With their likely ranges, the shares are {result.reading_ratio.written('.0%')} and "
        f"{result.ratio.written('.0%')}."
    )


def learning_headline(result: Gradients) -> str:
    """What each form gained, and where that leaves them: the one that gains most may be behind."""
    pieces, added = result.pieces.curve, result.added.curve
    return (
        f"After {count(result.schedule.steps, 'training step')}, the model finds “{result.term}” "
        f"{_now(pieces)} when it is in pieces, and {_now(added)} when it is one added token. "
        f"Next to that token, the pieces start {how_likely(pieces.before - added.before)} and end "
        f"{how_likely(pieces.after - added.after)}."
    )


def drift_headline(result: Drift) -> str:
    """The worst pieces, if their loss rose clearly and by more than the control's; else all."""
    opening = f"After {count(result.schedule.steps, 'training step')} on “{result.term}”"

    def told(pieces: list[PieceDrift]) -> str:
        moved = listed(
            f"what follows “{piece.label.strip() or piece.label}” in other text {_now(piece.curve)}"
            for piece in pieces
        )
        control = listed(dict.fromkeys(_now(piece.control) for piece in pieces))
        return f"{opening}, the model finds {moved}. It finds unrelated text {control}."

    if clear := [p for p in result.worst if p.curve.change.low > max(p.control.change.high, 0)]:
        return told(clear)
    if len(result.worst) == 1 and not result.worst[0].curve.change.has_interval:
        return f"{told(result.worst)} That is one use, too few to tell harm from chance."
    harmed = result.excess.low > 0 and result.uses.change.low > 0
    return (
        f"{opening}, other uses of its pieces show {'some' if harmed else 'no clear'} harm: the "
        f"model finds them {_now(result.uses)}, and unrelated text {_now(result.control)}."
    )


def _all_uses_note(result: Drift) -> str:
    """All pieces together, and proof that the training took."""
    return (
        f"{_LOSS} Over all pieces, the loss of other uses changed by "
        f"{result.excess.written('+.2f')} more than that of unrelated text. The term itself is now "
        f"{_now(result.learned)}."
    )


def savings_headline(result: Savings) -> str:
    """The text's length both ways."""
    added, saved = count(len(result.terms), "added token"), result.before - result.after
    if not saved:
        return f"With {added}, this text still takes {count(result.before, 'token')}."
    share = abs(saved) / result.before
    change = "under 1%" if share < 0.01 else f"{share:.0%}"
    return (
        f"With {added}, this text takes {count(result.after, 'token')} instead of "
        f"{result.before:,}: {change} {'fewer' if saved > 0 else 'more'}."
    )


def starts_headline(result: Adding) -> str:
    """What each way of filling the rows does before any training."""
    changes = ", and ".join(
        f"{how_likely(run.unrelated.before - result.untouched.value)} if the new tokens start as "
        f"{charts.STARTS_AS[run.start]}"
        for run in result.runs
    )
    return f"Before any training, the model finds each token of unrelated text {changes}."


def _resizing_note(result: Adding) -> str:
    """What became of the embedding matrix."""
    if result.rows_after == result.rows_before:
        return (
            f"The embeddings had spare rows among their {result.rows_before:,}, and did not grow."
        )
    return f"The embeddings grew from {result.rows_before:,} to {result.rows_after:,} rows."


def _rows_moved_note(result: Adding) -> str:
    """How much of a score is owed to training, and how much to where the row began."""
    most = max(abs(row.cosine - row.cosine_before) for run in result.runs for row in run.rows)
    return (
        f"Training moved a score by {most:.3f} at most; the rest is where the row began. A typical "
        f"row scores {result.typical:.2f}, and a suspect {result.threshold:.2f} or more."
    )


def glitch_headline(result: Adding) -> str:
    """Whether the glitch scan would flag the rare token, in each run."""
    verdicts = ", and ".join(
        f"{'flags' if run.rows[-1].suspect else 'does not flag'} it if the new tokens start as "
        f"{charts.STARTS_AS[run.start]}"
        for run in result.runs
    )
    rare = result.runs[0].rows[-1]
    token = f"“{rare.label.strip()}”"
    seen = f"saw {token} in only {count(rare.seen, 'sentence')}"
    return f"Training {seen if rare.seen else f'never saw {token}'}. The glitch scan {verdicts}."


def _glitch_control_note(result: Adding) -> str:
    """The rare token's scores, beside those of a token that was trained well."""
    rare, usual = result.runs[0].rows[-1], result.runs[0].rows[0]
    scores, controls = (
        listed(f"{run.rows[place].cosine:.2f}" for run in result.runs) for place in (-1, 0)
    )
    return (
        "The score says how much a token resembles those that were never trained; 1 is the most. "
        f"“{rare.label.strip()}” scores {scores}. “{usual.label.strip()}”, seen in "
        f"{count(usual.seen, 'sentence')}, scores {controls}."
    )


def _now(curve: Curve) -> str:
    return how_likely(curve.after - curve.before)


def _gradient_rows(result: Gradients) -> Rows:
    """Each piece's row, then the added token's."""
    return [
        {
            "form": name,
            "token": shown(row.label),
            "id": row.id,
            "gradient": row.norm.value,
            "low": row.norm.low,
            "high": row.norm.high,
            "from reading": row.as_input.value,
            "from predicting": row.as_output,
            "row moved": row.moved,
        }
        for name, form in (("piece", result.pieces), ("added", result.added))
        for row in form.rows
    ]


def _curve_rows(curves: Mapping[str, Curve]) -> Rows:
    """Each curve's loss at each checkpoint."""
    return [
        {"curve": name, "step": step, "loss": loss.value, "low": loss.low, "high": loss.high}
        for name, curve in curves.items()
        for step, loss in zip(curve.steps, curve.losses, strict=True)
    ]


def _piece_rows(result: Drift) -> Rows:
    """Each piece's other uses beside their control, with the chance of the term going on."""
    return [
        {
            "piece": shown(piece.label),
            "uses": len(piece.uses),
            "from": _SOURCES[piece.uses[0].source],
            "loss before": piece.curve.before,
            "loss after": piece.curve.after,
            "unrelated loss before": piece.control.before,
            "unrelated loss after": piece.control.after,
            "next piece": piece.next_label and shown(piece.next_label),
            "its chance before": piece.pull and piece.pull[0],
            "its chance after": piece.pull and piece.pull[1],
        }
        for piece in result.pieces
    ]


def _use_rows(result: Drift) -> Rows:
    """Every use that was measured."""
    return [
        {
            "text so far": use.lead,
            "followed by": shown(use.follows),
            "guess before": shown(use.guess_before),
            "guess after": shown(use.guess_after),
            "loss before": use.before,
            "loss after": use.after,
            "from": _SOURCES[use.source],
        }
        for piece in result.pieces
        for use in piece.uses
    ]


def _saving_rows(result: Savings) -> Rows:
    """Each term's pieces, and how often the text holds it."""
    return [
        {"term": term.term, "pieces": spelled(term.pieces), "uses in the text": term.occurrences}
        for term in result.terms
    ]


def _run_rows(result: Adding) -> Rows:
    """Each way of filling the rows, before and after training."""
    return [
        {
            "rows": run.start,
            "unrelated loss before": run.unrelated.before,
            "unrelated loss after": run.unrelated.after,
            "chance taken before": run.taken[0],
            "chance taken after": run.taken[1],
            "term loss before": run.terms.before,
            "term loss after": run.terms.after,
        }
        for run in result.runs
    ]


def _glitch_rows(result: Adding) -> Rows:
    """Each new token's glitch score in each run."""
    return [
        {
            "rows": run.start,
            "token": shown(row.label),
            "times seen": row.seen,
            "score before": row.cosine_before,
            "score after": row.cosine,
            "rank": row.rank,
            "suspect": row.suspect,
        }
        for run in result.runs
        for row in run.rows
    ]
