"""The first task: several tokenizers on the visitor's own files."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from tokviz.features.corpus.counts import CorpusCounts
from tokviz.features.corpus.leads import loss_leads, unicode_leads, word_leads
from tokviz.features.corpus.lengths import BATCH_SIZE, MAX_LENGTH
from tokviz.features.corpus.page import examples, leads, running
from tokviz.features.corpus.payloads import corpus_json
from tokviz.features.corpus.report import audit_scope, corpus_report
from tokviz.features.corpus.scan import scan_corpus
from tokviz.files.columns import key
from tokviz.files.tables import DataFile
from tokviz.render import commands
from tokviz.render.report import Chart
from tokviz.render.tables import to_json
from tokviz.text.visible import excerpt
from tokviz.ui import downloads, files, report, state
from tokviz.ui.tokenizer_picker import pick_tokenizers

_BATCH_SIZES = (8, 16, 32, 64, 128, 256)
_UPLOAD = "corpus"
_LANGUAGE_COLUMNS = ("language", "lang", "locale")
_LONGEST = 10_000_000


def draw() -> None:
    """The upload, the settings and the report."""
    left, right = st.columns([2, 3])
    with left:
        given = files.uploads("Your text: CSV, TSV, JSON Lines, or a document a line", _UPLOAD)
    with right:
        tokenizers = tuple(tok.name for tok in pick_tokenizers())
    chosen = tuple(given or [examples.messages()])
    counts = None
    with files.asking(_UPLOAD):
        group, maximum, special = _settings(chosen)
        audit_all = state.get("audit_all", False)
        options = group, special, _BATCH_SIZES, audit_all
        if counts := running.analyse(chosen, scan_corpus, chosen, tokenizers, *options):
            for file in counts.files if given else ():
                files.say_detected(_UPLOAD, *file)
    if counts is None:
        return
    if not given:
        running.say_example("An example: model-written messages in five languages.", chosen)
    command = ["corpus", *(file.name for file in chosen), *commands.flags("-t", tokenizers)]
    command += [*files.command_flags(_UPLOAD), "--max-length", str(maximum)]
    if group:
        command += ["--group", group]
    command += [flag for flag, on in (("--special", special), ("--audit-all", audit_all)) if on]
    _draw_counts(counts, maximum, command)
    if audit_all or audit_scope(counts):
        label = "Look for hidden characters in every document (slower)"
        st.toggle(label, **state.bind("audit_all", False))


def _draw_counts(counts: CorpusCounts, maximum: int, command: list[str]) -> None:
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


def _settings(chosen: Sequence[DataFile]) -> tuple[str | None, int, bool]:
    """The column to group by, the maximum length, and whether to add special tokens."""
    first, *others = [running.start_of(file, str(index)) for index, file in enumerate(chosen)]
    shared = [c for c in first.columns if all(c in other.columns for other in others)]
    group = ""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(shared) > 1 and first.column in shared and files.has_upload(_UPLOAD):
            files.choose_column(_UPLOAD, shared, first.column)
        if offered := [c for c in shared if all(c != s.column for s in (first, *others))]:
            likely = next((c for c in offered if key(c) in _LANGUAGE_COLUMNS and not others), "")
            group = st.selectbox(
                "Group by",
                ["", *offered],
                format_func=lambda column: excerpt(column) or ("File" if others else "Nothing"),
                width=160,
                **state.bind("group", likely, ["", *offered]),
            )
        binding = state.bind("max", MAX_LENGTH, within=(1, _LONGEST))
        maximum = st.number_input("Maximum length", 1, _LONGEST, step=32, width=160, **binding)
        special = st.toggle("Start and end tokens", **state.bind("special", False))
    return group or None, int(maximum), special
