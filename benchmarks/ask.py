"""Writing beside transformers' `generate`; the first token on a page; a second word's assembly."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

import torch

import tokviz
from benchmarks.client import Client
from scripts.drive import serving
from tokviz.base.catalog import CHAT_MODEL
from tokviz.features.attention.assembly.word import assemble
from tokviz.models.loading import load_model

GPT2 = "openai-community/gpt2"
TOKENS = 40


def timed(work: Callable[[], object]) -> float:
    """Seconds."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def prompt(number: int) -> str:
    """Prompts that differ from the first token on, so that nothing kept can help."""
    return f"{number} years ago, in a small town by the sea, there lived a"


def ids_of(model: str, number: int) -> torch.Tensor:
    """The ids that `ask` gives the model."""
    loaded = load_model(model)
    return torch.tensor([[*loaded.start_ids, *loaded.tokenizer.encode(prompt(number))]])


def writing(model: str) -> None:
    """Ours also scores the prompt, and keeps the top ten at every step."""
    network, ratios = load_model(model).network, []
    for number in range(2, 8):
        ids = ids_of(model, number)
        plain = partial(network.generate, ids, max_new_tokens=TOKENS, do_sample=False)
        ratios.append(timed(plain) / timed(partial(tokviz.ask, prompt(number), model, TOKENS)))
    print(f"{model}: {median(ratios[1:]):.2f}× generate's tokens a second (target 1)")


def first_token() -> None:
    """From the request for a run to the message that holds the token."""
    network = load_model(CHAT_MODEL).network
    with torch.inference_mode():
        forward = median(timed(partial(network, ids_of(CHAT_MODEL, n))) for n in range(7))
    with serving() as address:
        client, firsts, reruns = Client(address, "ask"), [], []
        for number in range(20, 28):
            firsts.append(client.open(b"data-place=", text=prompt(number), chat=0, length=8))
            reruns.append(client.open(text=prompt(number), chat=0, length=8))
    first, rerun = median(firsts[1:]), median(reruns[1:])
    print(
        f"first token {first:.3f} s, a pass {forward:.3f} s, a rerun {rerun:.3f} s: "
        f"{first / (forward + rerun):.2f}× their sum (target 2)"
    )


def main() -> None:
    """Print each ratio."""
    for model in (GPT2, CHAT_MODEL):
        writing(model)
    first_token()
    first, second = (timed(partial(assemble, w, GPT2)) for w in ("under|standing", "govern|ment"))
    print(f"a second word's assembly: {second / first:.3f}× the first's {first:.1f} s (target 0.1)")


if __name__ == "__main__":
    main()
