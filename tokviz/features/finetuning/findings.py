"""Each experiment's result in one line."""

from statistics import fmean

from tokviz.base.phrases import count
from tokviz.features.finetuning.record import Adding, Curve, Drift, Gradients, Savings
from tokviz.models.odds import how_likely

_STARTS = {"random": "random numbers", "mean": "the average token", "pieces": "their own pieces"}


def of_gradients(result: Gradients) -> str:
    """How the pieces' gradients compare with the added token's. A mean alone would hide a lot."""
    [added], ratio = result.added.rows, result.ratio
    shares = [row.norm.value / added.norm.value for row in result.pieces.rows]
    whole = "of the training push that one added token gets"
    if len(shares) == 1:
        return f"“{result.term}” is one token already. It gets {ratio.value:.0%} {whole}."
    return (
        f"The {len(shares)} pieces of “{result.term}” each get between {min(shares):.0%} and "
        f"{max(shares):.0%} {whole}, and {ratio.value:.0%} on average. An even share would be "
        f"{result.even_share:.0%}."
    )


def of_reading(result: Gradients) -> str:
    """The same comparison, for the part of the gradient that the input side gets."""
    pieces, [added] = fmean(row.as_input for row in result.pieces.rows), result.added.rows
    return (
        "The push is the gradient: how hard one sentence pulls at a token's numbers. "
        f"The average share is {result.ratio.written('.0%')}. Counting "
        "only what comes from reading a token, not from predicting it, a piece gets "
        f"{pieces:.1f} on average, and the added token {added.as_input:.1f}."
    )


def of_learning(result: Gradients) -> str:
    """How the two forms were learned."""
    return (
        f"After {count(result.schedule.steps, 'step')}, the model finds the term "
        f"{_now(result.pieces.curve)} in new sentences when it is in pieces, and "
        f"{_now(result.added.curve)} when it is one token."
    )


def of_drift(result: Drift) -> str:
    """The worst piece, if its loss rose clearly and by more than its control's; else all pieces."""
    opening = f"After {count(result.schedule.steps, 'step')} on “{result.term}”"
    worst = result.worst
    piece = f"the model finds what follows “{worst.label.strip() or worst.label}” in other text"
    moved = f"{_now(worst.curve)}. It finds unrelated text {_now(worst.control)}."
    if worst.curve.change.low > max(worst.control.change.high, 0):
        return f"{opening}, {piece} {moved}"
    if not worst.curve.change.has_interval:
        return f"{opening}, {piece} {moved} That is one use, too few to tell harm from chance."
    harmed = result.excess.low > 0 and result.uses.change.low > 0
    return (
        f"{opening}, other uses of its pieces show {'some' if harmed else 'no clear'} harm: the "
        f"model finds them {_now(result.uses)}, and unrelated text {_now(result.control)}."
    )


def of_all_uses(result: Drift) -> str:
    """All pieces together, and proof that the training took."""
    return (
        "Loss measures surprise: 0.7 more means half as likely. Over all pieces, the loss of other "
        f"uses changed by {result.excess.written('+.2f')} more than that of unrelated text. The "
        f"term itself is now {_now(result.learned)}."
    )


def of_savings(result: Savings) -> str:
    """The text's length both ways."""
    added, saved = count(len(result.terms), "added token"), result.before - result.after
    if not saved:
        return f"With {added}, this text still takes {count(result.before, 'token')}."
    return (
        f"With {added}, this text takes {count(result.after, 'token')} instead of "
        f"{result.before:,}: {abs(saved) / result.before:.0%} {'fewer' if saved > 0 else 'more'}."
    )


def of_starts(result: Adding) -> str:
    """What each way of filling the rows does before any training."""
    changes = ", and ".join(
        f"{how_likely(run.unrelated.before - result.untouched.value)} if they start as "
        f"{_STARTS[run.start]}"
        for run in result.runs
    )
    return f"Before any training, the new tokens leave each token of unrelated text {changes}."


def of_resizing(result: Adding) -> str:
    """What became of the embedding matrix."""
    if result.rows_after == result.rows_before:
        return (
            f"The embeddings had spare rows among their {result.rows_before:,}, and did not grow."
        )
    return f"The embeddings grew from {result.rows_before:,} to {result.rows_after:,} rows."


def of_rows_moved(result: Adding) -> str:
    """How much of a score is owed to training, and how much to where the row began."""
    most = max(abs(row.cosine - row.cosine_before) for run in result.runs for row in run.rows)
    return (
        f"Training moved a score by {most:.3f} at most; the rest is where the row began. A typical "
        f"row scores {result.typical:.2f}, and a suspect {result.threshold:.2f} or more."
    )


def of_glitch(result: Adding) -> str:
    """Whether the glitch scan would flag the rare token, in each run."""
    verdicts = ", and ".join(
        f"{'flags' if run.rows[-1].suspect else 'passes'} it if it starts as {_STARTS[run.start]}"
        for run in result.runs
    )
    rare = result.runs[0].rows[-1]
    return (
        f"Training saw “{rare.label.strip()}” in only {count(rare.seen, 'sentence')}. The glitch "
        f"scan {verdicts}."
    )


def of_glitch_control(result: Adding) -> str:
    """The rare token's scores, beside those of a token that was trained well."""
    rare, usual = result.runs[0].rows[-1], result.runs[0].rows[0]
    scores, controls = (
        " and ".join(f"{run.rows[place].cosine:.2f}" for run in result.runs) for place in (-1, 0)
    )
    return (
        "The score says how much a token resembles those that were never trained; 1 is the most. "
        f"“{rare.label.strip()}” scores {scores}. “{usual.label.strip()}”, seen in "
        f"{count(usual.seen, 'sentence')}, scores {controls}."
    )


def _now(curve: Curve) -> str:
    return how_likely(curve.after - curve.before)
