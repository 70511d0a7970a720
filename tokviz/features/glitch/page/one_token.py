"""One token: where it stands, whether the model can repeat it, and its relatives."""

import streamlit as st

from tokviz.features.glitch import relatives, report, suspects
from tokviz.features.glitch.page import tables
from tokviz.features.glitch.page.scanning import Scanned
from tokviz.features.glitch.page.verifying import verified
from tokviz.render.report import Report
from tokviz.ui import frame, jobs, say, state

_OTHER_MATCHES = 6


def section(scanned: Scanned) -> list[str]:
    result = scanned.result
    query = st.text_input(
        "Token", placeholder="Text or id, such as SolidGoldMagikarp", **state.bind("token", "")
    )
    worst = [*scanned.listed(result.order.tolist()), 0]
    row = suspects.look_up(result, query or str(worst[0]))
    if others := (suspects.search(result, query) if query else worst)[1 : 1 + _OTHER_MATCHES]:
        with frame.buttons():
            st.caption("Also:", width="content")
            for i in others:
                label = say.literal(suspects.shown(result, i, 24))
                st.button(label, state.key(f"other-{i}"), on_click=state.put, args=("token", i))
    tables.draw(result, report.token_report(result, row))
    verdict = st.container()
    near = jobs.run(jobs.Work(relatives.neighbours, result, row.id))
    tables.draw(result, report.relatives_report(result, row, near))
    with verdict, say.errors():
        if checked := verified(result, [row.id]):
            tables.draw(result, Report(checked.story(checked.suspects.attempts[0])))
    return ["--top", "0", "--token", str(row.id), "--verify"]
