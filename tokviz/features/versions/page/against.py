"""The four things that a tokenizer can be set against."""

from dataclasses import replace
from typing import get_args

import streamlit as st

from tokviz.base import catalog, names
from tokviz.features.versions import report
from tokviz.features.versions.diff import Diff, diff, diff_auto
from tokviz.features.versions.fit import check_fit
from tokviz.features.versions.stored import diff_newest, fingerprint_text, read_fingerprint
from tokviz.models.info import Kind
from tokviz.render.report import Table, Tokens, walk
from tokviz.render.tables import to_json
from tokviz.tokens.identity.parts import PARTS, quoted
from tokviz.ui import downloads, files, frame, jobs, say, state
from tokviz.ui.model_picker import pick_model
from tokviz.ui.report import draw, draw_block
from tokviz.ui.tokenizer_picker import pick_tokenizer

_ROBERTA = "FacebookAI/roberta-base"


def another_tokenizer() -> None:
    """One tokenizer against another, or against another revision."""
    left, right = st.columns(2)
    old = new = None
    with left, say.errors():
        old = pick_tokenizer("Old tokenizer").name
    with right, say.errors():
        new = pick_tokenizer("New tokenizer", _ROBERTA, "new").name
    if old and new:
        _draw(jobs.run(jobs.Work(diff, old, new)), report.TWO_TOKENIZERS, ["diff", old, new])
        frame.link("Try your own text under both", "compare", t=[old, new])


def auto_tokenizer() -> None:
    """A published file against what transformers builds from it."""
    name = pick_tokenizer(default=catalog.CHAT_MODEL).name
    label = "Compare tokenizer.json with AutoTokenizer (about 10 s)"
    if result := jobs.run_when_asked(jobs.Work(diff_auto, name), label):
        _draw(result, report.AUTO, ["diff", name, "--auto"], "auto")
    else:
        frame.method(report.AUTO, ["diff", name, "--auto"])


def a_model() -> None:
    """A tokenizer against a model's embedding table, config and stop tokens."""
    left, right = st.columns(2)
    with left:
        name = pick_tokenizer(default=_ROBERTA).name
    with right:
        model = pick_model(get_args(Kind), described=False)
    st.caption("If a tuned model never stops or loses a word, give that model in both boxes.")
    if model:
        fit = jobs.run(jobs.Work(check_fit, name, model))
        draw(report.fit_report(fit, ["diff", name, "-m", model]))
        downloads.offer("Findings", "fit.json", lambda: to_json(report.fit_json(fit)))


def a_fingerprint() -> None:
    """Save a fingerprint, or check against a saved one."""
    name = pick_tokenizer().name
    text = jobs.run(jobs.Work(fingerprint_text, name))
    downloads.offer(f"Fingerprint of {names.short(name)}", "fingerprint.json", lambda: text)
    file = files.upload("Check against a saved fingerprint", "saved", help="A file saved here.")
    if file:
        saved = read_fingerprint(file.source, file.name)
        result, update = jobs.run(jobs.Work(diff_newest, saved, name))
        if update and update.message:
            say.warning(update.message)
        _draw(result, report.FINGERPRINT, ["diff", file.name, name])
    else:
        draw(report.fingerprint_report(name, text))


def _draw(result: Diff, method: str, command: list[str], name: str = "diff") -> None:
    numbers = range(len(result.examples))
    at = state.get(f"{name}_example", 0)
    whole = report.diff_report(result, method, command, at if at in numbers else 0)
    tables = {block.name: block for block in walk(whole) if isinstance(block, Table)}

    def example(view: Tokens) -> None:
        st.pills(
            "Texts that get different ids",
            numbers,
            format_func=lambda at: say.literal(quoted(result.examples[at].text)),
            required=True,
            wrap=True,
            **state.bind(f"{name}_example", 0, numbers),
        )
        draw_block(view)

    def changes(table: Table) -> None:
        if table.name == next(iter(tables)):  # the first table's place shows any one of them
            _search(tables, name)

    draw(whole, {"example": example, **dict.fromkeys(tables, changes)})
    downloads.offer("Findings", f"{name}.json", lambda: to_json(report.diff_json(result)))


def _search(tables: dict[str, Table], name: str) -> None:
    parts = list(tables)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        part = st.selectbox(
            "Part",
            parts,
            format_func=lambda part: PARTS[part].title,
            width=180,
            **state.bind(f"{name}_list", parts[0], parts),
        )
        sought = st.text_input("Find a piece", width=180, **state.bind(f"{name}_find", ""))
    column = list(tables[part].rows[0])[1]
    rows = [row for row in tables[part].rows if sought in row[column]]
    draw_block(replace(tables[part], rows=rows), prefix=f"{name}-")
    if not rows:
        st.caption("No change has that text in it.")
