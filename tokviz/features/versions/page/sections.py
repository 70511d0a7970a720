"""The four things that a tokenizer can be set against."""

from typing import get_args

import streamlit as st

from tokviz.base import catalog, names, phrases
from tokviz.features.versions.against_auto import diff_auto
from tokviz.features.versions.diff import diff
from tokviz.features.versions.fit import check_fit
from tokviz.features.versions.page.views import draw_diff, draw_fit
from tokviz.features.versions.stored import fingerprint_text, read_fingerprint
from tokviz.models.info import Kind
from tokviz.ui import files, frame, jobs, say
from tokviz.ui.model_picker import pick_model
from tokviz.ui.tokenizer_picker import pick_tokenizer

_ROBERTA = "FacebookAI/roberta-base"
_FINGERPRINT = "tokviz-fingerprint.json"
_DIFF = """
Both tokenizers are loaded and taken apart, so JSON layout and format version make no difference.
A piece that stays under another id has **moved**. Pieces are spelled as the vocabulary writes
them, where `Ġ` and `▁` stand for a space. What one side cannot hold, such as a bare
`tokenizer.json`'s chat template, is **not compared**, and is no difference.

The texts are found by trying the changed entries and merges, then a fixed set of samples. Finding
none does not prove that all texts encode alike. To compare revisions, type `name@revision`.
"""
_AUTO = """
transformers takes the vocabulary from `tokenizer.json`, but its class for a model can put its own
normalizer and pre-tokenizer round it. This builds that tokenizer, and compares it with the file.
Every other page follows the file.
"""
_FIT = """
The number of embedding rows is read from the header of the model's weights, which are not
downloaded. Special ids come from its `config.json`. Each id's piece is also compared with the
model's own tokenizer, because two vocabularies can have one size and different meanings.
"""
_SAVED = """
A fingerprint holds the tokenizer's settings, a SHA-256 of each long part, and the ids of some
sample texts, which also catch a change in the library. It keeps no pieces, so it can say that the
vocabulary changed, but not which entries did. Commit it, and run the command below in CI: it exits
with status 1 on any difference. `tokviz diff NAME --save FILE` writes the same file.
"""


def two_tokenizers() -> None:
    """One tokenizer against another, or against another revision."""
    left, right = st.columns(2)
    old = new = None
    with left, say.errors():
        old = pick_tokenizer("Old tokenizer").name
    with right, say.errors():
        new = pick_tokenizer("New tokenizer", _ROBERTA, "new").name
    if old and new:
        draw_diff(jobs.run(jobs.Work(diff, old, new)))
        frame.link("Try your own text under both", "compare", t=[old, new])
        frame.method(_DIFF, ["diff", old, new])


def against_auto() -> None:
    """A published file against what transformers builds from it."""
    name = pick_tokenizer(default=catalog.CHAT_MODEL).name
    with st.container(), say.errors():
        label = "Compare tokenizer.json with AutoTokenizer (about 10 s)"
        if found := jobs.run_when_asked(jobs.Work(diff_auto, name), label):
            draw_diff(found, "auto")
    frame.method(_AUTO, ["diff", name, "--auto"])


def against_model() -> None:
    """A tokenizer against a model's embedding table and config."""
    left, right = st.columns(2)
    with left:
        name = pick_tokenizer(default=_ROBERTA).name
    with right:
        model = pick_model(get_args(Kind), weights=False)
    if model:
        draw_fit(jobs.run(jobs.Work(check_fit, name, model)))
        frame.method(_FIT, ["diff", name, "-m", model])


def against_fingerprint() -> None:
    """Save a fingerprint, or check against a saved one."""
    name = pick_tokenizer().name
    with st.container(), say.errors():
        text = jobs.run(jobs.Work(fingerprint_text, name))
        size = phrases.size(len(text))
        say.headline(f"A fingerprint of {size} lets CI notice when {names.short(name)} changes.")
        frame.download("Save the fingerprint", "fingerprint.json", lambda: text)
        with st.expander("What it holds"):
            st.code(text, language="json", height=360)
    file = files.upload("Check against a saved fingerprint", "saved", help="A file saved here.")
    with st.container(), say.errors():
        if file:
            draw_diff(jobs.run(jobs.Work(diff, read_fingerprint(file.source, file.name), name)))
    frame.method(_SAVED, ["diff", file.name if file else _FINGERPRINT, name])
