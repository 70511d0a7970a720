"""The state of a word's last piece at every layer, and how near two such states are."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tokviz.base.progress import Progress, silent
from tokviz.features.attention.assembly.cuts import CONTEXT

if TYPE_CHECKING:
    from tokviz.models.loaded import LoadedModel


def last_states(
    model: "LoadedModel", words: Sequence[Sequence[int]], progress: Progress = silent
) -> np.ndarray:
    """Layers by words by width, with each word in the same context. Layer 0 is the embeddings."""
    from tokviz.models.batches import hidden_states
    from tokviz.models.loading import room_for
    from tokviz.models.rows import Row

    before = (*model.start_ids, *model.tokenizer.encode(CONTEXT))
    rows = [Row((*before, *ids, *model.end_ids), (len(before) + len(ids) - 1,)) for ids in words]
    with room_for(model, 3 * len(rows) * model.state_bytes, "Word assembly"):
        states = [row[0].cpu().numpy() for row in hidden_states(model, rows, progress)]
        return np.stack(states, axis=1)


def centre_of(states: np.ndarray) -> np.ndarray:
    """What the words have in common at each layer: their context, their position, being split."""
    return states.mean(axis=1, keepdims=True)


def directions(states: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """(state - centre) / |state - centre|: what is left is the word's own."""
    centred = states - centre
    return centred / np.linalg.norm(centred, axis=-1, keepdims=True).clip(min=1e-12)


def cosines(split: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The dot product of every pair of directions: layers by split words by whole words."""
    return split @ whole.transpose(0, 2, 1)
