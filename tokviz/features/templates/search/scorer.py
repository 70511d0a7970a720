"""The log-probability of whole answers after prompts. Nothing is generated or sampled.

Three things make it fast: prompts of like length share a batch, the output layer runs only where
an answer's token is predicted, and a long opening that many prompts share is run once.
"""

import copy
import inspect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from rapidfuzz.distance import Prefix
from torch import Tensor

from tokviz.base.progress import Progress, silent
from tokviz.models.loaded import LoadedModel

Ids = Sequence[int]

BATCH_TOKENS = 512  # about a second of a small model on a CPU, so work can be left promptly
_OPENING = 16  # tokens that prompts must share to be run on from one cached opening
_WORTH_CACHING = 256  # tokens that this must save, to make up for smaller batches


class Pass(NamedTuple):
    """A prompt and the start of an answer. It predicts each token of `lead`, and one more."""

    prompt: tuple[int, ...]
    lead: tuple[int, ...] = ()


def score_answers(
    model: LoadedModel,
    prompts: Sequence[Ids],
    answers: Sequence[Sequence[Ids]],
    progress: Progress = silent,
) -> list[list[float]]:
    """For each prompt, the summed log-probability of the tokens of each of its answers."""
    readers: dict[Pass, list[tuple[int, int]]] = defaultdict(list)
    for row, (prompt, options) in enumerate(zip(prompts, answers, strict=True)):
        leads = sorted((tuple(ids[:-1]) for ids in options), key=len, reverse=True)
        for column, ids in enumerate(options):
            # A pass for a longer answer also scores every answer that branches off it at its end.
            lead = next(lead for lead in leads if lead[: len(ids) - 1] == tuple(ids[:-1]))
            readers[Pass(tuple(prompt), lead)].append((row, column))
    model.require_known([max(ids) for options in answers for ids in options])
    scores = [[0.0] * len(options) for options in answers]
    for done, log_probs in predict(model, list(readers), progress):
        for row, column in readers[done]:
            ids = list(answers[row][column])
            scores[row][column] = float(log_probs[range(len(ids)), ids].sum())
    return scores


def predict(
    model: LoadedModel, passes: Sequence[Pass], progress: Progress = silent
) -> Iterator[tuple[Pass, Tensor]]:
    """Each pass with its log-probabilities, `len(lead) + 1` by vocabulary, in no set order."""
    model.require_known([max(one.prompt) for one in passes])
    done = 0
    for shared, group in _groups(model, passes):
        cache = _opening(model, group[0].prompt[:shared]) if shared else None
        for batch in _batches(group, shared if cache else 0):
            progress(done / len(passes), f"Running {model.facts.short}")
            with torch.inference_mode():
                if model.kind == "causal":
                    logits = _continue(model, batch, cache)
                else:
                    logits = _decode(model, batch)
                rows = logits.log_softmax(-1).cpu().split([len(one.lead) + 1 for one in batch])
            yield from zip(batch, rows, strict=True)
            done += len(batch)


def _groups(model: LoadedModel, passes: Sequence[Pass]) -> Iterator[tuple[int, list[Pass]]]:
    """Passes that share a long opening, with its length; then all the others, with 0."""
    alike: dict[tuple[int, ...], list[Pass]] = defaultdict(list)
    for one in passes:
        alike[one.prompt[:-1][:_OPENING]].append(one)
    others = []
    for group in alike.values():
        openings = [one.prompt[:-1] for one in group]
        shared = Prefix.similarity(min(openings), max(openings))
        if model.kind == "causal" and shared * (len(group) - 1) >= _WORTH_CACHING:
            yield shared, group
        else:
            others += group
    if others:
        yield 0, others


def _batches(passes: Sequence[Pass], cached: int) -> Iterator[list[Pass]]:
    batch: list[Pass] = []
    for one in sorted(passes, key=lambda one: len(one.prompt) + len(one.lead)):
        # A cached token costs no work, but each row of a batch holds its own copy.
        width = len(one.prompt) + len(one.lead) - cached + cached // 8
        if batch and width * (len(batch) + 1) > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(one)
    yield batch


def _opening(model: LoadedModel, ids: Ids) -> Any:
    """The keys and values of an opening, or None for a model whose memory is of another sort."""
    if "cache" not in inspect.signature(model.network.forward).parameters:
        return None
    inputs, mask = model.pad([ids])
    with torch.inference_mode():
        where = _where(mask, [(0, 1)])
        output = model.run(where, input_ids=inputs, attention_mask=mask, use_cache=True)
    cache = next((value for value in output.values() if hasattr(value, "layers")), None)
    layers = {type(layer).__name__ for layer in getattr(cache, "layers", ())}
    return cache if layers == {"DynamicLayer"} else None


def _continue(model: LoadedModel, batch: Sequence[Pass], cache: Any) -> Tensor:
    cached = cache.get_seq_length() if cache else 0
    ids, mask = model.pad([one.prompt + one.lead for one in batch])
    where = _where(mask, [(len(one.prompt) - 1, len(one.lead) + 1) for one in batch])
    inputs: dict[str, Any] = {"input_ids": ids[:, cached:], "attention_mask": mask}
    if cache:
        cache = copy.deepcopy(cache)
        cache.batch_repeat_interleave(len(batch))
        inputs |= {"cache": cache, "use_cache": True}
    return model.run(where[:, cached:], **inputs).logits


def _decode(model: LoadedModel, batch: Sequence[Pass]) -> Tensor:
    start = (model.network.config.decoder_start_token_id, *model.start_ids)
    ids, mask = model.pad([one.prompt for one in batch])
    leads, lead_mask = model.pad([start + one.lead for one in batch])
    where = _where(lead_mask, [(len(start) - 1, len(one.lead) + 1) for one in batch])
    return model.run(
        where,
        input_ids=ids,
        attention_mask=mask,
        decoder_input_ids=leads,
        decoder_attention_mask=lead_mask,
    ).logits


def _where(mask: Tensor, stretches: Sequence[tuple[int, int]]) -> Tensor:
    where = torch.zeros_like(mask, dtype=torch.bool)
    for row, (start, length) in enumerate(stretches):
        where[row, start : start + length] = True
    return where
