"""A format search on a page: before it runs, while it runs, and when it is done."""

from dataclasses import replace

import streamlit as st

from tokviz.base.phrases import count
from tokviz.features.search.formats import generate
from tokviz.features.search.report import format_rows, search_payload, search_report, verdict
from tokviz.features.search.search import Plan
from tokviz.features.search.standings import Search
from tokviz.prompts.chat.rendering import own_chat_template
from tokviz.prompts.lock import make_lock
from tokviz.prompts.templates.template import Template
from tokviz.render.tables import to_json
from tokviz.tokens.loading import load_tokenizer
from tokviz.ui import downloads, frame, jobs, report, say, state, template_editor


def run(work: jobs.Work[Search], label: str) -> Search | None:
    """The finished search, or else its standings when it was stopped, or None before it starts."""
    latest = state.held("search-standings", dict[str, Search])

    def keep(so_far: Search) -> None:
        latest.clear()
        latest[work.key] = so_far
        _standings(so_far)

    with say.errors():
        if finished := jobs.run_when_asked(work, label, keep):
            return finished
    return latest.get(work.key)


def preview(model: str, template: Template, plan: Plan) -> None:
    """The formats that a search would begin with."""
    chat = bool(template.chat_template or own_chat_template(load_tokenizer(model)))
    formats = generate(template, plan.formats, plan.own, chat, plan.seed)
    say.line(
        f"These {count(len(formats), 'format')} ask the same thing, laid out in different ways. "
        "Which one gets the most answers right?"
    )
    rows = [{"format": one.name, "template": _ending_shown(one.template.text)} for one in formats]
    frame.table(rows, "planned")
    say.caption("“↵” is a line break, and “·” is a space at the end.")


def _ending_shown(text: str) -> str:
    """Or a format that only adds a space at the end would look just like the original.

    >>> _ending_shown("Review: {text} Sentiment: ")
    'Review: {text} Sentiment:·'
    """
    return text.rstrip(" ").ljust(len(text), "·")


def _standings(search: Search) -> None:
    """The result so far. It makes no widget."""
    say.line(verdict(search))
    keys = ("format", "accuracy", "rows")
    rows = [{key: row[key] for key in keys} for row in format_rows(search)]
    bar = st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1)
    st.dataframe(rows, hide_index=True, column_config={"accuracy": bar})


def draw(search: Search, command: list[str]) -> None:
    """A search. Only a finished one has a winner to lock."""
    report.draw(replace(search_report(search), command=command))
    if search.held_out is None:
        return
    best = search.best.format.template

    def lock() -> str:
        return make_lock(best, search.answers, load_tokenizer(search.model)).to_text()

    template_editor.offer(best, "The winner")
    downloads.offer("Its lock, for tokviz template verify", "prompt.lock", lock)
    downloads.offer("Whole result", "search.json", lambda: to_json(search_payload(search)))
