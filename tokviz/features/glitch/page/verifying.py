"""Ask the model to repeat the suspects, beside ordinary tokens."""

from collections.abc import Sequence

import streamlit as st

from tokviz.base import limits, phrases
from tokviz.features.glitch import payloads, report
from tokviz.features.glitch.page import tables
from tokviz.features.glitch.page.scanning import Scanned
from tokviz.features.glitch.verification import CONTROLS, Verification, verify
from tokviz.models.info import LANGUAGE_MODELS, describe
from tokviz.models.weights.scan import Scan
from tokviz.render.tables import to_json
from tokviz.ui import downloads, jobs, say, state

_USUAL = 40
_PARAMETER_TOKENS_PER_SECOND = 1e9  # roughly, on two cores


def section(scanned: Scanned) -> int:
    """Returns how many suspects were tested."""
    result = scanned.result
    offer_block_list(scanned)
    st.subheader("Can the model repeat them?", anchor=False)
    ids = scanned.listed(result.suspect_ids)
    if not ids:
        say.info("No token of the chosen kinds is a suspect. Lower the threshold below.")
        return 0
    most = min(len(ids), limits.VERIFIED_TOKENS.value - CONTROLS)
    top = st.number_input(
        f"How many of the {phrases.count(len(ids), 'suspect')} to test, worst first",
        1,
        most,
        width=360,
        help="A suspect is a glitch token only if the model fails to repeat it, while it can "
        "repeat ordinary tokens.",
        **state.bind("top", min(most, _USUAL), within=(1, most)),
    )
    if not (checked := verified(result, ids[:top])):
        return 0
    tables.draw(result, report.verification_report(result, checked))
    offer_block_list(scanned, checked)
    return top


def verified(result: Scan, ids: Sequence[int]) -> Verification | None:
    """The verification of these ids; None until the visitor has asked for it."""
    info = state.remember("glitch.model", (result.model, *ids), lambda: describe(result.model))
    info.require(LANGUAGE_MODELS, "Verification")
    info.require_room()
    seconds = 5 + (len(ids) + CONTROLS) * info.parameters / _PARAMETER_TOKENS_PER_SECOND
    download = f", after a {phrases.size(info.to_download)} download" if info.to_download else ""
    label = (
        f"Verify {phrases.count(len(ids), 'token')} and {CONTROLS} controls "
        f"(about {5 * round(seconds / 5)} s{download})"
    )
    return jobs.run_when_asked(jobs.Work(verify, result.model, list(ids)), label)


def offer_block_list(scanned: Scanned, checked: Verification | None = None) -> None:
    """A download of the suspects' ids."""
    fields = payloads.block_list(scanned.result, scanned.categories, checked)
    title = f"Block list ({phrases.count(len(fields['ids']), 'id')})"
    downloads.offer(title, "block-list.json", lambda: to_json(fields))
