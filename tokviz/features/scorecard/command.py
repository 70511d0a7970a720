"""`tokviz scorecard`: languages, code and numbers under several tokenizers."""

import argparse

from tokviz.base import catalog
from tokviz.cli import arguments, output
from tokviz.features.scorecard.api import scorecard


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags of `tokviz scorecard`."""
    arguments.add_text(parser)
    arguments.add_tokenizers(parser)
    parser.add_argument(
        "-m",
        "--model",
        dest="models",
        action="append",
        default=[],
        metavar="NAME",
        help="also run this model on the rows, for its bits per byte; may be repeated",
    )
    parser.add_argument(
        "--row",
        dest="rows",
        action="append",
        metavar="NAME",
        help="only this row: Thai, tha_Thai, python, or a kind such as code; may be repeated",
    )
    arguments.add_output(parser)


def run(args: argparse.Namespace) -> int:
    """Print the scorecard. A text of your own is one more row; `--file -` reads it from a pipe."""
    own = arguments.read_text(args) if args.text is not None or args.file else ""
    tokenizers = args.tokenizers or args.models or catalog.DEFAULT_TOKENIZERS
    scores = scorecard(tokenizers, args.rows, own, args.models, progress=output.progress_line())
    output.deliver(args, scores.report, scores.payload)
    return 0
