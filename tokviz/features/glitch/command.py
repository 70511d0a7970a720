"""`tokviz glitch`: scan a model for untrained tokens, and verify them."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tokviz.base.errors import TokvizError
from tokviz.base.phrases import listed
from tokviz.base.progress import Progress
from tokviz.cli.arguments import NamesModel, add_model, add_output, at_least, connect_models
from tokviz.cli.file_arguments import add_reading, reading_from, say_detected, source_from
from tokviz.cli.output import deliver, progress_line
from tokviz.features.glitch import comparison, payloads, report, usage
from tokviz.features.glitch.api import GlitchScan, Part, glitch_scan
from tokviz.features.glitch.suspects import vocabulary
from tokviz.features.glitch.toy import report as toy_report
from tokviz.features.glitch.toy.job import train_toy
from tokviz.features.glitch.verification import CONTROLS
from tokviz.files.tables import read_documents
from tokviz.render.report import Report, Sentence
from tokviz.render.tables import to_csv, to_json
from tokviz.weights.categories import CATEGORIES, LISTED
from tokviz.weights.reference import parse_ids
from tokviz.weights.scan import Scan, scan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser, served=True)
    parser.epilog = "-m also takes a GGUF file, or ollama:NAME for a model that Ollama has pulled."
    add = parser.add_argument
    add("--top", type=at_least(0), default=20, metavar="N", help="rows to list (%(default)s)")
    add(
        "--category",
        action="append",
        choices=[*CATEGORIES, "all"],
        help=f"what to list; may be repeated ({listed(LISTED)})",
    )
    add("--reference", metavar="IDS", help="known-unused ids, such as 124,125,177-187")
    add("--threshold", type=float, metavar="COSINE", help="where suspects begin")
    add("--verify", action="store_true", help="ask the model to repeat the listed tokens")
    add("--server", action=NamesModel, metavar="URL", help="a llama.cpp to ask, for --verify")
    add(
        "--controls",
        type=at_least(1),
        default=CONTROLS,
        metavar="N",
        help="ordinary tokens to verify beside them (%(default)s)",
    )
    add("--seed", type=at_least(0), default=0, metavar="N", help="for what is picked at random")
    add("--token", metavar="TEXT_OR_ID", help="look up one token, with its relatives")
    add("--text", help="find the suspects in a text")
    add("--file", metavar="FILE", help="find the suspects in a file, and count absent entries")
    add("--absent", metavar="OUT", help="save the entries that --file never gives, as CSV")
    add("--compare", metavar="NAME", help="another model with the same tokenizer")
    add("--vocabulary", action="store_true", help="count every entry by category")
    add("--block-list", metavar="OUT", help="save the ids of all listed suspects, as JSON")
    add("--toy", action="store_true", help="train the toy model, and scan nothing")
    add("--rare", type=at_least(0), metavar="N", help="toy batches in 100 that hold ids 48 to 55")
    add_output(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    if args.rare is not None and not args.toy:
        raise TokvizError("--rare is a setting of the toy model. Add --toy.")
    if args.absent and not args.file:
        raise TokvizError("--absent lists the entries that a file never gives. Add --file.")
    if args.server and not args.verify:
        raise TokvizError("--server is asked to repeat the suspects. Add --verify.")
    connect_models(args)
    progress = progress_line()
    if args.toy:
        toy = train_toy(args.rare or 0, args.seed, progress)
        whole = replace(toy_report.toy_report(toy), title="Glitch scan", method=toy_report.METHOD)
        deliver(args, lambda: whole, lambda: {"toy": payloads.toy_fields(toy)})
    else:
        scanned, files = _scan(args, progress)
        deliver(args, scanned.report, scanned.payload, files=files)
    return 0


def _scan(args: argparse.Namespace, progress: Progress) -> tuple[GlitchScan, dict[str, str]]:
    """The scan, and the files to save, by their path."""
    chosen = None if args.reference is None else parse_ids(args.reference)
    wanted = args.category or LISTED
    categories = tuple(CATEGORIES) if "all" in wanted else wanted
    scanned = glitch_scan(
        args.model,
        top=args.top,
        categories=categories,
        reference=chosen,
        threshold=args.threshold,
        token=args.token,
        text=args.text,
        server=args.server,
        progress=progress,
    )
    # These are quick, so their faults are found before a model is loaded.
    used = _count_file(scanned.scan, args, progress) if args.file else None
    extras = tuple(_extras(scanned.scan, used, args, categories, progress))
    scanned = replace(scanned, extras=extras)
    if args.verify:
        scanned = scanned.verified(args.controls, args.seed, progress)
    files = {}
    if args.absent and used:
        files[args.absent] = to_csv(payloads.absent_rows(scanned.scan, used))
    if args.block_list:
        shown = {token.id for token in scanned.hits.tokens} if scanned.hits else set()
        shown.update(hit.row.id for hit in (used.hits if used else ()))
        blocked = payloads.block_list(scanned.scan, categories, scanned.glitch_ids, shown)
        files[args.block_list] = to_json(blocked) + "\n"
    return scanned, files


def _count_file(result: Scan, args: argparse.Namespace, progress: Progress) -> usage.Usage:
    source, name = source_from(args.file)
    used = usage.count_ids(result, read_documents(source, reading_from(args), name), progress)
    say_detected(name, used.detected)
    return used


def _extras(
    result: Scan,
    used: usage.Usage | None,
    args: argparse.Namespace,
    categories: Sequence[str],
    progress: Progress,
) -> Iterator[Part]:
    if args.vocabulary:
        counts = vocabulary(result, progress).counts
        said = Sentence(f"All tokens, by kind: {report.counted(counts)}.")
        yield {"vocabulary": counts}, Report(blocks=[said])
    if used:
        yield {"file": payloads.usage_fields(used)}, report.file_report(result, used)
    if args.compare:
        comparison.require_same_tokenizer(result.model, args.compare)
        both = comparison.compare(result, scan(args.compare, progress=progress), categories)
        yield {"comparison": payloads.comparison_fields(both)}, report.comparison_report(both)
