"""A grid of tensors, masked or not, as a Report, JSON, table rows and the code that gives it."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from tokviz.base import names, private
from tokviz.base.model_config import read_model_config
from tokviz.base.phrases import count, listed
from tokviz.features.inputs.grid import TENSORS, Cut, Grid, Row
from tokviz.features.inputs.masking import ACTIONS, MaskedRow, Masking
from tokviz.features.inputs.strip import Band, Cell, marked_html, picture, strip_html, token_cell
from tokviz.features.inputs.tags import Entity
from tokviz.render.report import Block, Code, Details, Note, Report, Table
from tokviz.text.visible import escaped
from tokviz.tokens.loading import load_tokenizer, tokenizer_folder

_LOOKS = {
    "your text": ("", 0),
    "second text": ("second", 1),
    "added by the tokenizer": ("special", None),
    "padding": ("padding", None),
}
_FLAGS = ("attention_mask", "token_type_ids", "special_tokens_mask")
_MOST_CUTS = 5
_GRID_METHOD = """
The values come from the tokenizer's published `tokenizer.json`, run by the library that
transformers itself calls. The code above gives the same values.

An id picks a row of the model's embedding table. Whether the model reads `token_type_ids` is told
from its config. Words are counted as the tokenizer cuts them, from 0 in each text. With **sliding
windows**, what would be cut goes into further rows, and the **stride** is how many tokens each
repeats.
"""
_KEYS = (
    "For the model: input_ids are the tokens' numbers. attention_mask is 0 on padding, the filler "
    "that makes rows equally long. token_type_ids tell a pair's two texts apart.",
    "For your own code: special_tokens_mask is 1 on what the tokenizer added. offset_mapping is "
    "where each token starts and ends in your text. word_ids say which word it is part of.",
)
_MASKING_METHOD = """
This is BERT's training task (Devlin and others, 2019). Each token is **chosen** with the given
chance; with **whole words**, each word is, with all its tokens. Special tokens never are. A chosen
token is **masked** 80% of the time, **replaced** by a random token 10%, and **kept** 10%.

