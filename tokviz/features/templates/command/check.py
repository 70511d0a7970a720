"""`tokviz template check`."""

import argparse
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace

from tokviz.base.errors import HubError, TokvizError
from tokviz.base.phrases import count
from tokviz.cli import arguments, file_arguments
from tokviz.cli.output import deliver, export, say
from tokviz.features.templates.bill import command as bill
from tokviz.features.templates.bill.costing import charge
from tokviz.features.templates.bill.report import parts_report
from tokviz.features.templates.check import fix_all
from tokviz.features.templates.command import github
from tokviz.features.templates.command.checked_file import CheckedFile, check_file
from tokviz.features.templates.command.paths import is_many, prompt_files
from tokviz.features.templates.command.reading import add_template
from tokviz.features.templates.findings import KINDS
from tokviz.features.templates.payloads import Payload
from tokviz.features.templates.report import METHOD, findings_report
from tokviz.render.report import Block, Details, Note, Report

Outcomes = Mapping[str, CheckedFile | TokvizError]  # by path

HELP = "find what goes wrong when a template is filled and tokenized; exit 1 on a warning"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments of `check`."""
    add_template(parser, several=True)
    arguments.add_tokenizers(parser)
    parser.add_argument("--values", metavar="FILE", help="CSV, TSV or JSON Lines; a column a slot")
    parser.add_argument(
        "--max-tokens", type=arguments.at_least(1), metavar="N", help="fail a prompt over N tokens"
    )
    parser.add_argument(
        "--min-prefix",
        type=arguments.at_least(1),
        metavar="N",
        help="fail if fewer than N tokens can be cached",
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
    bill.add_arguments(parser)
    arguments.add_output(parser)
    parser.add_argument(
        "--output",
        choices=["text", "github"],
        default="text",
        help="github prints annotations for GitHub Actions (%(default)s)",
    )
    file_arguments.add_reading(parser)


def run(args: argparse.Namespace) -> int:
    """Check each file. One that cannot be checked gives status 2, and does not stop the others."""
    given = [args.file, *args.more]
    if args.json and args.output == "github":
        raise TokvizError("--json and --output github both print the result. Give one of them.")
    if many := is_many(given):
        _require_one_for_all(args)
    others = filter(None, (args.values, args.reference, args.chat_template))
    outcomes = {path: _outcome(path, args) for path in prompt_files(given, list(others))}
    first = next(iter(outcomes.values()))
    if args.output == "github":
        _annotate(outcomes)
    if many:
        _deliver(args, lambda: _report(outcomes), lambda: _payload(outcomes))
    elif isinstance(first, TokvizError):
        raise first
    else:
        _deliver(args, first.report, first.payload)
        if args.fix:
            _save_fixed(first, args.fix)
    return max(2 if isinstance(one, TokvizError) else int(one.fails) for one in outcomes.values())


def _require_one_for_all(args: argparse.Namespace) -> None:
    if args.fix:
        raise TokvizError("--fix saves one template. Name one file at a time.")
    if "-" in (args.values, args.reference, args.chat_template):
        raise TokvizError("Standard input can serve only one template. Name a file instead.")


def _outcome(path: str, args: argparse.Namespace) -> CheckedFile | TokvizError:
    try:
        return check_file(path, args)
    except HubError:  # it would be the same for every file
        raise
    except TokvizError as error:
        return error


def _deliver(
    args: argparse.Namespace, report: Callable[[], Report], payload: Callable[[], Payload]
) -> None:
    if args.output == "github":
        export(args, report)
    else:
        deliver(args, report, payload)


def _annotate(outcomes: Outcomes) -> None:
    """Nothing else is printed: a line of a prompt could pass for a workflow command."""
    for path, outcome in outcomes.items():
        if isinstance(outcome, TokvizError):
            print(github.annotation("error", path, str(outcome)))
        else:
            for line in github.annotations(path, outcome.template, outcome.checks):
                print(line)
    say(_headline(outcomes))


def _headline(outcomes: Outcomes) -> str:
    checked = [one for one in outcomes.values() if isinstance(one, CheckedFile)]
    failing = sum(one.fails for one in checked)
    said = f"{failing or 'None'} of {count(len(outcomes), 'file')} "
    said += f"{'have' if failing > 1 else 'has'} a problem."
    if refused := len(outcomes) - len(checked):
        return f"{count(refused, 'file')} could not be checked. {said if failing else ''}".strip()
    if doubtful := sum(any(check.doubt for check in one.checks) for one in checked):
        said += f" {count(doubtful, 'file')} could be checked only in part."
    return said


def _report(outcomes: Outcomes) -> Report:
    sections: list[Block] = []
    for path, one in outcomes.items():
        if isinstance(one, TokvizError):
            sections.append(Report(blocks=[Note(str(one), "error")], title=path))
            continue
        bills = [charge(check, one.template, one.usage) for check in one.checks]
        outcome = findings_report(one.checks, bills)
        read = [Note(note) for note in (one.template.how_read, *one.template.notes)]
        parts = Details("Its bill", [parts_report(one.prompts[0], one.checks[0], bills[0])])
        sections.append(replace(outcome, title=path, blocks=[*read, *outcome.blocks, parts]))
    return Report(_headline(outcomes), sections, method=METHOD)


def _payload(outcomes: Outcomes) -> Payload:
    files = [
        {"path": path, **({"error": str(one)} if isinstance(one, TokvizError) else one.payload())}
        for path, one in outcomes.items()
    ]
    return {"headline": _headline(outcomes), "files": files}


def _save_fixed(one: CheckedFile, path: str) -> None:
    toks = [prompts.loaded for prompts in one.prompts]
    fixed = fix_all(one.template, toks, one.rows, one.options, values_too=False)
    arguments.write_file(path, fixed.template.text)
    done = count(len(fixed.applied), "fix", "fixes")
    print(f"Saved the template with {done}. Values are never changed.", file=sys.stderr)
