"""The files of a folder that hold data."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count
from tokviz.files.decoding import Decoded, NotText
from tokviz.files.parquet import PARQUET
from tokviz.files.reading import DataFile
from tokviz.files.sources import Blocks, Folder, Source
from tokviz.text.visible import excerpt

# What describes a data set, and the lock that Excel leaves beside an open workbook.
_NOT_DATA = re.compile(
    r"(readme|licen[cs]e|copying|citation)(\.\w+)?|(dataset_(infos?|dict)|state)\.json|~\$.*", re.I
)
_LISTED = 5


def files_in(given: DataFile) -> tuple[list[DataFile], list[str]]:
    """A file alone, or a folder's files in order of name, and words for any that are left out."""
    source = given.source
    inside: Sequence[tuple[str, Source]]
    if isinstance(source, Folder):
        inside = source.files
    elif isinstance(source, Path) and os.path.isdir(source):
        inside = _on_disk(source, given.name)
    else:
        return [given], []
    files, left_out = _data_among([replace(given, source=s, name=name) for name, s in inside])
    if not files:
        raise TokvizError(f"The folder {given.name} holds no text or table. Name another.")
    return [replace(file, name=str(PurePath(given.name, file.name))) for file in files], left_out


def _on_disk(folder: Path, name: str) -> list[tuple[str, Path]]:
    paths: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [inner for inner in folders if not inner.startswith(".")]
        paths += [Path(parent, file) for file in names if os.path.isfile(Path(parent, file))]
        limits.FOLDER_FILES.check(len(paths), name)
    return sorted((path.relative_to(folder).as_posix(), path) for path in paths)


def _data_among(files: Sequence[DataFile]) -> tuple[list[DataFile], list[str]]:
    """Those of a folder's files that hold data, and words for the others that are not hidden."""
    kept, others = [], []
    for file in files:
        if any(part.startswith(".") for part in PurePath(file.name).parts):
            continue
        if _holds_data(file):
            kept.append(file)
        else:
            others.append(excerpt(file.name))
    listed = ", ".join(others[:_LISTED]) + (", …" if others[_LISTED:] else "")
    return kept, [f"{count(len(others), 'other file')} left out ({listed})"] if others else []


def _holds_data(file: DataFile) -> bool:
    if _NOT_DATA.fullmatch(PurePath(file.name).name):
        return False
    blocks = Blocks(file.source, file.name)
    if file.name.lower().endswith(".xlsx") or blocks.first.startswith(PARQUET):
        return True
    try:
        return any(piece.strip() for piece in Decoded(blocks, file.reading.encoding))
    except NotText:
        return False


def folder_detected(each: Sequence[Sequence[str]], left_out: Sequence[str]) -> tuple[str, ...]:
    """What was detected in a folder's files, with how many of them it holds for.

    >>> folder_detected([["UTF-8", "JSON Lines"], ["UTF-16", "JSON Lines"]], [])
    ('2 files', 'UTF-8 (in 1)', 'JSON Lines', 'UTF-16 (in 1)')
    """
    times = Counter(words for detected in each for words in detected)
    # A count of rows is each file's own, and must not pass for the folder's.
    shared = {words for words, n in times.items() if n == len(each) and not words[0].isdigit()}
    told = [words if words in shared else f"{words} (in {n:,})" for words, n in times.items()]
    return (count(len(each), "file"), *told, *left_out)
