"""LangChain's prompts: those that `save` writes, with a `_type`, and those that `dumps` writes."""

from dataclasses import dataclass, field
from typing import Any

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.prompts.request import Fields, Path, Unread, at, objects
from tokviz.prompts.templates.frameworks.saved import (
    SCHEMA,
    Saved,
    as_jinja_reads,
    holds_text,
    joined,
    keys,
    replaced,
    standing_for,
)
from tokviz.prompts.templates.passages import Parsed, Passage
from tokviz.prompts.templates.slots import STAND_IN, Slot, has_logic, scan
from tokviz.text.visible import excerpt

_SYNTAXES = {"f-string": "format", "jinja2": "jinja", "mustache": "mustache"}
_TYPES = {"prompt": "prompt", "few_shot": "few-shot prompt", "chat": "chat prompt"}
_CLASSES = {
    "PromptTemplate": "prompt",
    "FewShotPromptTemplate": "few_shot",
    "ChatPromptTemplate": "chat",
    "StructuredPrompt": "chat",
}
_ROLES = {"human": "user", "ai": "assistant"}
_WRAPPER = keys("lc", "type", "id", "name", "kwargs", "graph")
_SILENT = (
    *("_type", "name", "metadata", "tags", "input_variables", "optional_variables", "input_types"),
    *("partial_variables", "output_parser", "template_format", "validate_template"),
)
_MESSAGE = keys(
    *("_type", "prompt", "content", "role", "type", "id", "name", "tool_calls", "tool_call_id"),
    *("status", "artifact", "response_metadata", "usage_metadata"),
)
_IN_A_FILE = "text that is kept in another file"
_NOT_SAVED = "a part that LangChain could not save"


def read(file: Parsed, text: str) -> Saved | None:
    """What LangChain sends for a file, if it is one of its prompts."""
    path: Path = ("kwargs", "first") if _class_of(file.data) == "RunnableSequence" else ()
    if not (kind := _kind_of(at(file.data, path))):
        return None
    reader = _Reader(Saved("langchain", f"a LangChain {_TYPES[kind]}", "", file))
    saved = reader.saved
    if path:
        reader.open(())
        steps = [key for key in file.data["kwargs"] if key not in ("first", "name")]
        reason = "the later steps of the chain, which may add tools or a schema"
        saved.unread += [Unread(("kwargs", key), reason) for key in steps]
    if kind == "chat":
        reader.chat(path)
    else:
        body = reader.few_shot(path) if kind == "few_shot" else reader.template(path)
        saved.bodies = [body] if body and body.text else []
    if not (saved.bodies or saved.messages):
        if not saved.unread:
            raise TokvizError("This LangChain prompt has no text. Give it a 'template'.")
        saved.bodies = [standing_for(STAND_IN, (len(text), len(text)))]
    saved.syntax = saved.syntax or "format"
    return saved


def _kind_of(data: Any) -> str | None:
    if not isinstance(data, dict):
        return None
    if "lc" in data:
        return _CLASSES.get(_class_of(data))
    if "_type" in data:
        return kind if (kind := str(data["_type"])) in _TYPES else None
    # LangChain takes a file with no `_type` for a prompt. Semantic Kernel's variables are objects.
    names = data.get("input_variables")
    has_names = isinstance(names, list) and not objects(names) and "execution_settings" not in data
    is_own = data.get("template_format", "f-string" if has_names else "") == "f-string"
    is_own |= has_names and data.get("template_format") in ("jinja2", "mustache")
    return "prompt" if is_own and ("template" in data or "template_path" in data) else None


def _class_of(data: Any) -> str:
    name = at(data, ("id", -1)) if isinstance(data, dict) and "lc" in data else None
    return name if isinstance(name, str) else ""


