"""Rendering a chat template. Jinja's sandbox bounds neither time nor memory, so a child does it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from tokviz.base import limits, names
from tokviz.base.cache import OnceCache
from tokviz.base.errors import LimitError, TokvizError, first_line
from tokviz.tokens.chat.conversation import Conversation
from tokviz.tokens.tokenizer import Tokenizer

_CHILD = Path(__file__).with_name("child.py")
_ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
_PASSED_ON = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "HOME", "APPDATA", "SYSTEMROOT", "TZ")
_CACHED_UP_TO = 100_000  # characters of a request
_BATCH = 8_000_000  # characters of conversations for one child, well within its memory

_recent: OnceCache[dict[str, Any]] = OnceCache(16)


@dataclass(frozen=True)
class Rendered:
    """A prompt for each conversation, and the names that the template printed but nobody set."""

    texts: list[str]
    undefined: list[str]


def own_chat_template(tok: Tokenizer, tools: bool = False) -> str | None:
    """The Jinja that a tokenizer came with. Some have a second one, for use with tools."""
    found = tok.config.get("chat_template")
    if isinstance(found, list):
        found = {one.get("name"): one.get("template") for one in found if isinstance(one, dict)}
    if isinstance(found, dict):
        found = (tools and found.get("tool_use")) or found.get("default")
    return found if isinstance(found, str) and found else None


def render(
    conversations: Sequence[str],
    like: Conversation,
    tok: Tokenizer,
    source: str | None = None,
    today: date | None = None,
) -> Rendered:
    """Render conversations, given as JSON, that all end as `like` does."""
    source = source or own_chat_template(tok, like.tools is not None)
    if source is None:
        raise TokvizError(
            f"{names.short(tok.name)} has no chat template, so it cannot read messages. Choose a "
            "chat model's tokenizer, paste a chat template (--chat-template), or use plain text."
        )
    limits.CHAT_TEMPLATE.check(len(source))
    roles = {f"{role}_token": tok.config.get(f"{role}_token") for role in _ROLES}
    variables = {role: text for role, text in roles.items() if isinstance(text, str)}
    request = {
        "source": source,
        "variables": variables
        | {"documents": None, "add_generation_prompt": like.add_generation_prompt},
        "continue": like.continue_final_message,
        # A template that reads the clock must not be answered from the cache tomorrow.
        "now": today.isoformat() if today else _minute() if "strftime_now" in source else None,
    }
    texts: list[str] = []
    unset: list[str] = []
    step = max(1, _BATCH * len(conversations) // sum(map(len, conversations)))
    for at in range(0, len(conversations), step):
        used = sum(map(len, texts))
        most = limits.FILLED_PROMPTS.value - used
        batch = list(conversations[at : at + step])
        reply = _ask(json.dumps({**request, "conversations": batch, "most": most}))
        limits.FILLED_PROMPTS.check(used + reply.get("size", 0))
        texts += reply["texts"]
        unset += reply["undefined"]
    limits.TEXT.check(max(map(len, texts)), "The chat template's output")
    return Rendered(texts, sorted(set(unset)))


def _minute() -> str:
    return time.strftime("%Y-%m-%dT%H:%M")


def _ask(request: str) -> dict[str, Any]:
    small = len(request) <= _CACHED_UP_TO
    reply = _recent.get(request, lambda: _run(request)) if small else _run(request)
    if "error" in reply:
        raise TokvizError(
            f"The chat template failed{reply['line']} ({first_line(ValueError(reply['error']))}). "
            "Correct the template, or the messages that it is given."
        )
    return reply


def _run(request: str) -> dict[str, Any]:
    memory, seconds = limits.CHAT_MEMORY, limits.CHAT_TIME
    too_big = LimitError(
        f"{memory.what} took over {memory.value // limits.MIB} MiB of memory. {memory.remedy}"
    )
    too_slow = LimitError(f"{seconds.what} took over {seconds.value} seconds. {seconds.remedy}")
    command = [sys.executable, "-P", str(_CHILD), str(memory.value), str(seconds.value)]
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    deadline = time.monotonic() + seconds.value
    with _file(request) as given, _file("") as output:
        child = subprocess.Popen(
            command, stdin=given, stdout=output, stderr=subprocess.DEVNULL, env=environment
        )
        try:
            while not _has_ended(child):
                if time.monotonic() > deadline:
                    raise too_slow
                if sys.platform != "linux" and _resident(child.pid) > memory.value:
                    raise too_big  # only Linux holds a process to its own limit
        finally:
            child.kill()
            child.wait()
        output.seek(0)
        reply = json.loads(output.read()) if child.returncode == 0 else None
    if reply is None:
        raise TokvizError("The chat template crashed its renderer. Simplify the template.")
    if "memory" in reply:
        raise too_big
    return dict(reply)


def _file(text: str) -> Any:
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.write(text.encode())
    file.seek(0)
    return file


def _has_ended(child: "subprocess.Popen[bytes]") -> bool:
    try:
        child.wait(0.01)
    except subprocess.TimeoutExpired:
        return False
    return True


def _resident(pid: int) -> int:
    import psutil

    try:
        return int(psutil.Process(pid).memory_info().rss)
    except psutil.Error:
        return 0