A chosen token's label is its true id. Every other label is -100, which the loss skips. A short
text strays far from the expected counts, and may have nothing chosen. One seed always gives one
result here, though not the same one as that seed in transformers.
"""
_WITHOUT_A_TABLE = ("xlnet", "funnel")  # their attention compares the two types directly


def grid_report(grid: Grid, differing: Sequence[str] | None = None) -> Report:
    """`differing` is the tensors in which AutoTokenizer differs, if it was asked."""
    types = token_types(grid.call.tokenizer)
    unread = ["token_type_ids"] if types.read is False else []
    blocks: list[Block] = [picture("grid", _grid_html(grid, unread)), *map(Note, _KEYS)]
    blocks += [Note(types.message), *_cautions(grid, differing)]
    if grid.cuts:
        shown = grid.cuts[:_MOST_CUTS]
        cuts = picture("cuts", "".join(_cut_html(grid, cut) for cut in shown))
        which = f" (the first {len(shown)} of {len(grid.cuts):,})" if shown != grid.cuts else ""
        blocks.append(Report(title=f"What was cut{which}", blocks=[cuts]))
    code = Details("The code that gives these values", [Code(transformers_code(grid), "python")])
    return Report(grid_headline(grid), [*blocks, code], method=_GRID_METHOD)


def grid_headline(grid: Grid) -> str:
    """How many positions the model gets, and what fills them."""
    lengths = [len(row.input_ids) for row in grid.rows]
    added = sum(sum(row.special_tokens_mask) for row in grid.rows) - grid.padding
    width = (f"{min(lengths)} to " if grid.ragged else "") + count(max(lengths), "position")
    shares = [f"{sum(lengths) - added - grid.padding:,} for your text"]
    shares += [
        f"{n:,} for {use}" for n, use in ((added, "special tokens"), (grid.padding, "padding")) if n
    ]
    in_all = f", {sum(lengths):,} in all" if len(lengths) > 1 else ""
    line = f"The model gets {count(len(lengths), 'row')} of {width}{in_all}: {listed(shares)}."
    cut = sum(cut.tokens for cut in grid.cuts)
    return f"{line} {count(cut, 'token is', 'tokens are')} cut." if cut else line


def _cautions(grid: Grid, differing: Sequence[str] | None) -> list[Note]:
    notes = []
    if differing:
        tensors = ", ".join(differing)
        notes.append(Note(f"AutoTokenizer and tokenizer.json differ here: {tensors}.", "warning"))
    elif differing is not None:
        notes.append(Note("AutoTokenizer and tokenizer.json give the same values here.", "info"))
    if grid.borrowed:
        notes.append(Note(f"This tokenizer has no pad token, so {grid.pad} stands in."))
    if grid.ragged:
        ragged = "These rows differ in length, so they make no tensor. Pad or truncate them."
        notes.append(Note(ragged, "warning"))
    longest = max(len(row.input_ids) for row in grid.rows)
    most = load_tokenizer(grid.call.tokenizer).config.get("model_max_length")
    if isinstance(most, int) and longest > most > 0:
        long = f"A row has {longest:,} positions, and this model takes {most:,}. Truncate it."
        notes.append(Note(long, "warning"))
    return notes


def masking_report(masking: Masking) -> Report:
    """The text, what the model sees of it, and what it must predict."""
    chosen = masking.counts.total()
    lead = f"The model must guess {chosen:,} of {count(masking.candidates, 'token')}."
    if not chosen:
        headline = "No token was chosen this time. Try another seed, or a longer text."
    elif masking.partial:
        headline = (
            f"{lead} For {masking.partial:,} of them, it can still see part of the same word."
        )
    else:
        headline = f"{lead} The others are labelled -100, so training skips them."
    pairs = zip(masking.grid.rows, masking.rows, strict=True)
    html = strip_html([Band(_title(masking.grid, i), _masked(*p)) for i, p in enumerate(pairs)])
    counts = Table("masking-counts", _masking_rows(masking), {"expected": "%.1f"})
    return Report(headline, [picture("masking", html), counts], method=_MASKING_METHOD)


def _grid_html(grid: Grid, unread: Collection[str] = ()) -> str:
    """Every tensor under its tokens. Those in `unread` are headed as not read by the model."""
    blocks = []
    for at, row in enumerate(grid.rows):
        lines = {
            "token": [
                token_cell(t, *_LOOKS[p]) for t, p in zip(row.labels, _parts(row), strict=True)
            ]
        }
        for tensor in TENSORS:
            heading = f"{tensor} (not read)" if tensor in unread else tensor
            lines[heading] = [_value(tensor, value) for value in getattr(row, tensor)]
        blocks.append(Band(_title(grid, at), dict(lines)))
    seen = {part for row in grid.rows for part in _parts(row)}
    return strip_html(blocks, [(token_cell("a", *_LOOKS[p]), p) for p in _LOOKS if p in seen])


def _cut_html(grid: Grid, cut: Cut) -> str:
    """One text, with what truncation left out struck through."""
    text = grid.call.examples[cut.example][cut.sequence]
    return marked_html(text, [Entity(f"{count(cut.tokens, 'token')} cut", cut.start, cut.end)])


def grid_json(grid: Grid) -> dict[str, Any]:
    """Each tensor under transformers' name for it."""
    return {tensor: [getattr(row, tensor) for row in grid.rows] for tensor in TENSORS}


def grid_rows(grid: Grid) -> list[dict[str, Any]]:
    """A table row for each position."""
    return [
        {"row": number, "position": at, "token": label, **{t: getattr(row, t)[at] for t in TENSORS}}
        for number, row in enumerate(grid.rows)
        for at, label in enumerate(row.labels)
    ]


def masking_json(masking: Masking) -> dict[str, Any]:
    """What a trainer would be given."""
    return {key: [getattr(row, key) for row in masking.rows] for key in ("input_ids", "labels")}


def _masking_rows(masking: Masking) -> list[dict[str, Any]]:
    """This draw's counts, beside the average of all draws."""
    counts, expected = masking.counts, masking.candidates * masking.rate
    outcomes = [
        *((f"{a} ({s:.0%} of chosen)", counts[a], expected * s) for a, s in ACTIONS.items()),
        ("not chosen", masking.candidates - counts.total(), masking.candidates - expected),
    ]
    return [{"tokens": name, "this seed": n, "expected": mean} for name, n, mean in outcomes]


def _masked(row: Row, masked: MaskedRow) -> dict[str, Any]:
    colours = [None if a is None else list(ACTIONS).index(a) for a in masked.actions]

    def line(values: Any, kind: str = "") -> list[Cell]:
        pairs = zip(values, colours, strict=True)
        return [Cell(str(v), kind if c is None else "strong", c) for v, c in pairs]

    return {
        "text": [token_cell(label, "plain") for label in row.labels],
        "the model sees": [
            token_cell(t, "", c) for t, c in zip(masked.shown, colours, strict=True)
        ],
        "what was done": line(action or "" for action in masked.actions),
        "input_ids": line(masked.input_ids),
        "labels": line(masked.labels, "idle"),
    }


