"""Values lined up under their tokens, and text with marked stretches, as HTML.

Users' text enters only through `document.text`.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tokviz.features.inputs.tags import Entity
from tokviz.render import document
from tokviz.render.colours import series
from tokviz.render.report import Picture
from tokviz.text.visible import visible

_CSS, _JS = (Path(__file__).with_suffix(end).read_text(encoding="utf-8") for end in (".css", ".js"))

MOST_POSITIONS = 1_500  # drawn; downloads have them all


class Cell(NamedTuple):
    """`kind` is a class in strip.css. `colour` picks one of the product's series."""

    text: str
    kind: str = ""
    colour: int | None = None


class Band(NamedTuple):
    """Lines of equal length, under their headings."""

    title: str
    lines: dict[str, Sequence[Cell]]


def picture(name: str, html: str, lines: Sequence[str] = ()) -> Picture:
    """Strips and marked texts as a block of a Report."""
    return Picture(name, html, _CSS, _JS, lines=lines)


def token_cell(label: str, kind: str = "", colour: int | None = None) -> Cell:
    """A token's label, with its spaces shown."""
    return Cell(visible(label, spaces=True), f"token {kind}", colour)


def strip_html(bands: Sequence[Band], key: Sequence[tuple[Cell, str]] = ()) -> str:
    """One table, so that a position lines up in every band. `key` explains the cells' looks."""
    bodies, room, left_out = [], MOST_POSITIONS, 0
    for title, lines in bands:
        width = max(map(len, lines.values()))
        left_out += max(width - room, 0)
        if room > 0:
            rows = [
                f'<tr><th scope="row">{document.text(heading)}</th>'
                + "".join(f"<td>{_cell(cell)}</td>" for cell in cells[:room])
                for heading, cells in lines.items()
            ]
            heading = f'<tr><th scope="rowgroup" class="title">{document.text(title)}</th>'
            bodies.append(f"<tbody>{heading if title else ''}{''.join(rows)}</tbody>")
        room = max(room - max(width, 1), 0)
    notes = [f"<li>{_cell(cell)} {document.text(meaning)}</li>" for cell, meaning in key]
    if left_out:
        notes.append(f"<li>{left_out:,} more positions are not drawn; the JSON has all.</li>")
    return (
        '<div class="strip"><div class="scroll" tabindex="0" role="group" '
        f'aria-label="Values by position"><table>{"".join(bodies)}</table></div>'
        f"<ul>{''.join(notes)}</ul></div>"
    )


def marked_html(text: str, spans: Iterable[Entity], types: Sequence[str] = ()) -> str:
    """A text with each span's type after it. A type that is not among `types` is struck out."""
    pieces, done = [], 0
    for kind, start, end in spans:
        inside, tag = document.text(text[max(start, done) : end]), document.text(kind)
        mark = f"<del>{inside}</del> <b>{tag}</b>"
        if kind in types:
            mark = f'<mark style="--c:{series(types.index(kind))}">{inside} <b>{tag}</b></mark>'
        pieces += [document.text(text[done:start]), mark]
        done = end
    pieces.append(document.text(text[done:]))
    return f'<div class="strip"><p dir="auto" tabindex="0">{"".join(pieces)}</p></div>'


def _cell(cell: Cell) -> str:
    style = "" if cell.colour is None else f' style="--c:{series(cell.colour)}"'
    return f'<span class="{cell.kind}"{style}>{document.text(cell.text)}</span>'
