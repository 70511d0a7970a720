"""The fast path of a filler sweep: read the filler once, and branch off it at every offset.

A causal model's keys and values for a prefix do not depend on what follows. So the longest filler
is run once and cached. Copies of the text are then packed into one pass, each masked so that it
sees only its own share of the filler, and itself.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from transformers import DynamicCache, DynamicLayer

from tokviz.base.progress import Progress, silent
from tokviz.models.batches import BATCH_TOKENS, Scored, run_pass
from tokviz.models.loaded import LoadedModel
from tokviz.models.passage import Passage, Placement
from tokviz.models.rows import takes_positions
from tokviz.models.scoring import score

# A pass onto an empty cache needs no mask, and its kernel skips the half that is never attended to.
_TRUNK_TOKENS = 1_024


class Branch(NamedTuple):
    """The tokens that follow the first `shared` tokens of the trunk."""

    shared: int
    ids: list[int]


def score_after_leads(
    model: LoadedModel,
    passage: Passage,
    leads: Sequence[tuple[int, ...]],
    progress: Progress = silent,
) -> Iterator[Scored]:
    """The passage after each lead, in order: `score`'s result, sooner if possible."""
    longest = len(model.start_ids) + max(map(len, leads), default=0) + len(passage.ids)
    if not leads or not can_branch(model) or model.stretches_at(longest):
        yield from score(model, passage, [Placement(lead) for lead in leads], progress)
        return
    befores = [[*model.start_ids, *lead] for lead in leads]
    trunk = max(befores, key=len)[:-1]
    # The token before the text predicts its first token, so that one is always in the branch.
    shares = [_common_length(before[:-1], trunk) for before in befores]
    branches = [Branch(n, [*b[n:], *passage.ids]) for n, b in zip(shares, befores, strict=True)]
    total = len(trunk) + sum(len(branch.ids) for branch in branches)
    cache = DynamicCache(config=model.network.config)
    message = f"Running {model.facts.short}"
    for start in range(0, len(trunk), _TRUNK_TOKENS):
        progress(start / total, message)
        _extend(model, cache, trunk[start : start + _TRUNK_TOKENS])
    step = max(1, BATCH_TOKENS // 2 // max(len(branch.ids) for branch in branches))
    for start in range(0, len(branches), step):
        progress(1 - sum(len(branch.ids) for branch in branches[start:]) / total, message)
        yield from _read_packed(model, cache, branches[start : start + step], len(passage.ids) + 1)


def can_branch(model: LoadedModel) -> bool:
    """Whether a mask and position ids alone decide what each token sees.

    They do not with a sliding window, a recurrent layer or a bias by distance.
    """
    network = model.network
    plain = model.facts.window is None and not model.facts.recurrent
    if model.kind != "causal" or not plain or not takes_positions(model):
        return False
    if network.config._attn_implementation != "sdpa" or not network.is_backend_compatible():
        return False
    return all(type(layer) is DynamicLayer for layer in DynamicCache(config=network.config).layers)


def _common_length(ids: list[int], trunk: list[int]) -> int:
    return next((i for i, token_id in enumerate(ids) if token_id != trunk[i]), len(ids))


def _extend(model: LoadedModel, cache: Any, ids: list[int]) -> None:
    seen = cache.get_seq_length()
    with torch.inference_mode():
        model.reader(
            input_ids=model.tensor([ids]),
            attention_mask=model.tensor([[1] * (seen + len(ids))]),
            position_ids=model.tensor([range(seen, seen + len(ids))]) + model.first_position,
            cache=cache,
            use_cache=True,
        )


@torch.inference_mode()
def _read_packed(
    model: LoadedModel, cache: Any, branches: Sequence[Branch], wanted: int
) -> list[Scored]:
    """One pass over several branches, reading the last `wanted` predictions of each."""
    ids = [token_id for branch in branches for token_id in branch.ids]
    places = [(branch, i) for branch in branches for i in range(len(branch.ids))]
    shared = torch.tensor([branch.shared for branch, _ in places])
    sees_trunk = torch.arange(cache.get_seq_length()) < shared[:, None]
    sees_own = torch.block_diag(*(torch.ones(len(b.ids), len(b.ids)).tril() for b in branches))
    scored = run_pass(
        model,
        model.tensor([[i >= len(branch.ids) - wanted for branch, i in places]]),
        [wanted] * len(branches),
        states=True,
        input_ids=model.tensor([ids]),
        attention_mask=model.tensor(torch.cat([sees_trunk, sees_own.bool()], dim=1)[None, None]),
        position_ids=model.tensor([[model.first_position + b.shared + i for b, i in places]]),
        cache=cache,
        use_cache=True,
    )
    cache.crop(-len(ids))
    return scored
