"""Slots, in the ways that people write them, and a text with a mark in place of each."""

import html
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from tokviz.base import limits
from tokviz.base.errors import TokvizError, first_line
from tokviz.text.visible import excerpt

SYNTAXES = {
    "braces": "{name}",
    "format": "Python format",
    "jinja": "{{ name }}",
    "dollar": "${name}",
    "doubled": "{{name}} with no logic",
    "kernel": "{{$name}}",
    "handlebars": "Handlebars",
    "mustache": "Mustache",
    "liquid": "Liquid",
}
LANGUAGES = {  # the syntaxes that have loops and conditions
    "jinja": "Jinja",
    **{name: SYNTAXES[name] for name in ("handlebars", "mustache", "liquid")},
}
STAND_IN = "example"  # for a value that nobody gave

NAME = r"(?P<name>[^\W\d]\w*)"
DOUBLED = re.compile(rf"\{{\{{\s*{NAME}\s*\}}\}}")
_QUOTED = r"""(?:"(?:\\.|[^"\\]){0,2000}+"|'(?:\\.|[^'\\]){0,2000}+')"""
_MUSTACHE = re.compile(
    rf"(?<!\\)\{{\{{(?P<raw>\{{)?\s*(?!(?:else|this)\b){NAME}\s*(?(raw)\}})\}}\}}"
)
_PATTERNS = {
    "braces": re.compile(rf"\{{{NAME}\}}"),
    "jinja": DOUBLED,
    "doubled": DOUBLED,
    "liquid": DOUBLED,
    "handlebars": _MUSTACHE,
    "mustache": _MUSTACHE,
    "dollar": re.compile(rf"\$\{{{NAME}\}}"),
    "kernel": re.compile(
        rf"\{{\{{\s*+(?:\$(?P<name>\w+)|(?P<quoted>{_QUOTED})"
        rf"""|(?P<call>\w(?:{_QUOTED}|[^{{}}"']){{0,500}}+))\s*\}}\}}"""
    ),
    "format": re.compile(
        r"\{\{|\}\}|\{(?P<name>[^{}!:]*)(?:!(?P<conversion>[rsa]))?(?::(?P<spec>[^{}]*))?\}|[{}]"
    ),
}
_ARGUMENT = re.compile(r"[_^]?(?:\[[^\]\n]{0,80}\]|(\{)(?:[^{}\n]|\{[^{}\n]{0,200}\}){0,200}+\})")
_COMMAND = re.compile(r"\\(?![nrt](?![A-Za-z]))[A-Za-z]++\*?")  # \n is a line break, badly escaped
_CONVERSIONS: dict[str, Callable[[Any], str]] = {
    "r": repr,
    "s": str,
    "a": ascii,
    "html": lambda value: html.escape(str(value), quote=False).replace('"', "&quot;"),
}
Span = tuple[int, int]

MARK = re.compile("[\ud800-\udbff]")
_FIRST_MARK = 0xD800


@dataclass(frozen=True)
class Slot:
    """A place for a value. Python's format strings may convert it, and Mustache escapes it.

    With `unread`, it is a call or a tag that we cannot run, and a stand-in takes its place.
    """

    name: str
    conversion: str = ""
    spec: str = ""
    unread: str = ""

    def show(self, value: Any) -> str:
        """A value as it stands in the prompt. A file's "2.5" is a number to a spec that needs one.

        >>> Slot("price", spec=".2f").show("2.5"), Slot("text", "r").show("hi")
        ('2.50', "'hi'")
        """
        if self.conversion:
            value = _CONVERSIONS[self.conversion](value)
        if not self.spec:
            return str(value)
        numeric = self.spec[-1] in "bdeEfFgGnoxX%,_" and isinstance(value, str)
        if numeric:
            value = int(value) if re.fullmatch(r"\s*[-+]?\d+\s*", value) else float(value)
        return format(value, self.spec)


class Found(NamedTuple):
    """A stretch of a template that stands for a slot, or for an escaped text."""

    start: int
    end: int
    meaning: Slot | str


def scan(text: str, syntax: str, sees_latex: bool = True) -> Iterator[Found]:
    """Everything in a text that is not taken literally.

    >>> [found.meaning.name for found in scan(r'{"a": 1} \\end{list} {text}', "braces")]
    ['text']
    """
    if syntax not in SYNTAXES:
        raise TokvizError(f"There is no slot syntax {syntax!r}. Choose from {', '.join(SYNTAXES)}.")
    unnamed = 0
    latex = latex_arguments(text) if syntax == "braces" and sees_latex else ()
    for match in _PATTERNS[syntax].finditer(text):
        if syntax == "kernel":
            yield Found(*match.span(), _kernel_block(match))
        elif syntax == "mustache":
            yield Found(*match.span(), Slot(match["name"], "" if match["raw"] else "html"))
        elif syntax != "format":
            if match.start() not in latex:
                yield Found(*match.span(), Slot(match["name"]))
        elif match[0] in ("{{", "}}"):
            yield Found(*match.span(), match[0][0])
        else:
            yield Found(*match.span(), _format_slot(match, unnamed))
            if not match["name"]:
                unnamed += 1


