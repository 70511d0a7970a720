"""The section that the page opens on: one split word, and where its last piece looks."""

from dataclasses import replace

import streamlit as st

from tokviz.base import names
from tokviz.features.attention.split_word import AROUND, TRIES, clearest, follow_word, split_words
from tokviz.features.attention.split_word_report import split_word_report
from tokviz.models.passage import read_passage
from tokviz.render import commands
from tokviz.text.visible import excerpt
from tokviz.ui import jobs, report, say, state

TEXT = "At the zoo we saw a flamingo, a hippopotamus and a man who played the saxophone."
_MOST_BUTTONS, _MOST_CHOICES = 6, 300
_AT_ONCE = 5  # seconds, so that the page opens on a result


def one_word(text: str, model: str) -> None:
    """A text with no split word says so, and runs no model."""
    passage = read_passage(text, model)
    words = split_words(passage)
    if not words:
        say.headline(
            f"{names.short(model)} splits no word of this text, so there are no pieces to follow. "
            "Add a rare word or a name."
        )
        return
    word = _pick_word(list(words), clearest(words))
    if text == TEXT:
        say.caption("This example was picked to show the effect. Many split words do not.")
    tokens = min(len(passage.ids), len(words[word].tokens) + 2 * AROUND)
    seconds = jobs.seconds_for(model, (1 + TRIES) * tokens)
    work = jobs.Work(follow_word, text, model, word)
    if result := jobs.run_timed(work, "Run the model", seconds, _AT_ONCE):
        command = ["attention", *commands.text_argument(text), "-m", model, f"--split-word={word}"]
        report.draw(replace(split_word_report(result), command=command))


def _pick_word(words: list[str], first: str) -> str:
    if (chosen := state.get("split_word", first)) not in words:  # chosen on another text
        state.forget("split_word")
        chosen = first
    options = list(dict.fromkeys([*words[:_MOST_CHOICES], first, chosen]))
    bound = state.bind("split_word", first, options)
    label = "A word that this model cuts into pieces"
    if len(options) > _MOST_BUTTONS:
        return str(st.selectbox(label, options, format_func=excerpt, width=320, **bound))
    picked = st.pills(
        label, options, format_func=lambda w: say.literal(excerpt(w)), required=True, **bound
    )
    return str(picked or first)
