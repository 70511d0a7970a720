"""A template as the user wrote it: plain text, or a JSON list of chat messages."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.features.templates.skeleton import (
    MARK,
    Edit,
    Skeleton,
    Span,
    apply_edits,
    mark,
    slot_index,
)
from tokviz.features.templates.slots import Slot, other_syntax, scan, syntax_note
from tokviz.text.visible import require_encodable
from tokviz.tokens.chat.conversation import looks_like_chat, read_conversation

_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"(\s*:\s*)?', re.DOTALL)
_CHARACTER = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.DOTALL | re.IGNORECASE)
_TEXT_FIELDS = ("content", "text")


class Passage(NamedTuple):
    """Text that may hold slots: all of a plain template, or one message's content."""

    span: Span
    text: str
    sources: Sequence[Span]


@dataclass(frozen=True)
class Template:
    """`chat_template` is Jinja that takes the place of the tokenizer's own, for chat messages."""

    text: str
    syntax: str = "braces"
    chat_template: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise TokvizError(f"The template is of type {type(self.text).__name__}. Pass one str.")
        if not self.text:
            raise TokvizError("The template is empty. Write one such as “Review: {text}”.")
        limits.TEMPLATE.check(len(self.text))
        require_encodable(self.text)
        if self.is_chat:
            read_conversation(self.text)

    def __reduce__(self) -> tuple[type["Template"], tuple[str, str, str | None]]:
        """Leave out what is cached, so that equal templates make equal jobs."""
        return Template, (self.text, self.syntax, self.chat_template)

    @cached_property
    def is_chat(self) -> bool:
        """Whether the text is a list of messages."""
        return looks_like_chat(self.text)

    @cached_property
    def passages(self) -> list[Passage]:
        """The stretches in which slots are looked for."""
        if self.is_chat:
            return list(_message_texts(self.text))
        return [
            Passage((0, len(self.text)), self.text, [(i, i + 1) for i in range(len(self.text))])
        ]

    @cached_property
    def skeletons(self) -> list[Skeleton]:
        """Each passage with its slots marked. They are numbered through the whole template."""
        slots: list[Slot] = []
        marked = [_mark_slots(passage, self.syntax, slots) for passage in self.passages]
        return [Skeleton(text, tuple(slots), sources) for text, sources in marked]

    @property
    def slots(self) -> tuple[Slot, ...]:
        """Every slot, in the order written."""
        return self.skeletons[0].slots if self.skeletons else ()

    @property
    def names(self) -> list[str]:
        """The slots' names, each once."""
        return list(dict.fromkeys(slot.name for slot in self.slots))

    @property
    def syntax_note(self) -> str | None:
        """A sentence for a template that looks as if it were in another syntax."""
        return syntax_note("\n".join(passage.text for passage in self.passages), self.syntax)

    @property
    def likely_syntax(self) -> str | None:
        """Another syntax that the template looks as if it were in."""
        found = other_syntax("\n".join(passage.text for passage in self.passages), self.syntax)
        return found and found[0]

    @property
    def notes(self) -> list[str]:
        """What is worth saying about how the text was read."""
        notes = [note] if (note := self.syntax_note) else []
        if self.text.endswith("\n") and not self.is_chat:
            notes.append(
                "The template ends in a newline, which is part of the prompt. Editors add one "
                "unasked; --strip-newline removes it."
            )
        return notes

    def with_text(self, text: str) -> "Template":
        """Another text, read in the same way."""
        return replace(self, text=text)

    def escape(self, text: str) -> str:
        """Literal text as it must be written inside this template."""
        return _in_json(self._literal(text)) if self.is_chat else self._literal(text)

    def _literal(self, text: str) -> str:
        return text.replace("{", "{{").replace("}", "}}") if self.syntax == "format" else text

    def rewritten(self, texts: Iterable[str]) -> str:
        """The template's text with each passage replaced."""
        write: Callable[[str], str] = _in_json if self.is_chat else str
        pairs = zip(self.passages, texts, strict=True)
        edits = [Edit(*passage.span, write(new)) for passage, new in pairs if new != passage.text]
        return apply_edits(self.text, edits)

    def unmarked(self, texts: Iterable[str]) -> str:
        """The template's text with each passage replaced by a text that has marks for its slots."""
        written = [
            passage.text[found.start : found.end]
            for passage in self.passages
            for found in scan(passage.text, self.syntax)
            if isinstance(found.meaning, Slot)
        ]
        return self.rewritten(
            MARK.sub(lambda found: written[slot_index(found[0])], self._literal(text))
            for text in texts
        )

    @cached_property
    def marked(self) -> str:
        """The template's text with a mark for each slot."""
        return self.rewritten(skeleton.text for skeleton in self.skeletons)

    def filled_messages(self, shown: Sequence[str]) -> str:
        """The JSON of a chat template, given a string for each of `slots`."""
        return MARK.sub(lambda found: _in_json(shown[slot_index(found[0])]), self.marked)

    def place(self, index: int) -> str:
        """An index into the text, as an editor shows it.

        >>> Template("a\\nbc").place(3)
        'line 2, column 2'
        """
        line = self.text.count("\n", 0, index) + 1
        column = index - self.text.rfind("\n", 0, index)
        return f"line {line}, column {column}"


def as_template(template: "Template | str | Sequence[object]", syntax: str = "braces") -> Template:
    """Accept a text, or a list of messages, wherever a template is wanted."""
    if isinstance(template, Template):
        return template
    if isinstance(template, list | tuple | dict):
        text = json.dumps(template, ensure_ascii=False, default=str)
        read_conversation(text)
        return Template(text, syntax)
    return Template(template, syntax)  # type: ignore[arg-type]


def strip_newline(text: str) -> str:
    """A text less the one line ending that an editor put at its end.

    >>> strip_newline("Mood:\\n\\r\\n")
    'Mood:\\n'
    """
    return text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _message_texts(source: str) -> Iterable[Passage]:
    key, key_end = None, -1
    for match in _STRING.finditer(source):
        if match[2]:
            key, key_end = match[1], match.end()
        elif key in _TEXT_FIELDS and match.start() == key_end:
            spans = [found.span() for found in _CHARACTER.finditer(source, *match.span(1))]
            yield Passage(match.span(1), json.loads(match[0]), spans)


def _mark_slots(passage: Passage, syntax: str, slots: list[Slot]) -> tuple[str, tuple[Span, ...]]:
    edits: list[Edit] = []
    sources: list[Span] = []
    at = 0
    for start, end, meaning in scan(passage.text, syntax):
        if isinstance(meaning, Slot):
            slots.append(meaning)
            limits.TEMPLATE_SLOTS.check(len(slots))
            meaning = mark(len(slots) - 1)
        edits.append(Edit(start, end, meaning))
        sources += [
            *passage.sources[at:start],
            (passage.sources[start][0], passage.sources[end - 1][1]),
        ]
        at = end
    return apply_edits(passage.text, edits), (*sources, *passage.sources[at:])
