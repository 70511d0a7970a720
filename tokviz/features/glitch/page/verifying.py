"""Ask the model to repeat the suspects, beside ordinary tokens."""

from collections.abc import Sequence

import streamlit as st

from tokviz.base import limits, phrases
from tokviz.features.glitch import charts
from tokviz.features.glitch.page.overview import block_list, choose_categories
from tokviz.features.glitch.page.scanning import Scanned
from tokviz.features.glitch.page.tables import token_table
from tokviz.features.glitch.suspects import spaced
from tokviz.features.glitch.verification import CONTROLS, FAILS_BELOW, Group, Verification, verify
from tokviz.models.info import LANGUAGE_MODELS, describe
from tokviz.models.weights.scan import Scan
from tokviz.ui import frame, jobs, say, state

_USUAL = 40
_PARAMETER_TOKENS_A_SECOND = 1e9  # roughly, on two cores


def section(scanned: Scanned) -> list[str]:
    result = scanned.result
    say.line(
        "A suspect is a glitch token only if the model cannot repeat it, while it can repeat "
        "ordinary tokens."
    )
    choose_categories(scanned)
    ids = scanned.listed(result.suspect_ids)
    if not ids:
        say.info("No row of the chosen categories is over the threshold. Lower it under Scan.")
        return []
    most = min(len(ids), limits.VERIFIED_TOKENS.value - CONTROLS)
    top = st.number_input(
        f"How many of the {phrases.count(len(ids), 'suspect')} to test, worst first",
        1,
        most,
        width=360,
        **state.bind("top", min(most, _USUAL), within=(1, most)),
    )
    if checked := verified(result, ids[:top]):
        draw(result, checked)
        block_list(scanned, checked)
    return ["--top", str(top), *scanned.category_flags, "--verify"]


def verified(result: Scan, ids: Sequence[int]) -> Verification | None:
    """The verification of these ids; None until the visitor has asked for it."""
    info = state.remember("glitch.model", (result.model, *ids), lambda: describe(result.model))
    info.require(LANGUAGE_MODELS, "Verification")
    info.require_room()
    seconds = 5 + (len(ids) + CONTROLS) * info.parameters / _PARAMETER_TOKENS_A_SECOND
    download = f", after a {phrases.size(info.to_download)} download" if info.to_download else ""
    label = (
        f"Verify {phrases.count(len(ids), 'token')} and {CONTROLS} controls "
        f"(about {5 * round(seconds / 5)} s{download})"
    )
    return jobs.run_when_asked(jobs.Work(verify, result.model, list(ids)), label)


def draw(result: Scan, checked: Verification) -> None:
    """Both failure rates, every probability, and what the model said."""
    say.headline(checked.headline)
    left, right = st.columns([2, 3])
    with left:
        frame.chart(charts.failure_rates(checked), "failure-rates", checked.headline)
    with right:
        alt = "Each token's probability of being repeated, against its cosine"
        frame.chart(charts.probabilities(result, checked), "probabilities", alt)
    say.caption(
        f"{checked.rates} A token fails when the best of three prompts gives it under "
        f"{FAILS_BELOW:.0%}: the dashed line. The plot ends at {charts.LOWEST_DRAWN:g}."
    )
    _attempts(result, checked, checked.suspects, "verified")
    with st.expander("The ordinary tokens"):
        _attempts(result, checked, checked.controls, "controls")


def _attempts(result: Scan, checked: Verification, group: Group, name: str) -> None:
    attempts = group.attempts
    if group is checked.controls:
        attempts = tuple(sorted(attempts, key=lambda attempt: attempt.probability))
        verdicts = ["failed" if attempt.failed else "repeated" for attempt in attempts]
    else:
        verdicts = [checked.verdict(attempt) for attempt in attempts]
    columns: dict[str, Sequence[object]] = {
        "Verdict": verdicts,
        "Said instead": [a.said and spaced(a.said) for a in attempts],
        "Probability": [attempt.probability for attempt in attempts],
        "Best prompt": [attempt.prompt for attempt in attempts],
    }
    token_table(result, [attempt.id for attempt in attempts], name, columns)
