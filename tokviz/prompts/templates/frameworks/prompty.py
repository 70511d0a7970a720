"""Prompty: front matter that is not sent, then a template whose role lines begin messages.

It has two generations. The first has `model.api`, `sample` and `parameters`; the second has
`model.id`, a list of `inputs`, `options` and `tools`.
"""

import re
import string
from collections.abc import Iterator
from functools import partial
from typing import Any

from tokviz.base.errors import TokvizError
from tokviz.prompts.request import Fields, Path, Unread, at, objects
from tokviz.prompts.templates.frameworks.saved import (
    ANY,
    SCHEMA,
    Saved,
    as_jinja_reads,
    as_messages,
    keys,
    part,
    pictures_in,
    read_strings,
    trimmed,
    without,
)
from tokviz.prompts.templates.passages import Parsed, Passage, Place, whole
from tokviz.text.visible import excerpt

_OPENING = re.compile(r"\ufeff?\s*(?:---|\+\+\+)[ \t]*(?=[\r\n])")
_CLOSING = re.compile(r"(?<=[\r\n])(?:---|\+\+\+)[ \t]*(?:[\r\n]\s*|\Z)")
_ROLE = re.compile(
    r"(?im)^[ \t]*+#?[ \t]*+(system|user|assistant|developer|function)(\[[^\]\n]{1,200}\])?"
    r"[ \t]*+:[ \t]*+$"
)
_OWN_KEY = re.compile(r"(?m)^\s{1,8}(?:api|apiType|configuration|connection):")
_ATTRIBUTE = re.compile(r'(\w+)\s*=\s*"?([^",\]]*)')
_IMAGE = re.compile(r"!\[[^\]\n]{0,200}\]\([^()\n]*+\)")
_CR = re.compile(r"\r(?=\n)")
_SYNTAXES = {"jinja2": "jinja", "nunjucks": "jinja", "mustache": "mustache", "liquid": "liquid"}
_NOT_TEXT = {
    "thread": "the earlier messages that the program puts in",
    **{kind: f"the {kind} that the program puts in" for kind in ("image", "audio", "file")},
}
_PROPERTY = ("name", "kind", "type", "description", "required", "enumValues", "nullable")
_INPUT = keys(*_PROPERTY, "default", "example", "sample", "items", "properties", "json_schema")
_TOOL = keys("name", "kind", "description", "parameters", "strict", "bindings")
_KNOWN = keys(
    *("name", "displayName", "description", "version", "authors", "tags", "metadata", "$schema"),
    *("sample", "inputs", "inputSchema", "outputs", "outputSchema", "tools", "base"),
    template=keys("type", "format", "parser", "strict"),
    model=keys(
        *("id", "provider", "api", "apiType", "response", "parameters", "options"),
        connection=keys("kind", "name", "endpoint", "apiKey", "target", "authenticationMode"),
        configuration=keys(
            *("type", "name", "model", "organization", "endpoint", "base_url", "api_key", "key"),
            *("api_version", "azure_deployment", "azure_endpoint"),
        ),
    ),
)


def is_prompty(text: str, ending: str) -> bool:
    """A pasted one has no ending, and is told by its front matter and its role lines."""
    if ending or not _OPENING.match(text):
        return ending == ".prompty"
    return bool(_ROLE.search(text.replace("\r", "\n")) or _OWN_KEY.search(text))


def read(text: str, place: Place) -> Saved:
    """What Prompty sends for a file."""
    front, start = _front_matter(text, place)
    data, model = front.data, front.data.get("model")
    is_second = isinstance(data.get("inputs"), list) or isinstance(model, str)
    is_second |= isinstance(model, dict) and bool({"id", "apiType", "connection"} & set(model))
    # Prompty reads its file as text, so a line ends in a line feed on every system.
    body = without(part(whole(text), start, len(text)), _CR)
    body = body._replace(span=(start, len(text)), text=body.text.replace("\r", "\n"))
    source = front._replace(strings=[*front.strings, body])
    saved = Saved("prompty", "a Prompty file", _syntax(data.get("template")), source)
    saved.account((), _KNOWN)
    _read_model(saved)
    _read_tools(saved)
    body = _read_inputs(saved, body)
    if data.get("base"):
        saved.unread.append(Unread(("base",), "the file that this one builds on"))
    for key in ("outputs", "outputSchema"):
        if data.get(key) and is_second:
            saved.unread.append(Unread((key,), SCHEMA))
    if not body.text.strip():
        raise TokvizError("This Prompty file has no prompt. Write it below the second line of ---.")
    if (at(model, ("api",)) or at(model, ("apiType",))) in ("completion", "embedding", "image"):
        saved.bodies = [trimmed(body, "\n") if is_second else as_jinja_reads(body)]
        return saved
    if not is_second:  # the second generation leaves a Markdown image as text
        for image in pictures_in(body, _IMAGE):
            line = place(body.sources[image.start()][0]).partition(",")[0]
            saved.unread.append(Unread((line,), "an image"))
        body = without(body, _IMAGE)
    saved.trims = "\n" if is_second else string.whitespace
    saved.bodies, saved.split = [body], partial(_split, trims=saved.trims)
    return saved


