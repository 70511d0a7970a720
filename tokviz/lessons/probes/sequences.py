"""Score ids that no text would give: another split of a word, or another tokenizer's numbers."""

from collections.abc import Sequence

import numpy as np

from tokviz.base.progress import Progress, part, silent
from tokviz.features.templates.search.scorer import Pass, predict
from tokviz.models.loading import load_model, room_for


def score_sequences(
    model: str, asked: Sequence[tuple[Sequence[int], Sequence[int]]], progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray]:
    """For each lead and body, under a causal model: the body's log-probability after the lead,
    and the probability of every token after the body."""
    loaded = load_model(model, part(progress, 0, 0.2))
    passes = [Pass((*loaded.start_ids, *lead), tuple(body)) for lead, body in asked]
    loaded.require_known([token_id for one in passes for token_id in one.lead])
    width = loaded.network.get_input_embeddings().weight.shape[0]
    written, following = {}, {}
    with room_for(loaded, 3 * 4 * width * len(passes), "Scoring the ids"):
        for one, log_probs in predict(loaded, list(dict.fromkeys(passes)), part(progress, 0.2, 1)):
            written[one] = float(log_probs[range(len(one.lead)), list(one.lead)].sum())
            following[one] = log_probs[-1].exp().numpy()
    return np.array([written[one] for one in passes]), np.stack([following[one] for one in passes])
