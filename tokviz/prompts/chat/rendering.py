"""From conversations to the prompts that a model receives, as `apply_chat_template` makes them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from tokviz.base import limits, names
from tokviz.base.errors import TokvizError
from tokviz.prompts.chat import jinja, openai, sanitizing
from tokviz.prompts.request import Request
from tokviz.tokens.roles import USUAL
from tokviz.tokens.tokenizer import Span, Tokenizer

SANITIZE = "sanitize_control_tokens"  # a variable that is a setting of the tokenizer instead

_CLASSES_WITHOUT_ROLES = ("PreTrainedTokenizer", "PreTrainedTokenizerFast", "TokenizersBackend")


class Rendering(NamedTuple):
    """One conversation's prompt, or the `error` with which the chat template rejected it."""

    text: str
    error: str | None = None
    undefined: Sequence[str] = ()  # names that the template printed, and nobody set
    generated: Sequence[Span] = ()  # what `{% generation %}` marks as the assistant's
    pieces: Sequence[str] = ()  # see `sanitizing.cut`; empty where no control token was defused

    def required(self) -> "Rendering":
        """Itself, unless it failed."""
        if self.error:
            raise TokvizError(self.error)
        return self


def named_templates(tok: Tokenizer) -> dict[str, str]:
    """The Jinja that a tokenizer came with, by name. A single one is called "default"."""
    stated = tok.config.get("chat_template")
    if isinstance(stated, list):
        stated = {one.get("name"): one.get("template") for one in stated if isinstance(one, dict)}
    named = stated if isinstance(stated, dict) else {"default": stated}
    return {name: source for name, source in named.items() if isinstance(source, str) and source}


def own_chat_template(tok: Tokenizer, tools: bool = False) -> str | None:
    """The template that a tokenizer uses unasked. Some have a second one, for use with tools."""
    named = named_templates(tok)
    return named["tool_use"] if tools and "tool_use" in named else named.get("default")


def is_estimate(tok: Tokenizer, source: str | None = None) -> bool:
    """Whether messages are counted by OpenAI's rule, as its chat template is not published."""
    return not source and openai.has_rule(tok)


def can_render(tok: Tokenizer) -> bool:
    """Whether a tokenizer can read messages with no help."""
    return is_estimate(tok) or bool(own_chat_template(tok))


def chat_template_for(tok: Tokenizer, source: str | None = None, tools: bool = False) -> str:
    """The Jinja to run. `source` is Jinja itself, or the name of one of the tokenizer's own."""
    named, short = named_templates(tok), names.short(tok.name)
    if source and re.fullmatch(r"[\w.-]+", source) and source not in named:
        raise TokvizError(
            f"{source!r} is neither a file nor the name of a chat template of {short}, which has "
            f"{', '.join(named) or 'none'}. Correct the name or the path."
        )
    if chosen := named.get(source or "") or source or own_chat_template(tok, tools):
        limits.CHAT_TEMPLATE.check(len(chosen))
        return chosen
    if named:
        raise TokvizError(
            f"{short} has no default chat template. Name one of {', '.join(named)} "
            "(--chat-template)."
        )
    if tok.config.get("unchecked"):
        raise TokvizError(
            f"No chat template of {short} is cached, and the hub could not be asked whether it has "
            "one. Connect and try again, or give a chat template (--chat-template)."
        )
    raise TokvizError(
        f"{short} has no chat template, so it cannot read messages. Choose a chat model's "
        "tokenizer, paste a chat template (--chat-template), or use plain text."
    )


def render_each(
    requests: Sequence[Request],
    tok: Tokenizer,
    source: str | None = None,
    today: date | None = None,
    stated_only: bool = False,
) -> list[Rendering]:
    """Render conversations. One that the template rejects does not stop the others.

    `today` fixes the date, for templates that print it. `stated_only` is for version 1 locks: the
    template gets only the special tokens that the settings state, and nothing is sanitized.
    """
    if is_estimate(tok, source):
        return [Rendering(openai.render(request, tok)) for request in requests]
    settings: dict[str, Any] = {
        "variables": {"documents": None, **_special_tokens(tok, stated_only)},
        "now": today and today.isoformat(),
    }
    by_default = bool(tok.config.get(SANITIZE)) and not stated_only
    items = [_item(request, by_default) for request in requests]
    if any(item["sanitize"] for item in items):
        settings["control"] = sanitizing.control_tokens(tok)
    by_tools = defaultdict(list)
    for index, request in enumerate(requests):
        by_tools[request.tools is not None].append(index)
    rendered = {}
    for tools, indexes in by_tools.items():
        chosen = chat_template_for(tok, source, tools)
        replies = jinja.run(chosen, map(items.__getitem__, indexes), chat=True, **settings)
        try:
            for index, reply in zip(indexes, replies, strict=True):
                rendered[index] = _rendering(reply, requests[index], items[index]["sanitize"])
        except jinja.JinjaError as error:
            raise TokvizError(_failure(str(error), error.line, "Correct the template.")) from None
    return [rendered[index] for index in range(len(requests))]


