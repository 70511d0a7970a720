"""Training the toy, as a job: torch is loaded only when it runs."""

from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress, silent
from tokviz.features.glitch.toy.recipe import Toy


def train_toy(rare: int = 0, seed: int = 0, progress: Progress = silent) -> Toy:
    """Teach a GRU to count from 0 to 47. Progress carries the run so far."""
    if not 0 <= rare <= 100:
        raise TokvizError(f"Rare ids cannot be in {rare} of 100 batches. Give 0 to 100.")
    progress(0.0, "Starting torch")
    from tokviz.features.glitch.toy.training import train

    return train(rare, seed, progress)
