"""Files that belong to one visitor: uploaded and trained tokenizers.

Each gets a name that cannot be guessed, so that it can travel to a worker process like any other
name. The name is never put in a link.
"""

import atexit
import os
import re
import secrets
import shutil
import tempfile
import threading
from pathlib import Path

from tokviz.base.errors import TokvizError

PREFIX = "private:"
_NAME = re.compile(PREFIX + r"([0-9a-f]{32})/(.+)", re.DOTALL)
_FOLDER_VARIABLE = "TOKVIZ_PRIVATE_FOLDER"
_lock = threading.Lock()


def folder() -> Path:
    """This server's private folder, made on first use and removed at exit."""
    with _lock:
        if _FOLDER_VARIABLE not in os.environ:
            made = tempfile.mkdtemp(prefix="tokviz-")
            atexit.register(shutil.rmtree, made, ignore_errors=True)
            os.environ[_FOLDER_VARIABLE] = made
        return Path(os.environ[_FOLDER_VARIABLE])


def store(data: bytes, label: str) -> str:
    """Keep a file, and return the name that loads it."""
    key = secrets.token_hex(16)
    (folder() / key).write_bytes(data)
    return f"{PREFIX}{key}/{label}"


def locate(name: str) -> Path:
    """The file behind a private name."""
    match = _NAME.fullmatch(name)
    if not match or not (folder() / match[1]).is_file():
        raise TokvizError(
            f"Your tokenizer {label(name)[:100]} is gone: the server keeps one only until it "
            "restarts, or you have been away for a while. Upload or train it again."
        )
    return folder() / match[1]


def discard(name: str) -> None:
    """Delete the file behind a private name, if it is still there."""
    if match := _NAME.fullmatch(name):
        (folder() / match[1]).unlink(missing_ok=True)


def label(name: str) -> str:
    """What to call a name in public: a private one loses its key, and others are unchanged.

    >>> label("private:" + "0" * 32 + "/mine.json")
    'mine.json'
    """
    match = _NAME.fullmatch(name)
    return match[2] if match else name


def is_private(name: str) -> bool:
    """Whether a name is one that `store` made."""
    return _NAME.fullmatch(name) is not None
