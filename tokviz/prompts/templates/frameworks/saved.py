"""A framework's prompt file, with every value in one of three places: sent, silent or unread."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tokviz.base import limits
from tokviz.base.errors import LimitError, TokvizError
from tokviz.prompts.request import Fields, Path, Unread, at, objects
from tokviz.prompts.templates.passages import Parsed, Passage, Place, read_json
from tokviz.prompts.templates.slots import Span

# The keys that a reader knows. `ANY` takes in all that is below it, and "*" is any key.
Known = Mapping[str, Any]
ANY: Known = {"": ""}

SCHEMA = "the schema for the reply, which a server may add to the prompt"

_KEYS = "_type|lc|template|template_path|template_format|input_variables"
_IN_JSON, _IN_YAML = re.compile(rf'"({_KEYS})"\s*:'), re.compile(rf"(?m)^({_KEYS}):")
_SETTINGS = (
    *("model", "model_id", "ai_model_id", "service_id", "stop", "stop_sequences", "stopSequences"),
    *("tool_choice", "user", "reasoning_effort", "logit_bias", "token_selection_biases", "size"),
    *("quality", "style", "metadata", "service_tier", "encoding_format"),
)
_REPLY_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")
_REASONS = {
    "function_choice_behavior": "the functions that the program offers the model",
    "response_format": SCHEMA,
}


@dataclass
class Saved:
    """`source` is the file's own data, with each string's place in the file.

    `bodies` are the texts that may hold slots. They are one plain prompt, or the texts of
    `messages`, or one text that `split` cuts into messages once any logic has run. `split` gets
    that text twice: the second time with an x for each character that must not pass for markup.
    """

    form: str
    called: str
    syntax: str  # empty if the file does not say
    source: Parsed
    bodies: list[Passage] = field(default_factory=list)
    messages: Parsed | None = None
    split: Callable[[Passage, str], Parsed] | None = None
    trims: str = ""  # the characters that `split` takes from the ends of a message
    fields: Fields = field(default_factory=dict)  # the rest of the request
    defaults: Fields = field(default_factory=dict)  # for slots that get no value
    unread: list[Unread] = field(default_factory=list)

    def string(self, path: Path) -> Passage | None:
        """The string at a path of the file, if there is one."""
        return self._strings.get(path)

    @cached_property
    def _strings(self) -> dict[Path, Passage]:
        return {one.path: one for one in self.source.strings}

    def account(self, path: Path, known: Known) -> None:
        """Note as unread whatever text lies under keys that are not known."""
        self.unread += unknown(at(self.source.data, path), known, path)

    def read_settings(self, path: Path) -> None:
        """Take the model's settings. A number or a switch sends no text."""
        settings = at(self.source.data, path)
        if not isinstance(settings, dict):
            self.account(path, {})
            return
        for key, value in settings.items():
            if key in _REPLY_LIMITS and type(value) is int:
                self.fields["max_tokens"] = value
            elif key == "tools" and value and value == objects(value):
                self.fields["tools"] = value
            elif key in ("additionalProperties", "extension_data"):
                self.read_settings((*path, key))
            elif key not in _SETTINGS and holds_text(value) and not _is_bare_format(key, value):
                reason = _REASONS.get(key, "a setting that tokviz does not know")
                self.unread.append(Unread((*path, key), reason))

    def name_model(self, *names: object) -> None:
        """Take the first that is a name, and not a reference to the environment."""
        for name in names:
            if isinstance(name, str) and name and "${" not in name:
                self.fields.setdefault("model", name)


def read_fields(text: str, ending: str, place: Place) -> Parsed | None:
    """A file of JSON or YAML that has some key of a saved prompt."""
    is_json = text.lstrip().startswith("{")
    if ending not in ("", ".json", ".yaml", ".yml"):
        return None
    if not (keys := set((_IN_JSON if is_json else _IN_YAML).findall(text.replace("\r", "\n")))):
        return None
    try:
        file = read_strings(text, is_json, place)
    except LimitError:
        raise
    except TokvizError:
        if len(keys) > 1 and ending:  # surely one, so its fault is worth more than a count
            raise
        return None
    return file if isinstance(file.data, dict) else None


