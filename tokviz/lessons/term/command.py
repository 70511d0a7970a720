"""`tokviz term`: all that happens to one term."""

import argparse
import inspect
import sys
from collections.abc import Callable
from typing import Any

from tokviz.base import names
from tokviz.base.errors import TokvizError
from tokviz.cli import arguments, output
from tokviz.lessons.documents import report_page
from tokviz.lessons.payloads import report_json
from tokviz.lessons.term import report
from tokviz.lessons.term.record import OTHER_VERSION, TEMPLATE, WEIGHTS, Weighed, by_weight
from tokviz.lessons.terminal import print_exhibit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The term, the model, and which sections to make."""
    arguments.add_text(parser, "TERM")
    arguments.add_model(parser)
    arguments.add_tokenizers(parser)
    parser.add_argument(
        "--template", default=TEMPLATE, metavar="TEXT", help="a prompt with {term} in it"
    )
    parser.add_argument(
        "--with",
        dest="more",
        action="append",
        default=[],
        choices=report.ON_REQUEST,
        help="add a slower section; may be repeated",
    )
    parser.add_argument(
        "--other",
        metavar="NAME",
        help=f"add the version section, on this tokenizer ({OTHER_VERSION})",
    )
    parser.add_argument(
        "--only",
        action="append",
        choices=list(report.PARTS),
        metavar="SECTION",
        help=f"make just this section; may be repeated ({', '.join(report.PARTS)})",
    )
    parser.add_argument("--export", metavar="FILE", help="also save the report as one HTML page")
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> int:
    """Print each section as it is done, then what matters most. If one fails, fail at the end."""
    other = OTHER_VERSION if args.other is None else args.other
    request = report.plan(
        arguments.read_text(args), args.model, args.tokenizers, args.template, other
    )
    if request.tokenizers[0] != request.model.strip():
        stand_in = names.short(request.tokenizers[0])
        print(f"The hub is out of reach, so {stand_in} stands in for the model's.", file=sys.stderr)
    wanted = {*(args.only or report.USUAL), *args.more, *["version"] * (args.other is not None)}
    sections = []
    for name in filter(wanted.__contains__, report.PARTS):
        sections.append(section := report.make_section(name, request, _call))
        if not args.json:
            output.say(section.title.upper())
            print_exhibit(section.exhibit, table=True)
    if args.json:
        output.print_json(report_json(request, sections))
    else:
        output.say("WHAT MATTERS MOST")
        for section in by_weight(sections):
            found = f": {section.exhibit.headline}" * (section.weight in ("warning", "note"))
            output.say(f"{WEIGHTS[section.weight]}. {section.title}{found}")
    if args.export:
        arguments.write_file(args.export, report_page(request, sections))
    if failed := [section for section in sections if section.weight == "failed"]:
        raise TokvizError(f"{', '.join(s.name for s in failed)}: {failed[0].exhibit.headline}")
    return 0


def _call(make: Callable[..., Weighed], given: tuple[Any, ...]) -> Weighed:
    slow = "progress" in inspect.signature(make).parameters
    return make(*given, progress=output.progress_line()) if slow else make(*given)
