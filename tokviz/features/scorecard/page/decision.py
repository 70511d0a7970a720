"""The first section: the visitor's own file, their prices, and the page that they send on."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import streamlit as st

from tokviz.base import catalog, names
from tokviz.features.scorecard.api import Scores
from tokviz.features.scorecard.decision import decide
from tokviz.features.scorecard.decision_report import of_decision
from tokviz.features.scorecard.documents import DocumentCounts, count_documents
from tokviz.features.scorecard.samples import choose
from tokviz.files.columns import key
from tokviz.files.tables import DataFile
from tokviz.prompts.bill import HIGHEST_RATE, Rates, Usage, written_rates
from tokviz.prompts.prices import price_of
from tokviz.render.commands import flags
from tokviz.render.report import Note
from tokviz.render.tables import to_csv, to_json
from tokviz.text.visible import excerpt
from tokviz.tokens.loading import load_each
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import documents, downloads, files, report, say, state
from tokviz.ui.tokenizer_picker import pick_tokenizers

_UPLOAD = "data"
_MOST = 10**12
_LANGUAGE_COLUMNS = ("language", "lang", "locale")
_EXAMPLE = ("English", "Spanish", "Polish", "Vietnamese", "Hindi", "Thai")
_SOLD = ("gpt-4o", "gpt-4o-mini", "gpt-3.5-turbo", "openai-community/gpt2")
# Nobody sells these. They stand in, at made-up prices, where OpenAI's tokenizers cannot be had.
_UNSOLD: dict[str, Rates] = {
    catalog.CURRENT_TOKENIZER: (0.5, 0.5, 1.0),
    catalog.CHAT_MODEL: (0.2, 0.2, 0.4),
    "openai-community/gpt2": (0.1, 0.1, 0.2),
}


def decision_section() -> None:
    """The upload, the usage and the prices; then the answer, and the file to send."""
    left, right = st.columns([2, 3])
    with left:
        given = files.uploads("Your texts or conversations", _UPLOAD, folders=True)
    with right:
        tokenizers = tuple(tok.name for tok in pick_tokenizers(_first_models(), label="Models"))
    chosen = tuple(given or [_example()])
    counts = None
    with files.asking(_UPLOAD):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            group = _pick_columns(chosen)
            calls = _number("Calls per month", "calls", Usage.calls, least=1)
            reply = _number("Tokens in a reply", "reply", Usage.output_tokens, least=0)
        if counts := documents.analyse(chosen, count_documents, chosen, tokenizers, group):
            for file in counts.files if given else ():
                files.say_detected(_UPLOAD, *file)
    if counts is None:
        return
    made_up = _UNSOLD if not given and set(tokenizers) == set(_UNSOLD) else {}
    rates, windows = _pick_prices(counts, made_up)
    if not given:
        documents.say_example("An example: one model-written passage in six languages.", chosen)

    decision = decide(counts, Usage(calls, reply, rates=rates), windows)
    command = [
        *("scorecard", *flags("--data", [file.name for file in chosen])),
        *files.command_flags(_UPLOAD),
        *flags("--group", [group] if group else []),
        *flags("-t", tokenizers),
        *("--calls", str(calls), "--output-tokens", str(reply)),
        *flags("--price", written_rates(rates)),
        *flags("--window", [f"{name}={window}" for name, window in windows.items()]),
    ]
    made = replace(of_decision(decision), command=command)
    if any(rates[name] == example for name, example in made_up.items()):
        note = Note("Nobody sells these models, so this example's prices are made up.", "info")
        made = replace(made, blocks=[note, *made.blocks])
    with st.container():  # so that the boxes below stay in place when the report grows
        report.draw(made)
    downloads.offer(
        "All figures", "scores.json", lambda: to_json(Scores(None, (), decision).payload())
    )
    downloads.hand_on("Your recommendation", "Which model to use, and why")


def _first_models() -> Sequence[str]:
    """Models with real prices, unless the visitor has chosen their own or these cannot load."""

    def can_load() -> bool:
        return all(isinstance(one, Tokenizer) for one in load_each(_SOLD).values())

    if state.get("t", list[str]()):
        return _SOLD
    return _SOLD if state.remember("scorecard-sold", (), can_load) else list(_UNSOLD)


def _example() -> DataFile:
    rows = [{"language": sample.title, "text": sample.text} for sample in choose(_EXAMPLE)]
    return DataFile(to_csv(rows).encode(), "passages.csv")


def _pick_columns(chosen: Sequence[DataFile]) -> str | None:
    """Menus for the text's column, and for the one to group by, which is returned."""
    starts = [documents.start_of(file, str(n), True) for n, file in enumerate(chosen)]
    for file, start in zip(chosen, starts, strict=True):
        if len(start.columns) > 1 and not start.is_chat:
            files.choose_column(_UPLOAD, start.columns, start.column, file.name)
    offered = [
        column
        for column in starts[0].columns
        if all(column in start.columns and column != start.column for start in starts)
    ]
    if not offered:
        return None
    likely = next((c for c in offered if key(c) in _LANGUAGE_COLUMNS and len(chosen) == 1), "")
    group = st.selectbox(
        "Group by",
        ["", *offered],
        format_func=lambda column: excerpt(column) or ("File" if chosen[1:] else "Nothing"),
        width=160,
        **state.bind("group", likely, ["", *offered]),
    )
    return group or None


