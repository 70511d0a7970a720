"""`tokviz quiz`: ask your own questions with and without a change, and see whether it matters."""

import argparse
import os
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any

from tokviz.base import catalog
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count
from tokviz.cli.arguments import add_models, add_output, at_least, connect_models
from tokviz.cli.file_arguments import add_reading, data_files, say_detected
from tokviz.cli.output import deliver, progress_line
from tokviz.features.quiz import questions
from tokviz.features.quiz.api import Quiz, wanted
from tokviz.features.quiz.changes import CHANGES, NONE
from tokviz.features.quiz.journal import Journal
from tokviz.features.quiz.replies import Plan, Replies, cost_warnings, take
from tokviz.features.quiz.report import unread_warning
from tokviz.features.quiz.results import scores_of
from tokviz.files.tables import read_table
from tokviz.text.visible import visible


def add_arguments(parser: argparse.ArgumentParser) -> None:
    examples = ", ".join(questions.EXAMPLE + name for name in questions.SETS)
    parser.add_argument(
        "file", metavar="FILE", help=f"a table of question and answer, or {examples}"
    )
    add_models(parser)
    parser.add_argument(
        "--change",
        action="append",
        default=[],
        choices=[NONE, *CHANGES],
        metavar="NAME",
        help=f"ask again with this change; may be repeated ({', '.join(CHANGES)})",
    )
    parser.add_argument(
        "--max-new-tokens",
        type=at_least(1),
        default=Plan.max_new_tokens,
        metavar="N",
        help="the longest answer (%(default)s)",
    )
    parser.add_argument(
        "--chat",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="use a model's chat template if it has one (the default), or continue the text",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of typos and random cuts")
    parser.add_argument(
        "--resume", metavar="FILE", help="keep the replies in this file, and ask only what it lacks"
    )
    add_reading(parser, column=False)
    add_output(parser, (".html", ".csv"))


def run(args: argparse.Namespace) -> int:
    asked = _questions(args)
    journal = Journal(Path(args.resume)) if args.resume else None
    connect_models(args)
    models = tuple(args.models or [catalog.CHAT_MODEL])
    plan = Plan(asked, models, wanted(args.change), args.max_new_tokens, args.chat, args.seed)
    replies = journal.replies if journal else {}
    for warning in filter(None, [unread_warning(asked), *cost_warnings(plan, replies)]):
        _tell(warning)
    line = progress_line()

    def progress(done: float, message: str, partial: Any = None) -> None:
        line(done, message)
        if journal:
            journal.save()

    try:
        take(plan, replies, progress)
    except (KeyboardInterrupt, TokvizError):
        if replies:
            _keep(replies, journal)
        raise
    if journal:
        journal.save()
    quiz = Quiz(plan, scores_of(plan, replies))
    deliver(args, quiz.report, quiz.payload, {".csv": quiz.csv})
    return 0


def _questions(args: argparse.Namespace) -> questions.Questions:
    if args.file.startswith(questions.EXAMPLE):
        return questions.shipped(args.file.removeprefix(questions.EXAMPLE))
    [file] = data_files([args.file], args)
    table = read_table(file.source, file.reading, file.name, questions.COLUMNS)
    say_detected(table.name, table.detected)
    return questions.from_table(table)


def _keep(replies: Replies, journal: Journal | None) -> None:
    """Nobody knows beforehand that they will stop, so what has arrived is saved in any case."""
    if journal is None:
        handle, path = tempfile.mkstemp(".jsonl", "tokviz-quiz-")
        os.close(handle)
        journal = Journal(Path(path))
        journal.replies.update(replies)
    journal.save()
    _tell(
        f"Stopped with {count(len(replies), 'reply', 'replies')} kept. To go on, run the same "
        f"command with --resume {shlex.quote(str(journal.path))}"
    )


def _tell(line: str) -> None:
    print(visible(line), file=sys.stderr)
