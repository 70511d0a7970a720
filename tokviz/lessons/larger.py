"""The larger models that a lesson offers when its own cannot do the task."""

from collections.abc import Mapping

from tokviz.base import names
from tokviz.models.info import describe

Ladder = Mapping[str, int]  # models with their millions of parameters, smallest first

SMOLLM2: Ladder = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": 135,
    "HuggingFaceTB/SmolLM2-360M-Instruct": 362,
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": 1711,
}
GPT2: Ladder = {"openai-community/gpt2": 124, "openai-community/gpt2-medium": 355}
FLAN_T5: Ladder = {
    "google/flan-t5-small": 77,
    "google/flan-t5-base": 248,
    "google/flan-t5-large": 783,
}
MULTILINGUAL: Ladder = {"FacebookAI/xlm-roberta-base": 278}
OFFERED = frozenset({*SMOLLM2, *GPT2, *FLAN_T5, *MULTILINGUAL})

_STEP = 1.05  # times the parameters, so that no rounding makes a model larger than itself


def next_up(model: str, ladder: Ladder) -> str:
    """The smallest on the ladder that is larger than a model which has just run, or "".

    A server does not tell its model's size, so none can be called larger than that.
    """
    if names.is_served(model):
        return ""
    least = _STEP * describe(model).parameters / 1e6
    return next((name for name, size in ladder.items() if size >= least), "")
