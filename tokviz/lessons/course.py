"""The lessons and their order. One TOML file names a claim, an experiment and its inputs."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tokviz.base import limits, names
from tokviz.base.errors import TokvizError, first_line
from tokviz.base.formats import LESSON_VERSION, check_version
from tokviz.base.paths import ASSETS
from tokviz.files.reader import read_whole
from tokviz.lessons.experiment import Experiment
from tokviz.lessons.experiments import EXPERIMENTS
from tokviz.text.visible import excerpt

EVERY = "all"  # what `--run` takes for every lesson, so no lesson has this name

_SHIPPED = ASSETS / "lessons"
_KEYS = ("version", "claim", "experiment", "title", "background", "inputs")
_ENDINGS = (".toml", ".toml.txt")  # Notepad adds the second

# The order in which the page offers the lessons. Their numbers, which commands use, never move.
STAGES = {
    "Start with these": ("letters", "numbers", "price", "assembly"),
    "Easy: how text is cut": ("leading-space", "merges", "filter"),
    "What the cuts do to a model": ("capitals", "template", "glitch", "preprocessing"),
    "Harder: what the model makes of its input": ("version", "lookalikes", "splits", "position"),
    "Hardest: attention, meaning and training": ("heads", "languages", "gradient", "drift"),
}
OTHERS = "From your teacher"


@dataclass(frozen=True)
class Lesson:
    """A claim and its test. `subject` names the model or tokenizer; `data` is a file of rows."""

    name: str
    title: str
    claim: str
    background: str
    experiment: str
    subject: str
    inputs: Mapping[str, str]
    data: Path | None = None
    shipped: bool = False
    caution: str = ""  # about how its file was read

    @property
    def test(self) -> Experiment:
        """The experiment that the lesson names."""
        return EXPERIMENTS[self.experiment]


@dataclass(frozen=True)
class Course:
    """The lessons by name, in order, and what is wrong with the files that gave none."""

    lessons: Mapping[str, Lesson]
    problems: tuple[str, ...]

    def find(self, name: str) -> Lesson:
        """A lesson by its name, or by its number from 1."""
        numbered = {str(n): lesson for n, lesson in enumerate(self.lessons.values(), 1)}
        if found := self.lessons.get(name) or numbered.get(name):
            return found
        raise TokvizError(
            f"There is no lesson “{excerpt(name)}”. Choose from {', '.join(self.lessons)}."
        )


def load_course(folder: Path | None = None) -> Course:
    """The shipped lessons, then a teacher's. One with a shipped lesson's name takes its place."""
    lessons = {lesson.name: lesson for lesson in map(read_lesson, _files(_SHIPPED))}
    problems: list[str] = []
    taken: dict[str, str] = {}
    for path in _files(folder) if folder else ():
        try:
            lesson = read_lesson(path)
        except TokvizError as problem:
            problems.append(str(problem))
            continue
        if taken.setdefault(lesson.name, path.name) == path.name:
            lessons[lesson.name] = lesson
        else:
            both = f"{taken[lesson.name]} and {path.name}"
            problems.append(f"{both} both give the name {lesson.name}. Rename one.")
    if folder and not taken and not problems:
        problems.append("The lessons folder has no .toml file. Save each lesson as NAME.toml.")
    return Course(lessons, tuple(problems))


def read_lesson(path: Path) -> Lesson:
    """Read one file. Its name, without a leading number and the ending, is the lesson's."""
    whole = read_whole(path, limits.LESSON_FILE, path.name)
    try:
        lesson = _lesson(tomllib.loads(re.sub("\r\n?", "\n", whole.text)), path)
    except (ValueError, RecursionError) as error:
        raise TokvizError(
            f"{path.name} is not TOML: {first_line(error)}. "
            'Write each line as key = "value", with straight quotation marks.'
        ) from None
    except TokvizError as error:
        raise TokvizError(f"{path.name}: {error}") from None
    if whole.encoding.startswith(("UTF", "ASCII")):
        return lesson
    caution = f"{path.name} was read as {whole.encoding}. If letters look wrong, save it as UTF-8."
    return replace(lesson, caution=caution)


