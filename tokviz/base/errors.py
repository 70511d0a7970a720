"""Errors that a user can cause. A message names the cause and ends with what to do."""

from typing import Literal

HubTrouble = Literal["missing", "gated", "refused", "offline", "silent", "intercepted", "broken"]
_CAUSES: dict[HubTrouble, str] = {
    "missing": "it was not found there",
    "gated": "it needs a login",
    "refused": "the hub refused",
    "offline": "no network",
    "silent": "no answer",
    "intercepted": "a login page or a proxy answered",
    "broken": "the connection broke",
}


class TokvizError(Exception):
    """Base of every error that a user can cause."""


class LimitError(TokvizError):
    """Input is past a stated limit."""


class MemoryLimitError(LimitError):
    """Work needs more memory than is free. It may fit once other work has ended."""


class HubError(TokvizError):
    """A download failed; `trouble` says how."""

    def __init__(self, message: str, trouble: HubTrouble = "refused") -> None:
        super().__init__(message)
        self.trouble = trouble

    @property
    def unreachable(self) -> bool:
        """Whether the network is at fault, not the name."""
        return self.trouble in ("offline", "silent", "intercepted", "broken")

    @property
    def cause(self) -> str:
        """The trouble in a few words."""
        return _CAUSES[self.trouble]


def first_line(error: BaseException, most: int = 160) -> str:
    """A library's complaint, cut down to fit inside a one-line message.

    >>> first_line(ValueError("bad header.\\nmore detail"))
    'bad header'
    """
    lines = str(error).strip().splitlines()
    return lines[0][:most].rstrip(".") if lines else type(error).__name__
