"""Follow a text through one tokenizer."""

from collections.abc import Sequence

import streamlit as st

from tokviz.base import catalog, limits, names
from tokviz.base.errors import TokvizError
from tokviz.features.inside import pictures, report
from tokviz.features.inside.splits import ALPHA, DRAWS, DROPOUT, require_setting, sample_splits
from tokviz.features.inside.stages import stages
from tokviz.features.inside.trace import trace
from tokviz.render import commands
from tokviz.render.report import Picture
from tokviz.text.words import word_spans
from tokviz.tokens.spelling import shown
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import downloads, frame, jobs, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.report import draw, draw_block
from tokviz.ui.tokenizer_picker import pick_tokenizer

TEXT = "ecommerce and understanding at the Café 🤖"

_EXAMPLES = {
    "BPE": catalog.DEFAULT_TOKENIZERS[0],
    "WordPiece": catalog.DEFAULT_TOKENIZERS[1],
    "Unigram": "google/flan-t5-small",
}
_TRIED = "tokenizer"
_MOST_PILLS = 14
_QUICK = 60_000  # bytes times draws that take well under a second, and so skip the queue


def inputs() -> tuple[str, Tokenizer]:
    """The text and the tokenizer. A long text from another page is traced from its start."""
    left, right = st.columns([3, 2], vertical_alignment="bottom")
    with right:
        _algorithms()
    with left:
        # What is only being tried belongs to this page, until the visitor's tokenizers change.
        state.tie(tuple(state.get("t", [""])), _TRIED)
        tok = pick_tokenizer(name=_TRIED if state.get(_TRIED, "") else "t")
    text, most = text_box("Text", TEXT, lines=1), limits.TRACED_TEXT.value
    if not text:
        raise TokvizError("The text is empty. Type a word, such as ecommerce.")
    if len(text) > most:
        say.info(f"This page follows the first {most:,} of your {len(text):,} characters.")
    return text[:most], tok


def steps_and_stages(text: str, tok: Tokenizer) -> None:
    """One word's steps, then the whole text's stages. A link to the stages puts them first."""
    asked_for_stages = state.get("tab", "steps") == "stages"
    for section in (_stages, _steps) if asked_for_stages else (_steps, _stages):
        with st.container(), say.errors():
            section(text, tok)


def _steps(text: str, tok: Tokenizer) -> None:
    """Step through one chunk; at first, the one that takes most tokens."""
    result = trace(text, tok)
    if not result.chunks:
        raise TokvizError(f"{names.short(tok.name)} drops all of this text. Type a word.")
    chunks = {result.label(chunk.chunk): chunk for chunk in result.chunks}
    most_split = max(chunks, key=lambda label: len(chunks[label].tokens))
    chunk = chunks[_pick_word(list(chunks), most_split)]

    def stepper(picture: Picture) -> None:
        draw_block(picture)
        downloads.offer("Picture", "steps.svg", lambda: pictures.picture(chunk, result.label))

    draw(report.steps_report(result, [chunk], _command(text, tok)), {"steps-picture": stepper})


def _stages(text: str, tok: Tokenizer) -> None:
    st.subheader("The whole text, from characters to ids and back", anchor=False)
    pieces = st.toggle(
        "Raw pieces",
        help="Each token as the vocabulary spells it, where Ġ or ▁ stands for a space.",
        **state.bind("pieces", False),
    )
    draw(report.stages_report(stages(text, tok), [*_command(text, tok), "--stages"], pieces))


def splits(text: str, tok: Tokenizer) -> None:
    """Sample the splits of one word, with the space in front of it; at first, the longest."""
    setting = require_setting(tok)
    words = [text[a - text[:a].endswith(" ") : b] for a, b in word_spans(text)] or [text]
    word = _pick_word(list(dict.fromkeys(words)), max(words, key=len))
    wide, middle, narrow = st.columns([2, 1, 1])
    if setting == "dropout":
        label, start, top = "Dropout: the chance of skipping a merge", DROPOUT, 1.0
    else:
        label, start, top = "Sharpness (α): lower gives more variety", ALPHA, 2.0
    strength = wide.slider(
        label, 0.0, top, step=0.05, **state.bind(setting, start, within=(0, top))
    )
    most = limits.SPLIT_DRAWS.value
    draws = middle.number_input(
        "Draws", 1, most, step=500, **state.bind("draws", DRAWS, within=(1, most))
    )
    seed = narrow.number_input("Seed", 0, 2**31, **state.bind("seed", 0, within=(0, 2**31)))
    limits.SAMPLED_WORD.check(len(word))
    options = {setting: strength, "seed": seed}
    if len(word.encode()) * draws <= _QUICK:
        result = sample_splits(word, tok, draws, **options)
    else:
        result = jobs.run(jobs.Work(sample_splits, word, tok.name, draws, **options))
    numbers = [f"--{setting}", f"{strength:g}", "--draws", str(draws), "--seed", str(seed)]
    draw(report.splits_report(result, [*_command(word, tok), *numbers]))


def _algorithms() -> None:
    """A well-known tokenizer of each kind, one click away. Other pages keep their own."""

    def choose(algorithm: str) -> None:
        example = _EXAMPLES[algorithm]
        name = example if names.allowed(example) else f"builtin:{algorithm.lower()}"
        state.put(_TRIED, name)

    with frame.buttons():
        st.caption("Try", width="content")
        for algorithm in _EXAMPLES:
            st.button(algorithm, state.key(algorithm), on_click=choose, args=(algorithm,))


def _pick_word(words: Sequence[str], default: str) -> str:
    if state.get("word", default) not in words:  # chosen on an older text
        state.forget("word")
    if len(words) == 1:
        return default
    bound = state.bind("word", default, words)
    if len(words) > _MOST_PILLS or max(map(len, words)) > 30:
        return st.selectbox("Word", words, format_func=shown, **bound)
    chosen = st.pills(
        "Word",
        words,
        format_func=lambda w: say.literal(shown(w)),
        required=True,
        wrap=True,
        **bound,
    )
    return chosen or default


def _command(text: str, tok: Tokenizer) -> list[str]:
    return ["trace", *commands.text_argument(text), "-t", tok.name]