def has_logic(text: str, syntax: str) -> bool:
    """Whether a text has more than plain slots, and so must be run.

    >>> has_logic("Hi {{ name }}", "jinja"), has_logic("Hi {{ name | title }}", "jinja")
    (False, True)
    """
    tag = {"jinja": r"\{[{%#]", "liquid": r"\{[{%]"}.get(syntax, r"\{\{")
    return syntax in LANGUAGES and bool(re.search(tag, _PATTERNS[syntax].sub("x", text)))


def latex_arguments(text: str) -> set[int]:
    r"""Where the braces open that belong to a backslash command.

    >>> sorted(latex_arguments(r"\frac{a}{b} {c}"))
    [5, 8]
    """
    starts = set()
    for command in _COMMAND.finditer(text):
        at = command.end()
        while argument := _ARGUMENT.match(text, at):
            starts.add(argument.start(1))
            at = argument.end()
    return starts


def unread_tag(written: str) -> str:
    """What is unread where a tag cannot be run."""
    return f"what “{excerpt(written.strip())}” puts in the prompt"


def _kernel_block(match: re.Match[str]) -> Slot | str:
    """Semantic Kernel's braces hold a variable, a text in quotes, or a call of a function."""
    if match["quoted"]:
        return match["quoted"][1:-1]
    if match["call"]:
        return Slot(match["call"].strip(), unread=unread_tag(match[0]))
    return Slot(match["name"])


def _format_slot(match: re.Match[str], unnamed: int) -> Slot:
    name, spec = match["name"], match["spec"] or ""
    if name is None or not re.fullmatch(r"[\w -]*", name):
        around = excerpt(match.string[match.start() : match.start() + 30], 24)
        raise TokvizError(
            f"“{around}” is not a plain field of a Python format string. Double any brace that is "
            "text, and name a column in each field."
        )
    for digits in re.findall(r"\d+", spec):
        limits.TEMPLATE.check(int(digits[:12]), f"The width of slot {name!r}")
    slot = Slot(name or str(unnamed), match["conversion"] or "", spec)
    try:
        slot.show("1")
    except ValueError as error:
        raise TokvizError(
            f"“{excerpt(match[0])}” has no valid format ({first_line(error)}). Correct it, or "
            "double the braces if they are text."
        ) from None
    return slot


def mark(index: int) -> str:
    """The mark of a template's slot number `index`."""
    return chr(_FIRST_MARK + index)


def slot_index(character: str) -> int:
    """The slot number that a mark stands for."""
    return ord(character) - _FIRST_MARK


class Edit(NamedTuple):
    """Put `text` in place of a span."""

    start: int
    end: int
    text: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """The text after edits that do not overlap.

    >>> apply_edits("a b ", [Edit(3, 4, ""), Edit(0, 0, ">")])
    '>a b'
    """
    pieces, at = [], 0
    for start, end, new in sorted(set(edits)):
        pieces += [text[at:start], new]
        at = max(at, end)
    return "".join(pieces) + text[at:]


@dataclass(frozen=True)
class Skeleton:
    """`sources` has each character's span in the template; a chat template's own have None."""

    text: str
    slots: tuple[Slot, ...]
    sources: tuple[Span | None, ...]

    @cached_property
    def literals(self) -> list[str]:
        """The fixed text before, between and after the slots."""
        return MARK.split(self.text)

    @cached_property
    def marks(self) -> list[int]:
        """Where the slots are in `text`."""
        return [match.start() for match in MARK.finditer(self.text)]

    @cached_property
    def order(self) -> list[Slot]:
        """The slots as they come in the prompt."""
        return [self.slots[slot_index(self.text[at])] for at in self.marks]

    def fill(self, shown: Sequence[str]) -> str:
        """The prompt, given a string for each of `order`."""
        pieces = [""] * (2 * len(shown) + 1)
        pieces[::2], pieces[1::2] = self.literals, shown
        return "".join(pieces)

    def spans(self, shown: Sequence[str]) -> list[Span]:
        """Where those strings are in the prompt."""
        spans, end = [], 0
        for literal, value in zip(self.literals, shown, strict=False):
            start = end + len(literal)
            end = start + len(value)
            spans.append((start, end))
        return spans

    def positions(self, shown: Sequence[str]) -> Callable[[int], int]:
        """A function that tells where a character of `text` is in the filled prompt."""
        growth = list(accumulate((len(value) - 1 for value in shown), initial=0))
        return lambda index: index + growth[bisect_left(self.marks, index)]

    def source(self, start: int, end: int) -> Span | None:
        """The span of the template that wrote a span of `text`, if the user wrote all of it."""
        if start < end:
            found = [span for span in self.sources[start:end] if span]
            whole = len(found) == end - start
            return (min(found)[0], max(found)[1]) if whole else None
        if start < len(self.text) and (after := self.sources[start]):
            return after[0], after[0]
        before = self.sources[start - 1] if start else None
        return (before[1], before[1]) if before else None

    def edited(self, edits: Iterable[Edit]) -> "Skeleton":
        """A skeleton to fill, after edits that leave the marks alone. It has no sources."""
        return Skeleton(apply_edits(self.text, edits), self.slots, ())
