"""One token: where it stands, whether the model can repeat it, and its relatives."""

import streamlit as st

from tokviz.features.glitch import charts, relatives, suspects
from tokviz.features.glitch.page.scanning import Scanned
from tokviz.features.glitch.page.tables import shown, token_table
from tokviz.features.glitch.page.verifying import verified
from tokviz.features.glitch.suspects import Row
from tokviz.models.weights.categories import CATEGORIES
from tokviz.models.weights.scan import Scan
from tokviz.ui import frame, jobs, say, state

_OTHER_MATCHES = 6


def section(scanned: Scanned) -> list[str]:
    result = scanned.result
    query = st.text_input(
        "Token", placeholder="Text or id, such as SolidGoldMagikarp", **state.bind("token", "")
    )
    worst = [*scanned.listed(result.order.tolist()), 0]
    row = suspects.look_up(result, query or str(worst[0]))
    _others(result, (suspects.search(result, query) if query else worst)[1 : 1 + _OTHER_MATCHES])
    say.headline(suspects.standing(result, row))
    say.caption(
        f"Id {row.id}, {row.category}: {CATEGORIES[row.category]}. Its input row is longer than "
        f"{row.norm_percentile:.1f}% of all."
    )
    frame.chart(charts.histogram(result, row), "token", "This token among all the cosines")
    verdict = st.container()
    st.subheader("Longer tokens that contain it", anchor=False)
    _longer(result, row)
    st.subheader("Nearest neighbours", anchor=False)
    _neighbours(result, row)
    with verdict, say.errors():
        if checked := verified(result, [row.id]):
            say.headline(checked.story(checked.suspects.attempts[0]))
    return ["--top", "0", "--token", str(row.id), "--verify"]


def _others(result: Scan, ids: list[int]) -> None:
    if not ids:
        return
    with frame.buttons():
        st.caption("Also:", width="content")
        for i in ids:
            label = say.literal(shown(result, i, 24))
            st.button(label, state.key(f"other-{i}"), on_click=state.put, args=("token", i))


def _longer(result: Scan, row: Row) -> None:
    ids = relatives.longer_tokens(result, row.id)
    if not ids:
        say.caption("No longer entry contains it.")
        return
    listed = ids[: relatives.LONGER_SHOWN]
    say.caption(
        f"{len(listed)} of {len(ids):,}, shortest first. Where text nearly always goes on to one "
        "of these, the shorter token is hardly ever trained."
    )
    token_table(result, listed, "longer", {})


def _neighbours(result: Scan, row: Row) -> None:
    found = jobs.run(jobs.Work(relatives.neighbours, result, row.id))
    say.caption(
        "The tokens whose input rows point most nearly the same way. Its similarity to a typical "
        f"row is {found.typical:.2f}."
    )
    ids = [near.id for near in found.rows]
    token_table(result, ids, "neighbours", {"Similarity": found.similarities})
