"""The page's one Download menu. A file is made only when it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import streamlit as st

from tokviz.render.document import to_html
from tokviz.render.report import Report
from tokviz.ui import say, stage, state

PREFIX = "tokviz-"  # how the name of every saved file begins

Make = Callable[[], str | bytes]


@dataclass
class _Offered:
    reports: list[Report] = field(default_factory=list)
    files: dict[str, tuple[str, Make]] = field(default_factory=dict)  # by file name


def begin() -> None:
    """Start a page's run with an empty menu."""
    st.session_state["tokviz.downloads"] = _Offered()


def offer(title: str, filename: str, make: Make) -> None:
    """Add a file. Those with one title share a row, with a button for each ending."""
    _offered().files[filename] = (title, make)


def include(report: Report) -> None:
    """Add a report to the page's one HTML file."""
    _offered().reports.append(report)


def menu(route: str, page_title: str) -> None:
    """Draw all that this run offered. The whole page comes first."""
    offered = _offered()
    files = offered.files
    if reports := offered.reports:
        whole = Report(blocks=reports) if len(reports) > 1 else reports[0]
        titled = replace(whole, title=whole.title or page_title)
        files = {f"{route}.html": ("This page, to send", lambda: to_html(titled)), **files}
    if not files:
        st.caption("There is no result to download yet.")
    rows: dict[str, list[tuple[str, Make]]] = {}
    for filename, (title, make) in files.items():
        rows.setdefault(title, []).append((filename, make))
    with st.container(gap="xxsmall", width=320):
        for title, row in rows.items():
            with st.container(horizontal=True, vertical_alignment="center", gap="small"):
                st.markdown(say.literal(title), width="stretch")
                for filename, make in row:
                    _button(filename, make)
        stage.slide_buttons()


def _button(filename: str, make: Make) -> None:
    def content() -> bytes:
        made = make()
        return made if isinstance(made, bytes) else made.encode(errors="backslashreplace")

    st.download_button(
        PurePath(filename).suffix[1:].upper(),
        content,
        PREFIX + filename,
        key=state.key(f"download-{filename}"),
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def _offered() -> _Offered:
    offered: _Offered = st.session_state.setdefault("tokviz.downloads", _Offered())
    return offered
