"""The Unicode page's own pictures, placed on the page."""

import json

from tokviz.features.unicode import markup
from tokviz.ui import state
from tokviz.ui.component import mount, source


def draw(html: str, name: str, copy: str | None = None) -> None:
    """Draw markup from `render.unicode.markup`, with a button that copies `copy` exactly."""
    mount(
        "unicode",
        source(__file__, "picture.js"),
        markup.CSS,
        key=state.key(f"{name}_picture"),
        data={"html": html, "copy": None if copy is None else json.dumps(copy)},
    )