def _number(label: str, name: str, default: int, least: int) -> int:
    binding = state.bind(name, default, within=(least, _MOST))
    return int(st.number_input(label, least, _MOST, width=160, **binding))


def _pick_prices(
    counts: DocumentCounts, made_up: dict[str, Rates]
) -> tuple[dict[str, Rates], dict[str, int]]:
    """A row of boxes for each model. An empty box shows the figure that is used in its place."""
    rates, windows = dict(made_up), {}
    shorts = names.short_names([model.tokenizer for model in counts.models])
    listed = [price_of(model.tokenizer) for model in counts.models]
    with st.expander("Your own prices and limits", expanded=not (made_up or any(listed))):
        say.caption(
            "Prices are in dollars for a million tokens. A window is the most tokens that a model "
            "can read at once. An empty box uses the figure that it shows."
        )
        for model, short, price in zip(counts.models, shorts, listed, strict=True):
            name = model.tokenizer
            known = (price.fresh, price.output) if price else made_up.get(name, (None,) * 3)[::2]
            typed = [_typed(f"{kind}-{short}", HIGHEST_RATE) for kind in ("input", "output")]
            # A model with one price typed, and none listed, is not given its other half for free.
            used = [
                next((rate for rate in (own, theirs, *typed) if rate is not None), None)
                for own, theirs in zip(typed, known, strict=True)
            ]
            window = int(_typed(f"window-{short}", _MOST) or 0)
            with st.container(horizontal=True, vertical_alignment="bottom"):
                for kind, own, rate in zip(("input", "output"), typed, used, strict=True):
                    _box(
                        short, kind, own, "no price" if rate is None else f"{rate:g}", HIGHEST_RATE
                    )
                limit = (price and price.input_limit) or model.limit
                _box(short, "window", window or None, f"{limit:,}" if limit else "unknown", _MOST)
            if typed != [None, None]:
                fresh, output = (rate or 0.0 for rate in used)
                rates[name] = (fresh, fresh, output)
            if window:
                windows[name] = window
    return rates, windows


def _typed(setting: str, most: float) -> float | None:
    """A number that the visitor gave, if it is one that the box could hold."""
    number = math.nan
    with suppress(ValueError):
        number = float(state.get(setting, ""))
    return number if 0 <= number <= most else None


def _box(short: str, kind: str, value: float | None, hint: str, most: float) -> None:
    is_price = kind != "window"
    # A screen reader says a label's escapes aloud, so a plain name goes without them.
    model = short if re.fullmatch(r"[A-Za-z0-9.-]+", short) else say.literal(short)
    st.number_input(
        f"{kind.capitalize()} price of {model}" if is_price else f"Window of {model}",
        0.0,
        float(most),
        None,
        step=0.05 if is_price else 1024.0,
        format="%g" if is_price else "%.0f",
        placeholder=hint,
        width=260,
        **state.follow(
            f"{kind}-{short}",
            None if value is None else float(value),
            lambda typed: "" if typed is None else typed,
        ),
    )
