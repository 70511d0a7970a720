"""The page's sections: what is in a text, other ways to write it, and a vocabulary's twins."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from tokviz.base import limits, names
from tokviz.base.phrases import count
from tokviz.features.unicode import report
from tokviz.features.unicode.audit import Audit, measure_audit
from tokviz.features.unicode.twins import RULES, find_twins, matching
from tokviz.features.unicode.variants import Outcome, Variants, measure_variants
from tokviz.render import commands
from tokviz.render.report import Note
from tokviz.render.tables import to_csv, to_json
from tokviz.text.finding import KINDS
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import downloads, frame, jobs, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.report import draw

_MOST_LISTED = 200
_MOST_DRAWN = 5  # with the original, the six rows of a token view
_PASSAGE = 5_000  # characters, which keeps the tab under a second
_RULES_AT_FIRST = ["nfkc", "confusable"]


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
    downloads.offer("Findings", "audit.json", lambda: to_json(report.audit_payload(whole())))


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
    label = f"Ignoring {count(len(_ignored()), 'kind')}" if _ignored() else "Ignore some kinds"
    with st.popover(label, icon=":material/filter_list:", type="tertiary", key=state.key("kinds")):
        st.pills(
            "Leave out these kinds",
            list(KINDS),
            format_func=KINDS.__getitem__,
            selection_mode="multi",
            **state.bind("ignore", [], KINDS),
        )


def variants_section(text: str, toks: Sequence[Tokenizer]) -> None:
    """The Variants tab."""
    if not text:
        say.info("Type or paste a text to see its variants.")
        return
    mine = text_box("Your own variant", "", "variant", lines=1, hint="Write the text another way")
    own = [mine] if mine else []
    # Beside a variant of the whole text, a shortened original would differ at its end.
    most = limits.VARIANT_TEXT.value if mine else _PASSAGE
    passage = text[:most]
    inputs = (passage, mine, *toks)
    results = state.remember("variants", inputs, lambda: measure_variants(passage, toks, own))
    under = _one_of(toks)
    drawn = _choose(results[under])
    made = state.remember(
        "variants-report",
        (inputs, under, *drawn),
        lambda: report.of_variants(results, under, toks[under], drawn),
    )
    if len(text) > most:  # in the report, so that the saved page says it too
        cut = f"Variants are made of the first {most:,} of {len(text):,} characters."
        made = replace(made, blocks=[Note(cut, "info"), *made.blocks])
    named = commands.flags("-t", [tok.name for tok in toks])
    chosen = [f"--variant={mine}"] if commands.text_argument(mine) == own else ["--variants"]
    draw(replace(made, command=["unicode", *commands.text_argument(passage), *named, *chosen]))


def _choose(result: Variants) -> list[Outcome]:
    """The visitor's own variant is always drawn; of the others, the surprising ones at first."""
    by_name = {o.variant.name: o for o in result.changing if o not in result.own}
    chosen = st.pills(
        "Draw beside the original",
        list(by_name),
        format_func=lambda key: by_name[key].variant.title,
        selection_mode="multi",
        wrap=True,
        **state.bind("variants_drawn", [o.variant.name for o in result.surprising], by_name),
    )
    drawn = [*result.own, *(by_name[key] for key in chosen)]
    if len(drawn) > _MOST_DRAWN:
        say.caption(f"The first {_MOST_DRAWN} are drawn. The table has them all.")
    return drawn[:_MOST_DRAWN]


def twins_section(text: str, toks: Sequence[Tokenizer]) -> None:
    """The Twins tab."""
    tok = toks[_one_of(toks)]
    twins = jobs.run(jobs.Work(find_twins, tok.name))
    sizes = Counter(group.rule for group in twins.groups)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.pills(
            "Which twins to list",
            list(RULES),
            format_func=lambda rule: f"{RULES[rule]} ({sizes[rule]:,})",
            selection_mode="multi",
            wrap=True,
            **state.bind("rule", _RULES_AT_FIRST, RULES),
        )
        query = st.text_input("Find a text or an id", width=220, **state.bind("find", ""))
    rules = chosen or list(RULES)
    groups = matching((group for group in twins.groups if group.rule in rules), query)
    if not query.strip():
        used = set(tok.encode(text))
        groups.sort(key=lambda g: (used.isdisjoint(g.ids), not "".join(g.texts).isprintable()))
        if own := sum(not used.isdisjoint(group.ids) for group in groups):
            say.caption(f"Listed first: {count(own, 'group')} with a token of your text.")
    search = [f"--find={query}"] if query else []
    command = ["twins", "-t", tok.name, *commands.flags("--rule", rules), *search]
    draw(replace(report.of_twins(twins, groups), command=command))


def _one_of(toks: Sequence[Tokenizer]) -> int:
    """The index of the chosen tokenizer (setting `under`)."""
    if len(toks) == 1:
        return 0
    labels = names.short_names([tok.name for tok in toks])
    options = range(len(toks))
    chosen = st.pills(
        "Show it for",
        options,
        format_func=lambda index: say.literal(labels[index]),
        required=True,
        wrap=True,
        **state.bind("under", 0, options),
    )
    return chosen or 0
