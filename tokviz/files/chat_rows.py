"""Rows that hold a conversation: `messages`, ShareGPT, or a prompt and its completion."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from tokviz.files.columns import key
from tokviz.files.reading import Ambiguous

Values = Mapping[str, Any]

_SHAREGPT_ROLES = {
    **dict.fromkeys(("gpt", "chatgpt", "bard", "bing", "model", "function_call"), "assistant"),
    **dict.fromkeys(("observation", "function_response"), "tool"),
    "human": "user",
}
# What a chat template reads beside the messages, and the shape of each.
_BESIDE = {"tools": list, "chat_template_kwargs": dict, "documents": list}
_WRAPPERS = ("body", "params")  # around each request in a batch file: OpenAI's, and Anthropic's


def chat_columns(rows: Sequence[Values], wanted: str | None, name: str) -> tuple[str, ...]:
    """The columns that make up each row's conversation, in order; none if the rows are text.

    >>> chat_columns([{"id": 1, "prompt": "Hi", "completion": "Hello"}], None, "a.jsonl")
    ('prompt', 'completion')
    """
    rows = list(map(_unwrapped, rows))
    named = {key(column): column for row in rows for column in row}
    turns = [c for c in named.values() if any(_is_messages(row.get(c)) for row in rows)]
    if wanted is not None:
        turns = [column for column in turns if column == wanted]
    elif "text" in named:
        return ()
    elif "messages" in named and named["messages"] in turns:
        return (named["messages"],)
    elif "prompt" in named and "completion" in named:
        return named["prompt"], named["completion"]
    turns = [column for column in turns if key(column) != "prompt"] or turns
    if len(turns) > 1:
        question = f"Which column of {name} holds the conversations?"
        flag = f"--column {' or '.join(turns)}"
        raise Ambiguous(question, "column", {c: c for c in turns}, flag, name)
    # Preference data keeps the prompt apart from its chosen and rejected answers.
    replies = [_parsed(row[c]) for c in turns for row in rows if _is_messages(row.get(c))]
    if replies and "prompt" in named and all(_turn(r[0])["role"] == "assistant" for r in replies):
        return tuple(dict.fromkeys([named["prompt"], *turns]))
    return tuple(turns)


def chat_of(row: Values, columns: Sequence[str]) -> dict[str, Any] | str:
    """A row as `messages` and what goes with them, or else what is wrong with it.

    >>> chat_of({"conversations": [{"from": "human", "value": "Hi"}]}, ["conversations"])
    {'messages': [{'role': 'user', 'content': 'Hi'}]}
    """
    row, messages = _unwrapped(row), []
    for column, role in zip(columns, ("user", "assistant"), strict=False):
        cell = row.get(column)
        if _is_messages(cell):
            turns = [_turn(message) for message in _parsed(cell)]
            if role == "user" and len(columns) > 1:  # no answer inside a prompt is trained on
                turns = [{**t, "weight": 0} if t["role"] == "assistant" else t for t in turns]
            messages += turns
        elif len(columns) > 1 and cell is not None and not isinstance(cell, list | dict):
            messages.append({"role": role, "content": str(cell)})
        else:
            return f"no messages in '{column}'"
    for number, message in enumerate(messages, 1):
        if not isinstance(message["role"], str):
            return f"message {number} has no role"
        if not isinstance(message["content"], str | list):
            return f"the content of message {number} is not text"
    system = row.get("system")
    if isinstance(system, list):  # Anthropic's blocks of text
        system = "\n".join(content_of({"content": [block]}) for block in system)
    if system and isinstance(system, str) and messages[0]["role"] != "system":
        messages.insert(0, {"role": "system", "content": system})
    beside = {name: value for name in _BESIDE if (value := _parsed(row.get(name)))}
    for name, value in beside.items():
        if not isinstance(value, _BESIDE[name]):
            return f"'{name}' is not a JSON {'list' if _BESIDE[name] is list else 'object'}"
    return {"messages": messages, **beside}


def content_of(message: Values) -> str:
    """A message's own text, from a string or from a list of parts."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    parts = (part.get("text") if isinstance(part, dict) else part for part in content)
    return "".join(part for part in parts if isinstance(part, str))


def _unwrapped(row: Values) -> Values:
    """A batch file's request, with its messages under the name that their column has."""
    for wrapper in _WRAPPERS:
        if isinstance(request := row.get(wrapper), dict) and "messages" in request:
            beside = {name: request.get(name) for name in ("system", *_BESIDE)}
            return {**beside, **row, f"{wrapper}.messages": request["messages"]}
    return row


def _is_messages(cell: Any) -> bool:
    cell = _parsed(cell)
    first = cell[0] if isinstance(cell, list) and cell else None
    if not isinstance(first, dict):
        return False
    return first.keys() >= {"role", "content"} or first.keys() >= {"from", "value"}


def _parsed(cell: Any) -> Any:
    """A CSV or a spreadsheet can hold a list only as its JSON text."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def _turn(message: Any) -> dict[str, Any]:
    if not isinstance(message, dict):
        return {"role": None, "content": ""}
    if "role" not in message and isinstance(speaker := message.get("from"), str):
        role = _SHAREGPT_ROLES.get(speaker.lower(), speaker.lower())
        message = {"role": role, "content": message.get("value")}
    content = message.get("content")
    return {**message, "role": message.get("role"), "content": "" if content is None else content}
