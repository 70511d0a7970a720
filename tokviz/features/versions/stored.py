"""Fingerprints as files."""

import json
import re
from pathlib import Path

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.hub import Update, newest
from tokviz.base.progress import Progress, silent
from tokviz.features.versions.diff import Diff, diff
from tokviz.files.reader import read_whole
from tokviz.files.sources import Source
from tokviz.tokens.identity.fingerprint import FORMAT, Fingerprint, fingerprint
from tokviz.tokens.loading import load_tokenizer

_MARK = re.compile(rf'"format"\s*:\s*"{FORMAT}"'.encode())


def fingerprint_text(name: str) -> str:
    """The file to save for a tokenizer: a part or a sample text a line, so that it diffs well."""
    return json.dumps(fingerprint(load_tokenizer(name)).to_data(), indent=2) + "\n"


def read_fingerprint(source: Source, name: str) -> Fingerprint:
    """Read a saved fingerprint, in whatever encoding an editor or a shell left it."""
    text = read_whole(source, limits.FINGERPRINT_FILE, name).text
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        raise TokvizError(
            f"{name} is not valid JSON. Save the fingerprint again with `tokviz diff NAME --save`."
        ) from None
    return Fingerprint.from_data(data)


def diff_newest(
    old: str | Fingerprint, new: str | Fingerprint, progress: Progress = silent
) -> tuple[Diff, Update | None]:
    """A `diff` in which a fingerprint meets the tokenizer that the hub has now, not the cache."""
    named = [side for side in (old, new) if isinstance(side, str)]
    if len(named) != 1:
        return diff(old, new, progress), None
    with newest(named[0]) as update:
        return diff(old, new, progress), update


def is_fingerprint(path: Path) -> bool:
    """Whether a path holds a fingerprint, even a damaged one, and not a tokenizer."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(limits.FINGERPRINT_FILE.value)
    except (OSError, ValueError):
        return False
    return bool(_MARK.search(head.replace(b"\0", b"")))  # UTF-16 has a zero by each letter
