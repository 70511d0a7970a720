"""The scan itself: the histogram, the plot of all rows, the reference set and the table."""

import streamlit as st

from tokviz.base.phrases import count
from tokviz.features.glitch import charts, suspects
from tokviz.features.glitch import report as exports
from tokviz.features.glitch.page.scanning import Scanned, reset
from tokviz.features.glitch.page.tables import open_button, shown, token_table
from tokviz.features.glitch.verification import Verification
from tokviz.models.weights.categories import CATEGORIES, LISTED
from tokviz.models.weights.reference import format_ids
from tokviz.render.tables import to_json
from tokviz.ui import frame, say, state

_FEWEST_ROWS, _MOST_ROWS = 100, 5_000


def section(scanned: Scanned) -> list[str]:
    result = scanned.result
    say.headline(suspects.headline(result, scanned.counts))
    say.caption(suspects.scale(result))
    if not result.reference.sound:
        say.warning(
            "There is no sound reference set, so these scores are a weaker indicator. Verify "
            "before you trust them, or give the ids of unused tokens below."
        )
    for note in result.notes:
        say.info(note)
    _pictures(scanned)
    _reference(scanned)
    listed = _table(scanned)
    return ["--top", str(listed), *scanned.category_flags, "--vocabulary"]


def block_list(scanned: Scanned, checked: Verification | None = None) -> None:
    """A download of the suspects' ids."""
    result, categories = scanned.result, scanned.categories
    verified = f", {len(checked.glitch_ids):,} marked as verified" if checked else ""
    frame.download(
        f"Block list ({count(len(scanned.listed(result.suspect_ids)), 'id')}{verified})",
        "block-list.json",
        lambda: to_json(exports.block_list(result, categories, checked)),
    )


def choose_categories(scanned: Scanned) -> None:
    """The categories to list, verify and export."""
    over, totals = scanned.counts, scanned.vocabulary.counts
    st.pills(
        "Categories, with their rows over the threshold",
        list(CATEGORIES),
        selection_mode="multi",
        format_func=lambda name: f"{name.capitalize()}: {over[name]:,} of {totals[name]:,}",
        help="\n".join(f"- **{name}**: {meaning}" for name, meaning in CATEGORIES.items()),
        wrap=True,
        **state.bind("category", list(LISTED), CATEGORIES),
    )


def _pictures(scanned: Scanned) -> None:
    result = scanned.result
    left, right = st.columns(2)
    with left:
        frame.chart(charts.histogram(result), "histogram", "How many rows have each cosine")
        lowest = min(round(result.median, 2), result.threshold, scanned.own_threshold, 0.99)
        st.slider(
            "Threshold",
            lowest,
            1.0,
            step=0.001,
            format="%.3f",
            help="It starts halfway between a typical row and a typical unused one.",
            **state.bind("threshold", scanned.own_threshold, within=(lowest, 1.0)),
        )
    with right:
        figure = charts.cosine_and_norm(result, scanned.vocabulary.labels)
        alt = "Every row's cosine against the norm of its input row"
        clicked = frame.chart(figure, "cosine-and-norm", alt, selectable=True)
        if clicked and 0 <= (token_id := int(clicked[0]["customdata"])) < len(result):
            open_button(result, token_id, "plot")
        say.caption(suspects.tying(result))


def _reference(scanned: Scanned) -> None:
    result, reference = scanned.result, scanned.result.reference
    with st.container(border=True, gap="xsmall"):
        say.line(reference.summary)
        labels = [shown(result, i, 24) for i in reference.ids[:14]]
        say.caption("  ".join(labels) + " …" * (len(reference.ids) > len(labels)))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            ids = format_ids(reference.ids)
            binding = state.bind("reference", "" if reference.kind == "chosen" else ids)

            def changed() -> None:
                binding["on_change"]()
                state.forget("threshold")  # a new direction gives new cosines
                if not state.get("reference", "").strip():
                    reset()

            st.text_input("Reference ids", key=binding["key"], on_change=changed)
            untouched = len(scanned.flags) == 2 and state.get("reference", ids) in ("", ids)
            st.button("Reset ids and threshold", on_click=reset, disabled=untouched)


def _table(scanned: Scanned) -> int:
    result, known = scanned.result, scanned.vocabulary
    st.subheader("Rows, worst first", anchor=False)
    choose_categories(scanned)
    query = st.text_input(
        "Search every row",
        placeholder="Text or id, such as SolidGoldMagikarp",
        **state.bind("search", ""),
    )
    over_threshold = len(scanned.listed(result.suspect_ids))
    if query:
        found = suspects.search(result, query)
        ids = scanned.listed(found)
        say.caption(
            f"{count(len(ids), 'match', 'matches')} in these categories, and "
            f"{len(found) - len(ids):,} in the others."
        )
    else:
        ids = scanned.listed(result.order.tolist())[: max(over_threshold, _FEWEST_ROWS)]
        say.caption("Tick a row, or click a point above, to look into that token.")
    if len(ids) > _MOST_ROWS:
        say.caption(f"The first {_MOST_ROWS:,} of {len(ids):,} rows are listed.")
        ids = ids[:_MOST_ROWS]
    token_table(result, ids, "rows", {"Category": [known.categories[i] for i in ids]})
    with frame.buttons():
        st.button("Verify the suspects", on_click=state.put, args=("tab", "verify"), type="primary")
        block_list(scanned)
    return over_threshold
