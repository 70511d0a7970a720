"""`tokviz skew`: training text against serving text, or one file through two pipelines."""

import argparse

from tokviz.base.errors import TokvizError
from tokviz.cli import arguments, file_arguments, output
from tokviz.features.corpus.pipelines import compare_pipelines
from tokviz.features.corpus.skew import ROWS, check_skew
from tokviz.features.corpus.skew_report import (
    pipeline_json,
    pipeline_report,
    skew_json,
    skew_report,
)
from tokviz.features.corpus.steps import STEPS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("train", metavar="TRAIN", help="a sample of the training text")
    parser.add_argument("serve", nargs="?", metavar="SERVE", help="a sample of the serving text")
    arguments.add_tokenizer(parser)
    parser.add_argument(
        "--rows",
        type=arguments.at_least(2),
        default=ROWS,
        metavar="N",
        help="documents to sample from each file (%(default)s)",
    )
    parser.add_argument("--seed", type=arguments.at_least(0), default=0, metavar="N")
    arguments.add_output(parser)
    pipelines = parser.add_argument_group(
        "two pipelines",
        f"With one file, list the rows that differ. Join steps with commas: {', '.join(STEPS)}.",
    )
    for side in ("train", "serve"):
        pipelines.add_argument(f"--{side}-steps", type=_steps, metavar="STEPS", help="or none")
    file_arguments.add_reading(parser)


def run(args: argparse.Namespace) -> int:
    piped = args.train_steps is not None or args.serve_steps is not None
    if piped == (args.serve is not None):
        raise TokvizError("Give either two files, or one with --train-steps or --serve-steps.")
    return _pipelines(args) if piped else _samples(args)


def _samples(args: argparse.Namespace) -> int:
    train, serve = file_arguments.data_files([args.train, args.serve], args)
    skew = check_skew(train, serve, args.tokenizer, args.rows, args.seed, output.progress_line())
    for side in (skew.train, skew.serve):
        file_arguments.say_detected(*side.file)
    output.deliver(args, lambda: skew_report(skew), lambda: skew_json(skew))
    return 1 if skew.alarm else 0


def _pipelines(args: argparse.Namespace) -> int:
    [file] = file_arguments.data_files([args.train], args)
    steps = args.train_steps or [], args.serve_steps or []
    compared = compare_pipelines(file, args.tokenizer, *steps, output.progress_line())
    file_arguments.say_detected(*compared.file)
    output.deliver(args, lambda: pipeline_report(compared), lambda: pipeline_json(compared))
    return 1 if compared.differing else 0


def _steps(given: str) -> list[str]:
    return [name for name in given.replace(",", " ").split() if name != "none"]
