"""The visitor's own text or file, checked against the suspects."""

import streamlit as st

from tokviz.base.phrases import count
from tokviz.features.glitch import payloads, report, usage
from tokviz.features.glitch.page import tables
from tokviz.features.glitch.page.scanning import Scanned
from tokviz.features.glitch.page.verifying import offer_block_list
from tokviz.files.tables import DataFile
from tokviz.models.weights.scan import Scan
from tokviz.render import commands
from tokviz.render.tables import to_csv
from tokviz.ui import downloads, files, jobs, say
from tokviz.ui.editor import text_box
from tokviz.ui.report import draw_block


def section(scanned: Scanned) -> list[str]:
    result, words = scanned.result, ["--top", "0"]
    with st.container(), say.errors():
        text = text_box("Text", usage.example_text(result))
        tables.draw(result, report.hits_report(result, usage.find_hits(result, text)))
        given = commands.text_argument(text)
        words += ["--text", *given] if len(given) == 1 else given
    st.subheader("A whole file", anchor=False)
    with files.asking("corpus"):
        if file := files.upload("Training data, logs or prompts", "corpus"):
            words = ["--top", "0", "--file", file.name, *files.command_flags("corpus")]
            _file(result, file)
    offer_block_list(scanned)
    return words


def _file(result: Scan, file: DataFile) -> None:
    used = jobs.run(jobs.Work(usage.check_file, result, file))
    files.say_detected("corpus", used.name, used.detected)
    tables.draw(result, report.file_report(result, used))
    if used.examples:
        number = st.selectbox(
            f"The first {count(len(used.examples), 'document')} with a suspect",
            range(len(used.examples)),
            format_func=lambda index: f"Line {used.examples[index].line:,}",
            width=360,
        )
        draw_block(report.marked(usage.find_hits(result, used.examples[number].text), "file_hits"))
    title = "Entries absent from the file"
    downloads.offer(title, "absent.csv", lambda: to_csv(payloads.absent_rows(result, used)))
