"""The flags that say how to read a data file, the same in every command that takes one."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from tokviz.base.errors import TokvizError
from tokviz.cli.arguments import at_least
from tokviz.files.reading import DELIMITERS, KINDS, Reading
from tokviz.files.sources import Source
from tokviz.files.tables import TABBED, DataFile
from tokviz.text.visible import visible


def add_encoding(parser: "argparse._ActionsContainer") -> None:
    """`--encoding` alone, for a command whose file is not a table."""
    parser.add_argument("--encoding", metavar="NAME", help="such as utf-8, cp1251 or shift_jis")


def add_reading(parser: argparse.ArgumentParser, column: bool = True) -> None:
    """Every flag of `Reading`; `column=False` leaves out `--column`. See `reading_from`."""
    group = parser.add_argument_group("reading the file", "What is not given is detected.")
    either = argparse.BooleanOptionalAction
    if column:
        group.add_argument(
            "--column", metavar="C", help="the text's column: name, or number from 1"
        )
    add_encoding(group)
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
    return [DataFile(*source_from(path), reading_from(args)) for path in given]


def say_detected(name: str, detected: Sequence[str]) -> None:
    """Tell the user how a file was read, on standard error so that `--json` stays clean."""
    hint = " To read one column, give --column." if TABBED in detected else ""
    print(visible(f"Read {name}: {'; '.join(detected)}.{hint}"), file=sys.stderr)


def _delimiter(given: str) -> str:
    found = {**DELIMITERS, "space": " ", "\\t": "\t"}.get(given, given)
    if len(found) > 1 or found in ('"', "\n", "\r"):
        raise argparse.ArgumentTypeError(f"must be {', '.join(DELIMITERS)} or one character")
    return found