def reader(renderings: Sequence[Rendering], tok: Tokenizer, source: str | None = None) -> Tokenizer:
    """The tokenizer that gives these prompts their ids. Nearly always that is `tok` itself."""
    if is_estimate(tok, source):
        return openai.framed(tok)
    defused = {one.text: one.pieces for one in renderings if one.pieces}
    return sanitizing.Sanitized(tok, defused) if defused else tok


def encode_each(
    renderings: Sequence[Rendering], tok: Tokenizer, source: str | None = None
) -> list[list[int]]:
    """The ids of each prompt. A chat template writes its own start token, so none is added."""
    return reader(renderings, tok, source).encode_batch([one.text for one in renderings])


def chat_ids(request: Request, tok: Tokenizer, source: str | None = None) -> list[int]:
    """The ids that a model receives for one conversation."""
    [rendering] = render_each([request], tok, source)
    return encode_each([rendering.required()], tok, source)[0]


def _special_tokens(tok: Tokenizer, stated_only: bool) -> dict[str, str]:
    """Where the settings are silent, a model's tokenizer class supplies its usual tokens."""
    config = tok.config
    if stated_only:
        return {role: config[role] for role in USUAL if isinstance(config.get(role), str)}
    roles: dict[str, Any] = {}
    if config.get("tokenizer_class") not in _CLASSES_WITHOUT_ROLES:
        added = set(tok.added.values())
        roles = {role: next(filter(added.__contains__, USUAL[role]), None) for role in USUAL}
        if not roles["mask_token"]:
            del roles["cls_token"], roles["sep_token"]
    for extra in ("extra_special_tokens", "model_specific_special_tokens"):
        if isinstance(config.get(extra), dict):
            roles |= config[extra]
    roles |= {key: value for key, value in config.items() if key.endswith("_token")}
    return {role: text for role, text in roles.items() if isinstance(text, str)}


def _item(request: Request, sanitize: bool) -> dict[str, Any]:
    return {
        "messages": request.messages,
        "tools": request.tools,
        "open": request.add_generation_prompt,
        "continue": request.continue_final_message,
        "variables": dict(request.variables),
        "sanitize": bool(request.variables.get(SANITIZE, sanitize)),
    }


def _rendering(reply: jinja.Reply, request: Request, sanitized: bool) -> Rendering:
    if "error" in reply:
        remedy = "Correct the template, or the messages that it is given."
        if "list" in reply["error"] and request.has_parts:
            remedy = "It cannot read content that is a list of parts. Give each content as a text."
        return Rendering("", _failure(jinja.complaint(reply["error"]), reply["line"], remedy))
    text, blocks = reply["text"], reply["generated"]
    if len(text) > limits.TEXT.value:
        limits.TEXT.check(len(text), "The chat template's output")
    pieces: list[str] = []
    if sanitized and len(cut := sanitizing.cut(text)) > 1:
        text, pieces = "".join(cut), cut
        blocks = ["".join(sanitizing.cut(block)) for block in blocks]
    return Rendering(text, None, reply["undefined"], _spans_of(blocks, text), pieces)


def _spans_of(blocks: Sequence[str], text: str) -> list[Span]:
    """Where blocks of output lie. An answer comes after a question that quotes it."""
    spans: list[Span] = []
    end = len(text)
    for block in reversed(blocks):
        if (start := text.rfind(block, 0, end)) >= 0:
            spans.append((start, start + len(block)))
            end = start
    return spans[::-1]


def _failure(problem: str, line: int | None, remedy: str) -> str:
    return f"The chat template failed{f' on line {line}' if line else ''} ({problem}). {remedy}"
