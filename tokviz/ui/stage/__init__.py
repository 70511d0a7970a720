"""A page's pictures at the size of a screen: the projector view, and slides to save.

Both are made in the browser, from the pictures as the visitor has left them.
"""

from tokviz.ui.component import mount, source


def projector_button() -> None:
    """The button that fills the screen with the headline and a picture."""
    css = source(__file__, "projector.css")
    mount("projector", _script("projector.js"), css, key="tokviz-projector", width="content")


def slide_buttons() -> None:
    """For the Download menu: a row for each picture on the page."""
    mount("slides", _script("menu.js"), source(__file__, "menu.css"), key="tokviz-slides")


def _script(name: str) -> str:
    return "\n".join(source(__file__, part) for part in ("pictures.js", "slide.js", name))
