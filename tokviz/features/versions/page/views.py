"""A comparison of two tokenizers, or of a tokenizer and a model, on a page."""

import streamlit as st

from tokviz.features.versions import report as render
from tokviz.features.versions.diff import Diff
from tokviz.features.versions.fit import Fit
from tokviz.render.tables import to_csv, to_json
from tokviz.render.tokenview import View
from tokviz.render.tokenview.view import Options
from tokviz.text.visible import visible
from tokviz.tokens.alignment import align
from tokviz.tokens.identity.parts import PARTS, quoted
from tokviz.ui import frame, say, state, token_view


def draw_diff(found: Diff, name: str = "diff") -> None:
    """The finding, texts that show it, each part, and every changed entry."""
    say.headline(found.headline)
    view = _example(found, name)
    if found.findings:
        st.subheader("What differs", anchor=False)
        st.markdown(
            "\n".join(f"- **{PARTS[f.kind].title}:** {say.literal(f.how)}" for f in found.findings)
        )
    if found.template_lines:
        st.code("\n".join(map(visible, found.template_lines)), language="diff", wrap_lines=True)
    rows = render.part_rows(found)
    for result, lead in (
        ("same", "The same"),
        ("not compared", "Not compared, as one side cannot hold them"),
    ):
        if parts := [row["part"].lower() for row in rows if row["result"] == result]:
            say.caption(f"{lead}: {', '.join(parts)}.")
    with frame.buttons():
        frame.download("CSV", f"{name}.csv", lambda: to_csv(rows))
        frame.download("JSON", f"{name}.json", lambda: to_json(render.diff_json(found)))
        if view:
            token_view.downloads(view, f"{name}-example")
    _changes(found, name)


def draw_fit(found: Fit) -> None:
    """Whether a tokenizer fits a model, and each reason."""
    say.headline(found.headline)
    for finding in found.findings:
        (say.warning if finding.severity == "warning" else say.info)(finding.message)
    frame.table(render.role_rows(found), "special-ids")
    say.caption(f"The number of rows was read from {found.rows_from}.")
    frame.download("Findings as JSON", "fit.json", lambda: to_json(render.fit_json(found)))


def _example(found: Diff, name: str) -> View | None:
    if not found.examples:
        return None
    numbers = range(len(found.examples))
    at = st.pills(
        "Texts that encode differently",
        numbers,
        format_func=lambda at: say.literal(quoted(found.examples[at].text)),
        required=True,
        wrap=True,
        **state.bind(f"{name}_example", 0, numbers),
    )
    alignment = align(found.examples[at or 0].results, by_ids=True)
    view = View(alignment, (found.old, found.new), Options(ids=True))
    token_view.draw(view, f"{name}-example")
    return view


def _changes(found: Diff, name: str) -> None:
    """The full list for one long part at a time."""
    entries = render.entry_rows(found)
    parts = ["vocabulary"] * bool(entries) + [p for p in found.items if p != "chat_template"]
    if not parts:
        return
    st.subheader("Every change", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        part = st.selectbox(
            "Part",
            parts,
            format_func=lambda part: PARTS[part].title,
            width=180,
            **state.bind(f"{name}_list", parts[0], parts),
        )
        sought = st.text_input("Pieces that hold", width=180, **state.bind(f"{name}_find", ""))
    rows, column = (
        (entries, "piece") if part == "vocabulary" else (render.item_rows(found, part), "item")
    )
    rows = [row for row in rows if sought in row[column]]
    frame.table(rows, f"{name}-{part}")
    if not rows:
        st.caption("No change holds that text.")
