"""`tokviz attention`: one head over the words of a text, and the heads that join split words."""

import argparse

from tokviz.base.errors import TokvizError
from tokviz.cli import arguments
from tokviz.cli.output import deliver, progress_line
from tokviz.features.attention.api import attention

_OPTIONS = ("layer", "head", "part", "answer", "tokens", "off", "word", "spelling", "split_word")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_text(parser)
    arguments.add_model(parser)
    add, number = parser.add_argument, arguments.at_least(0)
    add("--split-word", metavar="WORD", help="first show where this word's last piece looks")
    add("--layer", type=number, metavar="L", help="from 0 (that of the best-ranked head)")
    add("--head", type=number, metavar="H", help="from 0 (the best-ranked in the layer)")
    add("--part", choices=("encoder", "decoder", "cross"), help="of an encoder-decoder (encoder)")
    add("--answer", metavar="TEXT", help="what the decoder reads (the model's own answer)")
    add("--tokens", action="store_true", help="give the token level too")
    add("--off", action="store_true", help="switch the head off, beside other heads")
    add("--word", help="respell this word of the text, and rank the heads by how they change")
    add("--spelling", metavar="WORD", help="the other spelling of --word (one that splits it)")
    arguments.add_output(parser)


def run(args: argparse.Namespace) -> int:
    if args.spelling is not None and args.word is None:
        raise TokvizError("--spelling needs --word. Name the word of the text that it replaces.")
    options = {flag: getattr(args, flag) for flag in _OPTIONS}
    result = attention(arguments.read_text(args), args.model, **options, progress=progress_line())
    deliver(args, result.report, result.payload)
    return 0
