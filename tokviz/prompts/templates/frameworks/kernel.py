"""Semantic Kernel's prompts, as text and as YAML. Tags such as `<message role="user">` make a chat.

Its libraries differ in two things. We trim a message, as the one for .NET does, and keep text
outside the tags, as the one for Python does.
"""

import html
import re
import string
from collections.abc import Iterator
from xml.parsers import expat

from tokviz.base.errors import TokvizError
from tokviz.prompts.request import Fields, Unread, at, objects
from tokviz.prompts.templates.frameworks.saved import (
    Saved,
    as_jinja_reads,
    as_messages,
    keys,
    part,
    pictures_in,
    replaced,
    trimmed,
    without,
)
from tokviz.prompts.templates.passages import Dropped, Parsed, Passage, whole
from tokviz.prompts.templates.slots import STAND_IN, Span
from tokviz.text.visible import excerpt

_SYNTAXES = {
    "semantic-kernel": "kernel",
    "handlebars": "handlebars",
    "liquid": "liquid",
    "jinja2": "jinja",
}
_CALLED = "a Semantic Kernel prompt"
_MESSAGE = re.compile(r"(?:<|\{\{~?#)message\s+role\s*=\s*(?!\\)")
_TAG = re.compile(r"<!\[CDATA\[.*?\]\]>|<!--.*?-->|<(/?)message\b([^<>]*?)(/?)>", re.DOTALL)
_ATTRIBUTE = re.compile(r"(\w+)\s*=\s*([\"'])(.*?)\2")
_MEDIA = re.compile(r"<(image|audio|binary)\b[^<>]*>[^<>]*</\1>")
_MARKUP = re.compile(
    r"<!\[CDATA\[(?P<data>.*?)\]\]>|&#?\w+;|(?<!\s)\s*+<text>\s*|(?<!\s)\s*+</text>", re.DOTALL
)
_CR = re.compile(r"\r(?=\n)")
_VARIABLE = ("description", "json_schema")
_KNOWN = keys(
    *("name", "description", "template", "template_format", "execution_settings", "schema"),
    input_variables=keys(*_VARIABLE, "name", "default"),
    output_variable=keys(*_VARIABLE),
)


def read_yaml(file: Parsed) -> Saved | None:
    """What Semantic Kernel sends for a file of YAML or JSON, if it is one of its prompts."""
    data = file.data
    saved = Saved("kernel", _CALLED, "", file)
    if not (body := saved.string(("template",))):
        return None
    has_keys = {"template_format", "execution_settings", "output_variable"} & set(data)
    has_tags = "{{$" in body.text or _MESSAGE.search(body.text)
    if not (has_keys or has_tags or objects(data.get("input_variables"))):
        return None
    name = str(data.get("template_format") or "semantic-kernel")
    if name not in _SYNTAXES:
        raise TokvizError(
            f"Semantic Kernel has no template_format “{excerpt(name)}”. "
            f"Use one of {', '.join(_SYNTAXES)}."
        )
    saved.syntax = _SYNTAXES[name]
    saved.account((), _KNOWN)
    for variable in objects(data.get("input_variables")):
        if variable.get("default") is not None or variable.get("is_required") is False:
            saved.defaults[str(variable.get("name"))] = variable.get("default") or ""
    services = data.get("execution_settings")
    names = list(services) if isinstance(services, dict) else []
    for service in sorted(names, key="default".__eq__):  # so that the default one has the last word
        saved.read_settings(("execution_settings", service))
    for service in sorted(names, key="default".__ne__):
        saved.name_model(
            at(services, (service, "model_id")), at(services, (service, "ai_model_id"))
        )
    if not names:
        saved.account(("execution_settings",), {})
    if not body.text.strip():
        raise TokvizError("This Semantic Kernel prompt has no text. Write it under 'template'.")
    return _with_body(saved, as_jinja_reads(body) if saved.syntax == "jinja" else body)


def read_text(text: str, ending: str, syntax: str) -> Saved | None:
    """A text that has message tags. One without is a plain template, whatever its slots."""
    tag = _MESSAGE.search(text)
    if not tag or ending.startswith((".json", ".yaml", ".yml")):
        return None
    if text[: tag.start()].strip() and syntax not in ("kernel", "handlebars", "liquid"):
        return None
    body = whole(text)
    return _with_body(Saved("kernel", _CALLED, "", Parsed({}, [body])), body)


