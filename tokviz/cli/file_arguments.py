"""The flags that say how to read a data file, the same in every command that takes one."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from tokviz.base.errors import TokvizError
from tokviz.cli.arguments import add_encoding, at_least
from tokviz.files.reading import DELIMITERS, KINDS, Reading
from tokviz.files.rows import UNSPLIT
from tokviz.files.sources import Source
from tokviz.files.tables import DataFile
from tokviz.text.visible import visible


def add_reading(parser: argparse.ArgumentParser, column: bool = True) -> None:
    """Every flag of `Reading`; `column=False` leaves out `--column`. See `reading_from`."""
    group = parser.add_argument_group("reading the file", "What is not given is detected.")
    either = argparse.BooleanOptionalAction
    if column:
        about = "the text's column: name, or number from 1; once, or once for each file"
        group.add_argument("--column", action=_Columns, metavar="C", help=about)
    add_encoding(group)
    group.add_argument("--sheet", metavar="NAME", help="the sheet of an Excel workbook")
    group.add_argument("--read-as", choices=list(KINDS), help="whatever the file's name says")
    group.add_argument(
        "--delimiter",
        type=_delimiter,
        metavar="D",
        help=f"{', '.join(DELIMITERS)}, space, or a character",
    )
    group.add_argument("--header", action=either, help="whether the first row names the columns")
    group.add_argument("--quotes", action=either, help="whether quotation marks wrap cells")
    group.add_argument("--skip-lines", type=at_least(0), metavar="N", help="lines above the table")
    group.add_argument(
        "--skip-bad-rows", action="store_true", help="leave out malformed rows, and list them"
    )


def reading_from(args: argparse.Namespace) -> Reading:
    """What the flags of `add_reading` say."""
    return Reading(**{f.name: getattr(args, f.name) for f in fields(Reading) if f.name in args})


def source_from(given: str) -> tuple[Source, str]:
    """The source that an argument names, and its name in messages. "-" is standard input."""
    return (sys.stdin.buffer, "standard input") if given == "-" else (Path(given), given)


def data_files(given: Sequence[str], args: argparse.Namespace) -> list[DataFile]:
    """The files that some arguments name, each to be read as the flags of `add_reading` say."""
    if list(given).count("-") > 1:
        raise TokvizError("Standard input can be read only once. Name a file for the other.")
    columns = getattr(args, "columns", [None])
    if len(columns) == 1 or len(given) == 1:
        columns = columns[-1:] * len(given)
    if len(columns) != len(given):
        raise TokvizError(
            f"There are {len(given)} files and {len(columns)} columns. "
            "Give --column once for them all, or once for each."
        )
    readings = [replace(reading_from(args), column=column) for column in columns]
    return [DataFile(*source_from(path), r) for path, r in zip(given, readings, strict=True)]


def say_detected(name: str, detected: Sequence[str]) -> None:
    """Tell the user how a file was read, on standard error so that `--json` stays clean."""
    hint = " To read one column, give --column." if set(UNSPLIT.values()) & set(detected) else ""
    print(visible(f"Read {name}: {'; '.join(detected)}.{hint}"), file=sys.stderr)


class _Columns(argparse.Action):
    """Keeps the last value as `column`, and all of them as `columns`."""

    def __call__(self, parser: Any, args: Any, value: Any, flag: str | None = None) -> None:
        args.column, args.columns = value, [*getattr(args, "columns", []), value]


def _delimiter(given: str) -> str:
    found = {**DELIMITERS, "space": " ", "\\t": "\t"}.get(given, given)
    if len(found) > 1 or found in ('"', "\n", "\r"):
        raise argparse.ArgumentTypeError(f"must be {', '.join(DELIMITERS)} or one character")
    return found
