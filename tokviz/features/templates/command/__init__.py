"""`tokviz template check | search | verify`."""

import argparse

from tokviz.features.templates.command import check, search, verify

_ACTIONS = {"check": check, "search": search, "verify": verify}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The three actions, each with its own arguments."""
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    for name, module in _ACTIONS.items():
        module.add_arguments(actions.add_parser(name, help=module.HELP, description=module.HELP))


def run(args: argparse.Namespace) -> int:
    """Run the chosen action."""
    return int(_ACTIONS[args.action].run(args))
