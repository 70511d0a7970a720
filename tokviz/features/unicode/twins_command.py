"""`tokviz twins`: vocabulary entries that look or normalize alike."""

import argparse

from tokviz.base.phrases import count
from tokviz.cli import arguments, output
from tokviz.features.unicode.payloads import twins_payload
from tokviz.features.unicode.report import twin_rows
from tokviz.features.unicode.twins import RULES, find_twins, matching

_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags of `tokviz twins`."""
    arguments.add_tokenizer(parser)
    parser.add_argument(
        "--rule",
        dest="rules",
        action="append",
        choices=list(RULES),
        help="group by this rule only; may be repeated",
    )
    parser.add_argument(
        "--find", default="", metavar="TEXT", help="only groups that hold this text or id"
    )
    parser.add_argument(
        "--top",
        type=arguments.at_least(1),
        metavar="N",
        help=f"groups to list for each rule ({_SHOWN}; all with --json)",
    )
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> int:
    """List the groups, rule by rule."""
    rules = [rule for rule in RULES if rule in (args.rules or RULES)]
    twins = find_twins(args.tokenizer, rules, output.progress_line())
    found = {rule: matching(twins.under(rule), args.find) for rule in rules}
    if args.json:
        groups = [group for rule in rules for group in found[rule][: args.top]]
        output.print_json(twins_payload(twins, groups))
        return 0
    output.say(twins.headline)
    for rule, groups in found.items():
        shown = groups[: args.top or _SHOWN]
        more = f", of which {len(shown):,} are listed; see --top" if shown != groups else ""
        output.say()
        output.say(f"{RULES[rule]}: {count(len(groups), 'group')}{more}")
        output.print_table([{k: v for k, v in r.items() if k != "Rule"} for r in twin_rows(shown)])
    return 0
