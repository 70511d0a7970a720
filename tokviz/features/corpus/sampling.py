"""A seeded random sample of a file's documents, taken in one pass and in bounded memory."""

import heapq
import random
from dataclasses import dataclass

from tokviz.base.phrases import count
from tokviz.base.progress import Progress, silent
from tokviz.features.corpus.chunks import Corpus
from tokviz.files.tables import DataFile, FileRead

CHARACTERS_A_ROW = 400  # a sample of long documents has fewer rows than were asked for
_FEWEST = 20


@dataclass(frozen=True)
class Sample:
    """Some of a file's `documents`, in their order."""

    file: FileRead
    documents: int
    places: tuple[tuple[str, int], ...]  # each one's file and line
    texts: tuple[str, ...]


def sample_file(file: DataFile, rows: int, seed: int, progress: Progress = silent) -> Sample:
    """Give each document a random key, and keep those with the highest."""
    corpus, draw = Corpus([file]), random.Random(seed).random
    room = max(rows * CHARACTERS_A_ROW, 2_000_000)
    kept: list[tuple[float, tuple[str, int], str]] = []
    documents, floor = 0, 0.0
    for chunk in corpus:
        for name, line, text in zip(chunk.files, chunk.lines, chunk.texts, strict=True):
            if (key := draw()) < floor:
                continue
            heapq.heappush(kept, (key, (name, line), text))
            room -= len(text)
            while len(kept) > rows or (room < 0 and len(kept) > _FEWEST):
                floor, _, dropped = heapq.heappop(kept)
                room += len(dropped)
        documents += len(chunk.texts)
        progress(chunk.done, f"Read {count(documents, 'document')} of {file.name}")
    _, places, texts = zip(*sorted(kept, key=lambda item: item[1]), strict=True)
    return Sample(corpus.read[0], documents, places, texts)