@dataclass
class _Reader:
    """Each method reads what is at a path of the file, and accounts for all of it."""

    saved: Saved
    messages: list[Fields] = field(default_factory=list)
    strings: list[Passage] = field(default_factory=list)

    def open(self, path: Path) -> tuple[Path, Fields]:
        """An object's fields and their path: `dumps` puts them under `kwargs`."""
        value = at(self.saved.source.data, path)
        if at(value, ("type",)) == "not_implemented":
            self.skip(path or ("repr",), _NOT_SAVED)
            return path, {}
        if _class_of(value):
            self.saved.account(path, _WRAPPER)
            path, value = (*path, "kwargs"), value.get("kwargs")
        if not isinstance(value, dict):
            self.saved.account(path, {})
            return path, {}
        if isinstance(partial := value.get("partial_variables"), dict):
            self.saved.defaults |= {n: v for n, v in partial.items() if not _class_of(v)}
        return path, value

    def skip(self, path: Path, reason: str) -> None:
        self.saved.unread.append(Unread(path, reason))

    def template(self, path: Path) -> Passage | None:
        """The text of a PromptTemplate, whose format becomes that of the whole file."""
        text, syntax = self._template(path)
        self.saved.syntax = self.saved.syntax or syntax
        if text and syntax != self.saved.syntax and "{" in text.text:
            self.skip(text.path, "a template in another format than the first")
            return None
        return text

    def few_shot(self, path: Path) -> Passage | None:
        """The prefix, each example and the suffix, with a separator between them."""
        path, fields = self.open(path)
        if not fields:
            return None
        own = ("prefix", "suffix", "example_prompt")
        known = (*own, *(f"{key}_path" for key in own), "examples", "example_separator")
        self.saved.account(path, keys(*_SILENT, *known, "example_selector"))
        self.saved.syntax = _syntax_of(fields)
        examples = self._examples(path, fields)
        pieces = [self._text(path, "prefix"), *examples, self._text(path, "suffix")]
        separator, texts = self.saved.string((*path, "example_separator")), []
        for piece in (piece for piece in pieces if piece and piece.text):
            end = piece.sources[-1][1]
            texts += [piece, separator or standing_for("\n\n", (end, end))]
        if not texts:
            return None
        limits.TEMPLATE.check(sum(len(one.text) for one in texts))
        whole = joined(texts[:-1])
        return as_jinja_reads(whole) if self.saved.syntax == "jinja" else whole

    def chat(self, path: Path) -> None:
        path, fields = self.open(path)
        if not fields:
            return
        key = "messages" if "messages" in fields else "template"
        self.saved.account(path, keys(*_SILENT, key, "schema_", "structured_output_kwargs"))
        if fields.get("schema_"):
            self.skip((*path, "schema_"), SCHEMA)
        if not isinstance(fields.get(key), list):
            raise TokvizError("This LangChain chat prompt has no list of 'messages'. Add one.")
        for index in range(len(fields[key])):
            self._message((*path, key, index), _syntax_of(fields))
        if self.messages:
            self.saved.messages = Parsed({"messages": self.messages}, self.strings)

    def _text(self, path: Path, key: str) -> Passage | None:
        if at(self.saved.source.data, (*path, f"{key}_path")):
            self.skip((*path, f"{key}_path"), _IN_A_FILE)
        if not (text := self.saved.string((*path, key))):
            self.saved.account((*path, key), {})
        return text

    def _template(self, path: Path) -> tuple[Passage | None, str]:
        path, fields = self.open(path)
        if not fields:
            return None, ""
        self.saved.account(path, keys(*_SILENT, "template", "template_path"))
        text, syntax = self._text(path, "template"), _syntax_of(fields)
        return as_jinja_reads(text) if text and syntax == "jinja" else text, syntax

    def _examples(self, path: Path, fields: Fields) -> list[Passage]:
        """Each example as the example prompt writes it."""
        examples = fields.get("examples")
        if holds_text(fields.get("example_selector")):
            self.skip((*path, "example_selector"), "the examples that a selector picks")
        if fields.get("example_prompt_path"):
            self.skip((*path, "example_prompt_path"), _IN_A_FILE)
        form, syntax = self._template((*path, "example_prompt"))
        if not examples:
            return []
        if examples != objects(examples) or not form or has_logic(form.text, syntax):
            reason = (
                _IN_A_FILE if isinstance(examples, str) else "examples that cannot be filled in"
            )
            self.skip((*path, "examples"), reason)
            return []
        limits.TEMPLATE.check(len(form.text) * len(examples))
        found, written = list(scan(form.text, syntax)), []
        for index in range(len(examples)):
            new = [self._value((*path, "examples", index), one.meaning) for one in found]
            limits.TEMPLATE.check(sum(len(getattr(one, "text", "")) for one in new))
            written.append(replaced(form, zip((one[:2] for one in found), new, strict=True)))
        return written

    def _value(self, example: Path, slot: Slot | str) -> Passage | str:
        if isinstance(slot, str):
            return slot
        value = at(self.saved.source.data, (*example, slot.name))
        value = self.saved.defaults.get(slot.name) if value is None else value
        if value is None:
            raise TokvizError(
                f"Example {int(example[-1]) + 1} has no {excerpt(slot.name)!r}, which the example "
                "prompt uses. Add it."
            )
        try:
            shown = slot.show(value)
        except (ValueError, TypeError, OverflowError):
            shown = str(value)
        written = self.saved.string((*example, slot.name))
        return written if written and written.text == shown else shown

    def _message(self, path: Path, syntax: str) -> None:
        name = _class_of(at(self.saved.source.data, path))
        inside, fields = self.open(path)
        if "variable_name" in fields:
            self.skip(path, f"the messages that {excerpt(str(fields['variable_name']))!r} puts in")
            return
        if not fields:
            return
        role = fields.get("role") or name.partition("Message")[0].lower() or fields.get("type")
        if not role and self.messages:  # `save` wrote no roles, and `load_prompt` reads one message
            self.skip(path, "a message whose role the file does not give")
            return
        self.saved.account(inside, _MESSAGE)
        message = {"role": _ROLES.get(str(role), str(role or "user"))}
        message |= {key: fields[key] for key in ("name", "tool_call_id") if fields.get(key)}
        key = "prompt" if "prompt" in fields else "content"
        has_slots = key == "prompt" or not name  # a ready message is sent as it is
        texts = self._content((*inside, key), key == "prompt")
        if key == "content" and has_slots:
            self.saved.syntax = self.saved.syntax or syntax
        self._add(message, texts, _calls(fields), has_slots)

    def _content(self, path: Path, is_template: bool) -> list[Passage]:
        content, texts = at(self.saved.source.data, path), []
        for one in [(*path, n) for n in range(len(content))] if type(content) is list else [path]:
            value = at(self.saved.source.data, one)
            if is_template and _class_of(value) in ("", "PromptTemplate"):
                texts.append(self.template(one))
            elif text := self.saved.string(one) or self.saved.string((*one, "text")):
                texts.append(text)
                self.saved.account(one, keys("type", "text", "cache_control"))
            elif value:
                self.skip(one, "a part that is not plain text, such as an image")
        return [text for text in texts if text]

    def _add(self, message: Fields, texts: list[Passage], calls: list[Fields], slots: bool) -> None:
        own: Path = ("messages", len(self.messages), "content")
        if len(texts) > 1:
            content: Any = [{"type": "text", "text": text.text} for text in texts]
            texts = [text._replace(path=(*own, n, "text")) for n, text in enumerate(texts)]
        else:
            content = texts[0].text if texts else ""
            texts = [text._replace(path=own) for text in texts]
        self.messages.append(
            message | {"content": content} | ({"tool_calls": calls} if calls else {})
        )
        self.strings += texts
        self.saved.bodies += texts if slots else []


def _calls(message: Fields) -> list[Fields]:
    return [
        {
            "id": call.get("id"),
            "type": "function",
            "function": {"name": call.get("name"), "arguments": call.get("args", {})},
        }
        for call in objects(message.get("tool_calls"))
    ]


def _syntax_of(fields: Fields) -> str:
    name = str(fields.get("template_format") or "f-string")
    if name not in _SYNTAXES:
        raise TokvizError(
            f"LangChain has no template_format “{excerpt(name)}”. "
            f"Use one of {', '.join(_SYNTAXES)}."
        )
    return _SYNTAXES[name]
