"""Tagged sentences from a CoNLL file, a spreadsheet, rows of lists, or a folder of them."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.features.inputs.conll.reader import ConllSentences
from tokviz.features.inputs.tags import Sentence
from tokviz.features.inputs.token_lists import TokenLists
from tokviz.files.folders import files_in, folder_detected
from tokviz.files.parquet import ParquetRows
from tokviz.files.reader import Lines
from tokviz.files.reading import DETECT, BadRow, DataFile, Reading
from tokviz.files.rows import open_file
from tokviz.files.sources import Source

_JSON = re.compile(r'[\s\[]*\{\s*"[^"]+"\s*:')


@dataclass(frozen=True)
class Tagged:
    """`detected` says how the file was read. A row in `skipped` took its sentence with it.

    `class_names` says what numbered tags stand for, where the file itself does.
    """

    sentences: tuple[Sentence, ...] = field(repr=False)
    detected: tuple[str, ...]
    skipped: tuple[BadRow, ...] = ()
    class_names: tuple[str, ...] = ()


def read_tagged(source: Source, name: str | None = None, reading: Reading = DETECT) -> Tagged:
    """Read every sentence. Words stay exactly as saved; tags get their usual spelling.

    >>> read_tagged(b"# a comment\\n1 Ada B-PER\\n2 wrote O\\n").sentences[0][:3]
    (('Ada', 'wrote'), ('B-PER', 'O'), (2, 3))
    """
    given = DataFile(
        source, name or str(source if isinstance(source, Path) else "The file"), reading
    )
    files, left_out = files_in(given)
    if files == [given]:
        return _read_one(given)
    parts, sentences, words = [], list[Sentence](), 0
    for file in files:
        parts.append(part := _read_one(file))
        if part.class_names != parts[0].class_names:
            raise TokvizError(
                f"{file.name} numbers its tags unlike {files[0].name}. Name one file."
            )
        sentences += [sentence._replace(file=file.name) for sentence in part.sentences]
        words += sum(len(sentence.words) for sentence in part.sentences)
        limits.CONLL_WORDS.check(words, given.name)
    detected = folder_detected([part.detected for part in parts], left_out)
    skipped = tuple(row for part in parts for row in part.skipped)
    return Tagged(tuple(sentences), detected, skipped, parts[0].class_names)


def _read_one(file: DataFile) -> Tagged:
    opened, reading = open_file(file), file.reading
    reader: TokenLists | ConllSentences
    if isinstance(opened, ParquetRows) or (isinstance(opened, Lines) and _is_json(opened, reading)):
        reader = TokenLists(opened, replace(reading, read_as="jsonl"))
    else:
        reader = ConllSentences(opened, reading)
    sentences, skipped = [], []
    for row in reader:
        if isinstance(row, Sentence):
            sentences.append(row)
        elif reading.skip_bad_rows:
            skipped.append(row)
        else:
            raise row
    if not sentences:
        raise TokvizError(f"{file.name} holds no sentence that can be read. Check its columns.")
    names = reader.class_names if isinstance(reader, TokenLists) else ()
    return Tagged(tuple(sentences), tuple(reader.detected), tuple(skipped), tuple(names))


def _is_json(lines: Lines, reading: Reading) -> bool:
    return reading.read_as == "jsonl" if reading.read_as else bool(_JSON.match(lines.start))
