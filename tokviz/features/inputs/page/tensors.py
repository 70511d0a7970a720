"""The sections on tensors: the grid with its controls, and masking."""

import re
from collections.abc import Mapping
from typing import Any

import streamlit as st

from tokviz.base import limits
from tokviz.features.inputs import tensor_report
from tokviz.features.inputs.grid import TokenizerCall, build_grid, rebuilt_differences
from tokviz.features.inputs.masking import mask
from tokviz.render.tables import to_csv, to_json
from tokviz.tokens.rebuilt import can_rebuild
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import downloads, jobs, report, say, state
from tokviz.ui.editor import text_box

_SHAPES = {"batch": "Several texts", "pair": "A pair", "text": "One text"}
_TEXTS = {
    "batch": ("Texts, one per line", "Tokenizers split unfamiliar words.\nOwls hunt."),
    "pair": ("First text", "When do owls hunt?"),
    "text": ("Text", "Most owls hunt at night, but the snowy owl hunts by day."),
}
_PADDINGS = {"longest": "To the longest row", "max_length": "To the maximum", "do_not_pad": "None"}
_TRUNCATIONS = {
    "do_not_truncate": "None",
    "longest_first": "The longer text",
    "only_first": "The first text",
    "only_second": "The second text",
}
_SIDES = {"right": "Right", "left": "Left"}
_MASKED_TEXT = (
    "Tokenizers split unfamiliar words, like snowboarders and hummingbirds, into pieces. "
    "A masked model learns by guessing the hidden ones from their neighbours."
)
_SEEDS = (0, 2**31)


def tensors_section(tok: Tokenizer) -> None:
    """The whole Tensors section."""
    call = _chosen_call(tok)
    with st.container(), say.errors():
        grid, differing = build_grid(call), None
        if can_rebuild(tok.name) and state.get("auto", False):
            grid, differing = jobs.run(jobs.Work(rebuilt_differences, call))
        report.draw(tensor_report.grid_report(grid, differing))
        downloads.offer("Tensors", "inputs.csv", lambda: to_csv(tensor_report.grid_rows(grid)))
        downloads.offer("Tensors", "inputs.json", lambda: to_json(tensor_report.grid_json(grid)))
    if can_rebuild(tok.name):
        st.toggle(
            "Build with AutoTokenizer instead (about 5 s the first time)",
            help="AutoTokenizer gives some tokenizers other rules than their published file has.",
            **state.bind("auto", False),
        )


def _chosen_call(tok: Tokenizer) -> TokenizerCall:
    shape = st.radio(
        "Input",
        list(_SHAPES),
        format_func=_SHAPES.__getitem__,
        horizontal=True,
        label_visibility="collapsed",
        **state.bind("shape", "batch", _SHAPES),
    )
    text = text_box(*_TEXTS[shape], lines=2 if shape == "batch" else 1)
    texts = (
        re.split(r"\r?\n", text.removesuffix("\n").removesuffix("\r"))
        if shape == "batch"
        else [text]
    )
    pairs = [text_box("Second text", _TEXTS["text"][1], "pair", 1)] if shape == "pair" else []
    return TokenizerCall(tok.name, tuple(texts), tuple(pairs), **_settings(bool(pairs)))


def _settings(pair: bool) -> dict[str, Any]:
    """Only the controls that would change something are drawn."""
    chosen: dict[str, Any] = {}
    strategies = (
        _TRUNCATIONS if pair else {"do_not_truncate": "None", "longest_first": "To the maximum"}
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen["padding"] = _menu("Padding", "padding", _PADDINGS, 175)
        if chosen["padding"] != "do_not_pad":
            chosen["padding_side"] = _menu("Pad on the", "padding_side", _SIDES, 100)
        chosen["truncation"] = _menu("Truncation", "truncation", strategies, 175)
        truncates = chosen["truncation"] != "do_not_truncate"
        if truncates:
            chosen["truncation_side"] = _menu("Cut on the", "truncation_side", _SIDES, 100)
        if truncates or chosen["padding"] == "max_length":
            usual = (12 if pair else 8) if truncates else (24 if pair else 16)
            chosen["max_length"] = _number("Maximum length", "max_length", usual, 1)
        if truncates:
            chosen["windows"] = st.toggle("Sliding windows", **state.bind("windows", False))
        if chosen.get("windows"):
            chosen["stride"] = _number("Stride (overlap)", "stride", 2, 0)
        chosen["special"] = st.toggle("Special tokens", **state.bind("special", True))
    return chosen


def _menu(label: str, name: str, choices: Mapping[str, str], width: int) -> str:
    bound = state.bind(name, next(iter(choices)), choices)
    return str(
        st.selectbox(label, list(choices), format_func=choices.__getitem__, width=width, **bound)
    )


def _number(label: str, name: str, default: int, least: int) -> int:
    most = limits.INPUT_CELLS.value
    bound = state.bind(name, default, within=(least, most))
    return int(st.number_input(label, least, most, width=130, **bound))


def masking_section(tok: Tokenizer) -> None:
    """The whole Masking section."""
    text = text_box("Text", _MASKED_TEXT, lines=2)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        percent = st.number_input(
            "To guess (%)", 0, 100, step=5, width=130, **state.bind("rate", 15, within=(0, 100))
        )
        seed = st.number_input("Seed", *_SEEDS, width=130, **state.bind("seed", 1, within=_SEEDS))
        whole_word = st.toggle("Whole words", **state.bind("whole_word", False))
    masking = mask(build_grid(TokenizerCall(tok.name, (text,))), percent / 100, whole_word, seed)
    report.draw(tensor_report.masking_report(masking))
    downloads.offer("Tensors", "masking.json", lambda: to_json(tensor_report.masking_json(masking)))
