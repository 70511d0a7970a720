"""A model in memory. It is shared, so nothing may change it: hooks go on a `shell`."""

import copy
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from tokviz.base.errors import TokvizError
from tokviz.models.facts import ModelFacts
from tokviz.models.info import Kind, ModelInfo
from tokviz.tokens.tokenizer import Tokenizer

# Each thread sees its own value, so one permanent hook serves every caller.
_wanted: ContextVar[Tensor | None] = ContextVar("wanted", default=None)


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """A transformers network in float32 and evaluation mode, with its tokenizer."""

    network: Any
    tokenizer: Tokenizer
    info: ModelInfo
    facts: ModelFacts
    start_ids: tuple[int, ...]  # for a causal model, never empty
    end_ids: tuple[int, ...]  # for a causal model, always empty
    first_position: int  # the position id of an input's first token: 2 for RoBERTa

    @property
    def name(self) -> str:
        """The name that the model was asked for by."""
        return self.facts.name

    @property
    def kind(self) -> Kind:
        """Causal, masked, encoder-decoder or token-classification."""
        return self.facts.kind

    @property
    def context(self) -> int:
        """The most tokens in one input, start and end tokens included."""
        return self.facts.context

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.network.device

    @property
    def reader(self) -> Any:
        """The layers that read the text, with no output layer."""
        network = self.network
        return network.get_encoder() if self.kind == "encoder-decoder" else network.base_model

    @property
    def state_bytes(self) -> int:
        """What one token's hidden states take, over all layers."""
        config = self.network.config.get_text_config()
        return 4 * (config.num_hidden_layers + 1) * config.hidden_size

    def stretches_at(self, length: int) -> bool:
        """Whether an input this long makes the model stretch all its positions (LongRoPE)."""
        return self.facts.stretch is not None and length > self.facts.stretch

    def tensor(self, values: Any) -> Tensor:
        """Ids, positions or a mask, on the model's device."""
        return torch.as_tensor(values, device=self.device)

    def pad(self, rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Rows of ids padded on the right, which moves no position, and their attention mask."""
        width = max(map(len, rows))
        self.facts.require_fit(width)
        stated = getattr(self.network.config.get_text_config(), "pad_token_id", None)
        filling = stated if isinstance(stated, int) and self.tokenizer.has(stated) else 0
        ids = [[*row, *[filling] * (width - len(row))] for row in rows]
        mask = [[1] * len(row) + [0] * (width - len(row)) for row in rows]
        return self.tensor(ids), self.tensor(mask)

    def run(self, where: Tensor, **inputs: Any) -> Any:
        """The network's output, with `logits` only at the positions where `where` is true.

        `where` is batch by length (the decoder's length, if there is one). The logits come as
        one row for each such position, in reading order. The output layer is a third of a small
        model's work, and is not run for the rest.
        """
        if "attention_mask" not in inputs:
            # Without a mask, transformers reads a gap in the positions as a second document.
            raise ValueError("run needs an attention_mask")
        if self.kind in ("causal", "encoder-decoder"):
            inputs.setdefault("use_cache", False)
        token = _wanted.set(where)
        try:
            output = self.network(**inputs)
            narrowed = _wanted.get() is None
        finally:
            _wanted.reset(token)
        output.logits = output.logits[0] if narrowed else output.logits[where]
        return output

    def require_known(self, ids: Sequence[int]) -> None:
        """Refuse an id that the tokenizer has and the model's embedding table lacks."""
        rows = self.network.get_input_embeddings().weight.shape[0]
        if ids and max(ids) >= rows:
            raise TokvizError(
                f"The text holds id {max(ids):,}, and {self.facts.short} has only {rows:,} "
                "embedding rows. Save the model with its own tokenizer, or resize its embeddings."
            )

    def shell(self, eager: bool = False) -> "LoadedModel":
        """The same weights in new modules, which the caller may hook without touching anyone.

        `eager=True` picks the attention kernel that can return its weights.
        """
        tensors = chain(self.network.parameters(), self.network.buffers())
        network = copy.deepcopy(self.network, {id(tensor): tensor for tensor in tensors})
        if eager:
            for module in network.modules():
                if hasattr(getattr(module, "config", None), "_attn_implementation"):
                    module.config._attn_implementation = "eager"
        return replace(self, network=network)


def narrow_to_wanted(module: torch.nn.Module, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """The output layer's hook: pass on only the positions that `run` asked for."""
    where = _wanted.get()
    if where is None or not arguments or arguments[0].shape[:2] != where.shape:
        return None
    _wanted.set(None)
    return (arguments[0][where][None], *arguments[1:])
