"""The prompt files that some files, folders and globs stand for."""

import glob
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.features.templates.forms import ENDINGS

_NO_PROMPT = re.compile(r"(readme|licen[cs]e|changelog)(\.\w+)?", re.IGNORECASE)


def is_many(given: Sequence[str]) -> bool:
    """Whether the result is a list of files, even if a folder turns out to hold only one."""
    return len(given) > 1 or os.path.isdir(given[0]) or _is_glob(given[0])


def prompt_files(given: Sequence[str], other_inputs: Collection[str]) -> list[str]:
    """Each file once, in the order given. Folders and globs leave out the `other_inputs`."""
    seen = {os.path.realpath(path) for path in other_inputs}
    files = []
    for word in given:
        for path in _expanded(word):
            if path == word or os.path.realpath(path) not in seen:
                files.append(path)
                seen.add(os.path.realpath(path))
            limits.TEMPLATE_FILES.check(len(files))
    if not files:
        raise TokvizError(f"{given[0]} holds no prompt, only the other inputs. Name another.")
    return list(dict.fromkeys(files))


def _is_glob(word: str) -> bool:
    return not os.path.exists(word) and any(sign in word for sign in "*?[")


def _expanded(word: str) -> list[str]:
    if not _is_glob(word) and not os.path.isdir(word):
        return [word]
    paths: list[str] = []
    for match in sorted(glob.glob(word, recursive=True)) if _is_glob(word) else [word]:
        paths += _in_folder(match) if os.path.isdir(match) else [match]
    if not paths:
        raise TokvizError(
            f"No prompt was found in {word}. Check the spelling. In a folder, a prompt's name "
            f"ends in one of {', '.join(ENDINGS)}."
        )
    return paths


def _in_folder(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(inner for inner in folders if not inner.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(ENDINGS) and name[0] != "." and not _NO_PROMPT.fullmatch(name):
                yield str(Path(parent, name))
