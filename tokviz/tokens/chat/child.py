"""The program that renders a chat template, in a process of its own.

It reads one JSON request and writes one JSON reply, and imports nothing of tokviz. The settings,
filters and globals are those that `apply_chat_template` gives a template.
"""

import contextlib
import json
import sys
from datetime import datetime
from typing import Any, NoReturn

import jinja2
from jinja2.ext import Extension, loopcontrols
from jinja2.sandbox import ImmutableSandboxedEnvironment

_CUT = "TOKVIZ_PROMPT_ENDS_HERE "
_REASONING = ("reasoning_content", "thinking", "reasoning")

undefined: set[str] = set()


class Noted(jinja2.Undefined):
    """Renders as nothing, as usual, but its name is remembered: it may be a misspelt field."""

    def __str__(self) -> str:
        if self._undefined_name is not None:
            undefined.add(str(self._undefined_name)[:60])
        return ""


class Generation(Extension):
    """`{% generation %}` marks the assistant's text for training, and changes no output."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Any) -> Any:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return jinja2.nodes.Scope(body, lineno=line)


def refuse(message: str) -> NoReturn:
    """`raise_exception`, by which a template rejects messages."""
    raise jinja2.TemplateError(message)


def to_json(
    value: Any,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: Any = None,
    sort_keys: bool = False,
) -> str:
    """`tojson` without Jinja's escaping for HTML."""
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def prepared(message: dict[str, Any]) -> dict[str, Any]:
    """A message less its null fields, with any reasoning under the names that templates read."""
    kept = {key: value for key, value in message.items() if value is not None}
    for name in _REASONING:
        if name in kept:
            return {"thinking": kept[name], **kept, "reasoning_content": kept[name]}
    return kept


def render(template: jinja2.Template, conversation: str, request: dict[str, Any]) -> str:
    """One prompt."""
    data = json.loads(conversation)
    fields = data if isinstance(data, dict) else {"messages": data}
    messages = [prepared(message) for message in fields["messages"]]
    if request["continue"]:
        messages[-1]["content"] += _CUT
    text = template.render(messages=messages, tools=fields.get("tools"), **request["variables"])
    if not request["continue"]:
        return text
    kept, cut, rest = text.rpartition(_CUT.strip())
    if not cut:
        refuse("it leaves out the last message, which the model was to continue")
    return kept if rest.startswith(" ") else kept.rstrip()  # as the template trims, so must we


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """The reply to a request."""
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[Generation, loopcontrols], undefined=Noted
    )
    environment.filters["tojson"] = to_json
    now = datetime.fromisoformat(request["now"]) if request["now"] else datetime.now()
    environment.globals.update(raise_exception=refuse, strftime_now=lambda form: now.strftime(form))
    texts, size = [], 0
    try:
        template = environment.from_string(request["source"])
        for conversation in request["conversations"]:
            texts.append(render(template, conversation, request))
            size += len(texts[-1])
            if size > request["most"]:
                return {"size": size}
    except MemoryError:
        return {"memory": True}
    except Exception as error:
        line = f" on line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        return {"error": str(error)[:300] or type(error).__name__, "line": line}
    return {"texts": texts, "undefined": sorted(undefined)[:10]}


def restrict(memory: int, seconds: int) -> None:
    """Have the system enforce the limits where it can, even if the parent is gone."""
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds + 1, seconds + 1))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))


if __name__ == "__main__":
    restrict(*map(int, sys.argv[1:]))
    try:
        reply = json.dumps(answer(json.loads(sys.stdin.buffer.read())))
    except MemoryError:
        reply = json.dumps({"memory": True})
    sys.stdout.write(reply)
