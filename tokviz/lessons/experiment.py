"""What an experiment takes and gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tokviz.base import catalog, limits
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress
from tokviz.files.tables import DataFile
from tokviz.lessons.larger import SMOLLM2, Ladder
from tokviz.lessons.sentences import checked_term
from tokviz.lessons.verdicts import CONTROL, IN_PARTS, Check, Verdict, overall
from tokviz.models.info import Kind
from tokviz.render.report import Block, Report
from tokviz.text.visible import excerpt, require_encodable


@dataclass(frozen=True)
class Field:
    """One input, which is always a string. With no default, a lesson file must give it.

    A "lines" input has one item a line, and each item has `columns` words with | between them.
    """

    name: str
    label: str
    kind: Literal["word", "lines", "text", "number", "tokenizer", "model"] = "word"
    default: str | None = None
    choices: Sequence[str] = ()  # for a word, or for each line
    columns: int = 1
    least: int = 1  # lines, or the number itself
    titles: Mapping[str, str] = field(default_factory=dict)  # a choice, as the page shows it

    def checked(self, given: str) -> str:
        """The input in its plain form, or an error that says what is wrong with it."""
        limits.LESSON_INPUT.check(len(given), f"The input {self.name}")
        require_encodable(given)
        if self.kind == "word":
            return self._item(given)
        if self.kind == "lines":
            lines = [line for line in given.replace("\r", "\n").split("\n") if line.strip()]
            limits.LESSON_LINES.check(len(lines), f"The input {self.name}")
            items = dict.fromkeys(map(self._item, lines))
            if len(items) < self.least:
                raise TokvizError(
                    f"The input {self.name} has too few different lines. Give {self.least} or more."
                )
            return "\n".join(items)
        digits = given.strip()
        if self.kind == "number" and not (
            digits.isdecimal() and len(digits) < 10 and int(digits) >= self.least
        ):
            raise TokvizError(
                f"The input {self.name} is “{excerpt(given)}”. "
                f"Give a whole number from {self.least}."
            )
        return given if self.kind == "text" else digits

    def _item(self, given: str) -> str:
        cells = given.split("|") if self.columns > 1 else [given]
        if len(cells) != self.columns:
            raise TokvizError(
                f"The line “{excerpt(given)}” does not have {self.columns} parts. "
                "Put | between them."
            )
        item = " | ".join(checked_term(cell, "word") for cell in cells)
        if self.choices and item not in self.choices:
            raise TokvizError(
                f"The input {self.name} cannot be “{excerpt(item)}”. "
                f"Choose from {', '.join(self.choices)}."
            )
        return item


@dataclass(frozen=True)
class Setup:
    """One run's checked inputs. `subject` names the model or the tokenizer."""

    subject: str
    inputs: Mapping[str, str]
    data: DataFile | None = None

    def __getitem__(self, name: str) -> str:
        return self.inputs[name]

    def lines(self, name: str) -> list[str]:
        """The items of a "lines" input."""
        return self[name].split("\n")

    def groups(self, name: str) -> list[list[str]]:
        """The items of a "lines" input that has columns."""
        return [line.split(" | ") for line in self.lines(name)]


@dataclass(frozen=True)
class Outcome:
    """An experiment's result. `measured` and `control` are in the unit of the report's bars.

    Each of `closer` makes another feature's view of the same measurement, when it is asked for.
    `unable` says why, if a model cannot do the task at all. `weak` is the input that names it, and
    the runner fills in a `larger` one to try.
    """

    measured: float
    control: float
    checks: Sequence[Check]
    report: Report
    closer: Sequence[Callable[[], Block]] = ()
    unable: str = ""
    weak: str = "model"
    larger: str = ""

    @property
    def verdict(self) -> Verdict:
        """The verdict on the whole claim."""
        return overall(self.checks)


@dataclass(frozen=True)
class Experiment:
    """A way to test a claim. With no `kinds` it needs a tokenizer, and no model.

    `plan` is told before the run, `method` and `rules` after; the last two are Markdown.
    `ladders` gives the larger models for an input that cannot use the usual ones. If only some
    served models will do, `suits(model, input)` says which.
    """

    run: Callable[[Setup, Progress], Outcome]
    plan: str
    method: str
    rules: Sequence[str]
    fields: Sequence[Field]
    kinds: Sequence[Kind] = ()
    subject: str = catalog.DEFAULT_MODEL
    seconds: int = 0  # roughly, on two cores
    takes_data: bool = False
    only_writes: bool = False  # so a served model will do
    ladders: Mapping[str, Ladder] = field(default_factory=dict)
    suits: Callable[[str, str], bool] | None = None

    @property
    def needs(self) -> str:
        """The word for its subject: "model" or "tokenizer"."""
        return "model" if self.kinds else "tokenizer"

    @property
    def takes_any_served(self) -> bool:
        """Whether a served model will do, whichever it is."""
        return self.only_writes and self.suits is None

    def ladder(self, name: str) -> Ladder:
        """The models to offer for an input, when the one that it names is too weak."""
        return self.ladders.get(name, SMOLLM2)

    @property
    def explained(self) -> str:
        """The method, then the rules of the verdict."""
        return "\n\n".join([CONTROL, self.method.strip(), *self.rules, IN_PARTS])

    def checked(self, inputs: Mapping[str, str]) -> dict[str, str]:
        """Every input, with defaults for those not given."""
        known = [one.name for one in self.fields]
        for name in inputs:
            if name not in known:
                raise TokvizError(
                    f"There is no input “{excerpt(name)}”. Choose from {', '.join(known)}."
                )
        found = {}
        for one in self.fields:
            given = inputs.get(one.name, one.default)
            if given is None:
                raise TokvizError(f"The input {one.name} is missing. Add it under [inputs].")
            found[one.name] = one.checked(given)
        return found
