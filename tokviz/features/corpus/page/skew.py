"""The second task: training text against serving text."""

from functools import partial

import streamlit as st

from tokviz.features.corpus.page import examples, leads
from tokviz.features.corpus.page.whole_file import upload_whole
from tokviz.features.corpus.skew import check_skew
from tokviz.features.corpus.skew_report import rare_leads, skew_json, skew_report
from tokviz.render.tables import to_json
from tokviz.ui import documents, downloads, files, report, say, state
from tokviz.ui.tokenizer_picker import pick_tokenizer

_SIDES = {"train": "Training text", "serve": "Serving text: what it gets once it is live"}


def draw() -> None:
    """The two uploads and the report."""
    columns = dict(zip(_SIDES, st.columns(2), strict=True))
    given = {}
    for name, label in _SIDES.items():
        with columns[name]:
            if file := upload_whole(label, name):
                given[name] = file
    tokenizer = pick_tokenizer().name
    if not any(map(files.has_upload, _SIDES)):
        train, serve = examples.halves(_mishap())
        documents.say_example("An example: two halves of one model-written text.", [train, serve])
    elif len(given) == len(_SIDES):
        train, serve = given.values()
    else:
        if not all(map(files.has_upload, _SIDES)):
            say.info("Upload the other file too.")
        return
    if skew := documents.analyse([train, serve], check_skew, train, serve, tokenizer):
        flags = files.command_flags("train") or files.command_flags("serve")
        command = ["skew", train.name, serve.name, "-t", tokenizer, *flags]
        instead = {"rare": partial(leads.draw, rare_leads(skew), [tokenizer])}
        report.draw(skew_report(skew, state.get("part", ""), command), instead)
        downloads.offer("Every figure", "skew.json", lambda: to_json(skew_json(skew)))


def _mishap() -> str:
    return str(
        st.radio(
            "In the example, the serving text is",
            list(examples.MISHAPS),
            format_func=lambda name: examples.MISHAPS[name][0],
            horizontal=True,
            **state.bind("example", "spaces", examples.MISHAPS),
        )
    )
