"""`tokviz skew`: training text against serving text, or one file through two pipelines."""

import argparse

from tokviz.base.errors import TokvizError
from tokviz.cli import arguments, file_arguments
from tokviz.cli.output import print_json, print_table, progress_line, say
from tokviz.features.corpus import skew_report as render
from tokviz.features.corpus.pipelines import compare_pipelines
from tokviz.features.corpus.report import percent
from tokviz.features.corpus.skew import ROWS, check_skew
from tokviz.features.corpus.steps import STEPS
from tokviz.text.visible import excerpt

_LISTED = 10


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
    arguments.add_json(parser)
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
    report = check_skew(train, serve, args.tokenizer, args.rows, args.seed, progress_line())
    for side in (report.train, report.serve):
        file_arguments.say_detected(*side.file)
    if args.json:
        print_json(render.skew_json(report))
        return int(report.alarm)
    for line in (render.headline(report), *render.evidence(report)):
        say(line)
    trials = render.trial_rows(report)
    sections = {
        "Each step, applied to both samples": [
            row | {key: percent(row[key]) for key in render.CHANGED} for row in trials
        ],
        "Top training tokens, per 1,000": render.top_rows(report, report.train)[:_LISTED],
        "Top serving tokens, per 1,000": render.top_rows(report, report.serve)[:_LISTED],
        "Rarely seen in training": [lead.row for lead in render.rare_leads(report)[:_LISTED]],
    }
    for title, rows in sections.items():
        if rows:
            say()
            say(title)
            print_table(rows)
    return int(report.alarm)


def _pipelines(args: argparse.Namespace) -> int:
    [file] = file_arguments.data_files([args.train], args)
    steps = args.train_steps or [], args.serve_steps or []
    report = compare_pipelines(file, args.tokenizer, *steps, progress_line())
    file_arguments.say_detected(*report.file)
    if args.json:
        print_json(render.pipeline_json(report))
    else:
        say(render.pipeline_headline(report))
        for row in report.rows[:_LISTED]:
            say()
            say(f"Line {row.line}: {row.train_tokens:,} and {row.serve_tokens:,} tokens")
            say(f"  training  “{excerpt(row.train, 300)}”")
            say(f"  serving   “{excerpt(row.serve, 300)}”")
    return int(report.differing > 0)


def _steps(given: str) -> list[str]:
    return [name for name in given.replace(",", " ").split() if name != "none"]
