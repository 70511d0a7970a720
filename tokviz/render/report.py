"""A result in words, tables and pictures, before it is drawn.

Four writers draw any Report: `ui.report` on a page, `render.terminal`, `render.document` as one
HTML file, and `render.notebook`. All text here is plain, and the writers escape it. The exceptions
say so. A block's `name` is unique in its Report, and names its downloads.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from tokviz.base.findings import Finding
from tokviz.render.tables import Rows, to_json
from tokviz.text.visible import visible

if TYPE_CHECKING:
    from tokviz.render.tokenview import View


@dataclass(frozen=True)
class Sentence:
    """Ordinary text."""

    text: str


@dataclass(frozen=True)
class Note:
    """Small print, something worth knowing, something that may mislead, or why a part failed."""

    text: str
    kind: Literal["caption", "info", "warning", "error"] = "caption"


@dataclass(frozen=True)
class Table:
    """Rows under their keys. `formats` gives a column a printf format, or "percent" for a share."""

    name: str
    rows: Rows
    formats: Mapping[str, str] = field(default_factory=dict)
    printed: int | None = None  # the most rows that a terminal gets
    # Plain headings for pages, by key. A terminal, CSV and JSON keep the keys.
    meanings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Chart:
    """A Plotly figure, built only when drawn. `alt` says what it shows. A terminal skips it."""

    name: str
    build: Callable[[], Any]
    alt: str


@dataclass(frozen=True)
class Tokens:
    """The token view."""

    name: str
    view: "View"


@dataclass(frozen=True)
class Picture:
    """A feature's own drawing, as `html` that is escaped already. A terminal gets `lines`.

    `js` may define `enliven(holder, data, tell)`, which runs once the HTML is in `holder`. On a
    page, `tell(value)` passes a click to Python; in a file it does nothing.
    """

    name: str
    html: str
    css: str = ""
    js: str = ""
    data: Any = None
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class Code:
    """Text to copy exactly. With `marked`, text to read, with stand-ins for unseen characters."""

    text: str
    language: str | None = None
    marked: bool = False

    @property
    def shown(self) -> str:
        """What a page or a file holds."""
        return "\n".join(map(visible, self.text.split("\n"))) if self.marked else self.text


@dataclass(frozen=True)
class Link:
    """The page that shows more, and its settings. Only a page draws it."""

    label: str
    route: str
    settings: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Beside:
    """Blocks side by side, where there is room."""

    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Details:
    """Blocks that are folded away until asked for. A terminal skips them unless `printed`."""

    label: str
    blocks: Sequence["Block"]
    printed: bool = False


@dataclass(frozen=True)
class Report:
    """A headline, its evidence, and the method. As a block of another, it is a section.

    `method` is Markdown in the product's own words. `command` is the words after `tokviz` that
    give the same result.
    """

    headline: str = ""
    blocks: Sequence["Block"] = ()
    title: str = ""
    method: str = ""
    command: Sequence[str] = ()


Block = Sentence | Note | Table | Chart | Tokens | Picture | Code | Link | Beside | Details | Report


class Result(ABC):
    """What the Python API returns, and a command prints."""

    @abstractmethod
    def report(self) -> Report:
        """The result for people."""

    @abstractmethod
    def payload(self) -> Mapping[str, Any]:
        """The result for programs. Its keys are promised, so each is written out."""

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        printed: dict[str, Any] = json.loads(to_json(self.payload()))
        return printed


def notes_of(findings: Iterable[Finding]) -> list[Note]:
    """A note for each finding, as loud as its severity."""
    return [Note(f.message, "info" if f.severity == "note" else "warning") for f in findings]


def walk(block: Block) -> Iterator[Block]:
    """A block, and all those inside it."""
    yield block
    if isinstance(block, Report | Beside | Details):
        for inner in block.blocks:
            yield from walk(inner)
