"""The sections of the Attention page. Each returns its command's flags."""

from typing import NamedTuple

import streamlit as st

from tokviz.base import limits
from tokviz.features.attention import ablation, respelling
from tokviz.features.attention import report as tables
from tokviz.features.attention.capture import attend
from tokviz.features.attention.charts import ALL_LABELLED
from tokviz.features.attention.lines import lines_svg
from tokviz.features.attention.overview import thumbnails
from tokviz.features.attention.page import controls, views
from tokviz.features.attention.ranking import Ranking, rank_heads
from tokviz.features.attention.record import Attention, Heads
from tokviz.models.heads import Head
from tokviz.models.info import describe
from tokviz.models.passage import read_passage, scorable_passage
from tokviz.render.tables import to_csv, to_json
from tokviz.text.visible import excerpt
from tokviz.ui import frame, jobs, say, state
from tokviz.ui.model_jobs import run_timed, scoring_tokens, seconds_for

_HEADS_OFFERED = 20


class _Shown(NamedTuple):
    """The part of the model that the visitor is looking at. `key` changes when its weights do."""

    attention: Attention
    heads: Heads
    ranking: Ranking
    key: tuple[str, str]

    def flags(self, head: Head) -> list[str]:
        words = ["--layer", str(head.layer), "--head", str(head.head)]
        if self.attention.answer is None:
            return words
        return [*words, "--part", self.heads.part, f"--answer={self.attention.answer}"]


def heads(text: str, model: str) -> list[str]:
    """The overview, one head in detail, and the ranking."""
    if not (shown := _attend(text, model)):
        return []
    attention, part, ranking, key = shown
    say.headline(ranking.headline)
    left, right = st.columns([4, 5], gap="medium")
    with left:
        st.markdown("**Every head**: layers down, heads across. Click one.")
        overview = st.container()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            head = controls.pick_head(part.shape, ranking.best())
            level, hide_sink = controls.pick_level()
        say.caption(part.sink_headline(head) + " Hiding it changes no other number." * hide_sink)
    with overview:
        inputs = (level, hide_sink)
        pictures = state.remember("overview", (key, inputs), lambda: thumbnails(part, *inputs))
        views.draw_overview(pictures, ranking, head, controls.choose_head)
    with right:
        brackets = ". Brackets join the pieces of a word." * (level == "token")
        st.markdown(f"**{str(head).capitalize()}**{brackets}")
        window = controls.pick_window(max(part.weights.shape[2:]), ALL_LABELLED)
        matrix = part.matrix(head, level, hide_sink, window)
        views.draw_heat_map(matrix)
        if window:
            outside = part.share_outside(head, level, window)
            say.caption(
                f"These rows give {outside:.0%} of their attention to text that is not drawn."
            )
    cross = part.part == "cross"
    views.draw_lines(matrix, cross)
    with frame.buttons():
        frame.download(
            "Weights as CSV",
            "weights.csv",
            lambda: to_csv(tables.matrix_rows(part.matrix(head, level))),
        )
        frame.download(
            "JSON",
            "attention.json",
            lambda: to_json(
                tables.attention_json(attention, part, head, ranking, level == "token")
            ),
        )
        frame.download("Lines as SVG", "lines.svg", lambda: lines_svg(matrix, cross))
    if ranking.heads:
        st.subheader("Which heads join split words", anchor=False)
        views.draw_ranking(ranking)
    say.caption(attention.model.summary)
    return shown.flags(head) + ["--tokens"] * (level == "token")


def whole_and_split(text: str, model: str) -> list[str]:
    """One word in two spellings."""
    passage = read_passage(text, model)
    limits.RESPELLED_TOKENS.check(len(passage.ids))
    words = {word.text: word for word in reversed(passage.choices)}
    if not words:
        say.info("The text has no word to respell. Type a few words.")
        return []
    options = sorted(words, key=lambda word: words[word].start)
    first = max(options, key=lambda w: (len(words[w].tokens) == 1, w[1:] != w[1:].lower(), len(w)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound = state.bind("word", first, options)
        word = st.selectbox("Word", options, format_func=excerpt, width=220, **bound)
        suggested = respelling.suggest_spelling(passage, words[word])
        typed = st.text_input(
            "Other spelling",
            placeholder=excerpt(suggested),
            width=220,
            **state.bind("spelling", ""),
        )
    spelling = typed.strip() or suggested
    seconds = seconds_for(model, (2 + respelling.CONTROL_WORDS) * len(passage.ids))
    work = jobs.Work(respelling.respell, text, model, word, spelling)
    if result := run_timed(work, "Compare the spellings", seconds):
        say.headline(result.headline)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            ranks = range(min(len(result.heads), _HEADS_OFFERED))
            rank = st.selectbox(
                "Head, most changed first",
                ranks,
                format_func=lambda rank: f"{rank + 1}: {result.heads[rank].which}",
                width=220,
                **state.bind("rank", 0, ranks),
            )
            level, hide_sink = controls.pick_level()
        views.draw_spellings(result, result.heads[rank].which, level, hide_sink)
        views.draw_changes(result)
        say.caption(result.model.summary)
    return [f"--word={word}", f"--spelling={spelling}"]


def switch_off(text: str, model: str) -> list[str]:
    """The chosen head off, beside other heads."""
    once = scoring_tokens(model, scorable_passage(text, model))
    if not (shown := _attend(text, model)):
        return []
    part = shown.heads
    with st.container(horizontal=True, vertical_alignment="bottom"):
        head = controls.pick_head(part.shape, shown.ranking.best())
    count = min(ablation.affordable_heads(once) + 1, part.shape[0] * part.shape[1])
    work = jobs.Work(ablation.switch_off, text, model, *head, part.part)
    if result := run_timed(work, f"Switch {head} off", seconds_for(model, (count + 1) * once)):
        views.draw_ablation(result)
        say.caption(result.model.summary)
    return [*shown.flags(head), "--off"]


def _attend(text: str, model: str) -> _Shown | None:
    tokens = len(read_passage(text, model).ids)
    limits.ATTENTION_TOKENS.check(tokens)
    row = st.container(horizontal=True, vertical_alignment="bottom")
    answer = ""
    if describe(model).kind == "encoder-decoder":
        hint = "The start of the model's own answer"
        answer = row.text_input("The decoder reads", placeholder=hint, **state.bind("answer", ""))
    work = jobs.Work(attend, text, model, answer.strip() or None)
    if not (attention := run_timed(work, "Run the model", seconds_for(model, tokens))):
        return None
    with row:
        part = controls.pick_part(attention)
    key = (work.key, part.part)
    return _Shown(attention, part, state.remember("ranking", key, lambda: rank_heads(part)), key)
