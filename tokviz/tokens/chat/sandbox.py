"""Moved to `rendering`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from tokviz.tokens.chat.conversation import Conversation
from tokviz.tokens.chat.rendering import own_chat_template, render_each  # noqa: F401
from tokviz.tokens.tokenizer import Tokenizer


class Rendered(NamedTuple):
    texts: list[str]
    undefined: list[str]


def render(
    conversations: Sequence[str],
    like: Conversation,
    tok: Tokenizer,
    source: str | None = None,
    today: date | None = None,
) -> Rendered:
    """Render conversations, given as JSON, that all end as `like` does."""
    given = [
        replace(like, messages=d["messages"] if isinstance(d, dict) else d)
        for d in map(json.loads, conversations)
    ]
    done = [one.required() for one in render_each(given, tok, source, today)]
    return Rendered([one.text for one in done], sorted({n for one in done for n in one.undefined}))
