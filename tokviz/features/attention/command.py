"""`tokviz attention`: one head over the words of a text, and the heads that join split words."""

import argparse

from tokviz.base.errors import TokvizError
from tokviz.cli import arguments
from tokviz.cli.output import print_json, print_table, progress_line, say
from tokviz.features.attention import report as tables
from tokviz.features.attention.ablation import switch_off
from tokviz.features.attention.capture import attend
from tokviz.features.attention.ranking import rank_heads
from tokviz.features.attention.record import Matrix
from tokviz.features.attention.respelling import respell
from tokviz.render.tables import Row

_HEADS_LISTED = 5
_TARGETS = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_text(parser)
    arguments.add_model(parser)
    add, number = parser.add_argument, arguments.at_least(0)
    add("--layer", type=number, metavar="L", help="from 0 (that of the best-ranked head)")
    add("--head", type=number, metavar="H", help="from 0 (the best-ranked in the layer)")
    add("--part", choices=("encoder", "decoder", "cross"), help="of an encoder-decoder (encoder)")
    add("--answer", metavar="TEXT", help="what the decoder reads (the model's own answer)")
    add("--tokens", action="store_true", help="give the token level too")
    add("--off", action="store_true", help="switch the head off, beside other heads")
    add("--word", help="respell this word of the text, and rank the heads by how they change")
    add("--spelling", metavar="WORD", help="the other spelling of --word (one that splits it)")
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.spelling is not None and args.word is None:
        raise TokvizError("--spelling needs --word. Name the word of the text that it replaces.")
    text, progress = arguments.read_text(args), progress_line()
    attention = attend(text, args.model, args.answer, progress)
    heads = attention.heads(args.part)
    ranking = rank_heads(heads)
    head = ranking.best(args.layer, args.head)
    matrix = heads.matrix(head, "token" if args.tokens else "word")
    respelling = ablation = None
    if args.word is not None:
        respelling = respell(text, args.model, args.word, args.spelling, progress)
    if args.off:
        ablation = switch_off(text, args.model, *head, heads.part, progress=progress)
    if args.json:
        payload = tables.attention_json(attention, heads, head, ranking, args.tokens)
        if ablation:
            payload["off"] = tables.ablation_json(ablation)
        if respelling:
            payload["respelling"] = tables.respelling_json(respelling)
        print_json(payload)
        return 0
    say(ranking.headline)
    print_table(tables.head_rows(ranking.heads[:_HEADS_LISTED]))
    say()
    say(f"{str(head).capitalize()}. {heads.sink_headline(head)}")
    print_table(_strongest(matrix))
    if ablation:
        say()
        say(f"{ablation.headline} {ablation.piece_headline or ''}".strip())
    if respelling:
        say()
        say(respelling.headline)
        print_table(tables.head_rows(respelling.heads[:_HEADS_LISTED]))
    say()
    say(attention.model.summary)
    return 0


def _strongest(matrix: Matrix) -> list[Row]:
    """A whole matrix does not fit a terminal, so each row gives its largest weights."""
    rows = []
    for name, values in zip(matrix.rows.names, matrix.values, strict=True):
        top = [i for i in (-values).argsort()[:_TARGETS] if values[i] >= 0.005]
        targets = (f"{values[i]:.2f} {matrix.columns.names[i]}" for i in top)
        rows.append({"from": name, "attends most to": "   ".join(targets)})
    return rows
