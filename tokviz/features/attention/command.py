"""`tokviz attention`: one head over the words of a text, and the heads that join split words."""

import argparse

from tokviz.base.errors import TokvizError
from tokviz.cli import arguments
from tokviz.cli.output import deliver, progress_line
from tokviz.features.attention import report as reports
from tokviz.features.attention.ablation import switch_off
from tokviz.features.attention.capture import attend
from tokviz.features.attention.ranking import rank_heads
from tokviz.features.attention.respelling import respell
from tokviz.render.report import Report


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
    arguments.add_output(parser)


def run(args: argparse.Namespace) -> int:
    if args.spelling is not None and args.word is None:
        raise TokvizError("--spelling needs --word. Name the word of the text that it replaces.")
    text, progress = arguments.read_text(args), progress_line()
    attention = attend(text, args.model, args.answer, progress)
    heads = attention.heads(args.part)
    ranking = rank_heads(heads)
    head = ranking.best(args.layer, args.head)
    view = reports.HeadView(attention, heads, ranking, head, "token" if args.tokens else "word")
    sections, payload = [reports.heads_report(view)], reports.attention_json(view)
    if args.off:
        ablation = switch_off(text, args.model, *head, heads.part, progress=progress)
        sections.append(reports.ablation_report(ablation))
        payload["off"] = reports.ablation_json(ablation)
    if args.word is not None:
        respelling = respell(text, args.model, args.word, args.spelling, progress)
        top = respelling.heads[0].which
        sections.append(reports.respelling_report(respelling, top, view.level, hide_sink=True))
        payload["respelling"] = reports.respelling_json(respelling)
    deliver(args, lambda: Report(blocks=sections), lambda: payload)
    return 0
