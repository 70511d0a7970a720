"""What commands print: JSON for programs, tables for people, and progress on standard error."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokviz.base import names
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress
from tokviz.cli.output_files import write_files
from tokviz.render import terminal
from tokviz.render.provenance import assumption_notes
from tokviz.render.report import Report
from tokviz.render.tables import to_json
from tokviz.text.visible import visible
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenizer import Tokenizer


def deliver(
    args: argparse.Namespace,
    report: Callable[[], Report],
    payload: Callable[[], Mapping[str, Any]],
    exports: Mapping[str, Callable[[], str]] | None = None,
    files: Mapping[str, str] | None = None,
) -> None:
    """Save a result, and print it even if that fails, as the flags of `add_output` ask.

    `exports` writes the exports that are not HTML, by their ending. `files` are the command's
    other outputs, by their path.
    """
    try:
        export(args, lambda: _with_assumptions(args, report()), exports, files)
    finally:
        show(args, report, payload)


def show(
    args: argparse.Namespace, report: Callable[[], Report], payload: Callable[[], Mapping[str, Any]]
) -> None:
    """Print a result, for people or as `--json`."""
    if args.json:
        assumed = [note.text for note in assumption_notes(_tokenizer_files(args))]
        print_json({**payload(), **({"assumed": assumed} if assumed else {})})
    else:
        print(terminal.to_text(_with_assumptions(args, report())))


def _with_assumptions(args: argparse.Namespace, report: Report) -> Report:
    return replace(report, blocks=[*report.blocks, *assumption_notes(_tokenizer_files(args))])


def _tokenizer_files(args: argparse.Namespace) -> Iterator[Tokenizer]:
    """The tokenizers that the command has read from this computer's files."""
    single = (getattr(args, flag, None) for flag in ("tokenizer", "old", "new"))
    for name in dict.fromkeys([*(getattr(args, "tokenizers", None) or ()), *filter(None, single)]):
        with suppress(TokvizError):  # such as a fingerprint, which `diff` also takes
            if names.resolve(name).kind in ("file", "folder"):
                yield load_tokenizer(name)


def export(
    args: argparse.Namespace,
    report: Callable[[], Report],
    exports: Mapping[str, Callable[[], str]] | None = None,
    files: Mapping[str, str] | None = None,
) -> None:
    """Save the file that `--export` names, if any, together with the command's other `files`."""
    files = dict(files or {})
    other = (exports or {}).get(Path(args.export or "").suffix.lower())
    if args.export:
        from tokviz.render.document import to_html

        files[args.export] = other() if other else to_html(report(), args.title, args.note)
    has_page = (args.export and not other) or any(map(is_html, files))
    if (args.title or args.note) and not has_page:
        print("--title and --note are for an HTML file. Add --export FILE.html.", file=sys.stderr)
    write_files(files)


def is_html(path: str) -> bool:
    """Whether a file's name is that of a web page."""
    return path.lower().endswith((".html", ".htm"))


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
