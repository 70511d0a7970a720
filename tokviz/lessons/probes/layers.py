"""A word's hidden state in every layer."""

from collections.abc import Sequence

import numpy as np
import torch

from tokviz.base.progress import Progress, part, silent
from tokviz.models.loading import load_model

_BATCH = 24  # short sentences


def mean_states(
    model: str, spans: Sequence[tuple[Sequence[int], Sequence[int]]], progress: Progress = silent
) -> np.ndarray:
    """For each sentence's ids and indexes into them, the mean state of those tokens.

    The result is sentences by layers by width, and layer 0 is the embedding.
    """
    loaded = load_model(model, part(progress, 0, 0.3))
    loaded.require_known([token_id for ids, _ in spans for token_id in ids])
    found = []
    for done in range(0, len(spans), _BATCH):
        progress(0.3 + 0.7 * done / len(spans), f"Running {loaded.facts.short}")
        batch = spans[done : done + _BATCH]
        ids, mask = loaded.pad([[*loaded.start_ids, *row, *loaded.end_ids] for row, _ in batch])
        where = torch.zeros_like(ids, dtype=torch.bool)
        where[0, 0] = True  # no prediction is wanted, and a pass must make one
        with torch.inference_mode():
            output = loaded.run(
                where, input_ids=ids, attention_mask=mask, output_hidden_states=True
            )
        # Some models narrow their last layer.
        layers = [h for h in output.hidden_states if h.shape == output.hidden_states[0].shape]
        states = torch.stack(layers, dim=2)
        for row, (_, own) in enumerate(batch):
            found.append(
                states[row, [len(loaded.start_ids) + i for i in own]].mean(0).cpu().numpy()
            )
    return np.stack(found)
