"""A strip of values under tokens, on a page."""

from tokviz.features.inputs.strip import CSS
from tokviz.render.document import html_document
from tokviz.ui import frame, state
from tokviz.ui.component import mount, source


def draw(html: str, name: str) -> None:
    """Draw HTML from `render.inputs`. `name` must be unique on the page."""
    key = state.key(f"{name}_strip")
    mount("strip", source(__file__, "strip.js"), CSS, key=key, data={"html": html})


def download(html: str, name: str, title: str) -> None:
    """For a row of `frame.buttons()`: the same as a file that opens anywhere."""
    frame.download("HTML", f"{name}.html", lambda: html_document(title, html, CSS))
