"""Twins: entries of a vocabulary that look or normalize alike."""

from collections import Counter
from collections.abc import Sequence

import streamlit as st

from tokviz.base.phrases import count
from tokviz.features.unicode import markup
from tokviz.features.unicode import report as rows
from tokviz.features.unicode.page import picture
from tokviz.features.unicode.page.choice import one_of
from tokviz.features.unicode.twins import RULES, find_twins, matching
from tokviz.render import commands
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import frame, jobs, say, state

_AT_FIRST = ["nfkc", "confusable"]
_MOST_CARDS = 18


def twins_section(text: str, toks: Sequence[Tokenizer]) -> list[str]:
    """The Twins tab. Returns the command that gives the same result."""
    tok = toks[one_of(toks)]
    twins = jobs.run(jobs.Work(find_twins, tok.name))
    say.headline(twins.headline)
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
    if not groups:
        say.info("No group matches. Choose other rules, or change the search.")
    elif not query.strip():
        used = set(tok.encode(text))
        groups.sort(key=lambda g: (used.isdisjoint(g.ids), not "".join(g.texts).isprintable()))
        if own := sum(not used.isdisjoint(group.ids) for group in groups):
            say.caption(f"Listed first: {count(own, 'group')} with a token of your text.")
    picture.draw(markup.twins_html(groups[:_MOST_CARDS]), "twins")
    frame.table(rows.twin_rows(groups), "twins")
    search = [f"--find={query}"] if query else []
    return ["twins", "-t", tok.name, *commands.flags("--rule", rules), *search]
