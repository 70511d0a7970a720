"""The audit: what is in the text, what each tokenizer does with it, and the text cleaned."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from tokviz.base.phrases import count
from tokviz.features.unicode import payloads, report
from tokviz.features.unicode.auditing import Audit, measure_audit
from tokviz.render import commands
from tokviz.render.tables import to_csv, to_json
from tokviz.text.finding import KINDS
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import downloads, frame, state
from tokviz.ui.report import draw

_MOST_LISTED = 200


def audit_section(text: str, toks: Sequence[Tokenizer]) -> None:
    """The findings or, on request, the text cleaned of them."""
    with frame.buttons():
        cleaned = st.toggle("Clean it up", **state.bind("cleaned", False))
        label = "Also rewrite normal writing (m² to m2)"
        notes = cleaned and st.toggle(label, **state.bind("notes", False))
        _ignore_menu()
    if cleaned:
        _cleaned(text, toks, notes)
    else:
        _findings(text, toks)


def _findings(text: str, toks: Sequence[Tokenizer]) -> None:
    ignore = _ignored()
    made = state.remember(
        "unicode-audit",
        (text, *toks, *ignore),
        lambda: report.of_audit(measure_audit(text, toks, ignore, most=_MOST_LISTED), toks),
    )
    named = commands.flags("-t", [tok.name for tok in toks])
    draw(replace(made, command=[*_command(text), *named]))

    def whole() -> Audit:
        return measure_audit(text, toks, ignore)

    downloads.offer("Findings", "audit.csv", lambda: to_csv(report.finding_rows(whole())))
    downloads.offer("Findings", "audit.json", lambda: to_json(payloads.audit_payload(whole())))


def _cleaned(text: str, toks: Sequence[Tokenizer], notes: bool) -> None:
    audit = state.remember(
        "unicode-clean",
        (text, notes, *toks, *_ignored()),
        lambda: measure_audit(text, toks, _ignored(), notes, most=0),
    )
    command = [*_command(text), "--clean-notes" if notes else "--clean"]
    draw(replace(report.of_cleaning(audit), command=command))
    downloads.offer("Cleaned text", "cleaned.txt", lambda: audit.cleaned.text)


def _command(text: str) -> list[str]:
    return ["unicode", *commands.text_argument(text), *commands.flags("--ignore", _ignored())]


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
