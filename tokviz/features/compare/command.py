"""`tokviz compare`: one text under several tokenizers."""

import argparse
import sys
from functools import cache

from tokviz.base import catalog, limits
from tokviz.base.errors import TokvizError
from tokviz.cli import arguments, output
from tokviz.features.compare.api import compare
from tokviz.features.compare.report import comparison_report, headline, tokens_csv
from tokviz.render.tables import to_json
from tokviz.render.tokenview import Options, view_of
from tokviz.render.tokenview.svg import to_svg
from tokviz.text.visible import visible
from tokviz.tokens.loading import load_each, offline
from tokviz.tokens.tokenizer import Tokenizer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The text, the tokenizers and the form of the output."""
    arguments.add_text(parser)
    arguments.add_tokenizers(parser)
    parser.add_argument("--special", action="store_true", help="add the start and end tokens")
    parser.add_argument("--ids", action="store_true", help="print ids instead of labels")
    arguments.add_output(parser, (".csv", ".json", ".html", ".svg"))
    parser.add_argument(
        "--take-home",
        type=_html_file,
        metavar="FILE",
        help="also save one HTML page that tokenizes as a student types, with no network",
    )
    parser.add_argument(
        "--question",
        dest="questions",
        action="append",
        default=[],
        metavar="TEXT",
        help="a question for students to answer on the take-home page; may be repeated",
    )


def run(args: argparse.Namespace) -> int:
    """Print the comparison. If a tokenizer fails, print the others, then fail."""
    limits.TOKENIZERS.check(len(args.tokenizers or ()))
    if args.questions and not args.take_home:
        raise TokvizError("--question is for a take-home page. Add --take-home FILE.html.")
    text = arguments.read_text(args)
    outcomes = _load(args.tokenizers)
    problems = [str(outcome) for outcome in outcomes if isinstance(outcome, TokvizError)]
    if problems and args.take_home:
        problems.append("No take-home page was made.")
    if toks := tuple(outcome for outcome in outcomes if isinstance(outcome, Tokenizer)):
        comparison = compare(text, toks, args.special)
        exports = {
            ".csv": lambda: tokens_csv(comparison),
            ".json": lambda: to_json(comparison.payload()),
            ".svg": lambda: to_svg(
                view_of(comparison.results, Options(ids=args.ids)),
                None,
                headline(comparison.tallies),
            ),
        }
        report = cache(lambda: comparison_report(comparison, args.ids))
        files = _take_home(args, text, toks) if args.take_home and not problems else {}
        output.deliver(args, report, comparison.payload, exports, files)
    if problems:
        raise TokvizError(" ".join(dict.fromkeys(problems)))
    return 0


def _html_file(given: str) -> str:
    if not output.is_html(given):
        raise argparse.ArgumentTypeError("needs a name that ends in .html")
    return given


def _take_home(args: argparse.Namespace, text: str, toks: tuple[Tokenizer, ...]) -> dict[str, str]:
    from tokviz.features.compare.take_home.handout import Handout, notice, to_html

    questions = tuple(filter(None, map(str.strip, args.questions)))
    show = ("spaces", "ids", "special") if args.special else ("spaces", "ids")
    handout = Handout(text, toks, args.title, args.note, questions, show)
    html = to_html(handout)
    print(visible(notice(handout, html)), file=sys.stderr)
    return {args.take_home: html}


def _load(given: list[str] | None) -> list[Tokenizer | TokvizError]:
    chosen = given or catalog.DEFAULT_TOKENIZERS
    loaded = load_each(chosen)
    if given or not offline(list(loaded.values())):
        return [loaded[name] for name in chosen]
    print("The hub is out of reach, so small built-in tokenizers stand in.", file=sys.stderr)
    return list(load_each(catalog.BUILTIN_TOKENIZERS).values())
