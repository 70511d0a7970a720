"""`tokviz corpus`: several tokenizers over whole files."""

import argparse

from tokviz.base import catalog, names
from tokviz.cli import arguments, file_arguments
from tokviz.cli.arguments import at_least
from tokviz.cli.output import print_json, print_table, progress_line, say
from tokviz.features.corpus import report as render
from tokviz.features.corpus.lengths import BATCH_SIZE, MAX_LENGTH
from tokviz.features.corpus.payloads import corpus_json
from tokviz.features.corpus.record import CorpusReport
from tokviz.features.corpus.scan import scan_corpus
from tokviz.features.corpus.thresholds import breaches

_THRESHOLDS = {
    "unknown": "tokens that are unknown",
    "dropped": "characters that are dropped",
    "truncated": "documents longer than --max-length",
}
_LISTED = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="text, CSV, TSV or JSON Lines; several are groups"
    )
    arguments.add_tokenizers(parser)
    parser.add_argument("--special", action="store_true", help="add the start and end tokens")
    parser.add_argument("--group", metavar="C", help="group by a column, such as the language")
    parser.add_argument("--base", metavar="GROUP", help="the group to compare with (the first)")
    for flag, default, what in (
        ("--max-length", MAX_LENGTH, "tokens at which a document is cut"),
        ("--batch-size", BATCH_SIZE, "documents in a batch, for padding"),
    ):
        parser.add_argument(
            flag, type=at_least(1), default=default, metavar="N", help=f"{what} (%(default)s)"
        )
    parser.add_argument(
        "--audit-all", action="store_true", help="audit the Unicode of every document, however many"
    )
    arguments.add_json(parser)
    thresholds = parser.add_argument_group(
        "thresholds", "Exit with 1 when the corpus, or any group, is over a share: 0.01 or 1%."
    )
    for kind, what in _THRESHOLDS.items():
        thresholds.add_argument(f"--max-{kind}", type=_share, metavar="SHARE", help=f"of {what}")
    file_arguments.add_reading(parser)


def run(args: argparse.Namespace) -> int:
    report = scan_corpus(
        file_arguments.data_files(args.files, args),
        args.tokenizers or catalog.DEFAULT_TOKENIZERS,
        args.group,
        args.special,
        [args.batch_size],
        args.audit_all,
        progress_line(),
    )
    for file in report.files:
        file_arguments.say_detected(*file)
    base = report.base(args.base)
    given = {kind: getattr(args, f"max_{kind}") for kind in _THRESHOLDS}
    over = breaches(report, {k: v for k, v in given.items() if v is not None}, args.max_length)
    if args.json:
        payload = corpus_json(report, base, args.max_length, args.batch_size)
        print_json({**payload, "over": over})
        return int(bool(over))
    _print(report, base, args.max_length, args.batch_size)
    if over:
        say()
    for breach in over:
        where = "" if breach.group is None else f" in {breach.group}"
        say(
            f"Over --max-{breach.kind} {breach.threshold:g}: {names.short(breach.tokenizer)} has "
            f"{breach.value:.4g}{where}."
        )
    return int(bool(over))


def _print(report: CorpusReport, base: str | None, maximum: int, batch_size: int) -> None:
    for line in (render.headline(report), *render.cautions(report)):
        say(line)
    sections = {
        f"Tokens in a document, and the share cut at {maximum}": render.summary_rows(
            report, maximum
        ),
        f"Padding, in batches of {batch_size}": render.padding_rows(report, maximum, batch_size),
        f"Tokens a document, relative to {base}": render.group_rows(report, base or "", maximum),
        "Vocabulary": render.vocabulary_rows(report),
        "Lost and special text": [lead.row for lead in render.loss_leads(report, _LISTED)],
        "Fragmented frequent words": [lead.row for lead in render.word_leads(report, _LISTED)],
        "Unicode findings": [lead.row for lead in render.unicode_leads(report)],
    }
    for title, rows in sections.items():
        if rows:
            say()
            say(title)
            print_table(render.in_percent(rows))
    if scope := render.audit_scope(report):
        say(f"{scope} --audit-all counts them in all.")


def _share(given: str) -> float:
    try:
        share = float(given.removesuffix("%")) / (100 if given.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise argparse.ArgumentTypeError(f"must be from 0 to 1, or from 0% to 100%, not {given}")
    return share
