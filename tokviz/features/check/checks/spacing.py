"""`trailing_space`, `line_ending` and `whitespace_lost`: white space that does unseen harm."""

import re
from collections.abc import Iterator

from tokviz.base.phrases import count
from tokviz.features.check.checks.draft import Column, Draft, columns, replacing
from tokviz.prompts.filled import Prompts
from tokviz.prompts.templates.slots import Edit
from tokviz.text.visible import excerpt
from tokviz.tokens.tokenizer import Tokenizer

_RETURN = re.compile(r"\r\n?")
_BLANK = " \t"


def trailing_space(prompts: Prompts) -> Iterator[Draft]:
    """A space or tab at the very end, or before the final newline, from the template or a value."""
    text = prompts.skeleton.text.rstrip("\r\n")
    newline = len(prompts.skeleton.text) - len(text)
    if newline and not prompts.skeleton.source(len(text), len(text) + newline):
        return  # the chat template ends the prompt
    if newline and text.rstrip(_BLANK).endswith("\n"):
        return  # a blank line
    ends = [one[: len(one) - newline] for one in prompts.texts] if newline else prompts.texts
    rows = [row for row, one in enumerate(ends) if one.endswith((" ", "\t"))]
    if not rows:
        return
    last = ends[rows[0]]
    focus = len(last.rstrip(_BLANK)), len(last)
    message = f"The prompt ends in a {'tab' if last[-1] == chr(9) else 'space'}"
    if newline:
        message += ", before its final newline. It stays when a program strips that newline, and "
        message += "takes the space that the answer would have carried."
    elif prompts.tok.encode(last.rstrip(_BLANK)) == prompts.ids[rows[0]]:
        message += ". This tokenizer drops it; most others make it a token of its own."
    else:
        message += ". It becomes a token of its own, where the answer's first token would hold it."
    start = len(text.rstrip(_BLANK))
    if start < len(text):
        edits = [Edit(start, len(text), "")]
        yield Draft("trailing_space", message, (start, len(text)), rows, focus, "Remove it", edits)
        return
    if not prompts.skeleton.marks:
        return
    column = Column(prompts, len(prompts.skeleton.marks) - 1)
    values, mark = column.values, column.span[0]
    gap = text[len(text[:mark].rstrip(_BLANK)) : mark]
    if gap and not all(values[row].strip(_BLANK) for row in rows):
        swaps = column.swaps(range(len(values)), lambda value: (gap + value).rstrip(_BLANK))
        message += f" The value for “{excerpt(column.name)}” is empty."
        remedy, edits = "Move the space into the values", [Edit(mark - len(gap), mark, "")]
        if any(values) and not swaps:  # logic made the values, so they cannot take the space
            edits = []
    else:
        swaps = column.swaps(rows, lambda value: value.rstrip(_BLANK))
        message += f" It comes from the value for “{excerpt(column.name)}”."
        remedy, edits = "Trim the values", []
    yield Draft("trailing_space", message, column.span, rows, focus, remedy, edits, swaps)


def line_ending(prompts: Prompts) -> Iterator[Draft]:
    """Carriage returns, as Windows editors save them."""
    remedy = "Use plain line feeds"
    if edits := replacing(prompts, _RETURN, lambda match: "\n"):
        message = (
            f"The template has {count(len(edits), 'carriage return')}, as a Windows editor saves "
            "line ends. It looks the same as a plain line feed, and is different text."
        )
        yield Draft("line_ending", message, edits[0][:2], remedy=remedy, edits=edits)
    for column in columns(prompts):
        if rows := column.matching(_RETURN):
            yield Draft(
                "line_ending",
                f"The value for “{excerpt(column.name)}” has a carriage return.",
                column.span,
                rows,
                column.first_match(rows[0], _RETURN),
                remedy,
                swaps=column.swaps(rows, lambda value: _RETURN.sub("\n", value)),
            )


def whitespace_lost(prompts: Prompts) -> Iterator[Draft]:
    """Layout that this tokenizer erases. Which layout that is, is found by trying it."""
    lost = _lost(prompts.tok)
    if lost is None:
        return
    if edits := replacing(prompts, lost, _stand_in):
        text = prompts.skeleton.text
        marked = any("|" in edit.text for edit in edits)
        yield Draft(
            "whitespace_lost",
            f"This tokenizer erases the template's {_what(text[edits[0].start : edits[0].end])}, "
            f"so the model never sees that layout ({count(len(edits), 'place')}).",
            edits[0][:2],
            remedy="Separate the parts with “ | ”" if marked else "Write it as the model gets it",
            edits=edits,
        )
    for column in columns(prompts):
        if rows := column.matching(lost):
            first = lost.findall(column.values[rows[0]])[0]
            yield Draft(
                "whitespace_lost",
                f"This tokenizer erases {_what(first)} in the value for “{excerpt(column.name)}”.",
                column.span,
                rows,
                column.first_match(rows[0], lost),
                "Use single spaces in the values",
                swaps=column.swaps(rows, lambda value: lost.sub(" ", value).strip()),
            )


def _lost(tok: Tokenizer) -> re.Pattern[str] | None:
    """A pattern for the runs of white space that give the same ids as a simpler one."""
    joined, space, spaces, line, lines = tok.encode_batch(["ab", "a b", "a  b", "a\nb", "a\n\nb"])
    runs = []
    if line in (space, joined):
        runs.append(r"(?<![ \t])[ \t]*+[\r\n][ \t\r\n]*")
    elif lines == line:
        runs.append(r"\n{2,}")
    if spaces == space:
        runs.append(r"[ \t]{2,}")
    return re.compile("|".join(runs)) if runs else None


def _stand_in(match: re.Match[str]) -> str:
    """Nothing at either end, a bar where a line break parted two things, and else a space."""
    before, after = (match.string[at : at + 1] for at in (match.start() - 1, match.end()))
    if not before or not after:
        return ""
    return " | " if "\n" in match[0] and before not in ":.?!|" else " "


def _what(run: str) -> str:
    return "runs of spaces" if not run.strip(_BLANK) else "line breaks"
