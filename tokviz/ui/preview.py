"""Answers to each key, outside Streamlit's reruns, which cost the browser too much to keep up.

A page leaves a function here, under an address that only its visitor knows. The token view posts
the text there as it changes. The page itself reruns when typing pauses, and has the last word.
"""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.ui.component import server_path

Answer = Callable[[str], dict[str, Any]]

_BYTES_A_CHARACTER = 6  # at most, as JSON


@dataclass
class _Offer:
    answer: Answer
    ticket: str = field(default_factory=lambda: secrets.token_hex(16))


_offers: WeakValueDictionary[str, _Offer] = WeakValueDictionary()  # each lasts as its session does


def offer(answer: Answer) -> str:
    """The address at which this visitor's texts get `answer`, which must not use Streamlit."""
    mine: _Offer = st.session_state.setdefault("tokviz.preview", _Offer(answer))
    mine.answer = answer
    _offers[mine.ticket] = mine
    return server_path("preview", mine.ticket)


async def _respond(request: Request) -> Response:
    """A refusal has no words: the page's own rerun explains it."""
    found = _offers.get(request.path_params["ticket"])
    if found is None:
        return Response(status_code=404)
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            limits.PAGE_TEXT.check(len(body) // _BYTES_A_CHARACTER)
        text = str(json.loads(body))
        limits.PAGE_TEXT.check(len(text))
        return JSONResponse(await run_in_threadpool(found.answer, text))
    except (TokvizError, ValueError, RecursionError, ClientDisconnect):
        return Response(status_code=422)


ROUTE = Route("/{prefix:path}preview/{ticket}", _respond, methods=["POST"])
