"""`tokviz template check`."""

import argparse
import sys
from collections.abc import Sequence

from tokviz.base import catalog, limits, names
from tokviz.base.phrases import count
from tokviz.cli import arguments, file_arguments
from tokviz.cli.output import print_json, print_table, progress_line, say
from tokviz.features.templates import report as tables
from tokviz.features.templates.check import Check, Options, filled, fix_all, headline, run_check
from tokviz.features.templates.command.reading import add_template, read_template
from tokviz.features.templates.filling import STAND_IN, Row
from tokviz.features.templates.findings import KINDS, Finding
from tokviz.features.templates.payloads import check_payload
from tokviz.features.templates.search.cost import Cost, costs
from tokviz.features.templates.template import Template
from tokviz.features.templates.token_diff import TokenDiff, token_diff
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
    arguments.add_json(parser)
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
    reports = [run_check(filled(template, tok, rows), options) for tok in toks]
    drifts = [token_diff(reference, template, tok, rows) for tok in toks] if reference else []
    measured = costs(args.model, template, rows, options, progress_line()) if args.model else None
    if args.json:
        print_json(check_payload(template, reports, drifts, measured))
    else:
        _print(template, reports, drifts, measured or [], stood_in=not rows)
    if args.fix:
        fixed = fix_all(template, toks, rows, options, values_too=False)
        arguments.write_file(args.fix, fixed.template.text)
        done = count(len(fixed.applied), "fix", "fixes")
        print(f"Saved the template with {done}. Values are never changed.", file=sys.stderr)
    return int(any(one.warnings for one in reports))


def _values(template: Template, args: argparse.Namespace) -> list[Row]:
    if not args.values:
        return []
    source, name = file_arguments.source_from(args.values)
    table = read_values(source, file_arguments.reading_from(args), name, template)
    file_arguments.say_detected(name, table.detected)
    return values_from(table, template, args.column)


def _print(
    template: Template,
    reports: Sequence[Check],
    drifts: Sequence[TokenDiff],
    measured: Sequence[Cost],
    stood_in: bool,
) -> None:
    say(headline(reports))
    for note in template.notes:
        say(note)
    if stood_in and template.names:
        say(f"Each slot holds “{STAND_IN}”. Real values (--values) can show more.")
    headings = names.short_names([one.tokenizer for one in reports])
    for heading, one in zip(headings, reports, strict=True):
        for finding in one.findings:
            _print_finding(heading, finding, one.rows)
        if one.chat:
            say()
            for line in (one.chat.summary, *one.chat.notes):
                say(f"{heading}: {line}")
    for rows in (
        tables.budget_rows(reports),
        tables.answer_rows(reports),
        tables.drift_rows(drifts, headings[: len(drifts)]),
    ):
        if rows:
            say()
            print_table(rows)
    for heading, one_drift in zip(headings, drifts, strict=False):
        for same, old, new in ((s.same, s.reference, s.variant) for s in one_drift.stretches):
            if not same:
                old_text, new_text = (tables.tokens(side) or "nothing" for side in (old, new))
                say(f"{heading}: {new_text} where the reference has {old_text}")
    for cost in measured:
        say()
        say(f"{cost.title}. {cost.summary}")


def _print_finding(heading: str, finding: Finding, rows: int) -> None:
    say()
    share = f"{finding.affected:,} of {count(rows, 'prompt')}"
    if finding.affected < rows:
        share += f", first in row {finding.rows[0] + 1}"
    say(f"{heading}: {finding.severity} {finding.kind} at {finding.place} ({share})")
    say(f"  {finding.message}")
    say(f"  now    {tables.tokens(finding.before)}")
    if finding.fix:
        say(f"  fixed  {tables.tokens(finding.after)}")
        say(f"  Fix: {finding.fix.description}.")