def read_strings(text: str, is_json: bool, place: Place) -> Parsed:
    """Parse a file, and find all of its strings."""
    if is_json:
        return read_json(text, place, saved=True)
    from tokviz.prompts.templates.yaml_messages import read_yaml

    return read_yaml(text, place, saved=True)


def unknown(data: Any, known: Known, path: Path) -> Iterator[Unread]:
    """The keys that hold text and are not known.

    >>> [one.path for one in unknown({"a": [{"b": "x", "c": "y"}], "n": 1}, {"a": {"b": ANY}}, ())]
    [('a', 0, 'c')]
    """
    if known is ANY:
        return
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from unknown(item, known, (*path, index))
    elif isinstance(data, dict):
        for key, value in data.items():
            if (inner := known.get(key, known.get("*"))) is not None:
                yield from unknown(value, inner, (*path, key))
            elif holds_text(value):
                yield Unread((*path, key), "a key that tokviz does not know")
    elif not known and holds_text(data):
        yield Unread(path, "a value of a shape that tokviz does not know")


def keys(*names: str, **inner: Known) -> Known:
    """Known keys, some of them with keys of their own."""
    return dict.fromkeys(names, ANY) | inner


def holds_text(value: Any) -> bool:
    """Whether there is a string anywhere in a value."""
    if isinstance(value, dict | list):
        return any(map(holds_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(value)


def part(passage: Passage, start: int, end: int) -> Passage:
    """A stretch of a passage."""
    return passage._replace(text=passage.text[start:end], sources=passage.sources[start:end])


def trimmed(passage: Passage, characters: str) -> Passage:
    """A passage without these characters at its ends."""
    start = len(passage.text) - len(passage.text.lstrip(characters))
    return part(passage, start, max(len(passage.text.rstrip(characters)), start))


def replaced(passage: Passage, changes: Iterable[tuple[Span, "Passage | str"]]) -> Passage:
    """A passage with some stretches replaced. A bare text is traced to what it replaces."""
    pieces, done = [], 0
    for (start, end), new in changes:
        if isinstance(new, str):
            new = standing_for(new, (passage.sources[start][0], passage.sources[end - 1][1]))
        pieces += [part(passage, done, start), new]
        done = end
    return joined([*pieces, part(passage, done, len(passage.text))])._replace(path=passage.path)


def without(passage: Passage, pattern: re.Pattern[str]) -> Passage:
    """A passage with every match cut out."""
    return replaced(passage, ((match.span(), "") for match in pattern.finditer(passage.text)))


def pictures_in(passage: Passage, pattern: re.Pattern[str]) -> list[re.Match[str]]:
    """The images or other media in a text. Each is a place to fill, as a slot is."""
    found = list(pattern.finditer(passage.text))
    limits.TEMPLATE_SLOTS.check(len(found))
    return found


def standing_for(text: str, span: Span) -> Passage:
    """A text that is not in the file, and comes from this place in it."""
    return Passage(span, text, [span] * len(text))


def joined(pieces: Sequence[Passage]) -> Passage:
    """Passages end to end."""
    sources = [source for piece in pieces for source in piece.sources]
    span = (min(sources)[0], max(sources)[1]) if sources else pieces[0].span
    return Passage(span, "".join(piece.text for piece in pieces), sources)


def as_jinja_reads(passage: Passage) -> Passage:
    """Unless it is told otherwise, Jinja drops one final newline."""
    return part(passage, 0, len(passage.text.removesuffix("\n")))


def as_messages(turns: Iterable[tuple[Fields, Passage]]) -> Parsed:
    """Messages, from each one's text and other fields."""
    messages, strings = [], []
    for index, (fields, text) in enumerate(turns):
        messages.append(fields | {"content": text.text})
        strings.append(joined([text])._replace(path=("messages", index, "content")))
    return Parsed({"messages": messages}, strings)


def _is_bare_format(key: str, value: Any) -> bool:
    """Whether it asks for JSON, and gives no schema."""
    return key == "response_format" and (isinstance(value, str) or list(value) == ["type"])
