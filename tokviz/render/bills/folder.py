"""A folder of prompts before and after: one total, and what that total leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tokviz.base.phrases import count, some
from tokviz.prompts.change import Change, Version
from tokviz.prompts.prices import dollars
from tokviz.prompts.request import Unread, left_out, unread_payload
from tokviz.render.bills.change import (
    TITLE,
    assumptions,
    cause_name,
    caveat,
    is_level,
    mean_tokens,
    movement,
    signed,
    subject,
)
from tokviz.render.report import Note, Report, Table

NOT_COMPARED = "not compared"
_SIDES = ("before", "after")
_NAMED = 3  # files, in a headline


@dataclass(frozen=True)
class FileChange:
    """One file of a folder. Each pair is before and after; a version that is not there is 0.

    `state` is "new", "deleted", "changed" or "same", or `NOT_COMPARED` if a version is unreadable.
    """

    path: str
    state: str = NOT_COMPARED
    tokens: tuple[float, float] = (0, 0)  # a call
    per_month: tuple[float, float] | None = None
    cause: str = ""
    unread: tuple[Sequence[Unread], Sequence[Unread]] = ((), ())
    doubt: str = ""  # what its bills take for granted, and may not hold


def file_change(path: str, change: Change) -> FileChange:
    """What a folder's total needs of a file that has both versions."""
    old, new = change.before.prompts, change.after.prompts
    cause = cause_name(change.causes[0], change) if change.causes else ""
    # Equal tokens prove nothing about what is not in them.
    in_doubt = (old.unread or new.unread) and old.template.text != new.template.text
    is_same = change.same_tokens and not (cause or in_doubt or change.steering)
    return FileChange(
        path,
        "same" if is_same else "changed",
        (change.before.tokens, change.after.tokens),
        change.amounts if change.after.bill else None,
        cause,
        (old.unread, new.unread),
        " ".join(assumptions(change)),
    )


def new_file(path: str, version: Version) -> FileChange:
    """The same for a file that has no earlier version."""
    per_month = (0, version.bill.per_month) if version.bill else None
    unread = (), version.prompts.unread
    return FileChange(path, "new", (0, version.tokens), per_month, "It is new", unread)


def deleted_file(path: str, version: Version) -> FileChange:
    """The same for a file that has no version now."""
    per_month = (version.bill.per_month, 0) if version.bill else None
    unread = version.prompts.unread, ()
    return FileChange(path, "deleted", (version.tokens, 0), per_month, "It was deleted", unread)


def folder_report(files: Sequence[FileChange]) -> Report:
    """All the files' bills together, and each file that changed, largest change first."""
    shown = [one for one in files if one.state != "same" or any(one.unread)]
    rows = [_row(one) for one in sorted(shown, key=_largest_first)]
    said = "Each file is taken to get the same number of calls, and its first tokenizer is used."
    return Report(folder_headline(files), [Table("files", rows), Note(said)], TITLE)


def _row(one: FileChange) -> dict[str, Any]:
    if one.state == NOT_COMPARED:
        return {"file": one.path, "not counted": "all of it: a version cannot be read"}
    before, after = map(mean_tokens, one.tokens)
    row = {"file": one.path, "tokens before": before, "after": after}
    if one.per_month:
        old, new = one.per_month
        row |= {"a month before": dollars(old), "a month now": dollars(new)}
        row["change"] = signed(new - old, priced=True)
    row["largest cause"] = one.cause
    if unread := list(dict.fromkeys([*one.unread[1], *one.unread[0]])):
        row["not counted"] = left_out(unread)
    return row


def folder_headline(files: Sequence[FileChange]) -> str:
    """The change to the whole folder's bill, or to its tokens if no file has a price."""
    compared = [one for one in files if one.state != NOT_COMPARED]
    skipped = [one for one in files if one.state == NOT_COMPARED]
    if not compared:
        return f"Nothing was compared, since a version of {_named(skipped)} cannot be read."
    priced = [one for one in compared if one.per_month]
    summed = priced or compared
    old, new = _total([_amounts(one) for one in summed])
    partly = [one for one in summed if any(one.unread)]
    whole = subject("bill" if priced else "prompts' length", bool(partly) or summed != list(files))
    said = [f"Together, {whole} {movement(old, new, bool(priced))}."]
    changed = [one for one in summed if one.cause]
    alike = [one for one in changed if (_amounts(one)[1] - _amounts(one)[0]) * (new - old) > 0]
    if alike and not is_level(old, new):
        first = min(alike, key=_largest_first)
        where = "The largest part of that is" if changed[1:] else "All of that is"
        said.append(f"{where} in {first.path}: {first.cause[0].lower()}{first.cause[1:]}.")
    if partly:
        first = min(partly, key=lambda one: one.state == "same")
        said.append(caveat(*first.unread, bool(priced), first.path))
        if others := [one for one in partly if one is not first]:
            said.append(f"Part of {_named(others)} is left out too.")
    if doubtful := [one for one in summed if one.doubt]:
        first, *rest = doubtful
        doubt = first.doubt.removeprefix("But ")
        said.append(f"But in {first.path}, {doubt[0].lower()}{doubt[1:]}")
        said += [f"See {_named(rest)} too."] if rest else []
    if unpriced := len(compared) - len(summed):
        said.append(f"The total leaves out {count(unpriced, 'file')} with no known price.")
    if skipped:
        said.append(f"The total leaves out {_named(skipped)}, of which a version cannot be read.")
    return " ".join(said)


def folder_payload(files: Sequence[FileChange]) -> dict[str, Any]:
    """The JSON of a folder's change. Every key is a promise."""
    compared = [one for one in files if one.state != NOT_COMPARED]
    priced = [one.per_month for one in compared if one.per_month]
    tokens, per_month = _total([one.tokens for one in compared]), _total(priced)
    lacks_a_file = len(priced or compared) < len(files)
    whole = {
        side: {
            "tokens": tokens[at],
            "per_month": per_month[at] if priced else None,
            "at_least": lacks_a_file or any(one.unread[at] for one in compared),
        }
        for at, side in enumerate(_SIDES)
    }
    return {
        "headline": folder_headline(files),
        **whole,
        "files": [{"path": one.path, "state": one.state, **_sides(one)} for one in compared],
        "not_compared": [one.path for one in files if one.state == NOT_COMPARED],
    }


def _sides(one: FileChange) -> dict[str, dict[str, Any]]:
    return {
        side: {
            "tokens": one.tokens[at],
            "per_month": one.per_month and one.per_month[at],
            "unread": unread_payload(one.unread[at]),
        }
        for at, side in enumerate(_SIDES)
    }


def _named(files: Sequence[FileChange]) -> str:
    return some([one.path for one in files], _NAMED)


def _amounts(one: FileChange) -> tuple[float, float]:
    return one.per_month or one.tokens


def _total(pairs: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return sum(old for old, _ in pairs), sum(new for _, new in pairs)


def _largest_first(one: FileChange) -> tuple[float, float]:
    old, new = one.per_month or (0, 0)
    return -abs(new - old), -abs(one.tokens[1] - one.tokens[0])
