"""Two well-known habits of heads, measured on random tokens that are written twice."""

import random
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tokviz.models.fillers import shipped_prose

if TYPE_CHECKING:
    from tokviz.models.loaded import LoadedModel

LENGTH = 24  # random tokens, before they repeat
MARKED_FROM = 2 / 3  # of a head's attention

_SEQUENCES = 3


class Habits(NamedTuple):
    """Shares of attention, as layers by heads."""

    previous_token: np.ndarray  # to the token just before
    induction: np.ndarray  # to the token that followed this one the first time


_measured: WeakKeyDictionary[object, Habits] = WeakKeyDictionary()


def habits_of(model: "LoadedModel") -> Habits:
    """The habits of the heads that read the text. They do not depend on it, so they are kept."""
    from tokviz.models.attention_passes import as_array, layer_weights

    if model.network not in _measured:
        eager, generator = model.shell(eager=True), random.Random(0)
        ordinary = sorted(set(model.tokenizer.encode(shipped_prose())))
        model.require_known(ordinary)
        before, after = model.start_ids, model.end_ids
        length = min(LENGTH, len(ordinary), (model.context - len(before) - len(after)) // 2)
        runs = []
        for _ in range(_SEQUENCES):
            ids = [*before, *2 * generator.sample(ordinary, length), *after]
            weights = as_array(next(iter(layer_weights(eager, ids).values())))
            runs.append(shares(weights, len(before) + length, length))
        _measured[model.network] = Habits(*np.mean(runs, axis=0))
    return _measured[model.network]


def shares(weights: np.ndarray, repeat: int, length: int) -> Habits:
    """The means of a[i, i - 1] and a[i, i - length + 1], over the copy that starts at `repeat`."""
    i = np.arange(repeat + 1, repeat + length)  # at its first token, nothing has repeated yet
    return Habits(weights[..., i, i - 1].mean(-1), weights[..., i, i - length + 1].mean(-1))
