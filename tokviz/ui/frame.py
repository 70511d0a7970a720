"""The furniture of every page: sections, tables, charts, downloads, links and the method."""

import math
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tokviz.render.commands import command_line
from tokviz.render.tables import Rows, heading, headings_of, to_csv, to_json
from tokviz.text.visible import visible
from tokviz.ui import downloads, say, state
from tokviz.ui.routes import page_file
from tokviz.ui.session import Halt, session

_MOST_ROWS = 5_000  # drawn; a download has them all
_LONGEST_CELL = 300


def tabs(sections: Mapping[str, str], name: str = "tab", always_in_link: bool = False) -> str:
    """Choose one of a page's sections, given as {URL value: label}. Only that one is computed.

    `always_in_link` is for a page that once began with another section, which is where a link
    that names none still leads (`old_links.py`).
    """
    first = next(iter(sections))
    chosen = st.segmented_control(
        "Section",
        list(sections),
        format_func=sections.__getitem__,
        required=True,
        label_visibility="collapsed",
        wrap=True,
        **state.bind(name, first, sections),
    )
    if always_in_link:
        state.name_in_link(name, chosen or first)
    return chosen or first


def buttons(width: Literal["stretch", "content"] = "stretch") -> DeltaGenerator:
    """A row of small controls that wraps on a phone."""
    return st.container(horizontal=True, vertical_alignment="center", gap="small", width=width)


def table(
    rows: Rows,
    name: str,
    formats: Mapping[str, str] | None = None,
    meanings: Mapping[str, str] | None = None,
) -> None:
    """Rows under their keys, with CSV and JSON downloads. `name` must be unique on the page.

    `formats` gives a column a printf format, or "percent" for a share of 1. `meanings` gives
    plain words for a key that the downloads must keep.
    """
    _grid(rows, name, formats or {}, meanings or {}, selectable=False)


def pick_row(rows: Rows, name: str, formats: Mapping[str, str] | None = None) -> int | None:
    """A `table` in which a click chooses a row. Returns its index."""
    return _grid(rows, name, formats or {}, {}, selectable=True)


def chart(figure: Any, name: str, alt: str, selectable: bool = False) -> list[dict[str, Any]]:
    """A Plotly figure. Returns the points that were clicked.

    `alt` says what the chart shows, for people who cannot see it.
    """
    config = {"displaylogo": False, "modeBarButtons": [["resetScale2d"]]}
    options: dict[str, Any] = {"on_select": "rerun", "selection_mode": "points"}
    event: Any = st.plotly_chart(
        figure,
        key=state.key(f"chart-{name}"),
        config=config,
        alt=alt,
        **options if selectable else {},
    )
    return list(event.selection.points) if selectable else []


def link(label: str, route: str, /, **settings: object) -> None:
    """A link that opens another page with these settings, of any length: `text=…, t=[…]`."""
    st.page_link(
        page_file(route),
        label=say.literal(label),
        icon=":material/arrow_forward:",
        query_params=state.link_to(settings),
    )


def require_files(name: str, file_names: Sequence[str]) -> None:
    """Under an uploader that holds these files: end the page if the server lost earlier ones.

    Otherwise the page would go on with its sample, which could pass for the visitor's file.
    """
    mine, key = session(), state.key(name)
    if file_names:
        mine.file_names[key] = list(file_names)
        mine.lost_files.pop(key, None)
        return
    mine.file_names.pop(key, None)
    if lost := mine.lost_files.get(key):
        say.warning(
            f"Your upload is gone: {', '.join(lost)}. The server keeps a file only until it "
            "restarts, or you have been away for a while. Upload it again."
        )
        if st.button("Go on without it", f"{key}-lost"):
            del mine.lost_files[key]
            st.rerun()
        raise Halt(
            f"There is no result until you upload {', '.join(lost)} again, or go on without."
        )


def method(markdown: str, command: Sequence[str] = ()) -> None:
    """The closing box: the method in the product's own words, and the same from a terminal.

    `command` is the words after `tokviz`.
    """
    with st.expander("How this is measured", icon=":material/science:"):
        st.markdown(markdown)
        if command:
            st.caption("The same result from the command line:")
            st.code(command_line(command), language="bash", wrap_lines=True)


def _grid(
    rows: Rows, name: str, formats: Mapping[str, str], meanings: Mapping[str, str], selectable: bool
) -> int | None:
    if not rows:
        return None
    shown = [
        {visible(meanings.get(k, k)): _cell(v) for k, v in row.items()} for row in rows[:_MOST_ROWS]
    ]
    floats = {key: "%.3f" for row in shown[:50] for key, v in row.items() if isinstance(v, float)}
    styles = floats | {meanings.get(key, key): style for key, style in formats.items()}
    for key, style in styles.items():
        _round_halves(shown, key, style)
    columns = {
        key: st.column_config.NumberColumn(heading(key), format=styles[key])
        if key in styles
        else heading(key)
        for key in headings_of(shown)
    }
    options: dict[str, Any] = {"on_select": "rerun", "selection_mode": "single-row"}
    event: Any = st.dataframe(
        shown,
        hide_index=True,
        column_config=columns,
        key=state.key(f"table-{name}"),
        placeholder="–",
        **options if selectable else {},
    )
    if len(rows) > _MOST_ROWS:
        st.caption(f"{_MOST_ROWS:,} of {len(rows):,} rows are shown; downloads have all.")
    title = heading(name.replace("-", " "))
    downloads.offer(title, f"{name}.csv", lambda: to_csv(rows))
    downloads.offer(title, f"{name}.json", lambda: to_json({"rows": rows}))
    chosen = event.selection.rows if selectable else []
    return chosen[0] if chosen and chosen[0] < len(rows) else None


def _round_halves(rows: list[dict[str, Any]], key: str, style: str) -> None:
    """A browser writes 0.125 as 0.13, where a headline has Python's 0.12. Make the two agree."""
    if fixed := re.search(r"\.(\d)f", style):
        places = int(fixed[1])
        for row in rows:
            value = row.get(key)
            if not isinstance(value, float) or not math.isfinite(value):
                continue
            if Fraction(value) * 10**places % 1 == 0.5:  # they differ only at an exact half
                row[key] = round(value, places)


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        value = " ".join(map(str, value[:_LONGEST_CELL]))
    if isinstance(value, str):
        return visible(value[:_LONGEST_CELL]) + ("…" if len(value) > _LONGEST_CELL else "")
    return value
