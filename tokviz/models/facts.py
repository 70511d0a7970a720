"""What a loaded model says about itself. Results carry this, so it is free of torch."""

from dataclasses import dataclass
from typing import Any, Literal

from tokviz.base import names
from tokviz.base.errors import LimitError
from tokviz.models.info import Kind

Scheme = Literal["learned", "sinusoidal", "rotary", "relative", "unknown"]


@dataclass(frozen=True)
class ModelFacts:
    """A model's position scheme, context limit and start token."""

    name: str
    kind: Kind
    scheme: Scheme
    context: int  # the most tokens in one input, start and end tokens included
    start: str  # the labels of the tokens put before a text
    start_from: str  # "tokenizer", or the config's "bos_token_id" or "eos_token_id"
    device: str
    context_stated: bool = True

    @property
    def short(self) -> str:
        """The name for a legend or a sentence."""
        return names.short(self.name)

    @property
    def summary(self) -> str:
        """The facts as a sentence or two."""
        assumed = "" if self.context_stated else " (assumed, as the model states none)"
        said = (
            f"{self.short}: {self.kind} model, {self.scheme} positions, "
            f"context limit {self.context:,} tokens{assumed}, on {self.device}."
        )
        if self.start_from == "tokenizer":
            return said
        return (
            f"{said} Its tokenizer adds no start token, so {self.start} (the config's "
            f"{self.start_from}) is put in front, and the first token is scored too."
        )

    def require_fit(self, length: int, subject: str = "The text") -> None:
        """Refuse an input past the context limit, where some models would run on silently."""
        if length > self.context:
            raise LimitError(
                f"{subject} takes {length:,} tokens, special ones included, and the context "
                f"limit of {self.short} is {self.context:,}. Shorten it, or choose a model "
                "with a longer context."
            )


def model_json(model: ModelFacts) -> dict[str, Any]:
    """The keys that every result about one model begins with."""
    return {
        "model": model.name,
        "kind": model.kind,
        "position_scheme": model.scheme,
        "context_limit": model.context,
        "start_token": model.start or None,
        "start_token_from": model.start_from if model.start else None,
    }
