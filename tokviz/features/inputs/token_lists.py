"""Sentences kept as rows of two lists, such as `tokens` and `ner_tags`, in JSON or Parquet."""

from collections.abc import Iterator, Sequence
from typing import Any

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.features.inputs.tags import Sentence, standard
from tokviz.files.columns import find_column, key
from tokviz.files.parquet import ParquetRows
from tokviz.files.reading import Ambiguous, BadRow, Reading
from tokviz.files.rows import Opened, Rows

_WORD_NAMES = ("tokens", "words", "token", "word", "sentence", "text")
_TAG_NAMES = ("ner_tags", "ner_tag", "ner_labels", "ner", "tags", "labels", "label")
_SHAPE = 'Write each row as {"tokens": ["Ada", "wrote"], "ner_tags": ["B-PER", "O"]}.'


class TokenLists:
    """One pass over a file's sentences, or what is wrong with each."""

    def __init__(self, file: Opened, reading: Reading) -> None:
        self._rows = rows = Rows(file, reading, (), need_columns=True)
        lists = [c for _, row in rows.first for c, value in row.items() if isinstance(value, list)]
        lists = list(dict.fromkeys(lists))
        if len(lists) < 2:
            raise TokvizError(f"{file.name} has no list of words with a list of tags. {_SHAPE}")
        self._words = _column(lists, reading.word_column, _WORD_NAMES, "word", file.name)
        lists.remove(self._words)
        self._tags = _column(lists, reading.tag_column, _TAG_NAMES, "tag", file.name)
        self.class_names = file.class_names(self._tags) if isinstance(file, ParquetRows) else []

    @property
    def detected(self) -> list[str]:
        """How the file was read, in words."""
        named = ["names of the tags from the file"] if self.class_names else []
        return [
            *self._rows.detected,
            f"words in '{self._words}'",
            f"tags in '{self._tags}'",
            *named,
        ]

    def __iter__(self) -> Iterator[Sentence | BadRow]:
        total, kinds = 0, set[str]()
        for line, row in self._rows:
            words, tags = row.get(self._words), row.get(self._tags)
            if not (isinstance(words, list) and isinstance(tags, list)):
                yield BadRow(self._rows.name, line, f"'{self._words}' or '{self._tags}' is no list")
            elif fault := _fault(words, tags):
                yield BadRow(self._rows.name, line, fault)
            elif not words:
                self._rows.note("row", "with no words left out")
            else:
                usual = tuple(standard(str(tag)) or str(tag) for tag in tags)
                total += len(words)
                kinds.update(usual)
                where = f"{self._rows.name}, line {line}"
                limits.CONLL_WORDS.check(total, where)
                limits.CONLL_SENTENCE.check(len(words), where)
                limits.CONLL_TAGS.check(len(kinds), where)
                yield Sentence(tuple(words), usual, (line,) * len(words))


def _column(
    lists: Sequence[str], given: str | None, usual: Sequence[str], what: str, name: str
) -> str:
    if given is not None:
        return find_column(lists, given, name)
    named = [column for wanted in usual for column in lists if key(column) == wanted]
    if named or len(lists) == 1:
        return (named or lists)[0]
    question = f"Which list in {name} holds the {what}s?"
    flag = f"--{what}-column, one of {', '.join(lists[:12])}"
    raise Ambiguous(question, f"{what}_column", {column: column for column in lists}, flag, name)


def _fault(words: list[Any], tags: list[Any]) -> str | None:
    if len(words) != len(tags):
        return f"its lists differ in length (words {len(words)}, tags {len(tags)})"
    if not all(isinstance(word, str) for word in words):
        return "one of its words is not text"
    if not all(type(tag) in (str, int) and tag != "" for tag in tags):
        return "one of its tags is neither a name nor a whole number"
    return None
