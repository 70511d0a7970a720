"""Let a model write, a token at a time. Torch is loaded only when it does."""

from collections.abc import Sequence

from tokviz.base.progress import Progress, part, silent
from tokviz.models.generation import UNSTEERED, Generation, Steering


def generate(
    model: str,
    prompt_ids: Sequence[int],
    max_new_tokens: int,
    temperature: float = 0.0,
    seed: int = 0,
    progress: Progress = silent,
    steering: Steering = UNSTEERED,
) -> Generation:
    """Answer a prompt, greedily at temperature 0. Progress carries the answer so far."""
    from tokviz.models import generating_loop
    from tokviz.models.loading import load_model

    loaded = load_model(model, part(progress, 0, 0))
    ids = tuple(prompt_ids)
    if not steering.framed:
        ids = (*loaded.start_ids, *ids, *loaded.end_ids)
    return generating_loop.write(loaded, ids, max_new_tokens, temperature, seed, steering, progress)


def continue_all(
    model: str, prompts: Sequence[Sequence[int]], max_new_tokens: int, progress: Progress = silent
) -> list[str]:
    """The text that `generate` gives greedily for each of many short prompts, in batches."""
    from tokviz.models import generating_loop
    from tokviz.models.loading import load_model

    loaded = load_model(model, part(progress, 0, 0))
    loaded.info.require(("causal", "encoder-decoder"), "Writing")
    framed = [(*loaded.start_ids, *ids, *loaded.end_ids) for ids in prompts]
    return generating_loop.write_all(loaded, framed, max_new_tokens, progress)
