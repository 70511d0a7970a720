"""Each experiment's result in one line."""

from statistics import fmean

from tokviz.base.phrases import count
from tokviz.features.finetuning.record import Adding, Curve, Drift, Gradients, Savings


def of_gradients(result: Gradients) -> str:
    """How the pieces' gradients compare with the added token's. A mean alone would hide a lot."""
    [added], ratio = result.added.rows, result.ratio
    shares = [row.norm.value / added.norm.value for row in result.pieces.rows]
    whole = "of the gradient that one added token gets"
    if len(shares) == 1:
        return f"“{result.term}” is one token already. Its row gets {ratio.value:.0%} {whole}."
    return (
        f"The {len(shares)} pieces of “{result.term}” each get between {min(shares):.0%} and "
        f"{max(shares):.0%} {whole}, and {ratio.value:.0%} on average. An even share would be "
        f"{result.even_share:.0%}."
    )


def of_reading(result: Gradients) -> str:
    """The same comparison, for the part of the gradient that the input side gets."""
    pieces, [added] = fmean(row.as_input for row in result.pieces.rows), result.added.rows
    return (
        f"The average is {result.ratio.written('.0%')}. Counting "
        "only what comes from reading a token, not from predicting it, a piece gets "
        f"{pieces:.1f} on average, and the added token {added.as_input:.1f}."
    )


def of_learning(result: Gradients) -> str:
    """How the two forms were learned."""
    return (
        f"In {count(result.schedule.steps, 'step')}, the term's loss in unseen sentences went "
        f"{_moved(result.pieces.curve)} as pieces, and {_moved(result.added.curve)} as one token."
    )


def of_drift(result: Drift) -> str:
    """The worst piece, if its loss rose clearly and by more than its control's; else all pieces."""
    opening = f"After {count(result.schedule.steps, 'step')} on “{result.term}”"
    worst = result.worst
    piece = f"the loss after “{worst.label.strip() or worst.label}” in other text"
    moved = f"went {_moved(worst.curve)}. On unrelated text it went {_moved(worst.control)}."
    if worst.curve.change.low > max(worst.control.change.high, 0):
        return f"{opening}, {piece} {moved}"
    if not worst.curve.change.has_interval:
        return f"{opening}, {piece} {moved} That is one use, too few to tell harm from chance."
    harmed = result.excess.low > 0 and result.uses.change.low > 0
    return (
        f"{opening}, other uses of its pieces show {'some' if harmed else 'no clear'} harm: their "
        f"loss went {_moved(result.uses)}, and that of unrelated text {_moved(result.control)}."
    )


def of_all_uses(result: Drift) -> str:
    """All pieces together, and proof that the training took."""
    return (
        f"Over all pieces, the loss of other uses changed by {result.excess.written('+.2f')} more "
        f"than the control's. The loss of the term itself went {_moved(result.learned)}."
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
    losses = ", ".join(f"{run.unrelated.before:.2f} with {run.start} rows" for run in result.runs)
    return (
        f"Before any training, the loss on unrelated text is {losses}, and "
        f"{result.untouched.value:.2f} with nothing added."
    )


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
    """How the rare token scores in each run, beside the first of the others as its control."""
    rare = [(run.start, run.rows[-1]) for run in result.runs]
    scores = ", and ".join(
        f"{row.cosine:.2f} from {start} rows ({'a suspect' if row.suspect else 'not flagged'})"
        for start, row in rare
    )
    row, usual = rare[0][1], result.runs[0].rows[0]
    controls = " and ".join(f"{run.rows[0].cosine:.2f}" for run in result.runs)
    return (
        f"“{row.label.strip()}”, seen in {count(row.seen, 'sentence')}, scores {scores}. "
        f"“{usual.label.strip()}”, seen in {usual.seen:,}, scores {controls}."
    )


def _moved(curve: Curve) -> str:
    return f"from {curve.before:.2f} to {curve.after:.2f}"
