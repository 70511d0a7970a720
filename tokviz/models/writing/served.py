"""A model that a server runs: what every kind of server offers, and an answer as it arrives."""

import json
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from tokviz.base import names
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress, silent
from tokviz.models.facts import NO_LIMIT, ModelFacts
from tokviz.models.writing.connection import Connection, Json, Waiting
from tokviz.models.writing.generation import (
    NO_ID,
    TOP,
    UNSTEERED,
    Choice,
    Ending,
    Generation,
    ServerError,
    Steering,
    Step,
)
from tokviz.prompts.request import Fields, Request, function_of, text_of
from tokviz.tokens import spelling

ServerKind = Literal["llama.cpp", "ollama", "openai"]
Prompt = Sequence[int] | str | Request  # ids, plain text to continue, or a chat

_SHOW_EVERY = 0.08  # seconds between partial results
_MOST_BYTES = 1_024  # of text for each token asked for; no vocabulary has a longer entry


@dataclass(frozen=True)
class Received:
    """What a server says that it gave the model. None is what it will not say."""

    tokens: int | None = None  # how many the model read, or would have had to
    window: int | None = None
    prompt: str | None = None
    uncut: str | None = None  # the prompt before the server made it fit
    pieces: tuple[tuple[int, bytes], ...] | None = None  # each token's id and bytes
    refusal: ServerError | None = None


class Draft:
    """An answer as it arrives, which it passes on to whoever is watching."""

    def __init__(
        self,
        model: "ServedModel",
        most: int,
        temperature: float,
        seed: int,
        top: int,
        progress: Progress,
    ) -> None:
        self.model, self.progress = model, progress
        self.most, self.temperature, self.seed, self.top = most, temperature, seed, top
        self.prompt_ids: tuple[int, ...] = ()
        self.prompt_tokens: int | None = None
        self.steps: list[Step] = []
        self.reasoning = ""
        self.notes: list[str] = []
        self._shown, self._room = 0.0, _MOST_BYTES * (most + 8)

    def so_far(self, ending: Ending = "writing") -> Generation:
        """The record of it."""
        return Generation(
            self.model.facts,
            self.prompt_ids,
            (),
            tuple(self.steps),
            ending,
            prompt_tokens=self.prompt_tokens,
            reasoning=self.reasoning,
            notes=tuple(self.notes),
        )

    def waiting(self) -> None:
        """Let the watcher see all that has come, and cancel."""
        if self.steps:
            self.progress(min(len(self.steps) / self.most, 1), "Writing", self.so_far())
        else:
            self.progress(0, "Waiting for the server")

    def add(self, step: Step) -> None:
        """One more token."""
        self._room -= max(len(step.label), len(step.adds), 1)
        if self._room < 0 or len(self.steps) > 2 * self.most + 8:
            raise self.model.connection.error(
                "garbled", "wrote far more than it was asked for, and was stopped. Check its log."
            )
        self.steps.append(step)
        if due := time.monotonic() - self._shown > _SHOW_EVERY:
            self._shown = time.monotonic()
        done = min(len(self.steps) / self.most, 1)
        self.progress(done, "Writing", self.so_far() if due else None)

    def add_text(self, text: str, thought: str, entries: Sequence[Json]) -> None:
        """What a server without ids sent at once: text, reasoning, and any tokens behind them."""
        data = text.encode(errors="replace")
        self.reasoning += thought.encode(errors="replace").decode()
        pieces = list(map(bytes_of, entries))
        if not entries and (text or thought):
            label = spelling.label(thought.encode(errors="replace") + data)
            self.add(Step(NO_ID, label, None, (), NO_ID, data))
        # The text is what counts. Its tokens may hold markers too, or parts of characters.
        adds = pieces if b"".join(pieces) == data else [b""] * (len(pieces) - 1) + [data]
        for entry, piece, added in zip(entries, pieces, adds, strict=False):
            top = tuple(
                Choice(NO_ID, _label(bytes_of(other)), probability_of(other["logprob"]))
                for other in (entry.get("top_logprobs") or ())[: self.top]
            )
            chance = None if entry.get("logprob") is None else probability_of(entry["logprob"])
            self.add(Step(NO_ID, _label(piece), chance, top, NO_ID, added))