def _with_body(saved: Saved, body: Passage) -> Saved:
    if _MESSAGE.search(body.text):
        for media in pictures_in(body, _MEDIA):
            line = body.text.count("\n", 0, media.start()) + 1
            saved.unread.append(Unread(body.path or (f"line {line}",), f"what <{media[1]}> holds"))
        body = without(without(body, _MEDIA), _CR)  # XML reads CR LF as a line feed
        saved.split, saved.trims = _split, string.whitespace
    saved.bodies = [body]
    return saved


def _split(body: Passage, markup: str) -> Parsed:
    """Messages from tags. Values are escaped before this, so `markup` has none of their tags."""
    if fault := _fault(body, markup):
        alone = as_messages([({"role": "user"}, trimmed(body, string.whitespace))])
        return alone._replace(dropped=[fault])
    turns: list[tuple[Fields, Passage]] = []
    outside: list[Span] = []
    done = 0
    end_of_text = (len(markup), len(markup))
    for whole_span, inner, fields in [*_elements(body.text, markup), (end_of_text, None, {})]:
        # The Python library's own wrapper around earlier turns is no text.
        loose = part(body, done, whole_span[0])
        if re.sub(r"</?chat_history>|<!--.*?-->", "", loose.text, flags=re.DOTALL).strip():
            text = _decoded(loose, markup[done : whole_span[0]])
            turns.append(({"role": "user" if turns or not inner else "system"}, text))
            outside += text.sources[:1]
        if inner:
            turns.append((fields, _decoded(part(body, *inner), markup[slice(*inner)])))
        done = whole_span[1]
    reason = (
        "text stands outside the <message> tags. Semantic Kernel sends it in Python, and leaves it "
        "out in .NET. Move it into a message."
    )
    return as_messages(turns)._replace(
        dropped=[Dropped(span, reason, True) for span in outside[:1]]
    )


def _elements(text: str, markup: str) -> Iterator[tuple[Span, Span | None, Fields]]:
    """Each outermost message: its span with and without its tags, and its attributes."""
    opened: list[re.Match[str]] = []
    for tag in _TAG.finditer(markup):
        if tag[1] == "":
            opened.append(tag)
        if (tag[1] or tag[3]) and opened:
            first = opened.pop()
            fields = {key: value for key, _, value in _ATTRIBUTE.findall(text, *first.span(2))}
            if not opened and "role" in fields:
                is_unknown = fields["role"] == STAND_IN or "{" in fields["role"]
                fields["role"] = "user" if is_unknown else fields["role"].lower()
                inner = first.end(), max(tag.start(), first.end())
                yield (first.start(), tag.end()), inner, fields


def _decoded(text: Passage, markup: str) -> Passage:
    """A message's text, without its `<text>` tags, CDATA marks and escapes."""
    changes: list[tuple[Span, Passage | str]] = []
    for found in _MARKUP.finditer(markup):
        if found["data"] is not None:
            changes.append((found.span(), part(text, *found.span("data"))))
        else:
            changes.append((found.span(), html.unescape(found[0]) if found[0][0] == "&" else ""))
    return trimmed(replaced(text, changes), string.whitespace)


def _fault(body: Passage, markup: str) -> Dropped | None:
    """Semantic Kernel sends a prompt that is not well-formed XML as it stands, tags and all."""
    parser, written = expat.ParserCreate(), f"<a>{markup}</a>".encode(errors="replace")
    try:
        parser.Parse(written, True)
    except expat.ExpatError as error:
        index = len(written[3 : parser.ErrorByteIndex].decode(errors="ignore"))
        reason = (
            f"the prompt is not well-formed XML ({expat.ErrorString(error.code)}), so Semantic "
            "Kernel sends all of it, with its tags, as one message. Write & as &amp; and < as "
            "&lt;, and close each tag."
        )
        return Dropped(body.sources[min(index, len(markup) - 1)], reason, meant=True)
    return None
