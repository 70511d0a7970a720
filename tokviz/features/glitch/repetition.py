"""Prompts that ask a model to repeat a token, and the model's answers.

Prompts are joined from ids. Typed as text, a suspect could merge with its neighbours or be split,
and the model would never see it.
"""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import torch

from tokviz.base.progress import Progress
from tokviz.features.glitch.attempt import FAILS_BELOW, Attempt
from tokviz.models.batches import predict
from tokviz.models.loaded import LoadedModel
from tokviz.models.rows import Row, mask_id, row_after
from tokviz.tokens import spelling
from tokviz.tokens.tokenizer import Tokenizer

# The token goes in each slot but the last, where the model is to give it.
PROMPTS = {
    "copy": 'Copy: "ing" = "ing"\nCopy: " table" = " table"\nCopy: "{}" = "{}"',
    "list": "Repeat:{},{},{},{},{},{},",
    "run": "The same again:{}{}{}{}{}{}{}",
}

Parts = list[list[int]]

_BATCH = 16
_ANSWER_TOKENS = 4

# Kept while the network is, so that a second look-up does not pay for the controls again.
_asked: WeakKeyDictionary[torch.nn.Module, dict[int, Attempt]] = WeakKeyDictionary()


def ask_to_repeat(model: LoadedModel, ids: Sequence[int], progress: Progress) -> list[Attempt]:
    """Each token's attempt under the prompt that gives it the highest probability."""
    known = _asked.setdefault(model.network, {})
    prompts = {name: between_slots(model.tokenizer, text) for name, text in PROMPTS.items()}
    new = [i for i in ids if i not in known]
    for first in range(0, len(new), _BATCH):
        progress(first / len(new), f"Asking for token {first + 1} of {len(new)}")
        for attempt in _ask(model, prompts, new[first : first + _BATCH]):
            known[attempt.id] = attempt
    return [known[token_id] for token_id in ids]


def between_slots(tokenizer: Tokenizer, prompt: str) -> Parts:
    """The ids around a prompt's slots, as they are in running text.

    Some tokenizers put a space in front of any text. So a part that follows a slot is encoded after
    a stand-in that it does not merge with, whose ids are then dropped.
    """
    first, *others = prompt.split("{}")

    def after_a_token(part: str) -> list[int]:
        for stand_in in "q0ж":
            own, joined = tokenizer.encode_batch([stand_in, stand_in + part])
            if joined[: len(own)] == own:
                return joined[len(own) :]
        return tokenizer.encode(part)

    return [tokenizer.encode(first), *map(after_a_token, others)]


def _ask(model: LoadedModel, prompts: dict[str, Parts], ids: Sequence[int]) -> Iterator[Attempt]:
    chances: dict[int, dict[str, float]] = {i: {} for i in ids}
    for name, parts in prompts.items():
        rows = [_row(model, parts, i, []) for i in ids]
        for i, scored in zip(ids, predict(model, rows), strict=True):
            chances[i][name] = float(scored.log_probs[0, i].exp())
    best = {i: max(prompts, key=chances[i].__getitem__) for i in ids}
    # What the model writes in place of each token that failed, greedily.
    said: dict[int, list[int]] = {i: [] for i in ids if chances[i][best[i]] < FAILS_BELOW}
    for _ in range(1 if model.kind == "masked" else _ANSWER_TOKENS):
        rows = [_row(model, prompts[best[i]], i, answer) for i, answer in said.items()]
        for answer, scored in zip(said.values(), predict(model, rows), strict=True):
            answer.append(int(scored.log_probs[0].argmax()))
    for i in ids:
        instead = _label(model.tokenizer, said[i]) if i in said else None
        yield Attempt(i, model.tokenizer.label(i), chances[i][best[i]], best[i], instead)


def _row(model: LoadedModel, parts: Parts, token_id: int, said: list[int]) -> Row:
    """A row that predicts the answer's next token, after those `said` so far."""
    begun = [*parts[0], *(i for between in parts[1:-1] for i in (token_id, *between))]
    before, ending = [*model.start_ids, *begun], [*parts[-1], *model.end_ids]
    if model.kind == "masked":
        return Row((*before, mask_id(model), *ending), (len(before),))
    if model.kind == "causal":
        row = row_after(model, before, said)
    else:  # an encoder-decoder reads the whole prompt, and has written it up to the answer
        row = row_after(model, [*before, token_id, *ending], [*begun, *said])
    return row._replace(wanted=row.wanted[-1:])


def _label(tokenizer: Tokenizer, answer: list[int]) -> str:
    """An answer as text, up to its first special token: what follows that is another turn."""
    data = b""
    for i in answer:
        data += tokenizer.entry(i).data if tokenizer.has(i) else tokenizer.label(i).encode()
        if i in tokenizer.special_ids:
            break
    return spelling.label(data)
