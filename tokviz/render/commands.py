"""The command that gives the same result as a page."""

import shlex
from collections.abc import Sequence

from tokviz.base import private
from tokviz.text.visible import visible

_LONGEST_ARGUMENT = 300


def command_line(words: Sequence[str]) -> str:
    """The words after `tokviz`, as a line to paste into a shell."""
    return shlex.join(["tokviz", *(visible(private.label(word)) for word in words)])


def text_argument(text: str) -> list[str]:
    """A text as words of a command: itself, or a file where a shell would mangle it."""
    plain = text.isprintable() and len(text) <= _LONGEST_ARGUMENT and not text.startswith("-")
    return [text] if plain else ["--file", "text.txt"]


def flags(flag: str, values: Sequence[str]) -> list[str]:
    """A repeated flag as words of a command.

    >>> flags("-t", ["a", "b"])
    ['-t', 'a', '-t', 'b']
    """
    return [word for value in values for word in (flag, value)]