def _front_matter(text: str, place: Place) -> tuple[Parsed, int]:
    """The front matter, and where the prompt begins."""
    if not (opening := _OPENING.match(text)):
        return Parsed({}, []), 0
    if not (closing := _CLOSING.search(text, opening.end())):
        raise TokvizError(
            "The front matter never ends. Put a line of --- between it and the prompt."
        )
    # Spaces in place of the opening line keep every place as it is in the file.
    front = read_strings(" " * opening.end() + text[opening.end() : closing.start()], False, place)
    if not isinstance(front.data, dict | None):
        raise TokvizError("The front matter has no keys. Write each line as “name: value”.")
    return front._replace(data=front.data or {}), closing.end()


def _syntax(template: Any) -> str:
    name = template
    for key in ("format", "type", "kind"):
        name = name.get(key, name) if isinstance(name, dict) else name
    if isinstance(name, str) and name.lower() not in _SYNTAXES:
        raise TokvizError(
            f"The template format “{excerpt(name)}” is not one that tokviz reads. "
            f"Use one of {', '.join(_SYNTAXES)}."
        )
    return _SYNTAXES[name.lower()] if isinstance(name, str) else "jinja"


def _read_model(saved: Saved) -> None:
    model = saved.source.data.get("model")
    names = [at(model, ("configuration", key)) for key in ("name", "model", "azure_deployment")]
    saved.name_model(model, at(model, ("id",)), *names)
    saved.read_settings(("model", "parameters"))
    saved.read_settings(("model", "options"))


def _read_inputs(saved: Saved, body: Passage) -> Passage:
    """Take the defaults, and leave out of the prompt the slots that are not filled with text."""
    data, values = saved.source.data, {}
    inputs = ("inputSchema", "properties") if "inputSchema" in data else ("inputs",)
    for path, name, about in _properties(at(data, inputs), inputs):
        if not isinstance(about, dict):
            values[name] = about
            continue
        saved.account(path, _INPUT)
        values[name] = next(
            (about[k] for k in ("default", "sample", "example") if k in about), None
        )
        slot = re.compile(rf"\{{\{{\s*{re.escape(name)}\s*\}}\}}")
        if (reason := _NOT_TEXT.get(str(about.get("kind")))) and slot.search(body.text):
            saved.unread.append(Unread(path, reason))
            body = without(body, slot)
    if isinstance(data.get("sample"), dict):
        values |= data["sample"]
    # `${env:…}` and `${file:…}` are filled in by Prompty, from what we do not have.
    saved.defaults = {n: v for n, v in values.items() if v is not None and str(v)[:2] != "${"}
    return body


def _properties(value: Any, path: Path = ()) -> Iterator[tuple[Path, str, Any]]:
    """Each one's path, name and description, from a list of them or from an object."""
    if isinstance(value, dict) and isinstance(value.get("properties"), list):
        value, path = value["properties"], (*path, "properties")
    if isinstance(value, dict):
        yield from (((*path, name), name, about) for name, about in value.items())
    for index, about in enumerate(value if isinstance(value, list) else ()):
        if isinstance(about, dict):
            yield (*path, index), str(about.get("name")), about


def _read_tools(saved: Saved) -> None:
    tools = saved.source.data.get("tools")
    if tools and tools != objects(tools):
        saved.unread.append(Unread(("tools",), "tools that are described elsewhere"))
        return
    for index, tool in enumerate(tools or ()):
        if tool.get("kind") != "function" or not isinstance(tool.get("name"), str):
            saved.unread.append(Unread(("tools", index), "a tool that is described elsewhere"))
            continue
        saved.account(("tools", index), _TOOL)
        function = {key: tool[key] for key in ("name", "description") if tool.get(key)}
        if tool.get("parameters"):
            # The program fills a bound parameter, so the model is not told of it.
            bound = [name for _, name, _ in _properties(tool.get("bindings"))]
            function["parameters"] = _object(saved, ("tools", index, "parameters"), bound)
        saved.fields.setdefault("tools", []).append({"type": "function", "function": function})


def _object(saved: Saved, path: Path, bound: list[str]) -> Fields:
    """A list of properties as JSON Schema."""
    every = list(_properties(at(saved.source.data, path), path))
    schemas = {name: _schema(saved, inner) for inner, name, _ in every}
    found = [one for one in every if one[1] not in bound]
    schema: Fields = {"type": "object", "properties": {n: schemas[n] for _, n, _ in found}}
    required = [name for _, name, about in found if at(about, ("required",))]
    return schema | ({"required": required} if required else {})


def _schema(saved: Saved, path: Path) -> Fields:
    about = at(saved.source.data, path)
    about = about if isinstance(about, dict) else {}
    saved.account(path, keys(*_PROPERTY, "default", "example", items=ANY, properties=ANY))
    kind = str(about.get("kind", "string"))
    found: Fields = {"type": "number" if kind == "float" else kind}
    for key, name in (("description", "description"), ("enumValues", "enum")):
        if about.get(key):
            found[name] = about[key]
    if kind == "array":
        found["items"] = _schema(saved, (*path, "items"))
    return found | (_object(saved, (*path, "properties"), []) if kind == "object" else {})


def _split(body: Passage, _: str, trims: str) -> Parsed:
    """Text before the first role line is the system's. A value may write a role line too."""
    lines = list(_ROLE.finditer(body.text))
    starts = [0, *(line.end() for line in lines)]
    ends = [*(line.start() for line in lines), len(body.text)]
    fields = [{"role": "system"}]
    fields += [dict(_ATTRIBUTE.findall(line[2] or ""), role=line[1].lower()) for line in lines]
    texts = [trimmed(part(body, *span), trims) for span in zip(starts, ends, strict=True)]
    return as_messages(turn for turn in zip(fields, texts, strict=True) if turn[1].text.strip())