class ServedModel(ABC):
    """One model of a connected server. `name` is all that pages, links and files know of it."""

    kind: ClassVar[ServerKind]
    server_title: ClassVar[str]
    window_setting: ClassVar[str]  # how to raise the window, as a sentence
    takes_ids: ClassVar[bool] = False

    has_chat_template = True
    slots = 4  # calls that are worth making at once

    def __init__(self, name: str, served_as: str, connection: Connection, base: str) -> None:
        self.name, self.served_as = name, served_as
        self.connection, self.base = connection, base
        self.window: int | None = None

    @property
    def facts(self) -> ModelFacts:
        """The little that a server says of its model."""
        context = self.window or NO_LIMIT
        return ModelFacts(
            self.name, "causal", "unknown", context, "", "tokenizer", "", server=self.server_title
        )

    @property
    def may_cost(self) -> bool:
        """Whether someone may charge for a call."""
        return self.connection.has_key and not self.connection.is_local

    @property
    def cannot(self) -> str:
        """What this model cannot show, for a page to say."""
        return (
            f"{names.short(self.name)} runs in {self.server_title}, which takes text and no token "
            "ids. So it cannot show the prompt's tokens, take your own cuts or picks, finish the "
            "last token, or score a text."
        )

    def write(
        self,
        prompt: Prompt,
        max_new_tokens: int,
        temperature: float = 0.0,
        seed: int = 0,
        progress: Progress = silent,
        steering: Steering = UNSTEERED,
        top: int = TOP,
    ) -> Generation:
        """See `any_model.write`."""
        is_text = isinstance(prompt, str | Request) and not (steering.picks or steering.taken_back)
        if not (is_text or self.takes_ids):
            raise TokvizError(f"{self.cannot} Choose a model in llama.cpp, or one of tokviz's own.")
        draft = Draft(self, max_new_tokens, temperature, seed, top, progress)
        with self._keeping(draft), self.connection.untrusted():
            return draft.so_far(self._write(prompt, steering, draft))

    @abstractmethod
    def _write(self, prompt: Prompt, steering: Steering, draft: Draft) -> Ending:
        """Fill the draft, and say why it ends."""

    @abstractmethod
    def receive(self, sent: Request | str, waiting: Waiting = bool) -> Received:
        """Send a prompt, and learn what the model was given. It writes one token at most."""

    @contextmanager
    def _keeping(self, draft: Draft) -> Iterator[None]:
        try:
            yield
        except ServerError as error:
            if draft.steps:
                error.written = draft.so_far()
                draft.waiting()
            raise


def probability_of(logprob: Any) -> float:
    """A probability from its logarithm, which is never above 0.

    >>> probability_of(0), probability_of(-9999.0), probability_of(3), probability_of(None)
    (1.0, 0.0, 1.0, 0.0)
    """
    return 0.0 if logprob is None or math.isnan(logprob) else math.exp(min(logprob, 0))


def bytes_of(entry: Json) -> bytes:
    """A token's bytes, or its text's where they are not given."""
    if isinstance(entry.get("bytes"), list):
        return bytes(entry["bytes"][:_MOST_BYTES])
    data: bytes = (entry.get("token") or "")[:_MOST_BYTES].encode(errors="replace")
    return data


def count_of(value: Any) -> int | None:
    """A number of tokens that a server states, if it can be one."""
    return value if type(value) is int and 0 < value < NO_LIMIT else None


def text_in(value: Any) -> str:
    """A server's text, with no half characters."""
    text: str = value.encode(errors="replace").decode()
    return text


def wire_messages(request: Request, as_openai: bool = True) -> list[Fields]:
    """The messages as an API takes them. Only their text is sent: no image is, nor its address."""
    messages = []
    for message in request.messages:
        sent = message | {"content": text_of(message)}
        parts = [part for part in _parts(message) if part.get("type") == "text"]
        if as_openai and parts[1:]:  # how to join them is then up to the server
            sent["content"] = parts
        if calls := message.get("tool_calls"):
            sent["tool_calls"] = [_call(call, as_openai) for call in calls]
        sent.pop("images", None)
        messages.append(sent)
    return messages


def wire_tools(request: Request) -> Json:
    """The field `tools`, if there are any."""
    tools = [{"type": "function", "function": function_of(tool)} for tool in request.tools or ()]
    return {"tools": tools} if tools else {}


def _parts(message: Fields) -> list[Fields]:
    content = message.get("content")
    return [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []


def _call(call: Fields, as_text: bool) -> Fields:
    function = function_of(call)
    arguments = function.get("arguments", {})
    if as_text and not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False)
    own = {"name": function.get("name", ""), "arguments": arguments}
    return {"type": "function", "function": own} | ({"id": call["id"]} if "id" in call else {})


def _label(data: bytes) -> str:
    # Servers give no text for a control token, such as the one that ends an answer.
    return spelling.label(data) or "⟨special token⟩"
