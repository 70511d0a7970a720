"""The first task: several tokenizers on the visitor's own files."""

from collections.abc import Sequence

import streamlit as st

from tokviz.features.corpus import report as words
from tokviz.features.corpus.lengths import BATCH_SIZE, MAX_LENGTH
from tokviz.features.corpus.page import examples, running, sections
from tokviz.features.corpus.payloads import corpus_json
from tokviz.features.corpus.record import CorpusReport
from tokviz.features.corpus.scan import scan_corpus
from tokviz.files.columns import key
from tokviz.files.tables import DataFile
from tokviz.render import commands
from tokviz.render.tables import to_json
from tokviz.text.visible import excerpt
from tokviz.ui import files, frame, say, state
from tokviz.ui.tokenizer_picker import pick_tokenizers

SECTIONS = {
    "overview": ("Overview", sections.overview),
    "groups": ("Groups", sections.groups),
    "lengths": ("Lengths and padding", sections.lengths),
    "losses": ("Lost text", sections.losses),
    "words": ("Words", sections.words),
    "unicode": ("Unicode", sections.unicode),
}
METHOD = """
Every document is encoded by each tokenizer's own library; counts and percentiles are exact. The
**unknown** rate is a share of the tokens, and the **dropped** rate a share of the characters. A
tokenizer **loses text** when either passes 1% in the corpus or in any group. The **suggested
maximum** is the least multiple of 8 that leaves 99% of the documents whole.

**Fragmented words** are those of the 1,000 most frequent that take the most tokens after a space.
Fewer tokens mean less cost and more room in a window. They do not show that a model is better.
"""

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
    report = None
    with files.asking(_UPLOAD):
        group, maximum, special = _settings(chosen)
        audit_all = state.get("audit_all", False)
        options = group, special, sections.BATCH_SIZES, audit_all
        if report := running.analyse(chosen, scan_corpus, chosen, tokenizers, *options):
            for file in report.files if given else ():
                files.say_detected(_UPLOAD, *file)
    if report is None:
        return
    if not given:
        running.say_example("An example: model-written messages in five languages.", chosen)
    draw_report(report, maximum)
    base, size = sections.chosen(report)
    frame.download(
        "The whole report, as JSON",
        "corpus.json",
        lambda: to_json(corpus_json(report, base, maximum, size)),
    )
    command = ["corpus", *(file.name for file in chosen), *commands.flags("-t", tokenizers)]
    command += [*files.command_flags(_UPLOAD), "--max-length", str(maximum)]
    command += ["--group", group or ""] * bool(group)
    command += ["--base", base or ""] * (base != report.base())
    command += ["--batch-size", str(size)] * (size != BATCH_SIZE)
    frame.method(METHOD, command + ["--special"] * special + ["--audit-all"] * audit_all)


def draw_report(report: CorpusReport, maximum: int) -> None:
    """The finding, and one section."""
    say.headline(words.headline(report))
    if cautions := words.cautions(report):
        say.warning(" ".join(cautions))
    section = frame.tabs({name: label for name, (label, _) in SECTIONS.items()})
    with st.container(), say.errors():
        SECTIONS[section][1](report, maximum)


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
