import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import pytest
import torch
import transformers
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support import DISTILBERT, FLAN_T5, GPT2, PYTHIA, ROBERTA, SMOLLM2
from tokviz.base import limits
from tokviz.base.catalog import NER_MODEL
from tokviz.base.errors import TokvizError
from tokviz.features.inputs.grid import (
    PADDINGS,
    SIDES,
    TENSORS,
    TRUNCATIONS,
    TokenizerCall,
    build_grid,
    rebuilt_differences,
)
from tokviz.features.inputs.tensor_report import (
    grid_headline,
    grid_report,
    token_types,
    transformers_code,
)
from tokviz.render.report import Code, walk
from tokviz.text.visible import visible
from tokviz.tokens.loading import load_tokenizer, tokenizer_folder

TEXTS = (
    "Hi",
    "",
    'It\'s  12 "tokenizers"\n🦜 [SEP] café',
    "one two three four five six seven eight",
)
LETTERS = "a b c d e f g h i j"


def values(grid):
    return {t: [list(getattr(row, t)) for row in grid.rows] for t in TENSORS}


def run_code(grid, tokenizer=None):
    """Run the code that the page shows. Loading is slow, so a loaded `tokenizer` can serve."""
    code, scope = transformers_code(grid), {}
    if tokenizer is not None:
        code, scope = code[code.index("batch = ") :], {"tokenizer": tokenizer}
        tokenizer.pad_token = grid.pad
        tokenizer.padding_side = grid.call.padding_side
        tokenizer.truncation_side = grid.call.truncation_side
    exec(code, scope)
    return {t: scope["word_ids"] if t == "word_ids" else scope["batch"][t] for t in TENSORS}


@cache
def reference(name, rebuilt):
    kind = transformers.AutoTokenizer if rebuilt else transformers.PreTrainedTokenizerFast
    return kind.from_pretrained(tokenizer_folder(name))


@pytest.mark.parametrize(
    ("name", "rebuilt"),
    [
        (DISTILBERT, False),
        (DISTILBERT, True),
        (ROBERTA, False),
        (GPT2, False),
        (PYTHIA, False),
        (FLAN_T5, False),
        (SMOLLM2, False),
        (SMOLLM2, True),
    ],
)
def test_values_equal_transformers_under_any_settings(name, rebuilt):
    dice, compared = random.Random(0), 0
    for _ in range(200):
        size, truncation = dice.randint(1, 3), dice.choice(TRUNCATIONS)
        request = TokenizerCall(
            name,
            tuple(dice.choices(TEXTS, k=size)),
            tuple(dice.choices(TEXTS, k=size * dice.randint(0, 1))),
            special=dice.random() < 0.8,
            padding=dice.choice(PADDINGS),
            padding_side=dice.choice(SIDES),
            truncation=truncation,
            truncation_side=dice.choice(SIDES),
            max_length=dice.randint(1, 20),
            windows=truncation != "do_not_truncate" and dice.random() < 0.5,
            stride=dice.randint(0, 4),
            rebuilt=rebuilt,
        )
        try:
            grid = build_grid(request)
        except TokvizError as error:
            assert "gave up" not in str(error), request
            continue
        assert values(grid) == run_code(grid, reference(name, rebuilt)), request
        compared += 1
    assert compared > 100


