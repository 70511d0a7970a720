"""A Report on a page."""

import zlib
from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from tokviz.render import report as blocks
from tokviz.render.tables import plain
from tokviz.ui import downloads, frame, say, state, token_view
from tokviz.ui.component import mount, source

Instead = Mapping[str, Callable[[Any], object]]

_NOTES = {"caption": say.caption, "info": say.info, "warning": say.warning, "error": say.error}


def draw(report: blocks.Report, instead: Instead | None = None, prefix: str = "") -> None:
    """Draw a report, and add it to the page's HTML download.

    `instead` gives the page its say: the block of that name is passed to the function, which draws
    it with widgets around it. `prefix` keeps names unique when a page draws two alike.
    """
    downloads.include(report)
    draw_block(report, instead, prefix)


def draw_block(block: blocks.Block, instead: Instead | None = None, prefix: str = "") -> None:
    """Draw one block, and leave the HTML download as it is."""
    name = getattr(block, "name", "")
    if instead and name in instead:
        instead[name](block)
        return
    match block:
        case blocks.Report():
            _section(block, instead, prefix)
        case blocks.Sentence():
            say.line(block.text)
        case blocks.Note():
            _NOTES[block.kind](block.text)
        case blocks.Table():
            frame.table(block.rows, prefix + name, block.formats, block.meanings)
        case blocks.Chart():
            frame.chart(block.build(), prefix + name, block.alt)
        case blocks.Tokens():
            token_view.draw(block.view, prefix + name)
        case blocks.Picture():
            picture(block, prefix=prefix)
        case blocks.Code():
            st.code(block.shown, block.language, wrap_lines=True)
        case blocks.Link():
            frame.link(block.label, block.route, **block.settings)
        case blocks.Beside() if block.blocks:
            for column, inner in zip(st.columns(len(block.blocks)), block.blocks, strict=True):
                with column:
                    draw_block(inner, instead, prefix)
        case blocks.Details():
            with st.expander(say.literal(block.label)):
                for inner in block.blocks:
                    draw_block(inner, instead, prefix)


def picture(
    block: blocks.Picture, on_tell: Callable[[Any], object] | None = None, prefix: str = ""
) -> None:
    """Draw a picture. `on_tell` hears what its script passes to `tell`."""
    key = state.key(f"{prefix}{block.name}_picture")

    def told() -> None:
        if on_tell and (value := st.session_state[key].get("told")) is not None:
            on_tell(value)

    # A component's name stands for its script and styles.
    kind = zlib.crc32((block.js + block.css).encode())
    script = block.js + source(__file__, "picture.js")
    data = {"name": prefix + block.name, "html": block.html, "data": plain(block.data)}
    mount(f"picture_{kind}", script, block.css, key=key, data=data, on_told_change=told)


def _section(report: blocks.Report, instead: Instead | None, prefix: str) -> None:
    if report.title:
        st.subheader(say.literal(report.title), anchor=False)
    if report.headline:
        say.headline(report.headline)
    for block in report.blocks:
        draw_block(block, instead, prefix)
    if report.method:
        frame.method(report.method, report.command)
