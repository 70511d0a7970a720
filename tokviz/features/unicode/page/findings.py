"""The audit: what is in the text, what each tokenizer does with it, and the text cleaned."""

from collections.abc import Sequence

import streamlit as st

from tokviz.base.phrases import count
from tokviz.features.unicode import markup, payloads
from tokviz.features.unicode import report as rows
from tokviz.features.unicode.audit_report import AuditReport, audit_report
from tokviz.features.unicode.page import picture
from tokviz.render import commands
from tokviz.render.tables import to_csv, to_json
from tokviz.render.tokenview import Mark, View, view_of
from tokviz.text.finding import KINDS
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import frame, say, state, token_view

_MOST_LISTED = 200


def audit_section(text: str, toks: Sequence[Tokenizer]) -> list[str]:
    """The Audit tab. Returns the command that gives the same result."""
    report = _report(text, toks)
    draw_audit(report)
    with frame.buttons():
        _ignore_menu()
        if report.findings:
            _downloads(report, toks)
    if text:
        st.subheader("What each tokenizer receives", anchor=False)
        inputs = (text, tuple(toks), report.listed)
        token_view.draw(
            state.remember("unicode-view", inputs, lambda: _view(report, toks)), "audit"
        )
    return _command(text, toks)


def clean_section(text: str, toks: Sequence[Tokenizer]) -> list[str]:
    """The Clean tab. Returns the command that gives the same result."""
    notes = state.get("notes", False)
    report = _report(text, toks, notes)
    cleaned = report.cleaned
    left = f" {count(cleaned.remaining, 'warning')} cannot be repaired." * bool(cleaned.remaining)
    made = f"{count(len(cleaned.changes), 'change')} made." if cleaned.changes else "No changes."
    say.headline(f"{made}{left} {report.cost}")
    picture.draw(markup.text_html(cleaned.text), "cleaned", copy=cleaned.text)
    with frame.buttons():
        st.toggle("Also rewrite notes (m² to m2)", **state.bind("notes", False))
        _ignore_menu()
        frame.download("Text file", "cleaned.txt", lambda: cleaned.text)
    if cleaned.changes:
        frame.table(rows.change_rows(cleaned.changes), "changes")
        frame.table(rows.cost_rows(report), "cost")
        label = "Measure what the cleaning does to a model"
        frame.link(label, "position", text=text, variant=cleaned.text, tab="variant")
    return [*_command(text, []), "--clean-notes" if notes else "--clean"]


def draw_audit(report: AuditReport, name: str = "audit") -> None:
    """The finding, the marked text and its table. `name` must be unique on the page."""
    say.headline(report.headline)
    picture.draw(markup.audit_html(report), name)
    if len(report.listed) < len(report.findings):
        say.caption(
            f"{len(report.listed):,} of {len(report.findings):,} findings are drawn, warnings "
            "first. The CSV and JSON downloads have them all."
        )
    if report.listed and report.measured:
        say.caption("Each effect is measured against the same passage with that one span repaired.")


def _ignored() -> list[str]:
    return [kind for kind in state.get("ignore", list[str]()) if kind in KINDS]


def _ignore_menu() -> None:
    label = f"Ignoring {count(len(_ignored()), 'kind')}" if _ignored() else "Ignore a kind"
    with st.popover(label, icon=":material/filter_list:", type="tertiary", key=state.key("kinds")):
        st.pills(
            "Leave out these kinds",
            list(KINDS),
            format_func=KINDS.__getitem__,
            selection_mode="multi",
            **state.bind("ignore", [], KINDS),
        )


def _report(text: str, toks: Sequence[Tokenizer], notes: bool = False) -> AuditReport:
    ignore = _ignored()
    return state.remember(
        "unicode-audit",
        (text, tuple(toks), tuple(ignore), notes),
        lambda: audit_report(text, toks, ignore, notes, _MOST_LISTED),
    )


def _downloads(report: AuditReport, toks: Sequence[Tokenizer]) -> None:
    ignore = _ignored()

    def whole() -> AuditReport:
        return audit_report(report.text, toks, ignore)

    frame.download("CSV", "audit.csv", lambda: to_csv(rows.finding_rows(whole())))
    frame.download("JSON", "audit.json", lambda: to_json(payloads.audit_payload(whole())))
    frame.download("HTML", "audit.html", lambda: markup.audit_document(report))


def _view(report: AuditReport, toks: Sequence[Tokenizer]) -> View:
    marks = [Mark(finding.start, finding.end) for finding in report.listed]
    return view_of([tokenize(report.text, tok) for tok in toks], marks=marks)


def _command(text: str, toks: Sequence[Tokenizer]) -> list[str]:
    named = commands.flags("-t", [tok.name for tok in toks])
    return [
        "unicode",
        *commands.text_argument(text),
        *named,
        *commands.flags("--ignore", _ignored()),
    ]
