"""Run a model's work at once when it is quick, and behind a button that states its time if not."""

from typing import TypeVar

from tokviz.models.info import describe
from tokviz.models.passage import Passage
from tokviz.ui import jobs

T = TypeVar("T")

_SPEED = 6e10  # parameters times tokens a second, on two CPU cores
_AT_ONCE = 2  # seconds


def seconds_for(model: str, tokens: int) -> float:
    """Roughly how long a CPU takes to run so many tokens."""
    return describe(model).parameters * tokens / _SPEED


def scoring_tokens(model: str, passage: Passage, lead: int = 0) -> int:
    """The tokens run to score a passage once: some kinds need a pass for each token or word."""
    passes = {"masked": len(passage.ids), "encoder-decoder": len(passage.words)}
    return (passes.get(describe(model).kind, 0) + 1) * (len(passage.ids) + lead + 1)


def run_timed(work: jobs.Work[T], verb: str, seconds: float, at_once: float = _AT_ONCE) -> T | None:
    """The result, or None until the button is pressed. Work within `at_once` seconds has none."""
    about = f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
    return jobs.run_when_asked(work, f"{verb} (about {about})", ask=seconds > at_once)
