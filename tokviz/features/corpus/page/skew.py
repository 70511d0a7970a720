"""The second task: training text against serving text."""

import streamlit as st

from tokviz.features.corpus import skew_report as words
from tokviz.features.corpus.charts import skew_chart
from tokviz.features.corpus.page import examples, leads, running
from tokviz.features.corpus.skew import SkewReport, check_skew
from tokviz.render.tables import to_json
from tokviz.ui import files, frame, say, state
from tokviz.ui.tokenizer_picker import pick_tokenizer

METHOD = """
Up to 5,000 documents of each file are sampled. **Divergence** is Jensen-Shannon, between the two
samples' token frequencies: 0 bits when they are alike, and 1 when they share no token. Small
samples differ by chance, so there are two **controls**, each dealt 60 times: random halves of the
training sample, and all the documents shuffled into two sets of the samples' own sizes. The
shuffled one decides, as its sizes match. Whiskers hold 95% of the deals.

Each step is applied to both samples. It is a **cause** when it changes one sample much more than
the other, and lowers their divergence by clearly more than it lowers the control. With no cause, an
alarm needs a divergence 0.1 bits above the control, and 1.5 times as large.
"""

_SIDES = {"train": "Training text", "serve": "Serving text"}
_SECTIONS = {"steps": "Likely cause", "top": "Top tokens", "rare": "Rarely seen in training"}


def draw() -> None:
    """The two uploads and the report."""
    columns = dict(zip(_SIDES, st.columns(2), strict=True))
    given = {}
    for name, label in _SIDES.items():
        with columns[name]:
            if file := running.upload_whole(label, name):
                given[name] = file
    tokenizer = pick_tokenizer().name
    if not any(map(files.has_upload, _SIDES)):
        train, serve = examples.halves(_mishap())
        running.say_example("An example: two halves of one model-written text.", [train, serve])
    elif len(given) == len(_SIDES):
        train, serve = given.values()
    else:
        if not all(map(files.has_upload, _SIDES)):
            say.info("Upload the other file too.")
        return
    if report := running.analyse([train, serve], check_skew, train, serve, tokenizer):
        draw_report(report)
        frame.download(
            "The whole report, as JSON", "skew.json", lambda: to_json(words.skew_json(report))
        )
        flags = files.command_flags("train") or files.command_flags("serve")
        frame.method(METHOD, ["skew", train.name, serve.name, "-t", tokenizer, *flags])


def draw_report(report: SkewReport) -> None:
    """The finding, the divergence beside its controls, and one section."""
    say.headline(words.headline(report))
    frame.chart(skew_chart(report), "skew", "The samples' divergence, beside its controls")
    say.line(" ".join(words.evidence(report)))
    section = frame.tabs(_SECTIONS, "part")
    if section == "steps":
        frame.table(words.trial_rows(report), "steps", dict.fromkeys(words.CHANGED, "percent"))
    elif section == "top":
        rates = {"Training": "%.1f", "Serving": "%.1f"}
        for column, name, side in zip(
            st.columns(2), ("training", "serving"), (report.train, report.serve), strict=True
        ):
            with column:
                say.line(f"The top {len(side.top)} in {name}, per 1,000 tokens")
                frame.table(words.top_rows(report, side), f"top_{name}", rates)
    elif report.rare:
        leads.draw(words.rare_leads(report), [report.tokenizer], "rare")
    else:
        say.line("No token recurs in serving at ten times its rate in training.")


def _mishap() -> str:
    return str(
        st.radio(
            "The example's serving text is",
            list(examples.MISHAPS),
            format_func=lambda name: examples.MISHAPS[name][0],
            horizontal=True,
            **state.bind("example", "spaces", examples.MISHAPS),
        )
    )
