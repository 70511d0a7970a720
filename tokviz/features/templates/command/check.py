"""`tokviz template check`."""

import argparse
import sys

from tokviz.base import catalog, limits
from tokviz.base.phrases import count
from tokviz.cli import arguments, file_arguments
from tokviz.cli.output import deliver, progress_line
from tokviz.features.templates.check import Options, filled, fix_all, run_checks
from tokviz.features.templates.command.reading import add_template, read_template
from tokviz.features.templates.filling import Row
from tokviz.features.templates.findings import KINDS
from tokviz.features.templates.payloads import check_payload
from tokviz.features.templates.report import check_report
from tokviz.features.templates.search.cost import costs
from tokviz.features.templates.template import Template
from tokviz.features.templates.token_diff import token_diff
from tokviz.features.templates.values import read_values, values_from
from tokviz.tokens.loading import load_tokenizer

HELP = "find what goes wrong when a template is filled and tokenized; exit 1 on a warning"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments of `check`."""
    add_template(parser)
    arguments.add_tokenizers(parser)
    parser.add_argument("--values", metavar="FILE", help="CSV, TSV or JSON Lines; a column a slot")
    parser.add_argument(
        "--max-tokens", type=arguments.at_least(1), metavar="N", help="fail a prompt over N tokens"
    )
    parser.add_argument(
        "--answer",
        dest="answers",
        action="append",
        default=[],
        metavar="WORD",
        help="show how an answer is split after the prompt; may be repeated",
    )
    parser.add_argument("--reference", metavar="FILE", help="a template to measure drift from")
    parser.add_argument(
        "-m", "--model", metavar="NAME", help="measure what each finding costs this model"
    )
    parser.add_argument("--fix", metavar="FILE", help="save the template with its warnings fixed")
    arguments.add_ignore(parser, KINDS)
    arguments.add_output(parser)
    file_arguments.add_reading(parser)


def run(args: argparse.Namespace) -> int:
    """Check a template with each tokenizer."""
    template = read_template(args.file, args)
    reference = read_template(args.reference, args) if args.reference else None
    chosen = list(dict.fromkeys(args.tokenizers or [args.model or catalog.DEFAULT_TOKENIZERS[0]]))
    limits.TOKENIZERS.check(len(chosen))
    toks = [load_tokenizer(name) for name in chosen]
    rows = _values(template, args)
    options = Options(args.max_tokens, args.answers, args.ignore)
    prompts = [filled(template, tok, rows) for tok in toks]
    checks = run_checks(prompts, options)
    diffs = [token_diff(reference, template, tok, rows) for tok in toks] if reference else []
    measured = costs(args.model, template, rows, options, progress_line()) if args.model else None
    deliver(
        args,
        lambda: check_report(prompts, checks, diffs, measured, stood_in=not rows),
        lambda: check_payload(template, checks, diffs, measured),
    )
    if args.fix:
        fixed = fix_all(template, toks, rows, options, values_too=False)
        arguments.write_file(args.fix, fixed.template.text)
        done = count(len(fixed.applied), "fix", "fixes")
        print(f"Saved the template with {done}. Values are never changed.", file=sys.stderr)
    return int(any(one.warnings for one in checks))


def _values(template: Template, args: argparse.Namespace) -> list[Row]:
    if not args.values:
        return []
    source, name = file_arguments.source_from(args.values)
    table = read_values(source, file_arguments.reading_from(args), name, template)
    file_arguments.say_detected(name, table.detected)
    return values_from(table, template, args.column)
