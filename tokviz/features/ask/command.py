"""`tokviz ask`: let a model answer, and change how the prompt is cut."""

import argparse
import re

from tokviz.base import catalog
from tokviz.cli.arguments import add_model, add_output, add_text, at_least, read_file, read_text
from tokviz.cli.output import deliver, progress_line
from tokviz.features.ask.api import ask_question
from tokviz.features.ask.question import MAX_NEW_TOKENS, Pick, Question


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_text(parser, "PROMPT")
    add_model(parser, catalog.CHAT_MODEL)
    add = parser.add_argument
    add("--chat", action="store_true", help="send the prompt through the model's chat template")
    add(
        "--max-new-tokens",
        type=at_least(1),
        default=MAX_NEW_TOKENS,
        metavar="N",
        help="the longest answer (%(default)s)",
    )
    second = parser.add_mutually_exclusive_group().add_argument
    second("--versus", metavar="PROMPT", help="another spelling, for a second side")
    second("--versus-file", metavar="FILE", help="read that spelling from a file, as saved")
    add("--against", metavar="NAME", help="another model, for a second side")
    add("--split", metavar="PART", help='other cuts, for a second side, as in "under|standing"')
    add("--heal", action="store_true", help="let the model finish a token that the prompt ends in")
    add("--temperature", type=float, default=0.0, metavar="T", help="0 is greedy (%(default)s)")
    add("--seed", type=int, default=0, metavar="N", help="for a temperature above 0 (%(default)s)")
    add(
        "--pick",
        type=_pick,
        action="append",
        default=[],
        metavar="SIDE:PLACE:ID",
        help="put this id at this place of an answer, counting from 1; may be repeated",
    )
    add_output(parser)


def run(args: argparse.Namespace) -> int:
    versus = read_file(args.versus_file, args.encoding) if args.versus_file else args.versus
    question = Question(
        prompt=read_text(args),
        model=args.model,
        max_new_tokens=args.max_new_tokens,
        chat=args.chat,
        versus=versus,
        against=args.against,
        split=args.split,
        heal=args.heal,
        temperature=args.temperature,
        seed=args.seed,
        picks=tuple(args.pick),
    )
    asked = ask_question(question, progress_line())
    deliver(args, asked.report, asked.payload)
    return 0


def _pick(given: str) -> Pick:
    if not (match := re.fullmatch(r"([12]):([1-9][0-9]{0,5}):([0-9]{1,9})", given)):
        raise argparse.ArgumentTypeError("needs a side, a place and an id, as in 1:3:262")
    return Pick(int(match[1]) - 1, int(match[2]) - 1, int(match[3]))
