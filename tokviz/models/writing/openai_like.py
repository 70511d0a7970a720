"""A model behind an API like OpenAI's: vLLM, LM Studio, a reseller, or OpenAI itself."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import zip_longest
from typing import TypeVar

from tokviz.models.writing.connection import Connection, Json, Waiting
from tokviz.models.writing.generation import Ending, ServerError, Steering
from tokviz.models.writing.served import (
    Draft,
    Prompt,
    Received,
    ServedModel,
    count_of,
    wire_messages,
    wire_tools,
)
from tokviz.prompts.request import Request

T = TypeVar("T")

_MOST_FOR_PLAIN_TEXT = 5  # likeliest tokens; OpenAI's older API gives no more
# Fields that some models refuse by name, and that an answer can do without.
_OPTIONAL = (
    "logprobs",
    "temperature",
    "seed",
    "stream_options",
    "max_tokens",
    "chat_template_kwargs",
    "add_generation_prompt",
    "continue_final_message",
)
_STATED_WINDOW = re.compile(r"maximum (?:context|model) length (?:is|of) (\d{1,9})")
_STATED_LENGTH = re.compile(r"(\d{1,9}) (?:input tokens|in the messages)|resulted in (\d{1,9})")


class OpenAILike(ServedModel):
    """It takes text, and gives the likeliest tokens if it cares to."""

    kind = "openai"
    server_title = "a server like OpenAI's"
    window_setting = "Raise the server's window (in vLLM, --max-model-len), or shorten the prompt."

    def __init__(self, name: str, served_as: str, connection: Connection, base: str) -> None:
        super().__init__(name, served_as, connection, base)
        self._refused: set[str] = set()

    @property
    def may_cost(self) -> bool:
        return True  # even one on this machine may be a gateway to a seller

    def _write(self, prompt: Prompt, steering: Steering, draft: Draft) -> Ending:
        path, body = self._asking(prompt)
        if isinstance(prompt, Request):
            likeliest: Json = {"logprobs": True, "top_logprobs": draft.top}
        else:
            likeliest = {"logprobs": min(draft.top, _MOST_FOR_PLAIN_TEXT)}
        body |= {"max_tokens": draft.most, "temperature": draft.temperature}
        body |= {"stream": True, "stream_options": {"include_usage": True}}
        body |= (likeliest if draft.top else {}) | (
            {"seed": draft.seed} if draft.temperature else {}
        )
        ending = self._accepted(body, lambda sent: self._stream(path, sent, draft))
        if "temperature" in self._refused:
            draft.notes.append("This model takes no temperature, so its answers may vary.")
        if draft.top and draft.steps and not any(step.top for step in draft.steps):
            draft.notes.append("This server does not say which tokens were likeliest.")
        return ending

    def receive(self, sent: Request | str, waiting: Waiting = bool) -> Received:
        path, body = self._asking(sent)
        body["max_tokens"] = 1
        with self.connection.untrusted():
            try:
                reply = self._accepted(body, lambda one: self.connection.call(path, one, waiting))
            except ServerError as error:
                if error.trouble != "too_long" and error.status not in (400, 422):
                    raise
                window, length = (p.search(error.words) for p in (_STATED_WINDOW, _STATED_LENGTH))
                return Received(
                    tokens=int(length[1] or length[2]) if length else None,
                    window=int(window[1]) if window else self.window,
                    refusal=error,
                )
            return Received(count_of((reply.get("usage") or {}).get("prompt_tokens")), self.window)

    def _asking(self, prompt: Prompt) -> tuple[str, Json]:
        if isinstance(prompt, Request):
            return f"{self.base}/chat/completions", self._chat(prompt)
        return f"{self.base}/completions", {"model": self.served_as, "prompt": prompt}

    def _chat(self, request: Request) -> Json:
        body = {"model": self.served_as, "messages": wire_messages(request), **wire_tools(request)}
        # These are vLLM's. OpenAI refuses fields that it does not know, so they go only if needed.
        variables = dict(request.variables)
        if "reasoning_effort" in variables:
            body["reasoning_effort"] = variables.pop("reasoning_effort")
        if variables:
            body["chat_template_kwargs"] = variables
        if not request.add_generation_prompt:
            body["add_generation_prompt"] = False
            body["continue_final_message"] = request.continue_final_message
        return body

    def _accepted(self, body: Json, send: Callable[[Json], T]) -> T:
        """Send a body, less the fields that this model refuses. A refusal is not billed."""
        while True:
            refused = set(self._refused)
            sent = {k: v for k, v in body.items() if k.removeprefix("top_") not in refused}
            if "max_tokens" in refused:  # OpenAI's reasoning models know only the newer name
                sent["max_completion_tokens"] = body["max_tokens"]
            try:
                return send(sent)
            except ServerError as error:
                words = error.words.lower()
                named = {field for field in _OPTIONAL if field in sent and field in words}
                if "max_completion_tokens" not in words or "support" not in words:
                    named.discard("max_tokens")
                if error.trouble != "refused" or not named:
                    raise
                self._refused |= named

    def _stream(self, path: str, body: Json, draft: Draft) -> Ending:
        reason = None
        with closing(self.connection.stream(path, body, draft.waiting)) as events:
            for event in events:
                if usage := event.get("usage"):
                    draft.prompt_tokens = count_of(usage.get("prompt_tokens"))
                for choice in (event.get("choices") or ())[:1]:
                    delta = choice.get("delta") or choice.get("message") or {}
                    text = delta.get("content") or delta.get("refusal") or choice.get("text") or ""
                    thought = delta.get("reasoning") or delta.get("reasoning_content") or ""
                    if isinstance(text, list):  # Mistral's parts, of text and of thinking
                        thought = "".join(_joined(part.get("thinking") or ()) for part in text)
                        text = _joined(text)
                    draft.add_text(text, thought, _entries(choice.get("logprobs") or {}))
                    reason = choice.get("finish_reason") or reason
        if reason in (None, "abort", "error"):
            raise self.connection.stopped()
        if reason == "content_filter":
            draft.notes.append("The server's content filter ended this answer.")
        return "length" if reason == "length" else "finished"


def _joined(parts: Sequence[Json]) -> str:
    return "".join(part.get("text") or "" for part in parts)


def _entries(logprobs: Json) -> list[Json]:
    """The tokens of one event. For plain text they come as three lists, and not as one."""
    if "tokens" not in logprobs:
        return logprobs.get("content") or []
    columns = (logprobs.get(key) or () for key in ("tokens", "token_logprobs", "top_logprobs"))
    entries = []
    for token, logprob, top in zip_longest(*columns):
        ranked = sorted((top or {}).items(), key=lambda pair: -pair[1])
        others = [{"token": other, "logprob": value} for other, value in ranked]
        entries.append({"token": token, "logprob": logprob, "top_logprobs": others})
    return entries
