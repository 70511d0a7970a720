"""`tokviz glitch`: scan a model for untrained tokens, and verify them."""

import argparse
from collections.abc import Sequence
from typing import Any, NamedTuple

from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress
from tokviz.cli.arguments import add_json, add_model, at_least, write_file
from tokviz.cli.file_arguments import add_reading, reading_from, say_detected, source_from
from tokviz.cli.output import print_json, print_table, progress_line, say
from tokviz.features.glitch import comparison, relatives, suspects, usage
from tokviz.features.glitch import report as exports
from tokviz.features.glitch.report import Fields
from tokviz.features.glitch.suspects import Row
from tokviz.features.glitch.toy.record import train_toy
from tokviz.features.glitch.verification import CONTROLS, Verification, verify
from tokviz.features.glitch.vocabulary import vocabulary
from tokviz.files.tables import read_documents
from tokviz.models.weights.categories import CATEGORIES, LISTED
from tokviz.models.weights.reference import format_ids, parse_ids
from tokviz.models.weights.scan import Scan, scan
from tokviz.render.tables import to_csv, to_json

_COLUMNS = ("id", "label", "category", "cosine", "rank", "norm_percentile")
_EXTRA_COLUMNS = ("similarity", "start", "count", "line", "probability", "verified", "said")


