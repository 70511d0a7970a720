"""Sentences on a page. All of these take plain text, so users' words cannot become markup."""

import logging
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from tokviz.base import settings
from tokviz.base.errors import TokvizError
from tokviz.render import document
from tokviz.text.visible import visible

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# After parsing, Streamlit still turns :smile:, arrows, dashes and addresses into something else.
# An empty directive inside each ends the run of text, and draws nothing.
_REWRITTEN = re.compile(r"(?<=:)(?=\S)|(?<=@)|(?<=www)(?=\\\.)|(?<=[-<>~])(?=\\[-=>])", re.I)


def literal(text: str) -> str:
    """Text for a label, caption or Markdown block, which then shows it exactly."""
    return _REWRITTEN.sub(":red[]", _PUNCTUATION.sub(r"\\\g<0>", visible(text)))


def headline(text: str) -> None:
    """The one line, in plain words, that leads a result."""
    st.html(f'<p class="tokviz-headline" role="status">{document.text(text)}</p>')


def line(text: str) -> None:
    """An ordinary sentence."""
    st.markdown(literal(text))


def caption(text: str) -> None:
    """Small print."""
    st.caption(literal(text))


def info(text: str) -> None:
    """Something worth knowing."""
    st.info(literal(text), icon=":material/info:")


def warning(text: str) -> None:
    """Something that may mislead."""
    st.warning(literal(text), icon=":material/warning:")


def error(text: str) -> None:
    """Why there is no result, and what to do."""
    st.error(literal(text), icon=":material/error:")


@contextmanager
def errors() -> Iterator[None]:
    """Show a TokvizError from the block as a message, and carry on below it.

    Every page runs inside one. A fragment needs its own, as it reruns alone.
    """
    try:
        yield
    except TokvizError as problem:
        error(str(problem))
    except Exception as fault:
        if not settings.shared():
            raise
        # An exception's own message can quote a visitor's text, so only its place is logged.
        place = "".join(traceback.format_tb(fault.__traceback__))
        logging.getLogger("tokviz").error("%s\n%s", type(fault).__name__, place)
        error("Something went wrong in tokviz itself. Your text is kept; tell the host.")
