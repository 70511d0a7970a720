"""Each result of the Attention page, drawn. `name` keeps two of a kind apart on one page."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from tokviz.features.attention import charts
from tokviz.features.attention import report as tables
from tokviz.features.attention.ablation import Ablation
from tokviz.features.attention.lines import FAINTEST, MOST_LINES, lines_svg
from tokviz.features.attention.ranking import Ranking
from tokviz.features.attention.record import Level, Matrix
from tokviz.features.attention.respelling import Respelling
from tokviz.models.heads import Head
from tokviz.ui import frame, say, state
from tokviz.ui.component import mount, source

_BADGES = 3
_AROUND = 8  # tokens drawn on either side of a respelled word


def draw_overview(
    pictures: Mapping[str, Any], ranking: Ranking, chosen: Head, on_choose: Callable[[Head], object]
) -> None:
    """Every head, from `thumbnails`, with the best-ranked numbered."""
    key = state.key("overview")

    def clicked() -> None:
        if head := st.session_state[key].get("head"):
            on_choose(Head(int(head[0]), int(head[1])))

    best = [list(scored.which) for scored in ranking.heads[:_BADGES]]
    mount(
        "overview",
        source(__file__, "overview.js"),
        source(__file__, "overview.css"),
        key=key,
        data={**pictures, "chosen": list(chosen), "best": best},
        on_head_change=clicked,
    )


def draw_heat_map(matrix: Matrix, name: str = "heat-map", beside: Matrix | None = None) -> None:
    """One head's weights, with the number on hover."""
    frame.chart(charts.heat_map(matrix, beside), name, "Attention weights: rows attend to columns")


def draw_lines(matrix: Matrix, two_texts: bool = False, name: str = "lines") -> None:
    """One head's strongest weights, as lines over the text."""
    hint = (
        f"Point at the text for numbers. Each box has up to {MOST_LINES} lines of "
        f"{FAINTEST} or more; "
        + ("the decoder is below." if two_texts else "lines above look back.")
    )
    mount(
        "lines",
        source(__file__, "lines.js"),
        source(__file__, "lines.css"),
        key=state.key(name),
        data={"svg": lines_svg(matrix, two_texts), "hint": hint},
    )


def draw_ranking(ranking: Ranking, name: str = "heads") -> None:
    """The best heads beside their controls, and the head that the control unseats."""
    heads, rival = list(ranking.heads[: charts.HEADS_DRAWN]), ranking.uncontrolled
    if rival not in heads:
        heads.append(rival)
    picture, table = st.columns(2, gap="medium")
    with picture:
        frame.chart(charts.ranking_chart(heads), name, ranking.headline)
        if rival != ranking.heads[0]:
            say.caption(
                f"Without the control, {rival.which} would win with {rival.within:.0%}. "
                f"But it gives {rival.control:.0%} at the same distances across words."
            )
    with table:
        frame.table(tables.head_rows(ranking.heads), name)


def draw_spellings(respelling: Respelling, head: Head, level: Level, hide_sink: bool) -> None:
    """One head over the whole and the split spelling, on one colour scale."""
    spellings = (respelling.whole, respelling.split)
    matrices = []
    for one in spellings:
        window = range(one.word.tokens[0] - _AROUND, one.word.tokens[-1] + _AROUND + 1)
        matrices.append(one.heads.matrix(head, level, hide_sink, window))
    for side, (column, one) in enumerate(zip(st.columns(2), spellings, strict=True)):
        with column:
            pieces = " | ".join(one.heads.rows.labels[i].strip() for i in one.word.tokens[:12])
            st.markdown(f"**{say.literal(one.word.text[:40])}** → {say.literal(pieces)}")
            draw_heat_map(matrices[side], ("whole", "split")[side], matrices[1 - side])


def draw_changes(respelling: Respelling, name: str = "changes") -> None:
    """The heads that a split changes most, beside their controls."""
    picture, table = st.columns(2, gap="medium")
    with picture:
        chart = charts.change_chart(respelling.heads[: charts.HEADS_DRAWN])
        frame.chart(chart, name, respelling.headline)
        if respelling.controls:
            say.caption(f"The control words are {', '.join(respelling.controls)}.")
    with table:
        frame.table(tables.head_rows(respelling.heads), name)


def draw_ablation(ablation: Ablation, name: str = "off") -> None:
    """The change in loss with one head off, among that for other heads."""
    say.headline(ablation.headline)
    frame.chart(charts.ablation_chart(ablation), name, ablation.headline)
    if ablation.piece_headline:
        say.line(ablation.piece_headline)
    if ablation.model.kind != "causal":
        say.caption(ablation.measure.meaning)
    formats = {"change": "%+.4f", "change_later_pieces": "%+.4f"}
    frame.table(tables.ablation_rows(ablation), name, formats)
