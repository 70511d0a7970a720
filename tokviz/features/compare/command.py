"""`tokviz compare`: one text under several tokenizers."""

import argparse
import sys
from pathlib import Path

from tokviz.base import catalog, limits
from tokviz.base.errors import TokvizError
from tokviz.cli import arguments, output
from tokviz.features.compare.comparison import headline
from tokviz.features.compare.report import comparison_json, summary_rows, token_rows
from tokviz.render.tables import to_csv, to_json
from tokviz.text.visible import visible
from tokviz.tokens.availability import load_each, offline
from tokviz.tokens.record import Tokenization
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer

_MOST_SHOWN = 200  # tokens


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The text, the tokenizers and the form of the output."""
    arguments.add_text(parser)
    arguments.add_tokenizers(parser)
    parser.add_argument("--special", action="store_true", help="add the start and end tokens")
    parser.add_argument("--ids", action="store_true", help="print ids instead of labels")
    parser.add_argument("--export", metavar="FILE", help="also save a .csv, .json, .html or .svg")
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> int:
    """Print the comparison. If a tokenizer fails, print the others, then fail."""
    limits.TOKENIZERS.check(len(args.tokenizers or ()))
    text = arguments.read_text(args)
    outcomes = _load(args.tokenizers)
    toks = [outcome for outcome in outcomes if isinstance(outcome, Tokenizer)]
    results = [tokenize(text, tok, args.special) for tok in toks]
    if results and args.export:
        arguments.write_file(args.export, _export(Path(args.export).suffix.lower(), results, toks))
    if results and args.json:
        output.print_json(comparison_json(results, toks))
    elif results:
        _print(results, toks, args.ids)
    if problems := [str(outcome) for outcome in outcomes if isinstance(outcome, TokvizError)]:
        raise TokvizError(" ".join(dict.fromkeys(problems)))
    return 0


def _load(given: list[str] | None) -> list[Tokenizer | TokvizError]:
    chosen = given or catalog.DEFAULT_TOKENIZERS
    loaded = load_each(chosen)
    if given or not offline(list(loaded.values())):
        return [loaded[name] for name in chosen]
    print("The hub is out of reach, so small built-in tokenizers stand in.", file=sys.stderr)
    return list(load_each(catalog.BUILTIN_TOKENIZERS).values())


def _print(results: list[Tokenization], toks: list[Tokenizer], ids: bool) -> None:
    rows = summary_rows(results, toks)
    output.say(headline(results))
    for row, result in zip(rows, results, strict=True):
        shown = result.tokens if ids else result.tokens[:_MOST_SHOWN]
        words = [str(t.id) if ids else visible(t.label, spaces=True) for t in shown]
        output.say()
        output.say(row["Tokenizer"])
        output.say("  " + (" " if ids else "|").join(words) + " …" * (shown != result.tokens))
    output.say()
    output.print_table(rows)


def _export(ending: str, results: list[Tokenization], toks: list[Tokenizer]) -> str:
    from tokviz.render.document import html_document
    from tokviz.render.tokenview import markup, svg, view_of

    if ending == ".csv":
        return to_csv(token_rows(results))
    if ending == ".json":
        return to_json(comparison_json(results, toks))
    if ending == ".html":
        return html_document("Tokens", markup.to_html(view_of(results)))
    if ending == ".svg":
        return svg.to_svg(view_of(results), None)
    raise TokvizError("--export needs a name that ends in .csv, .json, .html or .svg.")
