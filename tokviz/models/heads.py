"""How attention heads are named. No torch here."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from tokviz.base.errors import TokvizError

Part = Literal["self", "encoder", "decoder", "cross"]  # "self" is for a model with one stack
HeadCounts = Mapping[Part, tuple[int, int]]  # layers and heads, in the order that the parts run


class Head(NamedTuple):
    """One head. Both numbers count from 0."""

    layer: int
    head: int

    def __str__(self) -> str:
        return f"layer {self.layer}, head {self.head}"

    def require_in(self, shape: Sequence[int]) -> None:
        """Refuse a head that is not among `shape`'s layers and heads."""
        for name, number, count in zip(("layer", "head"), self, shape, strict=False):
            if not 0 <= number < count:
                raise TokvizError(f"There is no {name} {number}. Choose from 0 to {count - 1}.")
