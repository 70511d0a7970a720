"""The term report: a summary that fills in at the top, while the sections appear below it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

import streamlit as st

from tokviz.base import catalog, names, phrases
from tokviz.base.errors import TokvizError
from tokviz.lessons.documents import report_page
from tokviz.lessons.page import exhibits
from tokviz.lessons.payloads import report_json
from tokviz.lessons.term import report
from tokviz.lessons.term.record import (
    OTHER_VERSION,
    TEMPLATE,
    WEIGHTS,
    Request,
    Section,
    Weighed,
    Weight,
    by_weight,
)
from tokviz.models.info import describe
from tokviz.render import commands
from tokviz.render.tables import to_json
from tokviz.ui import frame, jobs, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.tokenizer_picker import pick_tokenizer

_INSTANT = ("splits", "variants", "template")  # too quick to wait in the queue for
_SECONDS = {"drift": 40, "languages": 10, "version": 3}
_BADGES: dict[Weight, tuple[Literal["red", "orange", "gray"], str]] = {
    "warning": ("red", "warning"),
    "note": ("orange", "info"),
    "ordinary": ("gray", "check"),
    "failed": ("gray", "block"),
}


def pick_more() -> list[str]:
    """The sections that run on request."""
    chosen = st.pills(
        "Add to the report",
        report.ON_REQUEST,
        selection_mode="multi",
        format_func=lambda name: f"{report.PARTS[name].title} (about {_SECONDS[name]} s)",
        wrap=True,
        **state.bind("more", [], report.ON_REQUEST),
    )
    return [name for name in report.ON_REQUEST if name in chosen]


def draw(request: Request, more: Sequence[str]) -> list[str]:
    """Make and draw each section in turn. Returns the flags of the command that does the same."""
    wanted, sections = [*report.USUAL, *more], list[Section]()
    summary, downloads = st.empty(), st.empty()
    for name in wanted:
        st.header(report.PARTS[name].title, anchor=name)
        if name == "template":
            request = replace(request, template=text_box("Template", TEMPLATE, "template"))
        sections.append(_section(name, request := _with_other(name, request)))
        with summary.container(border=True):
            _summary(sections, wanted[len(sections) :])
        if sections[-1].weight == "failed":
            say.warning(sections[-1].exhibit.headline)
        else:
            say.line(sections[-1].exhibit.headline)
            exhibits.draw(sections[-1].exhibit, f"term-{name}")
    with downloads.container(), frame.buttons():
        frame.download("Download the report", "term.html", lambda: report_page(request, sections))
        frame.download("JSON", "term.json", lambda: to_json(report_json(request, sections)))
    changed = ["--template", request.template] * (request.template != TEMPLATE)
    return [
        *commands.flags("--with", more),
        *changed,
        *["--other", request.other] * ("version" in more),
    ]


def methods() -> str:
    """How each section is measured and weighed, as Markdown."""
    return "\n".join(f"- **{part.title}.** {part.method}" for part in report.PARTS.values())


def _with_other(name: str, request: Request) -> Request:
    if name == "version":
        with say.errors():
            other = pick_tokenizer("The other tokenizer", OTHER_VERSION, "other")
            return replace(request, other=other.name)
    return request


def _section(name: str, request: Request) -> Section:
    def call(make: Callable[..., Weighed], arguments: tuple[Any, ...]) -> Weighed:
        if name in _INSTANT:
            return make(*arguments)
        if "" in report.PARTS[name].needs(request):
            raise TokvizError("This section needs a model. Choose or download one above.")
        work = jobs.Work(make, *arguments)
        model = catalog.MULTILINGUAL_MODEL
        if name == "languages" and (size := describe(model).to_download):
            label = f"Download {names.short(model)} ({phrases.size(size)})"
            if found := jobs.run_when_asked(work, label):
                return found
            raise TokvizError(f"This section needs {names.short(model)}. Download it first.")
        return jobs.run(work)

    return report.make_section(name, request, call)


def _summary(sections: Sequence[Section], waiting: Sequence[str]) -> None:
    ranked = by_weight(sections)
    say.headline(ranked[0].exhibit.headline)
    lines = []
    for weight, (colour, icon) in _BADGES.items():
        badge = f":{colour}-badge[:material/{icon}: {WEIGHTS[weight]}]"
        own = [section for section in ranked if section.weight == weight]
        if weight in ("warning", "note"):
            lines += [
                f"{badge} {_link(s)}"
                + f": {say.literal(s.exhibit.headline)}" * (s is not ranked[0])
                for s in own
            ]
        elif own:
            lines.append(f"{badge} {' · '.join(map(_link, own))}")
    if waiting:
        lines.append(f"Still to come: {', '.join(report.PARTS[n].title.lower() for n in waiting)}.")
    st.markdown("\n\n".join(lines))


def _link(section: Section) -> str:
    return f"[{section.title}](#{section.name})"
