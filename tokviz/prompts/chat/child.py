"""The program that runs Jinja, in a process of its own.

It answers one JSON request a line until its input ends, and imports nothing of tokviz. A chat
template gets the settings, filters and globals that `apply_chat_template` gives it. A prompt gets
Jinja's own defaults, except that its final newline is kept.
"""

import contextlib
import json
import re
import signal
import sys
import time
import traceback
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any, NoReturn

import jinja2
from jinja2 import meta, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.runtime import LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment

_CUT = "TOKVIZ_PROMPT_ENDS_HERE "
_REASONING = ("reasoning_content", "thinking", "reasoning")
PLAIN_START, PLAIN_END = "\U000f0000", "\U000f0001"  # around a control token that is to stay text

undefined: set[str] = set()
generated: list[str] = []


class TooSlow(BaseException):
    """Not an Exception, which Jinja would catch while it works out a constant."""


class Noted(jinja2.Undefined):
    """Renders as nothing, as usual, but its name is remembered: it may be a misspelt field."""

    def __str__(self) -> str:
        if self._undefined_name is not None:
            undefined.add(str(self._undefined_name)[:60])
        return ""


class NotedInLoops(Noted):
    """For prompts, where a loop over a missing list is a mistake too."""

    def __iter__(self) -> Iterator[Any]:
        return iter(str(self))


class StandIn(str):
    """A value that nobody gave. It passes for a text, a list, an object or the number 1."""

    def __getattr__(self, name: str) -> "StandIn":
        if name.startswith(("_", "jinja_")) or name in ("unsafe_callable", "alters_data"):
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator["StandIn"]:
        yield self

    def items(self) -> list[tuple["StandIn", "StandIn"]]:
        return [(self, self)]

    def __call__(self, *_: Any) -> "StandIn":
        return self

    def __getitem__(self, _: Any) -> "StandIn":
        return self

    def __float__(self) -> float:
        return 1.0

    def __index__(self) -> int:
        return 1

    def __round__(self, _: Any = None) -> int:
        return 1

    def __add__(self, other: Any) -> Any:
        return str(self) + other if isinstance(other, str) else 1

    def _one(self, _: Any) -> Any:
        return 1

    __sub__ = __mul__ = __truediv__ = __lt__ = __le__ = __gt__ = __ge__ = _one


class Generation(Extension):
    """`{% generation %}` marks the assistant's text for training, and changes no output."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Any) -> Any:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("_note"), [], [], body).set_lineno(line)

    def _note(self, caller: Any) -> str:
        generated.append(caller())
        return generated[-1]


class Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's sandbox, with short cuts for `message.role` and `loop.first`, where its time goes."""

    def getattr(self, obj: Any, attribute: str) -> Any:
        if type(obj) is dict and not hasattr(dict, attribute):
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        if attribute == "length" and self is FOR_PROMPTS and isinstance(obj, list | str):
            return len(obj)  # as Nunjucks has it
        if type(obj) is LoopContext and attribute in ("first", "last", "index", "index0"):
            return getattr(obj, attribute)
        return super().getattr(obj, attribute)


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


FOR_CHAT = Sandbox(
    trim_blocks=True, lstrip_blocks=True, extensions=[Generation, loopcontrols], undefined=Noted
)
FOR_CHAT.filters["tojson"] = to_json
FOR_CHAT.globals["raise_exception"] = refuse
FOR_PROMPTS = Sandbox(keep_trailing_newline=True, extensions=[loopcontrols], undefined=NotedInLoops)
FOR_PROMPTS.filters["dump"] = lambda value, indent=None: to_json(  # Nunjucks' name for it
    value, indent=indent, separators=None if indent else (",", ":")
)


@lru_cache(maxsize=16)
def compiled(environment: Sandbox, source: str) -> jinja2.Template:
    """A template, compiled once."""
    template = environment.from_string(source)
    template.globals = dict(template.globals)  # a ChainMap is slow to copy for every rendering
    return template


@lru_cache(maxsize=16)
def names_in(environment: Sandbox, source: str) -> list[str]:
    """The variables that a template reads and does not set, in the order written."""
    tree = environment.parse(source)
    unset = meta.find_undeclared_variables(tree)
    return list(dict.fromkeys(n.name for n in tree.find_all(nodes.Name) if n.name in unset))


@lru_cache(maxsize=16)
def control_pattern(source: str, always: tuple[str, ...], if_written: tuple[str, ...]) -> Any:
    """The control tokens: some always are, and others only if the template writes them."""
    tree = FOR_CHAT.parse(source)
    written = [node.data for node in tree.find_all(nodes.TemplateData)]
    written += [node.value for node in tree.find_all(nodes.Const) if isinstance(node.value, str)]
    text = "\0".join(written)
    tokens = [*always, *(token for token in if_written if token in text)]
    return re.compile("|".join(map(re.escape, sorted(tokens, key=len, reverse=True))) or "(?!)")


