"""`tokviz unicode`: audit a text, clean it, or compare its variants."""

import argparse
import sys

from tokviz.base import catalog, names
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count
from tokviz.cli import arguments, output
from tokviz.features.unicode import payloads
from tokviz.features.unicode import report as rows
from tokviz.features.unicode.audit_report import AuditReport, audit_report
from tokviz.features.unicode.variant_report import VariantReport, variant_reports
from tokviz.text.finding import KINDS
from tokviz.text.places import Places
from tokviz.text.visible import visible


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags of `tokviz unicode`."""
    arguments.add_text(parser)
    arguments.add_tokenizers(parser)
    arguments.add_ignore(parser, KINDS)
    parser.add_argument(
        "--clean",
        action="store_true",
        help="print the text with its warnings repaired; the changes go to standard error",
    )
    parser.add_argument(
        "--clean-notes",
        action="store_true",
        help="like --clean, and also rewrite normal writing, so that m² becomes m2",
    )
    parser.add_argument(
        "--variants", action="store_true", help="tokenize other ways to write the text"
    )
    parser.add_argument(
        "--variant",
        dest="own",
        action="append",
        default=[],
        metavar="TEXT",
        help="like --variants, with a variant of your own; may be repeated",
    )
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> int:
    """Exit with 1 on a warning; when cleaning, only on one that is left."""
    cleaning, varying = args.clean or args.clean_notes, args.variants or args.own
    if cleaning and varying and not args.json:
        raise TokvizError("--clean prints only the text. Drop --variants, or add --json.")
    text = arguments.read_text(args)
    chosen = list(dict.fromkeys(args.tokenizers or ()))
    compared = chosen or catalog.DEFAULT_TOKENIZERS[:1]
    varied = variant_reports(text, compared, args.own) if varying else []
    report = audit_report(
        text, chosen, args.ignore, args.clean_notes, progress=output.progress_line()
    )
    if args.json:
        output.print_json(
            payloads.audit_payload(report)
            | (payloads.cleaned_payload(report.cleaned) if cleaning else {})
            | (payloads.variants_payload(varied) if varying else {})
        )
    elif cleaning:
        _print_cleaned(report)
    else:
        _print_findings(report)
        for variants in varied:
            _print_variants(variants)
    return int(bool(report.cleaned.remaining if cleaning else report.warnings))


def _print_findings(report: AuditReport) -> None:
    places = Places(report.text)
    headings = names.short_names([row.tokenizer for row in report.measured])
    for number, finding in enumerate(report.listed):
        place = places.of(finding.start)
        output.say(f"{place}: {finding.severity}: {finding.kind}: {finding.message}")
        for heading, row in zip(headings, report.measured, strict=True):
            output.say(f"    {heading}: {row.effects[number].summary}")
    output.say(report.headline)


def _print_cleaned(report: AuditReport) -> None:
    cleaned, places = report.cleaned, Places(report.text)
    for change, row in zip(cleaned.changes, rows.change_rows(cleaned.changes), strict=True):
        line = f"{places.of(change.start)}: {change.kind}: {row['Before']} → {row['After']}"
        print(visible(line), file=sys.stderr)
    left = f"; {count(cleaned.remaining, 'warning')} left" if cleaned.remaining else ""
    print(f"{count(len(cleaned.changes), 'change')}{left}.", file=sys.stderr)
    # Bytes, so that a file or a pipe gets UTF-8 and the text's own line endings on any system.
    sys.stdout.buffer.write(cleaned.text.encode(errors="replace"))
    if sys.stdout.isatty() and not cleaned.text.endswith("\n"):
        sys.stdout.buffer.write(b"\n")


def _print_variants(report: VariantReport) -> None:
    output.say()
    output.say(report.headline)
    output.print_table(rows.variant_rows(report))
