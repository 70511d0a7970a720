"""What the experiments read from a model, as arrays. Torch is loaded only when one is called."""

from collections.abc import Sequence

import numpy as np

from tokviz.base.progress import Progress, part, silent

Ids = Sequence[int]


def score_sequences(
    model: str, asked: Sequence[tuple[Ids, Ids]], progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray]:
    """For each lead and body, under a causal model: the body's log-probability after the lead,
    and the probability of every token after the body."""
    from tokviz.models.batches import predict
    from tokviz.models.loading import load_model, room_for
    from tokviz.models.rows import row_after

    loaded = load_model(model, part(progress, 0, 0.2))
    rows = [row_after(loaded, [*loaded.start_ids, *lead], body) for lead, body in asked]
    written, following = [], []
    with room_for(loaded, 3 * 4 * loaded.tokenizer.size * len(rows), "Scoring the ids"):
        for (_, body), one in zip(
            asked, predict(loaded, rows, part(progress, 0.2, 1)), strict=True
        ):
            written.append(-float(one.losses(body).sum()))
            following.append(one.log_probs[-1].exp().cpu().numpy())
    return np.array(written), np.stack(following)


def mean_states(
    model: str, spans: Sequence[tuple[Ids, Ids]], progress: Progress = silent
) -> np.ndarray:
    """For each sentence's ids and indexes into them, the mean state of those tokens.

    The result is sentences by layers by width, and layer 0 is the embedding.
    """
    from tokviz.models.batches import hidden_states
    from tokviz.models.loading import load_model
    from tokviz.models.rows import Row

    loaded = load_model(model, part(progress, 0, 0.3))
    start, end = loaded.start_ids, loaded.end_ids
    rows = [Row((*start, *ids, *end), tuple(len(start) + i for i in own)) for ids, own in spans]
    states = hidden_states(loaded, rows, part(progress, 0.3, 1))
    return np.stack([one.mean(0).cpu().numpy() for one in states])
