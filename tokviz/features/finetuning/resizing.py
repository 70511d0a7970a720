"""Make room for new tokens in a private copy, and fill their rows."""

from collections.abc import Sequence

import torch
from torch import Tensor

from tokviz.models.loaded import LoadedModel


def matrices(model: LoadedModel) -> list[Tensor]:
    """The input embeddings and then, unless they are the same matrix, the output embeddings."""
    inputs = model.network.get_input_embeddings().weight
    outputs = model.network.get_output_embeddings().weight
    return [inputs] if inputs is outputs else [inputs, outputs]


def add_rows(
    model: LoadedModel, terms: Sequence[Sequence[int]], start: str, seed: int
) -> list[int]:
    """Give each term, listed by its pieces, the tokenizer's next id. `start` is one of `STARTS`.

    A matrix that is padded past its tokenizer has spare rows already, and does not grow.
    """
    size = model.tokenizer.size
    ids = list(range(size, size + len(terms)))
    known = min(size, len(matrices(model)[0]))
    if ids[-1] >= len(matrices(model)[0]):
        model.network.resize_token_embeddings(ids[-1] + 1, mean_resizing=False)
    generator = torch.Generator().manual_seed(seed)
    spread = getattr(model.network.config, "initializer_range", 0.02)
    bias = getattr(model.network.get_output_embeddings(), "bias", None)
    with torch.no_grad():
        for values in [*matrices(model), *([] if bias is None else [bias])]:
            for token_id, pieces in zip(ids, terms, strict=True):
                if start == "random":
                    values[token_id] = spread * torch.randn(values.shape[1:], generator=generator)
                else:
                    values[token_id] = values[slice(known) if start == "mean" else [*pieces]].mean(
                        0
                    )
    return ids
