"""Variants: other ways to write the text, and what each does to its ids."""

from collections.abc import Sequence

import streamlit as st

from tokviz.base import limits
from tokviz.features.unicode import report as rows
from tokviz.features.unicode.page.choice import one_of
from tokviz.features.unicode.variant_report import (
    Outcome,
    VariantReport,
    align_variants,
    variant_reports,
)
from tokviz.render import commands
from tokviz.render.tokenview import Options, View
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import frame, say, state, token_view
from tokviz.ui.editor import text_box

_MOST_DRAWN = 5  # with the original, the six rows of a token view
_AT_FIRST = 3
_PASSAGE = 5_000  # characters, which keeps the tab under a second


def variants_section(text: str, toks: Sequence[Tokenizer]) -> list[str]:
    """The Variants tab. Returns the command that gives the same result."""
    if not text:
        say.info("Type or paste a text to see its variants.")
        return []
    mine = text_box("Your own variant", "", "variant", lines=1, hint="Write the text another way")
    own = [mine] if mine else []
    # Beside a variant of the whole text, a shortened original would differ at its end.
    most = limits.VARIANT_TEXT.value if mine else _PASSAGE
    passage = text[:most]
    reports = state.remember(
        "unicode-variants",
        (passage, tuple(toks), mine),
        lambda: variant_reports(passage, toks, own),
    )
    if len(text) > most:
        say.info(f"Variants are made of the first {most:,} of {len(text):,} characters.")
    under = one_of(toks)
    drawn = draw_variants(reports[under], toks[under])
    frame.table(rows.variant_matrix(reports), "variants")
    with frame.buttons():
        st.caption("Measure what it does to a model:", width="content")
        for variant in (outcome.variant for outcome in drawn):
            frame.link(variant.title, "position", text=passage, variant=variant.text, tab="variant")
    named = commands.flags("-t", [tok.name for tok in toks])
    chosen = [f"--variant={mine}"] if commands.text_argument(mine) == own else ["--variants"]
    return ["unicode", *commands.text_argument(passage), *named, *chosen]


def draw_variants(report: VariantReport, tok: Tokenizer, name: str = "variants") -> list[Outcome]:
    """The finding, and some variants aligned with the original. Returns those drawn."""
    say.headline(report.headline)
    for label, outcomes in (
        ("Look the same, other ids", report.same_look_other_ids),
        ("Look different, same ids", report.other_look_same_ids),
    ):
        if outcomes:
            st.markdown(f"**{label}:** {' · '.join(o.variant.title for o in outcomes)}")
    drawn = _choose(report, name)
    view = state.remember(
        f"unicode-{name}-view", (report, *drawn), lambda: _view(report, drawn, tok)
    )
    token_view.draw(view, name)
    with frame.buttons():
        token_view.downloads(view, name)
    return drawn


def _choose(report: VariantReport, name: str) -> list[Outcome]:
    """The visitor's own variant is always drawn; of the others, the surprising ones at first."""
    own = [outcome for outcome in report.outcomes if outcome.variant.name == "own"]
    by_name = {o.variant.name: o for o in report.changing if o.variant.name != "own"}
    ranked = [*report.other_look_same_ids[:1], *report.same_look_other_ids, *report.changing]
    by_text: dict[str, str] = {}  # NFC and NFKC often give one text, which is drawn once
    for variant in (outcome.variant for outcome in ranked if outcome not in own):
        by_text.setdefault(variant.text, variant.name)
    chosen = st.pills(
        "Draw beside the original",
        list(by_name),
        format_func=lambda key: by_name[key].variant.title,
        selection_mode="multi",
        wrap=True,
        **state.bind(f"{name}_drawn", list(by_text.values())[:_AT_FIRST], by_name),
    )
    drawn = [*own, *(by_name[key] for key in chosen)]
    if len(drawn) > _MOST_DRAWN:
        say.caption(f"The first {_MOST_DRAWN} are drawn. The table has them all.")
    return drawn[:_MOST_DRAWN]


def _view(report: VariantReport, drawn: Sequence[Outcome], tok: Tokenizer) -> View:
    return View(
        align_variants(report.text, [outcome.variant for outcome in drawn], tok),
        ["Original", *(outcome.variant.title for outcome in drawn)],
        Options(ids=True),
        notes={row: outcome.verdict for row, outcome in enumerate(drawn, 1)},
    )
