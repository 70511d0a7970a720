"""An estimate for OpenAI's chat models, by the rule in its cookbook ("How to count tokens").

A message takes 3 tokens beside its role, content and name, and a name 1 more. The reply opens with
3. A tool takes a few beside its name, its description and its top-level parameters. The real
markers are not published, so the prompt is written here with stand-ins, one for each such token.

The rule stops there. So that nothing goes uncounted, nested schemas are counted as the top level
is, and tool calls, reasoning and a schema for the reply as their text.
"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from tokviz.prompts.chat.wrapped import Wrapped
from tokviz.prompts.dialects import MESSAGES, OPENAI
from tokviz.prompts.request import REASONING, Request, at, function_of, text_of
from tokviz.text.visible import require_encodable
from tokviz.tokens.tokenizer import Span, Tokenizer, library_errors

START, NAME, TEXT, END, TOOL = STAND_INS = ("⟨start⟩", "⟨name⟩", "⟨text⟩", "⟨end⟩", "⟨tool⟩")

_PER_TOOL = {"o200k_base": 7, "cl100k_base": 10}
_PER_PARAMETER_LIST = _PER_PARAMETER = _PER_CHOICE = 3
_AFTER_TOOLS = 12
_NAMED_SCHEMAS = ("properties", "$defs", "definitions", "defs")
_INNER_SCHEMAS = ("items", "prefixItems", "anyOf", "oneOf", "allOf", "additionalProperties")
_STAND_IN = re.compile(f"({'|'.join(STAND_INS)})")


def has_rule(tok: Tokenizer) -> bool:
    """Whether a tokenizer is the encoding of an OpenAI chat model."""
    return _encoding_name(tok) in _PER_TOOL


def render(request: Request, tok: Tokenizer) -> str:
    """A text that `framed(tok)` cuts into as many tokens as the rule gives."""
    per_tool = _PER_TOOL[_encoding_name(tok)]
    pieces = [_tool(function_of(tool), per_tool) for tool in request.tools or ()]
    if pieces:
        pieces.append(TOOL * _AFTER_TOOLS)
    if request.reply_schema:
        pieces.append(f"{TOOL}{compact(request.reply_schema)}{TOOL}")
    # Chat Completions has no field for reasoning. The other APIs send it back to the model.
    reasoning = () if request.dialect in (MESSAGES, OPENAI, "") else REASONING
    for message in request.messages:
        thought = next((f"{message[key]}\n" for key in reasoning if message.get(key)), "")
        name = f"{NAME}{message['name']}" if message.get("name") else ""
        calls = "".join(map(_call, message.get("tool_calls") or ()))
        text = f"{thought}{text_of(message)}{calls}"
        pieces.append(f"{START}{message['role']}{name}{TEXT}{text}{END}")
    if request.add_generation_prompt or request.continue_final_message:
        pieces.append(f"{START}assistant{TEXT}")  # its API never continues a message
    return "".join(pieces)


def limits_of(request: Request) -> Iterator[str]:
    """That the count is an estimate, and what the rule does not cover."""
    yield (
        "This count is an estimate: OpenAI does not publish its chat template, so messages are "
        "counted by its published rule. Marks such as ⟨start⟩ stand for its own tokens."
    )
    schemas = [function_of(tool).get("parameters") for tool in request.tools or ()]
    if any(map(_is_nested, schemas)):
        yield "The rule does not cover nested schemas. They are counted as its top level is."
    if request.reply_schema:
        yield "The rule does not cover the schema for the reply. It is counted as compact JSON."
    if any(message.get("tool_calls") for message in request.messages):
        yield "The rule does not cover tool calls. Their names and arguments are counted as text."


def compact(value: Any) -> str:
    """Some data as the estimate writes it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


class Framed(Wrapped):
    """An encoding with an id for each stand-in. A typed special token is text, as in the API."""

    def __init__(self, inner: Tokenizer) -> None:
        super().__init__(inner)
        self._ids = {text: inner.size + number for number, text in enumerate(STAND_INS)}
        self.added = {token_id: text for text, token_id in self._ids.items()}
        self.special_ids = frozenset(self.added)
        self._encode = inner.encoding.encode_ordinary  # type: ignore[attr-defined]

    @property
    def size(self) -> int:
        return self.inner.size + len(STAND_INS)

    def encode_one(self, text: str) -> list[int]:
        require_encodable(text)
        ids: list[int] = []
        with library_errors(self.name):
            for piece in filter(None, _STAND_IN.split(text)):
                ids += [self._ids[piece]] if piece in self._ids else self._encode(piece)
        return ids

    def encode_spans(self, text: str) -> tuple[list[int], list[Span]]:
        raise NotImplementedError("no byte is lost, so `locate` counts bytes instead")

    def decode_known(self, ids: Sequence[int]) -> str:
        return "".join(
            "".join(map(self.added.__getitem__, run)) if ours else self.inner.decode([*run])
            for ours, run in groupby(ids, self.added.__contains__)
        )


@lru_cache(maxsize=8)
def framed(tok: Tokenizer) -> Tokenizer:
    """The tokenizer for what `render` writes."""
    return Framed(tok)


def _encoding_name(tok: Tokenizer) -> str:
    return str(getattr(getattr(tok, "encoding", None), "name", ""))


def _tool(function: dict[str, Any], per_tool: int) -> str:
    text = f"{TOOL * per_tool}{function.get('name', '')}:{_description(function)}"
    schema = function.get("parameters")
    if isinstance(schema, dict):
        return text + _keywords(schema, ("type",))
    return f"{text}{TOOL}{compact(schema)}" if schema else text


def _parameter(name: str, schema: Any) -> str:
    if not isinstance(schema, dict):
        return f"{TOOL * _PER_PARAMETER}{name}:{schema}"
    line = f"{name}:{schema.get('type', '')}:{_description(schema)}"
    choices = schema.get("enum")
    if not (isinstance(choices, list) and choices):
        return TOOL * _PER_PARAMETER + line + _keywords(schema, ("type", "description"))
    # The first choice costs nothing extra, so it shares the parameter's own tokens.
    text = TOOL * (_PER_PARAMETER - 1) + line + TOOL + (TOOL * _PER_CHOICE).join(map(str, choices))
    return text + _keywords(schema, ("type", "description", "enum"))


def _keywords(schema: dict[str, Any], done: Sequence[str]) -> str:
    """The rest of a schema. What a `$ref` points to is counted once, under `$defs`."""
    text = ""
    for key, value in schema.items():
        if key in (*done, "required") or isinstance(value, bool) or value in (None, [], {}):
            continue  # the rule's own few tokens cover these
        if key in _NAMED_SCHEMAS and isinstance(value, dict):
            text += TOOL * _PER_PARAMETER_LIST + "".join(map(_parameter, value, value.values()))
        elif key in _INNER_SCHEMAS:
            inner = value if isinstance(value, list) else [value]
            text += "".join(_parameter("", one) for one in inner)
        else:
            text += f"{TOOL}{key}:{value if isinstance(value, str) else compact(value)}"
    return text


def _is_nested(schema: Any) -> bool:
    properties = at(schema, ("properties",))
    inner = properties.values() if isinstance(properties, dict) else ()
    return any(at(one, (key,)) for one in inner for key in ("$ref", "properties", *_INNER_SCHEMAS))


def _description(schema: dict[str, Any]) -> str:
    return str(schema.get("description") or "").removesuffix(".")


def _call(call: dict[str, Any]) -> str:
    function = function_of(call)
    arguments = function.get("arguments", "")
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, default=str)
    return f"{TOOL}{function.get('name', '')}{TOOL}{arguments}"
