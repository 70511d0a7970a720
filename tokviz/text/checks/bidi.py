"""Controls that change the order in which text is drawn, while a model reads it as stored."""

from collections.abc import Iterator

import regex

from tokviz.text.characters import names
from tokviz.text.finding import Finding

SUSPECT = r"\p{Bidi_Control}"
_CONTROL = regex.compile(SUSPECT)
_LINE = regex.compile(r"[^\n\r\u2029]+")
_RIGHT_TO_LEFT = regex.compile(
    r"[[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Bidi_Class=AN}\p{Arabic}]--\p{Bidi_Control}]", regex.V1
)
_LAST_RIGHT_TO_LEFT = regex.compile(_RIGHT_TO_LEFT.pattern, regex.V1 | regex.REVERSE)
_OVERRIDES = "\u202d\u202e"
_CLOSERS = dict.fromkeys("\u202a\u202b\u202d\u202e", "\u202c") | dict.fromkeys(
    "\u2066\u2067\u2068", "\u2069"
)


def find(text: str) -> Iterator[Finding]:
    """Each control. Beside right-to-left writing, all but overrides are normal."""
    for line in _LINE.finditer(text):
        controls = [match.start() for match in _CONTROL.finditer(text, *line.span())]
        # A line of numbers or a Latin name inside an Arabic text needs its marks too.
        around = max(line.start() - 80, 0), line.end() + 80
        expected = bool(controls and _RIGHT_TO_LEFT.search(text, *around))
        last_letter = _LAST_RIGHT_TO_LEFT.search(text, *line.span()) if controls else None
        openers, still_open = _pair(text, controls)
        for index in controls:
            # Left open, a right-to-left run with no such letter in it only reorders other text.
            idle = index in still_open and (not last_letter or last_letter.start() < index)
            reorders = openers[index] in _OVERRIDES or (idle and text[index] in "\u202b\u2067")
            yield _finding(index, text[index], reorders, expected)


def _pair(text: str, controls: list[int]) -> tuple[dict[int, str], set[int]]:
    """For each control, the one that it closes, or else itself; and those that are left open."""
    openers = {index: text[index] for index in controls}
    still_open: list[int] = []
    for index in controls:
        if text[index] in _CLOSERS:
            still_open.append(index)
        elif still_open and text[index] == _CLOSERS[text[still_open[-1]]]:
            openers[index] = text[still_open.pop()]
    return openers, set(still_open)


def _finding(index: int, control: str, reorders: bool, expected: bool) -> Finding:
    if reorders:
        effect = "forces a drawing order, so what you see is not what a model reads"
    elif expected:
        effect = "sets the direction, as is usual beside right-to-left writing"
    else:
        effect = "sets the direction, though there is no right-to-left writing here"
    message = f"{names(control)} {effect}."
    usual = expected and not reorders
    return Finding("bidi", "note" if usual else "warning", message, index, index + 1, "")
