"""OpenAI's encodings, which tiktoken downloads from OpenAI's own server and then keeps."""

import os
import time
from pathlib import Path

import tiktoken

from tokviz.base import limits
from tokviz.base.deadline import within
from tokviz.base.errors import TokvizError
from tokviz.base.hub import explain
from tokviz.tokens.tiktoken_tokenizer import TiktokenTokenizer
from tokviz.tokens.tokenizer import Origin

SERVER = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
_LONGEST = 180  # seconds; the largest file takes this long at 20 kB/s


def load_encoding(name: str, encoding: str) -> TiktokenTokenizer:
    """The tokenizer for an encoding such as o200k_base, which was asked for as `name`."""
    known = tiktoken.list_encoding_names()
    if encoding not in known:
        raise TokvizError(f"tiktoken has no encoding {encoding!r}. Try {', '.join(known)}.")
    # tiktoken's own default is the temporary folder, where a prefetch would not last.
    if "DATA_GYM_CACHE_DIR" not in os.environ:
        os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(Path.home() / ".cache" / "tiktoken"))
    try:
        loaded = _download(encoding)
    except Exception as error:
        raise explain(error, name) from None
    return TiktokenTokenizer(loaded, Origin(name, f"tiktoken's {encoding}"))


def _download(encoding: str) -> tiktoken.Encoding:
    """tiktoken reports no progress. So a slow line is told from a dead one by asking the server."""
    wait, began = limits.HUB_WAIT.value, time.monotonic()
    alive: bool | None = None

    def advancing() -> bool:
        nonlocal alive
        waited = time.monotonic() - began
        if alive is None and waited > wait / 2:
            alive = _answers(wait / 2)
        return bool(alive) and waited < _LONGEST

    return within(wait, lambda: tiktoken.get_encoding(encoding), advancing)


def _answers(seconds: float) -> bool:
    from urllib.request import Request, urlopen

    try:
        with urlopen(Request(SERVER, method="HEAD"), timeout=seconds):
            return True
    except OSError:
        return False