@pytest.mark.parametrize("name", ["gpt2", DISTILBERT, NER_MODEL, "builtin:wordpiece"])
def test_the_whole_script_runs_and_gives_the_grid(name, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    sides = {"padding_side": "left", "truncation_side": "left"}
    grid = build_grid(TokenizerCall(name, TEXTS, truncation="longest_first", max_length=8, **sides))
    assert values(grid) == run_code(grid)


UNSEEN = st.sampled_from("\ufe0e\ufe0f\u200d\u034f\u3164\U000e0100\x85\r\t\\'\"❤")


@given(
    st.lists(st.text(UNSEEN | st.characters(codec="utf-8"), max_size=12), min_size=1, max_size=3)
)
@example(["☺\ufe0e"])
def test_the_code_as_it_is_shown_gives_the_grid_for_any_text(texts):
    grid = build_grid(TokenizerCall(GPT2, ("a", *texts)))
    [code] = [block.shown for block in walk(grid_report(grid)) if isinstance(block, Code)]
    assert all(visible(line) == line for line in code.split("\n"))
    assert code == transformers_code(grid)
    assert run_code(grid, reference(GPT2, False)) == values(grid)


def test_the_rebuilt_tokenizer_says_which_tensors_differ():
    assert "input_ids" in rebuilt_differences(TokenizerCall(SMOLLM2, ("a  1",)))[1]
    assert rebuilt_differences(TokenizerCall(SMOLLM2, ("a b",)))[1] == []


@pytest.mark.parametrize(("side", "lost"), [("right", "d e f g h i j"), ("left", "a b c d e f g")])
def test_what_was_cut_is_named(side, lost):
    settings = {"truncation": "only_second", "truncation_side": side, "max_length": 7}
    grid = build_grid(TokenizerCall(DISTILBERT, ("why",), (LETTERS,), **settings))
    [cut] = grid.cuts
    assert (cut.sequence, LETTERS[cut.start : cut.end], cut.tokens) == (1, lost, 7)
    assert grid_headline(grid).endswith(
        "4 for your text and 3 for special tokens. 7 tokens are cut."
    )


def test_windows_overlap_by_the_stride_and_cut_nothing():
    settings = {"truncation": "longest_first", "max_length": 7, "windows": True, "stride": 2}
    grid = build_grid(TokenizerCall(DISTILBERT, (LETTERS,), **settings))
    assert ["".join(row.labels[1:6]) for row in grid.rows] == ["abcde", "defgh", "ghij[SEP]"]
    assert (grid.cuts, grid.padding) == ((), 1)


def test_a_missing_pad_token_is_borrowed_and_said_so():
    grid = build_grid(TokenizerCall(GPT2, ("a", "a b")))
    assert (grid.pad, grid.borrowed, grid.rows[0].input_ids) == ("<|endoftext|>", True, (64, 50256))


def test_settings_never_leak_between_threads():
    def width(length):
        request = TokenizerCall(
            DISTILBERT, (LETTERS,), truncation="longest_first", max_length=length
        )
        return len(build_grid(request).rows[0].input_ids), len(tok.encode(LETTERS))

    tok, lengths = load_tokenizer(DISTILBERT), [3, 7, 12, 5] * 100
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(width, lengths)) == [(length, 10) for length in lengths]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"max_length": 2}, "Raise it to 3"),
        ({"max_length": 5, "windows": True, "stride": 3}, "stride under 3"),
        ({"truncation": "only_second"}, "no second text"),
        ({"texts": ("\ud800",)}, "lone surrogate"),
        ({"texts": ("a" * (limits.INPUT_TEXT.value + 1),)}, "over the limit"),
        ({"padding": "max_length", "max_length": limits.INPUT_CELLS.value + 1}, "over the"),
        ({"texts": ("a " * 177,), "pairs": ("b " * 113,), "max_length": 5}, "20,001 windows"),
    ],
)
def test_what_cannot_be_done_is_explained(changes, message):
    with pytest.raises(TokvizError, match=message):
        build_grid(
            replace(TokenizerCall(DISTILBERT, (LETTERS,), truncation="longest_first"), **changes)
        )


@pytest.mark.parametrize("name", [DISTILBERT, NER_MODEL])
def test_whether_types_are_read_agrees_with_the_model(name):
    network = transformers.AutoModel.from_pretrained(tokenizer_folder(name))
    ids = torch.tensor([[101, 1037, 102]])
    with torch.inference_mode():
        zeros, ones = (network(ids, token_type_ids=ids * 0 + kind)[0] for kind in (0, 1))
    assert token_types(name).read == (not torch.equal(zeros, ones)) == (name == NER_MODEL)


def test_one_type_or_no_model_is_said_plainly():
    assert "only one token type" in token_types(ROBERTA).message
    assert token_types("builtin:wordpiece").read is None
