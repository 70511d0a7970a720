"""`tokviz align`: a CoNLL file's word labels as token labels."""

import argparse
import sys
from dataclasses import fields
from typing import Any

from tokviz.cli import arguments, file_arguments
from tokviz.cli.output import print_json, print_table, progress_line, say
from tokviz.features.inputs import labels as render
from tokviz.features.inputs.conll import ConllReading, read_conll
from tokviz.features.inputs.conll.cells import SEPARATORS
from tokviz.features.inputs.labelled import KINDS
from tokviz.features.inputs.schemes import SCHEMES
from tokviz.features.inputs.sentences import Aligned, align_sentences
from tokviz.text.visible import visible

_DELIMITERS = {word: mark for mark, word in SEPARATORS.items()}
_LISTED = 10  # findings of each kind, without --json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a CoNLL file, or - for standard input")
    arguments.add_tokenizer(parser)
    parser.add_argument(
        "--scheme",
        choices=list(SCHEMES),
        default="first",
        help="which tokens of a word get a label (%(default)s)",
    )
    parser.add_argument(
        "--max-length", type=arguments.at_least(1), metavar="N", help="cut rows to N tokens"
    )
    parser.add_argument(
        "--labels", metavar="O,B-X,…", help="the labels in order, for files that must share them"
    )
    arguments.add_json(parser)
    group = parser.add_argument_group("reading the file", "What is not given is detected.")
    file_arguments.add_encoding(group)
    group.add_argument("--delimiter", choices=list(_DELIMITERS))
    group.add_argument("--word-column", metavar="C", help="a name, or a number from 1")
    group.add_argument("--tag-column", metavar="C", help="a name, or a number from 1")
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns"
    )
    group.add_argument(
        "--skip-lines", type=arguments.at_least(0), metavar="N", help="lines above the first row"
    )
    group.add_argument(
        "--skip-bad-rows",
        action="store_true",
        help="leave out sentences with a malformed row, and list the rows",
    )


def run(args: argparse.Namespace) -> int:
    source, name = file_arguments.source_from(args.file)
    given: dict[str, Any] = vars(args) | {"delimiter": _DELIMITERS.get(args.delimiter)}
    reading = ConllReading(**{field.name: given[field.name] for field in fields(ConllReading)})
    file = read_conll(source, name, reading)
    labels = None if args.labels is None else [label.strip() for label in args.labels.split(",")]
    aligned = align_sentences(
        file.sentences, args.tokenizer, args.scheme, args.max_length, labels, progress_line()
    )
    file_arguments.say_detected(name, file.detected)
    for row in file.skipped:
        print(visible(f"Left out the sentence at {row.where}"), file=sys.stderr)
    if args.json:
        print_json(render.aligned_json(aligned, file))
    else:
        _print(aligned)
    return 0


def _print(aligned: Aligned) -> None:
    say(aligned.headline)
    say("Labels: " + ", ".join(f"{at}={name}" for at, name in enumerate(aligned.names)))
    for kind, title in KINDS.items():
        if found := [finding for finding in aligned.findings if finding.kind == kind]:
            say()
            say(f"{title} ({len(found):,}):")
            for finding in found[:_LISTED]:
                say(f"  line {finding.line}: {finding.message}")
    say()
    say("The first sentence (--json has every sentence and finding):")
    print_table(render.sentence_rows(aligned, 0))
