"""Each fine-tuning result, drawn: its finding, its picture, then its table."""

import streamlit as st

from tokviz.features.finetuning import charts, findings
from tokviz.features.finetuning import report as rows
from tokviz.features.finetuning.record import Adding, Drift, Gradients, Savings
from tokviz.ui import frame, say

_SHARES = dict.fromkeys(
    ("its chance before", "its chance after", "chance taken before", "chance taken after"),
    "percent",
)


def draw_gradients(result: Gradients) -> None:
    """The gradient of each row, and the two learning curves if there was any training."""
    say.headline(findings.of_gradients(result))
    frame.chart(charts.gradient_chart(result), "gradients", "The gradient of each token's row")
    say.caption(findings.of_reading(result))
    frame.table(rows.gradient_rows(result), "gradients", {"row moved": "%.4f"})
    if not result.schedule.steps:
        return
    say.headline(findings.of_learning(result))
    curves = {"As pieces": result.pieces.curve, "As one added token": result.added.curve}
    chart = charts.curves_chart(curves, "Loss of the whole term", "As one added token")
    frame.chart(chart, "learning", "The term's loss in held-out sentences during training")
    with st.expander("The curves as a table"):
        frame.table(rows.curve_rows(curves), "learning")


def draw_drift(result: Drift) -> None:
    """What happened to other uses of each piece."""
    say.headline(findings.of_drift(result))
    left, right = st.columns(2)
    with left:
        frame.chart(charts.drift_chart(result), "drift", "Change in loss after each piece")
    curves = {"Other uses, all pieces": result.uses, "Unrelated text": result.control}
    with right:
        chart = charts.curves_chart(curves, "Loss (nats)", "Unrelated text")
        frame.chart(chart, "drift-curves", "Loss on other uses and on unrelated text, by step")
    say.caption(findings.of_all_uses(result))
    frame.table(rows.piece_rows(result), "drift", _SHARES)
    with st.expander("Every use, with the model's guess before and after"):
        frame.table(rows.use_rows(result), "uses")
    with st.expander("The curves as a table"):
        frame.table(rows.curve_rows({**curves, "The term itself": result.learned}), "drift-curves")


def draw_savings(result: Savings) -> None:
    """The tokens that adding the terms saves."""
    say.headline(findings.of_savings(result))
    frame.table(rows.saving_rows(result), "savings")


def draw_adding(result: Adding) -> None:
    """The ways of filling new rows compared, and the new tokens in the glitch scan."""
    say.headline(findings.of_starts(result))
    left, right = st.columns(2)
    with left:
        frame.chart(charts.unrelated_chart(result), "unrelated", "Loss on unrelated text, by step")
    with right:
        frame.chart(charts.terms_chart(result), "new-tokens", "Loss of the new tokens, by step")
    say.caption(
        f"{findings.of_resizing(result)} Read the two charts together: a token that is predicted "
        "everywhere has a low loss of its own. “Chance taken” is the probability that the new "
        "tokens get in unrelated text."
    )
    frame.table(rows.run_rows(result), "starts", _SHARES)
    say.headline(findings.of_glitch(result))
    if not result.sound:
        say.warning("This model has no tokens known to be unused, so the score is a weak sign.")
    frame.chart(charts.glitch_chart(result), "new-rows", "The glitch score of each new token")
    say.caption(findings.of_rows_moved(result))
    frame.table(
        rows.glitch_rows(result), "new-rows", {"cosine before": "%.4f", "cosine after": "%.4f"}
    )
    frame.link("See the model's own suspects", "glitch", m=result.model)
