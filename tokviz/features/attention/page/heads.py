"""The sections on heads: one head in detail or switched off, and a word in two spellings."""

from dataclasses import replace
from typing import NamedTuple

import streamlit as st

from tokviz.base import limits
from tokviz.features.attention import ablation, respelling
from tokviz.features.attention.capture import attend
from tokviz.features.attention.charts import ALL_LABELLED
from tokviz.features.attention.pictures import lines_svg, thumbnails
from tokviz.features.attention.ranking import Ranking, rank_heads
from tokviz.features.attention.report import (
    HeadView,
    ablation_report,
    attention_json,
    heads_report,
    matrix_rows,
    respelling_report,
)
from tokviz.features.attention.weights import LEVELS, Attention, Heads, Level
from tokviz.models.heads import Head, Part
from tokviz.models.info import describe
from tokviz.models.passage import read_passage, scorable_passage
from tokviz.render import commands
from tokviz.render.tables import to_csv, to_json
from tokviz.text.visible import excerpt
from tokviz.ui import downloads, jobs, report, say, state
from tokviz.ui.jobs import run_timed, scoring_tokens, seconds_for

_OFF_HELP = "Does the model need this head? Measure how much harder the text gets without it."
_START_HELP = "It stands before your text. Idle heads look at it, which drowns out the rest."
_OFF_AT_ONCE = 10  # seconds: the switch has asked for it already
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


def one_head(text: str, model: str) -> None:
    """The overview, one head in detail and the ranking, under the result of switching it off."""
    state.tie(text, "answer", "start")
    if not (shown := _attend(text, model)):
        return
    attention, heads, ranking, key = shown
    with st.container(horizontal=True, vertical_alignment="bottom"):
        head = _pick_head(heads, model, ranking.best())
        style = level, _ = _pick_level()
        off = st.toggle("Switch this head off", help=_OFF_HELP, **state.bind("off", False))
    above = st.container()  # filled last, so that the heads are there during the wait
    window = _pick_window(max(heads.weights.shape[2:]), ALL_LABELLED)
    view = HeadView(attention, heads, ranking, head, *style, window)
    pictures = state.remember("overview", (key, style), lambda: thumbnails(heads, *style))
    flags = [*shown.flags(head), "--tokens"] if level == "token" else shown.flags(head)
    instead = {"overview": lambda block: report.picture(block, _choose_head)}
    command = ["attention", *commands.text_argument(text), "-m", model, *flags]
    report.draw(replace(heads_report(view, pictures), command=command), instead)
    title = "This head"
    downloads.offer(title, "weights.csv", lambda: to_csv(matrix_rows(heads.matrix(head, level))))
    downloads.offer(title, "attention.json", lambda: to_json(attention_json(view)))
    downloads.offer(title, "lines.svg", lambda: lines_svg(view.matrix, heads.part == "cross"))
    if off:
        with above, say.errors():
            _switch_off(text, model, shown, head)


def _switch_off(text: str, model: str, shown: _Shown, head: Head) -> None:
    once, heads = scoring_tokens(model, scorable_passage(text, model)), shown.heads
    count = min(ablation.affordable_heads(once) + 1, len(heads.every))
    work = jobs.Work(ablation.switch_off, text, model, *head, heads.part)
    seconds = seconds_for(model, (count + 1) * once)
    if result := run_timed(work, f"Switch {head} off", seconds, _OFF_AT_ONCE):
        flags = [*shown.flags(head), "--off"]
        command = ["attention", *commands.text_argument(text), "-m", model, *flags]
        report.draw(replace(ablation_report(result), command=command))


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
        heads = _pick_part(attention)
    key = (work.key, heads.part)
    return _Shown(attention, heads, state.remember("ranking", key, lambda: rank_heads(heads)), key)


