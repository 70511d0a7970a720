"""The first task: several tokenizers on the visitor's own files."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from tokviz.base import catalog
from tokviz.features.corpus.counts import CorpusCounts
from tokviz.features.corpus.leads import loss_leads, unicode_leads, word_leads
from tokviz.features.corpus.page import examples, leads
from tokviz.features.corpus.payloads import corpus_json
from tokviz.features.corpus.report import audit_scope, corpus_report
from tokviz.features.corpus.scan import scan_corpus
from tokviz.files.columns import key
from tokviz.files.tables import DataFile
from tokviz.prompts.chat.rendering import can_render
from tokviz.prompts.lengths import BATCH_SIZE, MAX_LENGTH
from tokviz.render import commands
from tokviz.render.report import Chart
from tokviz.render.tables import to_json
from tokviz.text.visible import excerpt
from tokviz.tokens.loading import load_tokenizer
from tokviz.ui import documents, downloads, files, frame, report, state
from tokviz.ui.tokenizer_picker import pick_tokenizers

_BATCH_SIZES = (8, 16, 32, 64, 128, 256)
_UPLOAD = "corpus"
_LANGUAGE_COLUMNS = ("language", "lang", "locale")
_LONGEST = 10_000_000


def draw() -> None:
    """The upload, the settings and the report."""
    left, right = st.columns([2, 3])
    with left:
        given = files.uploads("Your texts or conversations", _UPLOAD, folders=True)
    with right:
        tokenizers = tuple(tok.name for tok in pick_tokenizers())
    chats = not given and state.get("sample", "") == "chats"
    chosen = tuple(given or [examples.conversations() if chats else examples.messages()])
    counts = None
    with files.asking(_UPLOAD):
        group, maximum, special, as_text = _settings(chosen, MAX_LENGTH if chats else 0)
        audit_all = state.get("audit_all", False)
        options = group, special, _BATCH_SIZES, audit_all, as_text
        if counts := documents.analyse(chosen, scan_corpus, chosen, tokenizers, *options):
            for file in counts.files if given else ():
                files.say_detected(_UPLOAD, *file)
    if counts is None:
        return
    if not given:
        _say_example(chosen, chats, tokenizers)
    command = ["corpus", *(file.name for file in chosen), *commands.flags("-t", tokenizers)]
    command += files.command_flags(_UPLOAD)
    if maximum:
        command += ["--max-length", str(maximum)]
    if group:
        command += ["--group", group]
    switches = {"--special": special, "--audit-all": audit_all, "--as-text": as_text}
    command += [flag for flag, on in switches.items() if on]
    _draw_counts(counts, maximum, command)
    if audit_all or audit_scope(counts):
        label = "Look for hidden characters in every document (slower)"
        st.toggle(label, **state.bind("audit_all", False))


def _say_example(chosen: Sequence[DataFile], chats: bool, tokenizers: Sequence[str]) -> None:
    def switch() -> None:
        state.put("sample", "" if chats else "chats")
        if not chats and not any(can_render(load_tokenizer(name)) for name in tokenizers):
            state.put("t", [catalog.CHAT_MODEL])

    what = "conversations, for fine-tuning" if chats else "messages in five languages"
    with frame.buttons():
        documents.say_example(f"An example: model-written {what}.", chosen)
        st.button("Try messages" if chats else "Try conversations", on_click=switch)


def _draw_counts(counts: CorpusCounts, maximum: int | None, command: list[str]) -> None:
    """The report, with a menu above each chart that has a setting."""
    wanted, size = state.get("base", ""), state.get("batch", BATCH_SIZE)
    base = wanted if wanted in counts.groups else counts.base()
    size = size if size in _BATCH_SIZES else BATCH_SIZE
    if base != counts.base():
        command = [*command, "--base", wanted]
    if size != BATCH_SIZE:
        command = [*command, "--batch-size", str(size)]
    tokenizers = [result.tokenizer for result in counts.results]
    instead = {
        "by-group": partial(_with_menu, "Relative to", "base", counts.base(), counts.groups),
        "waste": partial(_with_menu, "Batch size", "batch", BATCH_SIZE, _BATCH_SIZES),
        "losses": partial(leads.draw, loss_leads(counts), tokenizers),
        "words": partial(leads.draw, word_leads(counts), tokenizers),
        "unicode": partial(leads.draw, unicode_leads(counts), tokenizers),
    }
    settings = base, maximum, size
    report.draw(corpus_report(counts, *settings, state.get("tab", ""), command), instead)
    downloads.offer("Every figure", "corpus.json", lambda: to_json(corpus_json(counts, *settings)))


def _with_menu(label: str, name: str, default: Any, choices: Sequence[Any], chart: Chart) -> None:
    binding = state.bind(name, default, choices)
    st.selectbox(label, choices, format_func=lambda c: excerpt(str(c)), width=200, **binding)
    report.draw_block(chart)


def _settings(chosen: Sequence[DataFile], usual: int) -> tuple[str | None, int | None, bool, bool]:
    """The column to group by, the maximum length, and two switches: special tokens, JSON text."""
    as_text = state.get("as_text", False)
    starts = [documents.start_of(file, str(n), not as_text) for n, file in enumerate(chosen)]
    first, *others = starts
    shared = [c for c in first.columns if all(c in other.columns for other in others)]
    group = ""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for file, start in zip(chosen, starts, strict=True):
            if len(start.columns) > 1 and not start.is_chat:
                files.choose_column(_UPLOAD, start.columns, start.column, file.name)
        if offered := [c for c in shared if all(c != s.column for s in (first, *others))]:
            likely = next((c for c in offered if key(c) in _LANGUAGE_COLUMNS and not others), "")
            group = st.selectbox(
                "Group by",
                ["", *offered],
                format_func=lambda column: excerpt(column) or ("File" if others else "Nothing"),
                width=160,
                **state.bind("group", likely, ["", *offered]),
            )
        maximum = _maximum(usual)
        special = st.toggle("Count start and end tokens", **state.bind("special", False))
        if as_text or any(start.is_chat for start in starts):
            st.toggle("Count conversations as JSON text", **state.bind("as_text", False))
    return group or None, maximum, special, as_text


def _maximum(usual: int) -> int | None:
    """An empty box, and 0 in a link, stand for each model's own limit."""
    given = state.get("max", usual)
    shown = given if 1 <= given <= _LONGEST else None
    st.number_input(
        "Maximum length",
        1,
        _LONGEST,
        value=None,
        step=32,
        width=160,
        placeholder="Model's own",
        **state.follow("max", shown, lambda chosen: chosen or 0),
    )
    return shown
