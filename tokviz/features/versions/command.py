"""`tokviz diff`: a tokenizer against another, its fingerprint, `AutoTokenizer` or a model."""

import argparse
from pathlib import Path

from tokviz.base.errors import TokvizError
from tokviz.cli import arguments
from tokviz.cli.output import print_json, print_table, progress_line, say
from tokviz.features.versions import fit
from tokviz.features.versions import report as render
from tokviz.features.versions.against_auto import diff_auto
from tokviz.features.versions.diff import Diff, diff
from tokviz.features.versions.stored import fingerprint_text, is_fingerprint, read_fingerprint
from tokviz.tokens.identity.fingerprint import Fingerprint
from tokviz.tokens.identity.parts import PARTS

_LISTED = 5  # entries of each kind, without --all


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="A", help="a tokenizer, or a saved fingerprint")
    parser.add_argument("new", metavar="B", nargs="?", help="another of either")
    parser.add_argument(
        "--auto", action="store_true", help="compare A with what AutoTokenizer builds from it"
    )
    parser.add_argument("-m", "--model", metavar="NAME", help="check that A fits this model")
    parser.add_argument("--save", metavar="FILE", help="save the fingerprint of A")
    parser.add_argument("--all", action="store_true", help="list every changed entry")
    arguments.add_ignore(parser, [*PARTS, *fit.KINDS])
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> int:
    if [args.new, args.auto or None, args.model, args.save].count(None) != 3:
        raise TokvizError(
            "Say what to do with A. Give exactly one of: a second tokenizer or fingerprint, "
            "--auto, --model NAME, --save FILE."
        )
    if args.new is None and is_fingerprint(Path(args.old)):
        raise TokvizError(f"{args.old} is a fingerprint. Name a tokenizer to compare it with.")
    if args.save is not None:
        return _save(args)
    if args.model is not None:
        return _check(args)
    if args.auto:
        found = diff_auto(args.old, progress_line())
    else:
        found = diff(_side(args.old), _side(args.new), progress_line())
    found = found.ignoring(args.ignore)
    if args.json:
        print_json(render.diff_json(found))
    else:
        _print_diff(found, None if args.all else _LISTED)
    return 0 if found.identical else 1


def _side(given: str) -> str | Fingerprint:
    return read_fingerprint(Path(given), given) if is_fingerprint(Path(given)) else given


def _save(args: argparse.Namespace) -> int:
    text, path = fingerprint_text(args.old), Path(args.save)
    # `--save tokenizer.json` is an easy slip, and would destroy the tokenizer.
    if _holds_something(path) and not is_fingerprint(path):
        raise TokvizError(f"{args.save} exists and is not a fingerprint. Choose another path.")
    arguments.write_file(args.save, text)
    if args.json:
        print_json({"saved": args.save})
    else:
        say(f"Saved. Check against it with: tokviz diff {args.save} {args.old}")
    return 0


def _holds_something(path: Path) -> bool:
    try:
        return path.is_file() and path.stat().st_size > 0
    except OSError:
        return False


def _check(args: argparse.Namespace) -> int:
    found = fit.check_fit(args.old, args.model, progress_line()).ignoring(args.ignore)
    if args.json:
        print_json(render.fit_json(found))
    else:
        say(found.headline)
        for finding in found.findings:
            say(f"  {finding.severity} [{finding.kind}] {finding.message}")
        say(f"Rows were read from {found.rows_from}.")
    return 0 if found.fits else 1


def _print_diff(found: Diff, most: int | None) -> None:
    say(found.headline)
    for finding in found.findings:
        say(f"  [{finding.kind}] {finding.message}")
    if found.not_compared:
        parts = ", ".join(PARTS[part].title.lower() for part in found.not_compared)
        say(f"Not compared, as one side cannot hold them: {parts}.")
    if found.identical:
        return
    rows = render.entry_rows(found)
    kinds = dict.fromkeys(row["change"] for row in rows)
    listed = [row for kind in kinds for row in [r for r in rows if r["change"] == kind][:most]]
    for example in render.example_rows(found):
        say()
        say(f"“{example['text']}”")
        say(f"  old: {example['old']}")
        say(f"  new: {example['new']}")
    if listed:
        say()
        print_table(listed)
    if len(listed) < len(rows):
        say(f"and {len(rows) - len(listed):,} more, which --all lists.")
    if found.template_lines:
        say()
    for line in found.template_lines:
        say(line)
