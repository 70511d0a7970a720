"""`content_lost` and `double_encoded`: what is dropped or garbled on the way, without an error."""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tokviz.features.check.checks.draft import NOWHERE, Draft
from tokviz.prompts.filled import Prompts
from tokviz.prompts.losses import field_span, losses
from tokviz.prompts.placement import Chat
from tokviz.prompts.request import function_of
from tokviz.prompts.templates.slots import Span
from tokviz.text.visible import excerpt

_PYTHON_PARTS = re.compile(
    r"\[\{'type': '(?:text|input_text|image|image_url)'|\[\{'text': .*?'type'"
)


def content_lost(prompts: Prompts) -> Iterator[Draft]:
    """What a model's maker means to drop is only a note."""
    for message, summary, source, is_meant in losses(prompts):
        lost = Draft("content_lost", message, NOWHERE, source=source or NOWHERE, summary=summary)
        yield replace(lost, severity="note") if is_meant else lost


def double_encoded(prompts: Prompts) -> Iterator[Draft]:
    """Arguments that arrive as a quoted string of JSON, and parts that arrive as Python."""
    rows = [
        row
        for row, text in enumerate(prompts.texts)
        if "[{'" in text and _PYTHON_PARTS.search(text)
    ]
    if rows and (match := _PYTHON_PARTS.search(prompts.texts[rows[0]])):
        yield Draft(
            "double_encoded",
            "A list of parts is printed as Python, with its brackets and keys. Give the content as "
            "one text.",
            NOWHERE,
            rows,
            match.span(),
            source=_parts_source(prompts, rows[0], match.start()),
            summary="A message reaches the model as a Python list.",
        )
    if prompts.chat:
        yield from _escaped_arguments(prompts, prompts.chat)


def _escaped_arguments(prompts: Prompts, chat: Chat) -> Iterator[Draft]:
    calls = [call for message in chat.request.messages for call in message.get("tool_calls") or ()]
    for function in map(function_of, calls):
        arguments = function.get("arguments")
        if not isinstance(arguments, str) or not arguments.strip():
            continue
        forms = [json.dumps(arguments, ensure_ascii=only_ascii) for only_ascii in (False, True)]
        if isinstance(_parsed(arguments), str):  # the file itself has them escaped twice
            forms.append(arguments)
        if not (form := next((form for form in forms if form in chat.prompt), None)):
            continue
        start = chat.prompt.index(form)
        string = next((one for one in prompts.template.strings if one.text == arguments), None)
        yield Draft(
            "double_encoded",
            f"The arguments of “{excerpt(str(function.get('name')))}” arrive as a quoted "
            "string with escaped quotes, and the model may copy that. Give them as an object, not "
            "as a string of JSON.",
            NOWHERE,
            focus=(start, start + len(form)),
            source=string.span if string else field_span(prompts, "arguments") or NOWHERE,
            summary="A tool's arguments are escaped twice.",
        )


def _parsed(text: str) -> Any:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _parts_source(prompts: Prompts, row: int, at: int) -> Span:
    """The slot or the text that wrote a place in a prompt, or else the first part in the file."""
    skeleton = prompts.skeleton
    for mark, (start, end) in zip(skeleton.marks, prompts.spans(row), strict=False):
        if start <= at < end:
            return skeleton.source(mark, mark + 1) or NOWHERE
    typed = _PYTHON_PARTS.search(prompts.template.text)
    parts = [string.span for string in prompts.template.strings if string.path[-1] == "text"]
    return typed.span() if typed else next(iter(parts), NOWHERE)
