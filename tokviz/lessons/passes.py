"""What the experiments read from a model. Torch is loaded only when one is called."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from tokviz.base import names
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress, part, silent
from tokviz.models.writing import any_model
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenizer import Tokenizer

Ids = Sequence[int]

PATIENCE = 16  # more tokens, for a model that has not finished its answer


def tokenizer_for(model: str) -> tuple[Tokenizer | None, list[str]]:
    """How a model cuts text, if that can be told, with a note if it had to be assumed.

    Only llama.cpp shows its tokens. For another server we look for the tokenizer by name.
    """
    if any_model.takes_ids(model):
        return any_model.tokenizer_of(model), []
    from tokviz.models.writing import servers

    served = servers.find(model)
    likely = [f"ollama:{served.served_as}"] if served.kind == "ollama" else []
    if known := names.known_as(served.served_as):
        likely.append(known.typed)
    for name in likely:
        with suppress(TokvizError):
            note = f"The server does not show its tokens, so they are taken to be those of {name}."
            return load_tokenizer(name), [note]
    return None, []


def answers(
    model: str,
    prompts: Sequence[str],
    read: Callable[[str], str | None],
    room: int,
    progress: Progress = silent,
) -> list[str | None]:
    """The answer that `read` finds in what the model writes after each prompt.

    Where it finds none in `room` tokens, the model may write on. An answer that is still
    unfinished is None, which is neither right nor wrong.
    """
    texts = any_model.continue_all(model, prompts, room, part(progress, 0, 0.8))
    found = [read(text) for text in texts]
    if waiting := [at for at, answer in enumerate(found) if answer is None]:
        again = [prompts[at] for at in waiting]
        longer = any_model.continue_all(model, again, room + PATIENCE, part(progress, 0.8, 1))
        for at, text in zip(waiting, longer, strict=True):
            # A model that adds nothing has ended its answer, as a full stop would.
            found[at] = (read(f"{text}.") or "") if text == texts[at] else read(text)
    return found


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
