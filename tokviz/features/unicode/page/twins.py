"""Twins: entries of a vocabulary that look or normalize alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from tokviz.base.phrases import count
from tokviz.features.unicode import report
from tokviz.features.unicode.page.choice import one_of
from tokviz.features.unicode.twins import RULES, find_twins, matching
from tokviz.render import commands
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import jobs, say, state
from tokviz.ui.report import draw

_AT_FIRST = ["nfkc", "confusable"]


def twins_section(text: str, toks: Sequence[Tokenizer]) -> None:
    """The Twins tab."""
    tok = toks[one_of(toks)]
    twins = jobs.run(jobs.Work(find_twins, tok.name))
    sizes = Counter(group.rule for group in twins.groups)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.pills(
            "Groups",
            list(RULES),
            format_func=lambda rule: f"{RULES[rule]} ({sizes[rule]:,})",
            selection_mode="multi",
            wrap=True,
            **state.bind("rule", _AT_FIRST, RULES),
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
