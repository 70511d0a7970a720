"""Chat messages as JSON: a list, or an object with `messages` and optional `tools`."""

import json
import re
from dataclasses import dataclass
from typing import Any

from tokviz.base.errors import TokvizError
from tokviz.text.visible import require_encodable

_OPENING = re.compile(r"\s*(?:\[\s*\{\s*[\"']|\{\s*[\"'])")
_ROLE = re.compile(r"[\"']role[\"']\s*:")
_MESSAGES = re.compile(r"[\"']messages[\"']\s*:\s*\[")
_SHAPE = 'Write each as {"role": "user", "content": "…"}.'


@dataclass(frozen=True)
class Conversation:
    """What `apply_chat_template` takes."""

    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]] | None
    add_generation_prompt: bool
    continue_final_message: bool


def looks_like_chat(text: str) -> bool:
    """Whether a template was meant as messages, even if its JSON is broken.

    >>> looks_like_chat('[{"role": "user"'), looks_like_chat('{"role": "cook"} is my job')
    (True, False)
    """
    if not _OPENING.match(text) or not text.rstrip().endswith(("]", "}", '"', ",")):
        return False
    return bool((_ROLE if text.lstrip()[0] == "[" else _MESSAGES).search(text))


def read_conversation(text: str) -> Conversation:
    """Read and check messages.

    The prompt ends where the model takes over: in a new assistant turn, or inside the last
    message if that is the assistant's. An `add_generation_prompt` field overrides this.
    """
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise TokvizError(
            f"The chat messages are not valid JSON at line {error.lineno}, column {error.colno} "
            f"({error.msg}). Correct it there."
        ) from None
    except (RecursionError, ValueError):
        raise TokvizError(f"The chat messages are too deep or too large. {_SHAPE}") from None
    require_encodable(json.dumps(data, ensure_ascii=False))
    fields = data if isinstance(data, dict) else {"messages": data}
    messages, tools = fields.get("messages"), fields.get("tools")
    if not isinstance(messages, list) or not messages:
        raise TokvizError(f"There is no list of chat messages. {_SHAPE}")
    for number, message in enumerate(messages, 1):
        _check_message(number, message)
    if tools is not None and not (
        isinstance(tools, list) and all(isinstance(tool, dict) for tool in tools)
    ):
        raise TokvizError(
            "The field 'tools' is not a list of objects. Give a JSON schema for each."
        )
    last = messages[-1]
    begun = last["role"] == "assistant" and isinstance(last.get("content"), str)
    chosen = fields.get("add_generation_prompt")
    if chosen is None:
        return Conversation(messages, tools, not begun, begun)
    if not isinstance(chosen, bool):
        raise TokvizError("The field 'add_generation_prompt' is not true or false. Set it to one.")
    return Conversation(messages, tools, chosen, False)


def write_conversation(messages: list[dict[str, Any]], **fields: Any) -> str:
    """Messages as a template's text, one to a line. Fields that are None are left out."""
    lines = ",\n ".join(json.dumps(message, ensure_ascii=False) for message in messages)
    rest = [
        f'"{k}": {json.dumps(v, ensure_ascii=False)}' for k, v in fields.items() if v is not None
    ]
    return f'{{"messages": [{lines}],\n {", ".join(rest)}}}' if rest else f"[{lines}]"


def _check_message(number: int, message: Any) -> None:
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        raise TokvizError(f"Message {number} has no 'role'. {_SHAPE}")
    if not isinstance(message.get("content"), str | list) and not message.get("tool_calls"):
        raise TokvizError(f"Message {number} has no 'content'. {_SHAPE}")