def whole_and_split(text: str, model: str) -> None:
    """Choose a word and its other spelling, then one of the heads that change most."""
    passage = read_passage(text, model)
    limits.RESPELLED_TOKENS.check(len(passage.ids))
    words = {word.text: word for word in reversed(passage.choices)}
    if not words:
        say.info("The text has no word to respell. Type a few words.")
        return
    options = sorted(words, key=lambda word: words[word].start)
    first = max(options, key=lambda w: (len(words[w].tokens) == 1, w[1:] != w[1:].lower(), len(w)))
    row = st.container(horizontal=True, vertical_alignment="bottom")
    if state.get("word", first) not in options:  # chosen on an older text
        state.forget("word")
    bound = state.bind("word", first, options)
    word = row.selectbox("Word", options, format_func=excerpt, width=180, **bound)
    suggested = respelling.suggest_spelling(passage, words[word])
    state.tie(word, "spelling")  # it follows its word into a new text
    state.tie((model, text, word, state.get("spelling", "")), "rank")
    bound = state.bind("spelling", "")
    typed = row.text_input("Other spelling", placeholder=excerpt(suggested), width=180, **bound)
    spelling = typed.strip() or suggested
    seconds = seconds_for(model, (2 + respelling.CONTROL_WORDS) * len(passage.ids))
    work = jobs.Work(respelling.respell, text, model, word, spelling)
    if not (result := run_timed(work, "Compare the spellings", seconds)):
        return
    with row:
        ranks = range(min(len(result.heads), _HEADS_OFFERED))
        rank = st.selectbox(
            "Head, most changed first",
            ranks,
            format_func=lambda rank: f"{rank + 1}: {result.heads[rank].which}",
            width=200,
            **state.bind("rank", 0, ranks),
        )
        made = respelling_report(result, result.heads[rank].which, *_pick_level())
    command = [
        "attention",
        *commands.text_argument(text),
        "-m",
        model,
        f"--word={word}",
        f"--spelling={spelling}",
    ]
    report.draw(replace(made, command=command))


def _pick_part(attention: Attention) -> Heads:
    """Encoder, decoder or cross attention, where a model has them."""
    parts: list[Part] = list(attention.parts)
    if len(parts) == 1:
        return attention.heads()
    bound = state.bind("part", parts[0], parts)
    return attention.heads(
        st.segmented_control("Attention", parts, format_func=str.capitalize, required=True, **bound)
    )


def _pick_head(heads: Heads, model: str, default: Head) -> Head:
    """A layer and a head; `default` until the visitor chooses, on this part of this model."""
    state.tie((model, heads.part), *Head._fields)
    numbers = []
    choices = (heads.layers, range(heads.shape[1]))
    for name, options, start in zip(Head._fields, choices, default, strict=True):
        chosen = state.get(name, -1)
        bound = state.follow(name, chosen if chosen in options else start, int)
        numbers.append(st.selectbox(name.capitalize(), options, width=90, **bound))
    return Head(*numbers)


def _choose_head(head: list[int]) -> None:
    """Make a layer and head the chosen ones, after a click."""
    state.put("layer", int(head[0]))
    state.put("head", int(head[1]))


def _pick_level() -> tuple[Level, bool]:
    """Tokens or words, and whether to hide the sink."""
    level = st.segmented_control(
        "Show",
        LEVELS,
        format_func=lambda level: f"{level.capitalize()}s",
        required=True,
        **state.bind("level", "token", LEVELS),
    )
    return level or "token", st.toggle(
        "Hide the start token", help=_START_HELP, **state.bind("hide_sink", True)
    )


def _pick_window(length: int, most: int) -> range | None:
    """The tokens to draw in detail, when a text has too many to label."""
    if length <= most:
        return None
    within = (0, length - most)
    label = f"Draw {most} of the {length:,} tokens, from"
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        bound = state.bind("start", 0, within=within)
        start = st.slider(label, *within, disabled=state.get("whole", False), **bound)
        whole = st.toggle("Draw all", **state.bind("whole", False))
    return None if whole else range(start, start + most)
