"""What a user may say about a file, and the two ways in which reading one stops to tell them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from tokviz.base.errors import TokvizError
from tokviz.files.sources import Source

KINDS = {"lines": "a document a line", "table": "a table", "jsonl": "JSON Lines"}
DELIMITERS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "none": ""}
DELIMITER_NAMES = {mark: name for name, mark in DELIMITERS.items()} | {" ": "space"}


@dataclass(frozen=True)
class Reading:
    """How to read a file. Whatever is None is detected. Each field is a flag of the same name."""

    encoding: str | None = None
    read_as: str | None = None  # a key of KINDS
    sheet: str | None = None  # of a workbook
    delimiter: str | None = None  # one character; "" means that there is one column
    header: bool | None = None
    skip_lines: int | None = None
    quotes: bool | None = None  # whether quotation marks wrap cells, or are text
    column: str | None = None  # a name, or a number from 1
    word_column: str | None = None  # the same, in a file of words and their tags
    tag_column: str | None = None
    skip_bad_rows: bool = False

    def flags(self) -> list[str]:
        """The same as words of a command.

        >>> Reading(delimiter="\\t", header=False, skip_bad_rows=True).flags()
        ['--delimiter', 'tab', '--no-header', '--skip-bad-rows']
        """
        words = []
        for field in fields(self):
            value, flag = getattr(self, field.name), field.name.replace("_", "-")
            if value is field.default:
                continue
            if isinstance(value, bool):
                words.append(f"--{flag}" if value else f"--no-{flag}")
            else:
                word = DELIMITER_NAMES.get(value, value) if flag == "delimiter" else value
                words += [f"--{flag}", str(word)]
        return words


DETECT = Reading()


@dataclass(frozen=True)
class DataFile:
    """A file or folder, with its name and the way to read it."""

    source: Source  # a job can be sent a path or bytes, and not a stream
    name: str
    reading: Reading = DETECT


class Ambiguous(TokvizError):
    """A file can be read in several ways.

    `choices` maps the words for each way to the value of the `Reading` field named `setting`.
    The app asks `question`; the message adds `flag`, which settles it on the command line.
    `name` is the file's.
    """

    def __init__(
        self, question: str, setting: str, choices: Mapping[str, Any], flag: str, name: str = ""
    ) -> None:
        super().__init__(question, setting, choices, flag, name)
        self.name = name
        self.question, self.setting, self.choices, self.flag = question, setting, choices, flag

    def __str__(self) -> str:
        return f"{self.question} Say so with {self.flag}."


class BadRow(TokvizError):
    """A row that cannot be read."""

    def __init__(self, name: str, line: int, fault: str) -> None:
        super().__init__(name, line, fault)
        self.name, self.line, self.fault = name, line, fault

    @property
    def where(self) -> str:
        """The file, the line and the fault, with no remedy."""
        return f"{self.name}, line {self.line}: {self.fault}."

    def __str__(self) -> str:
        return f"{self.where} Fix the row, or leave such rows out with --skip-bad-rows."
