"""The visitor's own text or file, checked against the suspects."""

from collections import Counter

import streamlit as st

from tokviz.base.phrases import count
from tokviz.features.glitch import report as exports
from tokviz.features.glitch import usage
from tokviz.features.glitch.page.overview import block_list
from tokviz.features.glitch.page.scanning import Scanned
from tokviz.features.glitch.page.tables import token_table
from tokviz.features.glitch.usage import Hits
from tokviz.files.tables import DataFile
from tokviz.models.weights.scan import Scan
from tokviz.render import commands
from tokviz.render.tables import to_csv
from tokviz.render.tokenview.view import Mark, view_of
from tokviz.ui import files, frame, jobs, say, token_view
from tokviz.ui.editor import text_box


def section(scanned: Scanned) -> list[str]:
    result, words = scanned.result, ["--top", "0"]
    with st.container(), say.errors():
        text = text_box("Text", usage.example_text(result))
        hits = usage.find_hits(result, text)
        say.headline(hits.headline)
        highlight(hits, "hits")
        counts = Counter(token.id for token in hits.tokens)
        token_table(result, list(counts), "hits", {"Count": list(counts.values())})
        given = commands.text_argument(text)
        words += ["--text", *given] if len(given) == 1 else given
    st.subheader("A whole file", anchor=False)
    with files.asking("corpus"):
        if file := files.upload("Training data, logs or prompts", "corpus"):
            words = ["--top", "0", "--file", file.name, *files.command_flags("corpus")]
            _file(result, file)
    block_list(scanned)
    return words


def highlight(hits: Hits, name: str) -> None:
    """The text as tokens, with its suspects marked."""
    marks = [Mark(token.start, token.end) for token in hits.tokens]
    token_view.draw(view_of(hits.tokenization, marks=marks), name)


def _file(result: Scan, file: DataFile) -> None:
    found = jobs.run(jobs.Work(usage.check_file, result, file))
    files.say_detected("corpus", found.name, found.detected)
    say.headline(found.headline)
    if found.examples:
        number = st.selectbox(
            f"The first {count(len(found.examples), 'document')} with a suspect",
            range(len(found.examples)),
            format_func=lambda index: f"Line {found.examples[index].line:,}",
            width=360,
        )
        highlight(usage.find_hits(result, found.examples[number].text), "file_hits")
    columns = {
        "Count": [hit.count for hit in found.hits],
        "First line": [hit.line for hit in found.hits],
    }
    token_table(result, [hit.row.id for hit in found.hits], "file-hits", columns)
    say.line(f"{found.absence} Absence means little unless the file is large.")
    frame.download(
        "Entries absent from the file",
        "absent.csv",
        lambda: to_csv(exports.absent_rows(result, found)),
    )
