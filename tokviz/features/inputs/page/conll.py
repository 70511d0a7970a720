"""Token labels for a CoNLL file."""

import streamlit as st

from tokviz.base.paths import ASSETS
from tokviz.features.inputs.label_report import aligned_json, aligned_report
from tokviz.features.inputs.schemes import SCHEMES
from tokviz.features.inputs.sentences import align_file
from tokviz.files.tables import DataFile
from tokviz.render.tables import to_json
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import downloads, files, jobs, report, say, state
from tokviz.ui.file_options import TAGGED_MENUS

_SAMPLE = "entities.conll"
_UPLOAD = "conll"
_HELP = (
    "CoNLL: a word and its tag on each line, and an empty line between sentences. "
    "Or a table of the same, or rows of tokens and ner_tags in JSON Lines or Parquet."
)


def section(tok: Tokenizer) -> None:
    """The whole CoNLL section."""
    upload = files.upload("Your tagged sentences", _UPLOAD, _HELP, folders=True)
    file = upload or DataFile((ASSETS / "samples" / _SAMPLE).read_bytes(), _SAMPLE)
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    scheme = controls.radio(
        "Tokens of a word that get a label",
        list(SCHEMES),
        horizontal=True,
        **state.bind("scheme", "first", SCHEMES),
    )
    with files.asking(_UPLOAD, TAGGED_MENUS):
        call = (file.source, file.name, file.reading, tok.name, scheme)
        read, aligned = jobs.run(jobs.Work(align_file, *call)) if upload else align_file(*call)
        if upload:
            files.say_detected(_UPLOAD, file.name, read.detected)
        else:
            say.caption("An example: model-written sentences, with model-labelled entities.")
        last = len(aligned.rows)
        bound = state.bind("sentence", 1, within=(1, last))
        at = controls.number_input(f"Sentence (of {last:,})", 1, last, width=150, **bound) - 1
        command = ["align", file.name, "-t", tok.name, "--scheme", scheme, *file.reading.flags()]
        report.draw(aligned_report(aligned, read, at, command))
        downloads.offer("All labels", "labels.json", lambda: to_json(aligned_json(aligned, read)))