def defused(value: Any, control: re.Pattern[str]) -> Any:
    """A value with every control token in its strings marked as plain text."""
    if isinstance(value, str):
        text = value.replace(PLAIN_START, "").replace(PLAIN_END, "")
        return control.sub(rf"{PLAIN_START}\g<0>{PLAIN_END}", text)
    if isinstance(value, dict):
        return {key: defused(inner, control) for key, inner in value.items()}
    return [defused(inner, control) for inner in value] if isinstance(value, list) else value


def prepared(message: dict[str, Any]) -> dict[str, Any]:
    """A message without its null fields, with any reasoning under the names that templates read."""
    kept = {key: value for key, value in message.items() if value is not None}
    for name in _REASONING:
        if name in kept:
            return {"thinking": kept[name], **kept, "reasoning_content": kept[name]}
    return kept


def render_chat(template: jinja2.Template, item: dict[str, Any], request: dict[str, Any]) -> str:
    """One conversation's prompt."""
    if item["sanitize"]:
        item = defused(item, control_pattern(request["source"], *map(tuple, request["control"])))
    messages = [prepared(message) for message in item["messages"]]
    if item["continue"]:
        content = messages[-1].get("content")
        if isinstance(content, str):
            messages[-1]["content"] += _CUT
        elif texts := [part for part in content or () if "text" in part]:
            texts[-1]["text"] += _CUT
    given = {**request["variables"], **item["variables"], "tools": item["tools"]}
    text = template.render(given, messages=messages, add_generation_prompt=item["open"])
    if not item["continue"]:
        return text
    kept, cut, rest = text.rpartition(_CUT.strip())
    if not cut:
        refuse("it leaves out the last message, which the model was to continue")
    return kept if rest.startswith(" ") else kept.rstrip()  # as the template trims, so must we


def render_prompt(template: jinja2.Template, item: dict[str, Any], _: dict[str, Any]) -> str:
    """One row's prompt."""
    stand_ins = {name: StandIn(item["values"][name]) for name in item["stand_ins"]}
    return template.render(item["values"] | stand_ins)


def failure(error: Exception) -> dict[str, Any]:
    """What went wrong, and on which line of the template."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
    line = getattr(error, "lineno", None) or (lines[-1] if lines else None)
    return {"error": str(error)[:300] or type(error).__name__, "line": line}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """A result for each item. An item that fails does not stop the others."""
    environment, render = (
        (FOR_CHAT, render_chat) if request["chat"] else (FOR_PROMPTS, render_prompt)
    )
    now = datetime.fromisoformat(request["now"]) if request.get("now") else datetime.now()
    if request["chat"]:
        request["variables"]["strftime_now"] = lambda form: now.strftime(form)
    allow(request["seconds"])
    try:
        template = compiled(environment, request["source"])
        if not request["items"]:
            return {"names": names_in(environment, request["source"])}
    except MemoryError:
        raise
    except Exception as error:
        return failure(error)
    results: list[dict[str, Any]] = []
    size = 0
    for item in request["items"]:
        undefined.clear()
        generated.clear()
        allow(request["seconds"])
        try:
            text = render(template, item, request)
        except MemoryError:
            raise
        except Exception as error:
            results.append(failure(error))
            continue
        size += len(text)
        if size > request["most"]:
            return {"size": size}
        results.append({"text": text, "undefined": sorted(undefined), "generated": [*generated]})
    return {"results": results}


def allow(seconds: float) -> None:
    """Give the next step this much processor time. Windows has only the parent's deadline."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def too_slow(*_: Any) -> NoReturn:
    """The time that `allow` gave is up."""
    raise TooSlow


def restrict(memory: int, seconds: int) -> None:
    """Have the system enforce the limits where it can, even if the parent is gone."""
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        signal.signal(signal.SIGPROF, too_slow)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        most = resource.getrlimit(resource.RLIMIT_CPU)[1]
        resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + seconds + 2, most))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))


def main() -> None:
    """Serve requests."""
    for line in sys.stdin.buffer:
        restrict(*map(int, sys.argv[1:]))
        try:
            reply = json.dumps(answer(json.loads(line)))
        except MemoryError:
            reply = json.dumps({"memory": True})
        except TooSlow:
            reply = json.dumps({"slow": True})
        allow(0)
        print(reply, flush=True)


if __name__ == "__main__":
    main()
