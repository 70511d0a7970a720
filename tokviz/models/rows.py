"""The scorer's inputs. A passage is one row for a causal model, one a token or word for others."""

import inspect
from collections.abc import Sequence
from typing import NamedTuple

from tokviz.base.errors import TokvizError
from tokviz.models.loaded import LoadedModel
from tokviz.models.passage import Passage, Placement

Ids = Sequence[int]

_SENTINEL = "<extra_id_0>"  # how the T5 family marks a hidden span, on both sides


class Row(NamedTuple):
    """One input. `wanted` lists the places to read, rising: in `decoder`, if there is one."""

    ids: tuple[int, ...]
    wanted: Sequence[int]  # a range or a tuple, so that a row can be a key
    decoder: tuple[int, ...] = ()
    positions: tuple[int, ...] = ()  # if they are not 0, 1, 2 and so on
    mask: tuple[int, ...] = ()  # if some tokens are hidden

    @property
    def length(self) -> int:
        """The tokens that a pass must read."""
        return len(self.ids) + len(self.decoder)

    @property
    def reach(self) -> int:
        """One more than the row's highest position."""
        return self.positions[-1] + 1 if self.positions else len(self.ids)

    @property
    def opening(self) -> tuple[int, ...]:
        """The ids before the first wanted place, if they can be run apart from the rest."""
        return () if self.positions or self.mask else self.ids[: self.wanted[0]]


def row_after(model: LoadedModel, prompt: Ids, written: Ids = ()) -> Row:
    """A row that predicts each token `written` after a prompt, and one more.

    The prompt holds its own start and end tokens. An encoder-decoder writes in its decoder.
    """
    before = decoder_start(model) if model.kind == "encoder-decoder" else prompt
    wanted = range(len(before) - 1, len(before) + len(written))
    if model.kind == "encoder-decoder":
        return Row(tuple(prompt), wanted, decoder=(*before, *written))
    return Row((*prompt, *written), wanted)


def rows_for(model: LoadedModel, passage: Passage, placement: Placement) -> list[Row]:
    """Rows whose wanted predictions are for each token in order, then for what comes next."""
    ids = passage.ids
    if model.kind == "causal":
        return [_place(model, ids, placement, range(-1, len(ids)))]
    spans = [(word.tokens[0], word.tokens[-1] + 1) for word in passage.words]
    spans.append((len(ids), len(ids) + 1))
    if model.kind == "masked":
        hidden = mask_id(model)
        return [
            _place(model, [*ids[:i], *[hidden] * (end - i), *ids[end:]], placement, range(i, i + 1))
            for start, end in spans
            for i in range(start, end)
        ]
    return [_fill_in(model, ids, start, end, placement) for start, end in spans]


def overhead(model: LoadedModel) -> int:
    """The positions that scoring takes beside the text's own and its offset."""
    blank = 0 if model.kind == "causal" else 1
    return len(model.start_ids) + len(model.end_ids) + blank


def decoder_start(model: LoadedModel) -> list[int]:
    """What an encoder-decoder's decoder reads before its first token."""
    start = getattr(model.network.config, "decoder_start_token_id", None)
    if start is None:
        raise TokvizError(
            f"{model.facts.short} does not say which token its decoder starts from, so its answers "
            "cannot be scored. Choose another model, or set decoder_start_token_id in config.json."
        )
    return [start, *model.start_ids]


def takes_positions(model: LoadedModel) -> bool:
    """Whether the network can be told its tokens' positions."""
    absolute = model.facts.scheme in ("learned", "sinusoidal", "rotary")
    told = "position_ids" in inspect.signature(model.network.forward).parameters
    return absolute and told and model.kind != "encoder-decoder"


def shifted(length: int, stay: int, gap: int) -> list[int]:
    """Each token's position: i for the first `stay` tokens, and i + gap for the rest.

    >>> shifted(4, stay=1, gap=100)
    [0, 101, 102, 103]
    """
    return [i if i < stay else i + gap for i in range(length)]


def _place(model: LoadedModel, body: Sequence[int], placement: Placement, wanted: range) -> Row:
    """Put start tokens, lead and end tokens round a body; `wanted` counts from the body's start."""
    before = [*model.start_ids, *placement.lead]
    ids = (*before, *body, *model.end_ids)
    wanted = range(wanted.start + len(before), wanted.stop + len(before))
    stay, gap = 0 if placement.together else len(model.start_ids), placement.gap
    places = shifted(len(ids), stay, gap)
    # A window counts tokens, not positions, so a gap that reaches past it must be made of tokens.
    windowed = model.facts.window is not None and len(ids) + gap > model.facts.window
    if not gap:
        return Row(ids, wanted)
    if takes_positions(model) and not windowed:
        positions = [model.first_position + place for place in places]
        return Row(ids, wanted, positions=tuple(positions))
    if model.facts.recurrent:
        raise TokvizError(
            f"{model.facts.short} cannot be shifted. It carries a state from each token to the "
            "next, and cannot be told that places were left empty. Put a preamble in front "
            "instead: choose “After a preamble”, or --mode filler."
        )
    # Nothing may attend to the tokens of the gap.
    mask = (1,) * stay + (0,) * gap + (1,) * (len(ids) - stay)
    return Row(
        (*ids[:stay], *ids[:1] * gap, *ids[stay:]), tuple(places[i] for i in wanted), mask=mask
    )


def _fill_in(model: LoadedModel, ids: list[int], start: int, end: int, placement: Placement) -> Row:
    """Hide `ids[start:end]` from the encoder, and have the decoder write them."""
    if (sentinel := _added_id(model, _SENTINEL)) is not None:
        blank, written = [sentinel], [*decoder_start(model), sentinel]
    else:  # BART's way: the decoder writes out the whole input, with the blank filled
        found = _added_id(model, model.tokenizer.config.get("mask_token"), "<mask>")
        blank = [] if found is None else [found]
        written = [*decoder_start(model), *placement.lead, *ids[:start]]
    row = _place(model, [*ids[:start], *blank, *ids[end:]], placement, range(0))
    wanted = range(len(written) - 1, len(written) - 1 + end - start)
    return row._replace(wanted=wanted, decoder=(*written, *ids[start : end - 1]))


def mask_id(model: LoadedModel) -> int:
    """The id that hides a token from a masked model."""
    found = _added_id(model, model.tokenizer.config.get("mask_token"), "[MASK]", "<mask>")
    if found is None:
        raise TokvizError(
            f"The tokenizer of {model.name} has no mask token. Name it as mask_token in "
            "tokenizer_config.json."
        )
    return found


def _added_id(model: LoadedModel, *spellings: str | None) -> int | None:
    ids = {piece: token_id for token_id, piece in model.tokenizer.added.items()}
    return next((ids[piece] for piece in spellings if piece in ids), None)
