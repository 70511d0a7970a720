"""`tokviz template check`."""

import argparse
import re
import sys
from collections.abc import Callable, Mapping, Sequence

from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count
from tokviz.cli import arguments, file_arguments, server_arguments
from tokviz.cli import bill_arguments as bill
from tokviz.cli.earlier import Earlier
from tokviz.cli.output import deliver, export, say
from tokviz.cli.template_arguments import add_template
from tokviz.features.check import github, many_files
from tokviz.features.check.check import fix_all
from tokviz.features.check.checked_file import CheckedFile, check_file
from tokviz.features.check.findings import KINDS
from tokviz.features.check.many_files import is_many, prompt_files
from tokviz.features.check.payloads import Payload
from tokviz.prompts.templates.forms import ENDINGS
from tokviz.render.bills.folder import FileChange, folder_report
from tokviz.render.markdown import to_markdown
from tokviz.render.report import Report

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
    parser.add_argument(
        "--reference",
        metavar="FILE",
        help="the earlier version, to see why the bill changed: a file, a folder, or git:REV",
    )
    parser.add_argument(
        "--max-rise",
        type=_share,
        metavar="PERCENT",
        help="fail if the bill rose by more than this since --reference, such as 10%%",
    )
    parser.add_argument(
        "--replay", action="store_true", help="bill a conversation as one call for each reply"
    )
    server_arguments.add_arguments(parser)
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
        help="github prints annotations for GitHub Actions, and writes its summary (%(default)s)",
    )
    file_arguments.add_reading(parser)
    parser.set_defaults(read_in_folders=ENDINGS)


def _share(text: str) -> float:
    """A percentage as a share. The sign is needed: a bare 0.1 could mean either."""
    if not (found := re.fullmatch(r"\+?(\d{1,9}(?:\.\d*)?|\.\d+) ?%|0", text.strip())):
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage. Write one such as 10%.")
    return float(found[1] or 0) / 100


def run(args: argparse.Namespace) -> int:
    """Check each file. One that cannot be checked gives status 2, and does not stop the others."""
    given = [args.file, *args.more]
    if args.json and args.output == "github":
        raise TokvizError("--json and --output github both print the result. Give one of them.")
    if args.max_rise is not None and not args.reference:
        raise TokvizError(
            "--max-rise needs an earlier version. Add --reference FILE, or --reference git:REV."
        )
    earlier = Earlier(args.reference, given) if args.reference else None
    server_arguments.connect(args)
    args.several = is_many(given)
    if not args.several:
        return _run_one(args.file, args, earlier)
    _require_one_for_all(args)
    others = filter(None, (args.values, args.reference, args.chat_template))
    outcomes = many_files.check_files(prompt_files(given, list(others)), args, earlier)
    changes = many_files.file_changes(outcomes, args, earlier)
    if args.output == "github":
        _annotate(outcomes, changes)
    report, payload = many_files.report, many_files.payload
    _deliver(args, lambda: report(outcomes, changes), lambda: payload(outcomes, changes))
    return max(one.status for one in outcomes)


def _run_one(path: str, args: argparse.Namespace, earlier: Earlier | None) -> int:
    annotated = args.output == "github"
    try:
        checked = check_file(path, args, earlier)
    except TokvizError as error:
        if annotated:
            _annotate([many_files.refusal(path, error)])
        raise
    if annotated:
        _annotate([many_files.outcome_of(path, checked, annotated)])
        if checked.comparisons or checked.replays or checked.server:
            say(github.inert(checked.headline()))
    if args.fix:
        _fix(checked, args)
    else:
        _deliver(args, checked.report, checked.payload)
    return int(checked.fails)


def _require_one_for_all(args: argparse.Namespace) -> None:
    if args.fix:
        raise TokvizError("--fix saves one template. Name one file at a time.")
    if "-" in (args.values, args.reference, args.chat_template):
        raise TokvizError("Standard input can serve only one template. Name a file instead.")


def _deliver(
    args: argparse.Namespace,
    report: Callable[[], Report],
    payload: Callable[[], Payload],
    files: Mapping[str, str] | None = None,
) -> None:
    if args.output == "github":
        export(args, report, files=files)
    else:
        deliver(args, report, payload, files=files)


def _annotate(outcomes: Sequence[many_files.Outcome], changes: Sequence[FileChange] = ()) -> None:
    """Nothing else is printed: a line of a prompt could pass for a workflow command."""
    for outcome in outcomes:
        for line in outcome.annotations:
            print(line)
    say(github.inert(many_files.headline(outcomes, changes)))
    shown = [o for o in outcomes if not (changes and o.change and o.change.state == "same")]
    parts = [one.summary for one in shown if one.summary]
    github.add_to_summary([to_markdown(folder_report(changes)), *parts] if changes else parts)


def _fix(one: CheckedFile, args: argparse.Namespace) -> None:
    toks = [check.prompts.loaded for check in one.checks]
    fixed = fix_all(one.template, toks, one.rows, one.options, values_too=False)
    _deliver(args, one.report, one.payload, {args.fix: fixed.template.text})
    done = count(len(fixed.applied), "fix", "fixes")
    print(f"Saved the template with {done}. Values are never changed.", file=sys.stderr)
