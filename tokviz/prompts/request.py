"""The one shape of a chat request, whatever API or data set it was written for."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tokviz.base.phrases import listed
from tokviz.text.visible import excerpt

Fields = dict[str, Any]
Path = tuple[str | int, ...]  # the keys and indexes that lead to a value of the source

REASONING = ("reasoning_content", "thinking", "reasoning")  # a message's fields for it
REPLY_SCHEMA = "the schema for the reply"  # a reason for being unread


class Unread(NamedTuple):
    """A part of the source that may reach the model, and is not counted. `reason` is a noun."""

    path: Path
    reason: str


class CacheMark(NamedTuple):
    """A place up to which the request asks its seller to cache the prompt.

    It ends a tool, or stands so many `characters` into a message's text; with None, at the end of
    that message. With neither a tool nor a message, it is on the request as a whole. `tool` is -1
    for a mark that comes before all the tools that are counted.
    """

    path: Path  # ends in the mark's own key
    ttl: str = ""  # as written, such as "1h"
    tool: int | None = None
    message: int | None = None
    characters: int | None = None


@dataclass(frozen=True)
class Request:
    """Messages and tools in the shape that chat templates take: that of OpenAI's Chat Completions.

    The first five fields are the arguments of `apply_chat_template`. `origins` and `tool_origins`
    have the place in the source of each message and tool.

    `unread` is what no reader took. A chat template may still print a field that is not known, so
    `unknown` has their values, and `chat.delivery.unread` has the last word.
    """

    messages: list[Fields]
    tools: list[Fields] | None = None
    add_generation_prompt: bool = False
    continue_final_message: bool = False
    variables: Mapping[str, Any] = field(default_factory=dict)
    reply_schema: Fields | None = None
    dialect: str = field(default="", compare=False)
    model: str | None = field(default=None, compare=False)
    reply_limit: int = field(default=0, compare=False)  # the tokens kept for the reply, if stated
    window: int = field(default=0, compare=False)  # its own, if it sets one: Ollama's `num_ctx`
    settings: Mapping[str, Any] = field(default_factory=dict, compare=False)  # they send no text
    # How much the model is asked to think and to write, such as {"reasoning.effort": "high"}.
    effort: Mapping[str, Any] = field(default_factory=dict, compare=False)
    in_batch: bool = field(default=False, compare=False)
    cache_marks: Sequence[CacheMark] = field(default=(), compare=False)
    origins: Sequence[Path] = field(default=(), compare=False)
    tool_origins: Sequence[Path] = field(default=(), compare=False)
    unread: Sequence[Unread] = field(default=(), compare=False)
    unknown: Mapping[Path, Any] = field(default_factory=dict, compare=False)

    @property
    def has_parts(self) -> bool:
        """Whether any message's content is a list."""
        return any(isinstance(message.get("content"), list) for message in self.messages)


def text_of(message: Mapping[str, Any]) -> str:
    """A message's text, whether its content is one or a list of parts.

    >>> text_of({"content": [{"type": "text", "text": "Hi"}, {"type": "image"}]})
    'Hi'
    """
    content = message.get("content")
    if not isinstance(content, list):
        return content or ""
    texts = [part.get("text") if isinstance(part, dict) else part for part in content]
    return "".join(text for text in texts if isinstance(text, str))


def texts_in(value: Any) -> Iterator[str]:
    """Every string in some data, but for its keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)


def is_prose(value: Any) -> bool:
    """Whether a value is a sentence or more, as no name or setting is.

    >>> is_prose("ferry desk"), is_prose("Answer as the ferry desk would.")
    (False, True)
    """
    if not isinstance(value, str):
        return False
    # Not every script has spaces.
    return len(value.split(maxsplit=4)) > 4 or (len(value) >= 20 and not value.isascii())


def objects(value: Any) -> list[Fields]:
    """The objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def function_of(tool: Fields) -> Fields:
    """A tool, or a call of one, without the wrapper that it may have."""
    return dict(tool["function"]) if isinstance(tool.get("function"), dict) else tool


def at(data: Any, path: Path) -> Any:
    """What a path leads to, if anything.

    >>> at([{"role": "user"}], (0, "role")), at([], (0, "role"))
    ('user', None)
    """
    try:
        for key in path:
            data = data[key]
    except (LookupError, TypeError):
        return None
    return data


def written_path(path: Path) -> str:
    """A path as people write it.

    >>> written_path(("messages", 0, "content", 1))
    'messages[0].content[1]'
    """
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")


def left_out(unread: Sequence[Unread], most: int = 3) -> str:
    """What is unread, in words, with the first few paths.

    >>> left_out([Unread(("a", 0), "an image"), Unread(("a", 2), "an image"), Unread(("b",), "c")])
    'an image (a[0], a[2]) and c (b)'
    """
    paths: dict[str, list[str]] = {}
    for one in unread[:most]:
        paths.setdefault(one.reason, []).append(excerpt(written_path(one.path), 80))
    said = [f"{reason} ({', '.join(places)})" for reason, places in paths.items()]
    return listed([*said, f"{len(unread) - most:,} more"] if unread[most:] else said)


def unread_payload(unread: Iterable[Unread]) -> list[dict[str, str]]:
    """The JSON key `unread`, with each value once."""
    return [{"path": written_path(path), "reason": why} for path, why in dict.fromkeys(unread)]


def write_messages(messages: list[Fields], **fields: Any) -> str:
    """Messages as a template's text, one to a line. Fields that are None are left out."""
    lines = ",\n ".join(json.dumps(message, ensure_ascii=False) for message in messages)
    rest = [
        f'"{k}": {json.dumps(v, ensure_ascii=False)}' for k, v in fields.items() if v is not None
    ]
    return f'{{"messages": [{lines}],\n {", ".join(rest)}}}' if rest else f"[{lines}]"
