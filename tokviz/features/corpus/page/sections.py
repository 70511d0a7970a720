"""The sections of a corpus report. Each takes the report and the maximum length."""

import streamlit as st

from tokviz.features.corpus import charts as charts
from tokviz.features.corpus import report as rows
from tokviz.features.corpus.lengths import BATCH_SIZE
from tokviz.features.corpus.page import leads
from tokviz.features.corpus.record import CorpusReport
from tokviz.text.visible import excerpt
from tokviz.ui import frame, say, state

BATCH_SIZES = (8, 16, 32, 64, 128, 256)
_FORMATS = {**dict.fromkeys(rows.SHARES, "percent"), "Tokens": "localized", "Relative": "%.2f"}
_WORDS = 15


def overview(report: CorpusReport, maximum: int) -> None:
    """Totals, losses and percentiles."""
    frame.chart(charts.tokens_chart(report), "tokens", "Tokens in the corpus, by tokenizer")
    frame.table(rows.summary_rows(report, maximum), "summary", _FORMATS)
    say.caption(
        f"Cut is the share of documents over {maximum:,} tokens. Half of them fit in p50 tokens, "
        "and 99% in p99 or in the suggested maximum."
    )


def groups(report: CorpusReport, maximum: int) -> None:
    """Each group beside the base group."""
    if not report.groups:
        say.info("To compare groups, such as languages, group by a column or upload a file each.")
        return
    binding = state.bind("base", report.groups[0], report.groups)
    base = st.selectbox("Relative to", report.groups, format_func=excerpt, width=200, **binding)
    frame.chart(charts.groups_chart(report, base), "groups", "Tokens by group, against the base")
    if len(report.groups) > charts.MOST_GROUPS:
        say.caption(f"The {charts.MOST_GROUPS} largest groups are drawn; the table has all.")
    frame.table(rows.group_rows(report, base, maximum), "groups", _FORMATS)
    say.caption("A ratio is fair only where the groups say the same, as translations do.")


def lengths(report: CorpusReport, maximum: int) -> None:
    """The histogram, and what padding and truncation cost."""
    frame.chart(charts.lengths_chart(report, maximum), "lengths", "Documents by length in tokens")
    st.subheader("Padding", anchor=False)
    binding = state.bind("batch", BATCH_SIZE, BATCH_SIZES)
    size = st.selectbox("Batch size", BATCH_SIZES, width=200, **binding)
    frame.chart(
        charts.padding_chart(report, maximum, size), "padding", "Padding by way of batching"
    )
    frame.table(rows.padding_rows(report, maximum, size), "padding", _FORMATS)
    say.caption(
        f"Fixed pads every document to {maximum:,} tokens. Dynamic pads each batch to its longest, "
        "in the file's order. Sorted does the same after sorting by length."
    )


def losses(report: CorpusReport, maximum: int) -> None:
    """Unknown and dropped characters, and special tokens in the text."""
    found = rows.loss_leads(report)
    say.line(
        "Text that the model does not get as it was written: unknown, dropped, or a control token."
        if found
        else "No token is unknown, no character is dropped, and no text becomes a special token."
    )
    leads.draw(found, _names(report), "losses")


def words(report: CorpusReport, maximum: int) -> None:
    """Fragmented words, and vocabulary use."""
    found = rows.word_leads(report, _WORDS)
    say.line(
        "The frequent words that take the most tokens." if found else "No frequent word is split."
    )
    leads.draw(found, _names(report), "words")
    st.subheader("Vocabulary use", anchor=False)
    frame.table(rows.vocabulary_rows(report), "vocabulary", _FORMATS)


def unicode(report: CorpusReport, maximum: int) -> None:
    """The audit's findings."""
    found = rows.unicode_leads(report)
    say.line(
        "Characters that are not what they seem. A note is normal writing that may change tokens."
        if found
        else "No invisible, look-alike or broken character was found."
    )
    leads.draw(found, _names(report), "unicode")
    scope = rows.audit_scope(report)
    if scope:
        say.caption(scope)
    if scope or state.get("audit_all", False):
        st.toggle("Audit every document (slower)", **state.bind("audit_all", False))


def chosen(report: CorpusReport) -> tuple[str | None, int]:
    """The base group and the batch size now in force."""
    base, size = state.get("base", ""), state.get("batch", BATCH_SIZE)
    return base if base in report.groups else report.base(), (
        size if size in BATCH_SIZES else BATCH_SIZE
    )


def _names(report: CorpusReport) -> list[str]:
    return [result.tokenizer for result in report.results]
