"""The `tokviz` command. A command's module is imported only when that command runs.

Each module has `add_arguments(parser)` and `run(args)`, which returns the exit status:
0 done, 1 a check found something. Bad input raises TokvizError, and exits with 2.
"""

import argparse
import errno
import io
import os
import sys
from importlib import import_module
from typing import Any, NoReturn

from tokviz import __version__
from tokviz.base.errors import TokvizError
from tokviz.cli.output_files import check_outputs

COMMANDS = {  # each with its module and its summary
    "app": ("cli.app", "start the app (the default)"),
    "compare": ("features.compare.command", "tokenize a text with several tokenizers"),
    "ask": ("features.ask.command", "let a model answer, and change how the prompt is cut"),
    "quiz": ("features.quiz.command", "test whether typos, capitals or cuts hurt your model"),
    "scorecard": (
        "features.scorecard.command",
        "find the cheapest model for your file, languages or code",
    ),
    "unicode": ("features.unicode.command", "find invisible, look-alike and broken characters"),
    "twins": (
        "features.unicode.twins_command",
        "list entries that look or normalize alike",
    ),
    "trace": ("features.inside.command", "step through how a word is split"),
    "align": ("features.inputs.command", "turn word labels into token labels"),
    "position": ("features.position.command", "measure what position does to a model"),
    "attention": ("features.attention.command", "show attention over words, and rank the heads"),
    "assemble": ("features.attention.assemble_command", "watch a model rebuild a split word"),
    "glitch": ("features.glitch.command", "scan a model for untrained tokens"),
    "template": ("cli.template", "check, search and verify prompt templates"),
    "corpus": ("features.corpus.command", "measure tokenizers on a whole file"),
    "skew": ("features.corpus.skew_command", "compare training text with serving text"),
    "diff": ("features.versions.command", "compare two tokenizers, or one with its fingerprint"),
    "lessons": ("lessons.command", "list or run the lessons"),
    "term": ("lessons.term.command", "report on one term"),
    "prefetch": ("cli.prefetch", "download what a workshop needs"),
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a later release adds a flag.
        super().__init__(**{**options, "allow_abbrev": False})

    def error(self, message: str) -> NoReturn:
        raise TokvizError(f"{message.removesuffix('.')}. See `{self.prog} --help`.")


def build_parser(command: str | None) -> argparse.ArgumentParser:
    """The parser of the whole program, with the arguments of one command filled in."""
    parser = _Parser(prog="tokviz", description="See what a language model receives.")
    parser.add_argument("--version", action="version", version=f"tokviz {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (module, summary) in COMMANDS.items():
        sub = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if name == command:
            import_module(f"tokviz.{module}").add_arguments(sub)
    return parser


def main(argv: list[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    words = sys.argv[1:] if argv is None else argv
    if not words or (words[0].startswith("--") and words[0] not in ("--help", "--version")):
        words = ["app", *words]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        args = build_parser(words[0]).parse_args(words)
        check_outputs(args)
        module, _ = COMMANDS[args.command]
        status: int = import_module(f"tokviz.{module}").run(args)
        sys.stdout.flush()
        return status
    except TokvizError as error:
        from tokviz.text.visible import visible

        print(f"tokviz: {visible(str(error))}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        _drop_output()
        return 0
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        _drop_output()
        print(f"tokviz: Cannot write ({error.strerror}). Free some disk space.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _drop_output() -> None:
    """Python flushes standard output again at exit, and would complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
