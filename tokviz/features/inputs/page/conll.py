"""Token labels for a CoNLL file."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from tokviz.base.paths import ASSETS
from tokviz.features.inputs import labels as render
from tokviz.features.inputs.conll import Conll, ConllReading
from tokviz.features.inputs.conll.cells import SEPARATORS
from tokviz.features.inputs.page import strip
from tokviz.features.inputs.schemes import SCHEMES
from tokviz.features.inputs.sentences import Aligned, align_file
from tokviz.files.reading import Ambiguous, BadRow
from tokviz.files.tables import DataFile
from tokviz.render.tables import to_json
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import files, frame, jobs, say, state

_SAMPLE = "entities.conll"
_HELP = "A word and its tag on each line, and an empty line between sentences."
_COLUMNS = {str(number): str(number) for number in range(1, 21)}
_OPTIONS: dict[str, tuple[str, Mapping[Any, str]]] = {
    "word_column": ("Column of words", _COLUMNS),
    "tag_column": ("Column of tags", _COLUMNS),
    "delimiter": ("Delimiter", {mark: word.capitalize() for mark, word in SEPARATORS.items()}),
    "header": ("The first row names the columns", {True: "Yes", False: "No"}),
    "skip_lines": ("Lines above the first row", {lines: str(lines) for lines in range(21)}),
}
_METHOD = """
Each word is encoded as it would stand after a space, as transformers does with
`is_split_into_words=True` and `add_prefix_space=True`. Its tag goes to its first token, to all of
them, or to the first and last. Only a word's first token keeps `B-`. A label of -100 is skipped by
the loss.

Entities are then read back from the token labels alone. One **survives** if it has the same type
and the same words as in the file; every other one is listed with its line.
"""


def section(tok: Tokenizer) -> None:
    """The whole CoNLL section."""
    upload = files.upload("A CoNLL file", "conll", help=_HELP)
    file = upload or DataFile((ASSETS / "samples" / _SAMPLE).read_bytes(), _SAMPLE)
    answers: dict[str, Any] = state.remember("conll_answers", file, dict)
    with frame.buttons():
        scheme = st.radio(
            "Tokens of a word that get a label",
            list(SCHEMES),
            horizontal=True,
            **state.bind("scheme", "first", SCHEMES),
        )
        if upload:
            _options(answers)
    reading = ConllReading(**answers)
    with st.container(), say.errors():
        try:
            call = (file.source, file.name, reading, tok.name, scheme)
            read, aligned = jobs.run(jobs.Work(align_file, *call)) if upload else align_file(*call)
        except Ambiguous as doubt:
            say.warning(doubt.question)
            for label, value in doubt.choices.items():
                st.button(
                    say.literal(label), on_click=answers.update, args=({doubt.setting: value},)
                )
        except BadRow as bad:
            say.error(f"{bad.where} Mend the row, or go on without its sentence.")
            st.button(
                "Leave out such sentences", on_click=answers.update, args=({"skip_bad_rows": True},)
            )
        else:
            whose = file.name if upload else "a model-written sample"
            say.caption(f"Read {whose}: {'; '.join(read.detected)}.")
            draw(aligned, read)
    frame.method(
        _METHOD, ["align", file.name, "-t", tok.name, "--scheme", scheme, *reading.flags()]
    )


def draw(aligned: Aligned, file: Conll) -> None:
    """The finding, one sentence's labels, and all that went wrong."""
    say.headline(aligned.headline)
    picture, last = st.container(), len(aligned.rows)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound = state.bind("sentence", 1, within=(1, last))
        at = st.number_input(f"Sentence (of {last:,})", 1, last, width=150, **bound) - 1
        frame.download(
            "All labels as JSON", "labels.json", lambda: to_json(render.aligned_json(aligned, file))
        )
    with picture:
        strip.draw(render.sentence_html(aligned, at), "sentence")
    if file.skipped:
        say.warning("These rows are malformed, so their sentences were left out.")
        frame.table([{"line": row.line, "fault": row.fault} for row in file.skipped], "skipped")
    frame.table(render.finding_rows(aligned), "label-findings")


def _options(answers: dict[str, Any]) -> None:
    with st.popover("Reading options", icon=":material/tune:", type="tertiary"):
        for setting, (label, choices) in _OPTIONS.items():
            _choose(answers, setting, label, {None: "Detect", **choices})


def _choose(answers: dict[str, Any], setting: str, label: str, choices: Mapping[Any, str]) -> None:
    key, values = state.key(f"conll_{setting}"), list(choices)
    st.session_state[key] = choices.get(answers.get(setting), "Detect")
    words = list(choices.values())
    st.selectbox(
        label,
        words,
        key=key,
        on_change=lambda: answers.update({setting: values[words.index(st.session_state[key])]}),
    )