def _parts(row: Row) -> list[str]:
    """What each position is, as a key of `_LOOKS`."""
    first, second, added, padding = _LOOKS
    pairs = zip(row.attention_mask, row.sequence_ids, strict=True)
    return [{0: first, 1: second, None: added}[s] if real else padding for real, s in pairs]


def _value(tensor: str, value: Any) -> Cell:
    if tensor == "offset_mapping":
        return Cell(f"{value[0]}:{value[1]}", "idle" if value == (0, 0) else "")
    if tensor in _FLAGS:
        return Cell(str(value), "plain strong" if value else "idle")
    return Cell(str(value), "idle" if value is None else "")


def _title(grid: Grid, at: int) -> str:
    if len(grid.rows) == 1:
        return ""
    several = grid.call.windows and len(grid.call.texts) > 1
    return f"Row {at}, from text {grid.rows[at].example}" if several else f"Row {at}"


class TokenTypes(NamedTuple):
    """`read` is None when there is no model to ask."""

    read: bool | None
    message: str


def token_types(name: str) -> TokenTypes:
    """Judge from the config beside a tokenizer: a model needs an embedding for each type."""
    folder, short = tokenizer_folder(name), names.short(name)
    config = read_model_config(folder / "config.json" if folder else None, name)
    if not config:
        return TokenTypes(None, f"{short} has no model to say whether it reads token_type_ids.")
    types = config.get("type_vocab_size")
    if config.get("model_type") in _WITHOUT_A_TABLE or (isinstance(types, int) and types > 1):
        return TokenTypes(True, f"{short} reads token_type_ids, to tell a pair's texts apart.")
    if types == 1:
        return TokenTypes(
            False, f"{short} has only one token type, so token_type_ids tell it nothing."
        )
    return TokenTypes(False, f"{short} does not read token_type_ids. Leave them out of its input.")


def transformers_code(grid: Grid) -> str:
    """A whole script, which leaves the tensors in `batch` and the word ids in `word_ids`."""
    call = grid.call
    pads = grid.pad is not None
    settings: dict[str, object] = {}
    if pads:
        settings |= {"pad_token": grid.pad, "padding_side": call.padding_side}
    if call.truncates:
        settings["truncation_side"] = call.truncation_side
    options: dict[str, object] = {} if call.special else {"add_special_tokens": False}
    options["padding"] = call.padding if pads else False
    options["truncation"] = call.truncation if call.truncates else False
    if call.truncates or call.padding == "max_length":
        options["max_length"] = call.max_length
    if call.windows:
        options |= {"stride": call.stride, "return_overflowing_tokens": True}
    for tensor in ("token_type_ids", "special_tokens_mask", "offsets_mapping"):
        options[f"return_{tensor}"] = True
    texts = [repr(list(side)) for side in (call.texts, call.pairs) if side]
    kind, loader, where = _loader(call.tokenizer, call.rebuilt)
    ours = "from tokviz import load_tokenizer\n" if "load_tokenizer(" in where[0] else ""
    return escaped(
        f"{ours}from transformers import {kind}\n\n"
        f"tokenizer = {_written_call(kind + loader, where, settings)}\n"
        f"batch = {_written_call('tokenizer', texts, options)}\n"
        'word_ids = [batch.word_ids(row) for row in range(len(batch["input_ids"]))]\n'
    )


def _loader(name: str, rebuilt: bool) -> tuple[str, str, list[str]]:
    """The class, its method, and the arguments that say where the tokenizer is."""
    source, origin = names.resolve(name), load_tokenizer(name).origin
    if name.startswith("builtin:") or origin.assembled:
        loaded = f"load_tokenizer({private.label(name)!r})"
        return "PreTrainedTokenizerFast", "", [f"tokenizer_object={loaded}.copy()"]
    if source.kind == "file":
        return "PreTrainedTokenizerFast", "", [f"tokenizer_file={private.label(name)!r}"]
    # AutoTokenizer rebuilds some tokenizers with other rules; the plain class follows the file.
    published = not rebuilt and origin.file == "tokenizer.json"
    where = [repr(source.location if source.kind == "hub" else name)]
    where += [f"revision={source.revision!r}"] if source.revision else []
    where += [f"subfolder={source.subfolder!r}"] if source.subfolder else []
    return "PreTrainedTokenizerFast" if published else "AutoTokenizer", ".from_pretrained", where


def _written_call(function: str, arguments: list[str], options: dict[str, object]) -> str:
    lines = [*arguments, *(f"{key}={value!r}" for key, value in options.items())]
    return f"{function}(\n" + "".join(f"    {line},\n" for line in lines) + ")"