class Section(NamedTuple):
    """A part of the answer: its JSON keys, and for people its sentences and tables."""

    fields: Fields
    shown: Sequence[str | Sequence[Fields]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add = parser.add_argument
    add("--top", type=at_least(0), default=20, metavar="N", help="rows to list (%(default)s)")
    add(
        "--category",
        action="append",
        choices=[*CATEGORIES, "all"],
        help=f"what to list; may be repeated ({' and '.join(LISTED)})",
    )
    add("--reference", metavar="IDS", help="known-unused ids, such as 124,125,177-187")
    add("--threshold", type=float, metavar="COSINE", help="where suspects begin")
    add("--verify", action="store_true", help="ask the model to repeat the listed tokens")
    add(
        "--controls",
        type=at_least(1),
        default=CONTROLS,
        metavar="N",
        help="ordinary tokens to verify beside them (%(default)s)",
    )
    add("--seed", type=at_least(0), default=0, metavar="N", help="for controls and the toy model")
    add("--token", metavar="TEXT_OR_ID", help="look up one token, with its relatives")
    add("--text", help="find the suspects in a text")
    add("--file", metavar="FILE", help="find the suspects in a file, and count absent entries")
    add("--absent", metavar="OUT", help="save the entries that --file never gives, as CSV")
    add("--compare", metavar="NAME", help="another model with the same tokenizer")
    add("--vocabulary", action="store_true", help="count every entry by category")
    add("--block-list", metavar="OUT", help="save the ids of all listed suspects, as JSON")
    add("--toy", action="store_true", help="train the toy model, and scan nothing")
    add("--rare", type=at_least(0), metavar="N", help="toy batches in 100 that hold ids 48 to 55")
    add_json(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    if args.rare is not None and not args.toy:
        raise TokvizError("--rare is a setting of the toy model. Add --toy.")
    if args.absent and not args.file:
        raise TokvizError("--absent lists the entries that a file never gives. Add --file.")
    progress = progress_line()
    sections = [_toy(args, progress)] if args.toy else _scan(args, progress)
    if args.json:
        print_json({key: value for section in sections for key, value in section.fields.items()})
        return 0
    for index, section in enumerate(sections):
        if index:
            say()
        for item in section.shown:
            if isinstance(item, str):
                say(item)
            else:
                print_table(item)
    return 0


def _scan(args: argparse.Namespace, progress: Progress) -> list[Section]:
    chosen = None if args.reference is None else parse_ids(args.reference)
    wanted = args.category or LISTED
    categories = tuple(CATEGORIES) if "all" in wanted else wanted
    result = suspects.with_threshold(scan(args.model, chosen, progress), args.threshold)
    rows = suspects.worst(result, args.top, categories)
    token = None if args.token is None else suspects.look_up(result, args.token)
    # These are quick, so their faults are found before a model is loaded.
    extras = [
        make(result, args, progress)
        for make, asked in (
            (_vocabulary, args.vocabulary),
            (_text, args.text is not None),
            (_file, args.file),
        )
        if asked
    ]
    if args.compare:
        extras.append(_compare(result, args.compare, categories, progress))
    checked = None
    if args.verify:
        ids = [row.id for row in (*rows, *([token] if token else []))]
        checked = verify(args.model, ids, args.controls, args.seed, progress)
    if args.block_list:
        write_file(args.block_list, to_json(exports.block_list(result, categories, checked)) + "\n")
    listed = [exports.row_fields(row, checked) for row in rows]
    return [
        _summary(result),
        Section({"suspects": listed}, [_table(listed)]),
        *([_token(result, token, checked, progress)] if token else []),
        *([_verification(checked)] if checked else []),
        *extras,
    ]


def _summary(result: Scan) -> Section:
    counts = suspects.count_suspects(result)
    said = [
        suspects.headline(result, counts),
        suspects.scale(result),
        f"Over the threshold, by category: {_counted(counts)}.",
        result.reference.summary,
        f"Reference ids: {format_ids(result.reference.ids)}.",
        suspects.tying(result),
        *result.notes,
    ]
    return Section(exports.scan_fields(result) | {"counts": counts}, said)


def _verification(checked: Verification) -> Section:
    fields = {"verification": exports.verification_fields(checked)}
    return Section(fields, [checked.headline, checked.rates])


def _token(result: Scan, row: Row, checked: Verification | None, progress: Progress) -> Section:
    own = exports.row_fields(row, checked)
    near = exports.neighbour_rows(relatives.neighbours(result, row.id, progress=progress))
    ids = relatives.longer_tokens(result, row.id)
    longer = [
        exports.row_fields(r) for r in suspects.rows_of(result, ids[: relatives.LONGER_SHOWN])
    ]
    shown: list[str | Sequence[Fields]] = [suspects.standing(result, row), _table([own])]
    shown += ["Nearest input rows:", _table(near)]
    shown += [f"Longer tokens that contain it: {len(ids):,}.", _table(longer)]
    return Section({"token": own | {"neighbours": near, "longer": longer}}, shown)


def _vocabulary(result: Scan, args: argparse.Namespace, progress: Progress) -> Section:
    counts = vocabulary(result, progress).counts
    return Section({"vocabulary": counts}, [f"All rows, by category: {_counted(counts)}."])


def _text(result: Scan, args: argparse.Namespace, progress: Progress) -> Section:
    hits = usage.find_hits(result, args.text)
    rows = exports.hit_rows(result, hits)
    return Section({"hits": rows}, [hits.headline, _table(rows)])


def _file(result: Scan, args: argparse.Namespace, progress: Progress) -> Section:
    source, name = source_from(args.file)
    found = usage.count_ids(result, read_documents(source, reading_from(args), name), progress)
    say_detected(name, found.detected)
    if args.absent:
        write_file(args.absent, to_csv(exports.absent_rows(result, found)))
    fields = exports.usage_fields(found)
    return Section({"file": fields}, [found.headline, _table(fields["hits"]), found.absence])


def _compare(result: Scan, other: str, categories: Sequence[str], progress: Progress) -> Section:
    comparison.require_same_tokenizer(result.model, other)
    found = comparison.compare(result, scan(other, progress=progress), categories)
    said = [found.headline, f"Rank correlation over all rows: {found.correlation:.2f}."]
    for name, ids in zip(found.short_names, (found.only_first, found.only_second), strict=True):
        said += [f"Only in {name}: {format_ids(ids)}."] if ids else []
    return Section({"comparison": exports.comparison_fields(found)}, said)


def _toy(args: argparse.Namespace, progress: Progress) -> Section:
    toy = train_toy(args.rare or 0, args.seed, progress)
    fields = exports.toy_fields(toy)
    return Section({"toy": fields}, [toy.headline, fields["groups"]])


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {category}" for category, number in counts.items())


def _table(rows: Sequence[Fields]) -> list[Fields]:
    """Rows for a terminal, where a label's spaces must show and a long one must not wrap."""

    def cell(value: Any) -> Any:
        return suspects.spaced(value, 24) if isinstance(value, str) else value

    return [{k: cell(row[k]) for k in (*_COLUMNS, *_EXTRA_COLUMNS) if k in row} for row in rows]
