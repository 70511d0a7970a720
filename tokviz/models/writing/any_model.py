"""Writing with any model, whether it runs in our process or in a server.

Only a model in our process loads torch, and only a served one loads the HTTP client. A server is
waited for in the caller's thread, and our own models write wherever `heavy` work goes.
"""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any

from tokviz.base import names
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Cancelled, Progress, heavy, silent
from tokviz.models.writing import reasoning
from tokviz.models.writing.generation import TOP, UNSTEERED, Generation, Steering
from tokviz.prompts.chat.rendering import chat_ids, own_chat_template
from tokviz.prompts.request import Request
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tokviz.models.writing.llama_cpp import LlamaCpp
    from tokviz.models.writing.served import Prompt, ServedModel

_PROMPT_END = 12  # tokens, enough to hold a tag that opens the model's thinking


def asking(text: str) -> Request:
    """A chat of one message, for the model to answer."""
    return Request([{"role": "user", "content": text}], add_generation_prompt=True)


def write(
    model: str,
    prompt: "Prompt",
    max_new_tokens: int,
    temperature: float = 0.0,
    seed: int = 0,
    progress: Progress = silent,
    steering: Steering = UNSTEERED,
    top: int = TOP,
) -> Generation:
    """Answer ids, continue a text, or reply to a chat. Progress carries the answer so far.

    In a chat, what the model thinks aloud is its `reasoning`, and no part of its `text`.

    `top` is how many of the likeliest tokens are wanted at each place. With 0 a server is faster,
    and gives no probabilities.
    """
    in_chat = steering.framed or isinstance(prompt, Request)

    def tidied(written: Generation) -> Generation:
        if not in_chat:
            return written
        ids = written.prompt_ids[-_PROMPT_END:]
        return reasoning.apart(written, tokenizer_of(model).decode(ids) if ids else None)

    def report(done: float, message: str, partial: Any = None) -> None:
        progress(done, message, partial and tidied(partial))

    asked = (prompt, max_new_tokens, temperature, seed)
    if names.is_served(model):
        return tidied(_served(model).write(*asked, report, steering, top))
    return tidied(heavy(_write_here, model, *asked, steering, progress=report))


def continue_all(
    model: str, prompts: Sequence["Prompt"], most: int, progress: Progress = silent
) -> list[str]:
    """The text that `write` gives greedily for each of many short prompts."""
    if names.is_served(model):
        return _in_threads(_served(model), prompts, most, progress)
    return heavy(_continue_here, model, prompts, most, progress=progress)


def takes_ids(model: str) -> bool:
    """Whether a model can be given other cuts, a pick, or a token that no text would make."""
    return not names.is_served(model) or _served(model).takes_ids


def has_chat_template(model: str) -> bool:
    """Whether a model can be sent a chat."""
    if names.is_served(model):
        return _served(model).has_chat_template
    return own_chat_template(load_tokenizer(model)) is not None


def tokenizer_of(model: str) -> Tokenizer:
    """The tokenizer of a model that takes ids."""
    return with_ids(model).tokenizer if names.is_served(model) else load_tokenizer(model)


def _write_here(
    model: str,
    prompt: "Prompt",
    max_new_tokens: int,
    temperature: float,
    seed: int,
    steering: Steering,
    progress: Progress,
) -> Generation:
    from tokviz.models.writing.loop import generate

    if isinstance(prompt, Request):
        tok = load_tokenizer(model)
        prompt = chat_ids(prompt, tok)
        closing = [i for i, piece in tok.added.items() if piece == tok.config.get("eos_token")]
        steering = steering._replace(framed=True, stop_ids=(*steering.stop_ids, *closing))
    elif isinstance(prompt, str):
        prompt = load_tokenizer(model).encode(prompt)
    return generate(model, prompt, max_new_tokens, temperature, seed, progress, steering)


def _continue_here(
    model: str, prompts: Sequence["Prompt"], most: int, progress: Progress
) -> list[str]:
    from tokviz.models.writing import loop

    plain = [prompt for prompt in prompts if not isinstance(prompt, Request)]
    if len(plain) < len(prompts):
        texts: list[str] = []
        for prompt in prompts:
            progress(len(texts) / len(prompts), "Writing")
            texts.append(write(model, prompt, most).text)
        return texts
    encode = load_tokenizer(model).encode
    ids = [encode(prompt) if isinstance(prompt, str) else prompt for prompt in plain]
    return loop.continue_all(model, ids, most, progress)


def _served(model: str) -> "ServedModel":
    from tokviz.models.writing import servers

    return servers.find(model)


def with_ids(model: str) -> "LlamaCpp":
    """A served model, if it can be given token ids."""
    from tokviz.models.writing.llama_cpp import LlamaCpp

    served = _served(model)
    if not isinstance(served, LlamaCpp):
        raise TokvizError(f"{served.cannot} Choose a model in llama.cpp, or one of tokviz's own.")
    return served


def _in_threads(
    model: "ServedModel", prompts: Sequence["Prompt"], most: int, progress: Progress
) -> list[str]:
    """As many at once as the server takes, so that it can batch them."""
    over = threading.Event()

    def heed(done: float, message: str, partial: Any = None) -> None:
        if over.is_set():
            raise Cancelled

    with ThreadPoolExecutor(model.slots) as pool:
        calls = [pool.submit(write, model.name, one, most, progress=heed, top=0) for one in prompts]
        try:
            pending = set(calls)
            while pending:
                progress(1 - len(pending) / len(calls), "Writing")
                done, pending = wait(pending, timeout=0.25, return_when="FIRST_EXCEPTION")
                for call in done:
                    call.result()  # the first failure ends them all
        finally:
            over.set()
            pool.shutdown(cancel_futures=True)
    return [call.result().text for call in calls]
