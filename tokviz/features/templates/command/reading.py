"""How all three actions read a template's file: exactly as saved."""

import argparse

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.limits import Limit
from tokviz.cli.file_arguments import say_detected, source_from
from tokviz.features.templates.slots import SYNTAXES
from tokviz.features.templates.template import Template, strip_newline
from tokviz.files.reader import read_whole


def add_template(parser: argparse.ArgumentParser) -> None:
    """FILE, and the flags that say how to read it and any other template."""
    parser.add_argument("file", metavar="FILE", help="plain text, or a JSON list of chat messages")
    parser.add_argument(
        "--syntax",
        choices=list(SYNTAXES),
        default="braces",
        help="how slots are written: "
        + ", ".join(f"{name} is {look}" for name, look in SYNTAXES.items()),
    )
    parser.add_argument(
        "--chat-template", metavar="FILE", help="Jinja to use in place of the model's own"
    )
    add_strip_newline(parser)


def add_strip_newline(parser: argparse.ArgumentParser) -> None:
    """`--strip-newline`."""
    parser.add_argument(
        "--strip-newline", action="store_true", help="remove a template file's final newline"
    )


def read_template(path: str, args: argparse.Namespace) -> Template:
    """The template in a file, under the flags of `add_template`."""
    text, jinja = template_text(path, args), None
    if args.chat_template:
        jinja = _read(args.chat_template, limits.CHAT_TEMPLATE)
    try:
        return Template(text, args.syntax, jinja)
    except TokvizError as error:
        raise type(error)(f"{path}: {error}") from None


def template_text(path: str, args: argparse.Namespace) -> str:
    """A template file's text."""
    text = _read(path, limits.TEMPLATE)
    return strip_newline(text) if args.strip_newline else text


def _read(path: str, limit: Limit) -> str:
    source, name = source_from(path)
    whole = read_whole(source, limit, name)
    say_detected(name, [whole.encoding])
    return whole.text
