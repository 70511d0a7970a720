"""What commands print: JSON for programs, tables for people, and progress on standard error."""

import argparse
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tokviz.base.progress import Progress
from tokviz.cli.arguments import write_file
from tokviz.render import terminal
from tokviz.render.report import Report
from tokviz.render.tables import to_json
from tokviz.text.visible import visible


def deliver(
    args: argparse.Namespace,
    report: Callable[[], Report],
    payload: Callable[[], Mapping[str, Any]],
    exports: Mapping[str, Callable[[], str]] | None = None,
) -> None:
    """Print a result, and save it, as the flags of `arguments.add_output` ask.

    `exports` writes the files that are not HTML, by their ending.
    """
    if args.json:
        print_json(payload())
    else:
        print(terminal.to_text(report()))
    export(args, report, exports)


def export(
    args: argparse.Namespace,
    report: Callable[[], Report],
    exports: Mapping[str, Callable[[], str]] | None = None,
) -> None:
    """Save the file that `--export` names, if any."""
    if args.export:
        from tokviz.render.document import to_html

        other = (exports or {}).get(Path(args.export).suffix.lower())
        write_file(args.export, other() if other else to_html(report()))


def print_json(payload: Mapping[str, Any]) -> None:
    """Print the one JSON object of `--json`, with its `version`."""
    print(to_json(payload))


def say(line: str = "") -> None:
    """Print a line for people. Control characters in it cannot act on the terminal."""
    print(visible(line))


def progress_line() -> Progress:
    """A progress callback that writes to standard error, and stays quiet for quick work."""
    last = time.monotonic()

    def report(done: float, message: str, partial: Any = None) -> None:
        nonlocal last
        if time.monotonic() - last > (1 if sys.stderr.isatty() else 5):
            last = time.monotonic()
            print(f"{done:4.0%} {visible(message)}", file=sys.stderr)

    return report
