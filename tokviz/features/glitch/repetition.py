"""Prompts that ask a model to repeat a token, and the model's answers.

Prompts are joined from ids. Typed as text, a suspect could merge with its neighbours or be split,
and the model would never see it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from tokviz.base.progress import Progress
from tokviz.features.glitch.verification import FAILS_BELOW, Attempt
from tokviz.models.loaded import LoadedModel
from tokviz.models.rows import decoder_start, mask_id
from tokviz.tokens import spelling
from tokviz.tokens.tokenizer import Tokenizer

# The token goes in each slot but the last, where the model is to give it.
PROMPTS = {
    "copy": 'Copy: "ing" = "ing"\nCopy: " table" = " table"\nCopy: "{}" = "{}"',
    "list": "Repeat:{},{},{},{},{},{},",
    "run": "The same again:{}{}{}{}{}{}{}",
}

_BATCH = 16
_ANSWER_TOKENS = 4

# Kept while the network is, so that a second look-up does not pay for the controls again.
_asked: WeakKeyDictionary[torch.nn.Module, dict[int, Attempt]] = WeakKeyDictionary()


@dataclass(frozen=True)
class _Prompt:
    """The ids between the slots of one prompt."""

    name: str
    parts: list[list[int]]

    def before_answer(self, token_id: int) -> list[int]:
        ids = list(self.parts[0])
        for between in self.parts[1:-1]:
            ids += [token_id, *between]
        return ids


def ask_to_repeat(model: LoadedModel, ids: Sequence[int], progress: Progress) -> list[Attempt]:
    """Each token's attempt under the prompt that gives it the highest probability."""
    known = _asked.setdefault(model.network, {})
    for attempt in _ask(model, [i for i in ids if i not in known], progress):
        known[attempt.id] = attempt
    return [known[token_id] for token_id in ids]


def _ask(model: LoadedModel, ids: Sequence[int], progress: Progress) -> Iterator[Attempt]:
    prompts = [
        _Prompt(name, model.tokenizer.encode_batch(text.split("{}")))
        for name, text in PROMPTS.items()
    ]
    for first in range(0, len(ids), _BATCH):
        batch = list(ids[first : first + _BATCH])

        def report(first: int = first) -> None:
            progress(first / len(ids), f"Asking for token {first + 1} of {len(ids)}")

        chances = []
        for prompt in prompts:
            report()
            answer = _next(model, prompt, batch, [[] for _ in batch])
            chances.append(answer[range(len(batch)), batch])
        best, which = (values.tolist() for values in torch.stack(chances).max(dim=0))
        said: dict[int, str] = {}
        for index, prompt in enumerate(prompts):
            outcomes = zip(batch, best, which, strict=True)
            if failed := [i for i, p, chosen in outcomes if chosen == index and p < FAILS_BELOW]:
                said |= _answers(model, prompt, failed, report)
        yield from [
            Attempt(i, model.tokenizer.label(i), p, prompts[chosen].name, said.get(i))
            for i, p, chosen in zip(batch, best, which, strict=True)
        ]


def _answers(
    model: LoadedModel, prompt: _Prompt, ids: list[int], report: Callable[[], None]
) -> dict[int, str]:
    """The first few tokens that the model gives in place of each id, decoded greedily."""
    answers: list[list[int]] = [[] for _ in ids]
    for _ in range(1 if model.kind == "masked" else _ANSWER_TOKENS):
        report()
        likeliest = _next(model, prompt, ids, answers).argmax(dim=-1).tolist()
        answers = [[*answer, new] for answer, new in zip(answers, likeliest, strict=True)]
    return {i: _label(model.tokenizer, answer) for i, answer in zip(ids, answers, strict=True)}


def _label(tokenizer: Tokenizer, answer: list[int]) -> str:
    """An answer as text, up to its first special token: what follows that is another turn."""
    data = b""
    for i in answer:
        data += tokenizer.entry(i).data if tokenizer.has(i) else tokenizer.label(i).encode()
        if i in tokenizer.special_ids:
            break
    return spelling.label(data)


@torch.inference_mode()
def _next(model: LoadedModel, prompt: _Prompt, ids: list[int], given: list[list[int]]) -> Tensor:
    """For each id, the probabilities of the answer's next token, after those `given` so far."""
    rows = [[*model.start_ids, *prompt.before_answer(token_id)] for token_id in ids]
    if model.kind == "causal":
        rows = [row + answer for row, answer in zip(rows, given, strict=True)]
        logits = model.logits_at(rows, [[-1]] * len(rows))
    elif model.kind == "masked":
        ending = [mask_id(model), *prompt.parts[-1], *model.end_ids]
        logits = model.logits_at([row + ending for row in rows], [[len(row)] for row in rows])
    else:
        logits = _decode(model, prompt, ids, given)
    return logits.softmax(dim=-1).cpu()


def _decode(model: LoadedModel, prompt: _Prompt, ids: list[int], given: list[list[int]]) -> Tensor:
    """An encoder-decoder reads the whole prompt, and has already written it up to the answer."""
    begun = [prompt.before_answer(token_id) for token_id in ids]
    whole = [
        [*model.start_ids, *row, token_id, *prompt.parts[-1], *model.end_ids]
        for row, token_id in zip(begun, ids, strict=True)
    ]
    inputs, mask = model.pad(whole)
    start = decoder_start(model)
    written = model.tensor([start + row + answer for row, answer in zip(begun, given, strict=True)])
    where = torch.zeros_like(written, dtype=torch.bool)
    where[:, -1] = True
    return model.run(where, input_ids=inputs, attention_mask=mask, decoder_input_ids=written).logits