def name_of(filename: str) -> str:
    """The name that a file gives its lesson, fit for a URL.

    >>> name_of("03 My Product.toml")
    'my-product'
    """
    stem = filename.lower().removesuffix(".txt").removesuffix(".toml")
    return re.sub(r"^\d+-", "", re.sub(r"[\W_]+", "-", stem).strip("-"))


def _files(folder: Path) -> list[Path]:
    """In the order of their names, with 2 before 10. Hidden files are editors' leavings."""
    try:
        found = [p for p in folder.iterdir() if p.name.lower().endswith(_ENDINGS)]
    except OSError as error:
        raise TokvizError(
            f"The lessons folder cannot be read ({error.strerror}). Check its path."
        ) from None
    limits.LESSON_FILES.check(len(found))
    shown = (path for path in found if not path.name.startswith((".", "~")))
    return sorted(shown, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(9), p.name.lower()))


def _lesson(table: dict[str, Any], path: Path) -> Lesson:
    if type(table.get("version")) is not int or table["version"] < 1:
        raise TokvizError(
            f"There is no version number. Begin the file with version = {LESSON_VERSION}"
            ", with no quotation marks."
        )
    check_version(table["version"], LESSON_VERSION, "lesson")
    name, experiment = name_of(path.name), _text(table, "experiment")
    if name in ("", EVERY) or name.isdecimal():
        raise TokvizError("The file's name is the lesson's. Call it something like my-word.toml.")
    if experiment not in EXPERIMENTS:
        raise TokvizError(
            f"There is no experiment “{excerpt(experiment)}”. Choose from {', '.join(EXPERIMENTS)}."
        )
    test = EXPERIMENTS[experiment]
    keys = (*_KEYS, test.needs, "data") if test.takes_data else (*_KEYS, test.needs)
    if unknown := [key for key in table if key not in keys]:
        raise TokvizError(
            f"The key “{excerpt(unknown[0])}” means nothing to this experiment. "
            f"Use {', '.join(keys)}; an input goes under [inputs]."
        )
    inputs = table.get("inputs", {})
    if not isinstance(inputs, dict):
        raise TokvizError("The inputs are not a table. List them under a line that says [inputs].")
    data = path.parent / _text(table, "data") if "data" in table else None
    if data and not data.is_file():
        raise TokvizError(f"The data file {data.name} is missing. Put it beside the lesson.")
    lesson = Lesson(
        name=name,
        title=" ".join(_text(table, "title", "").split()) or name.replace("-", " ").capitalize(),
        claim=" ".join(_text(table, "claim").split()),
        background=_paragraphs(_text(table, "background", "")),
        experiment=experiment,
        subject=_text(table, test.needs, test.subject),
        inputs=test.checked({key: _input(key, value) for key, value in inputs.items()}),
        data=data,
        shipped=path.parent == _SHIPPED,
    )
    others = (lesson.inputs[f.name] for f in test.fields if f.kind in ("model", "tokenizer"))
    if any(map(names.is_address, (lesson.subject, *others))):
        raise TokvizError(
            "A lesson file cannot name a server's address. Write the model as served:NAME, and "
            "give the address on the command line."
        )
    return lesson


def _text(table: Mapping[str, Any], key: str, default: str | None = None) -> str:
    value = table.get(key, default)
    if not isinstance(value, str) or not (value.strip() or default == ""):
        raise TokvizError(f'The {key} is missing or is not text. Write {key} = "…" above [inputs].')
    return value.strip()


def _paragraphs(text: str) -> str:
    """An empty line ends a paragraph; any other line break is a space."""
    return "\n\n".join(" ".join(one.split()) for one in re.split(r"\n\s*\n", text))


def _input(key: str, value: object) -> str:
    items = value if isinstance(value, list) else [value]
    if not all(type(item) in (str, int) for item in items):
        raise TokvizError(
            f"The input {excerpt(key)} is not text, a whole number or a list of texts. "
            "Put it in quotation marks."
        )
    return "\n".join(map(str, items))


def stages(course: Course) -> dict[str, list[Lesson]]:
    """The lessons under each heading, from easy to hard. A teacher's own come last."""
    rest = dict(course.lessons)
    staged = {title: [rest.pop(name) for name in names] for title, names in STAGES.items()}
    return staged | {OTHERS: list(rest.values())} if rest else staged
