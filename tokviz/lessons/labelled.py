"""The labelled rows of the experiments that classify: the example set, or a teacher's file."""

from collections import Counter

from tokviz.base import limits, names
from tokviz.base.stats import Estimate
from tokviz.files.tables import DataFile, read_table
from tokviz.lessons.experiment import Field, Setup
from tokviz.prompts.labelled_rows import (
    SAMPLE_FILE,
    SAMPLE_NAME,
    Examples,
    examples_from,
    parse_labels,
)
from tokviz.prompts.templates.template import Template


def row_fields(template: str, rows: int) -> list[Field]:
    """The inputs that such an experiment shares with the others."""
    return [
        Field("template", "Template", "text", template),
        Field("labels", "What your file's labels mean, as 0=negative,1=positive", "text", ""),
        Field("rows", "Rows to use, at most", "number", str(rows), least=10),
    ]


def only_guessing(model: str, accuracy: Estimate, examples: Examples) -> str:
    """Why a model's labels show nothing, if they do not beat always giving the commonest one."""
    guessing = max(Counter(examples.truth).values()) / len(examples.truth)
    if accuracy.low > guessing:
        return ""
    name = names.short(model)
    gets = f"It gets {accuracy.value:.0%} right"
    guess = f"giving the same answer every time gets {guessing:.0%}"
    if accuracy.value <= guessing:
        return f"{name} cannot do this task. {gets}, no better than a guess: {guess}."
    return (
        f"{name} has not shown that it can do this task. {gets}, and {guess}. With "
        f"{len(examples.truth):,} rows, that lead could be luck."
    )


def labelled_rows(setup: Setup, template: str) -> tuple[Examples, str]:
    """A seeded sample of the rows, matched to the template's slots, and where they came from."""
    limits.LESSON_ROWS.check(int(setup["rows"]))
    file, slots = setup.data or DataFile(SAMPLE_FILE, SAMPLE_FILE.name), Template(template)
    table = read_table(file.source, file.reading, file.name, slots.names)
    rows = examples_from(table, slots, parse_labels(setup["labels"])).sample(int(setup["rows"]))
    rows.require_classes()
    source = f"{table.name} ({'; '.join(table.detected)})" if setup.data else SAMPLE_NAME
    return rows, f"These are {len(rows.truth):,} of the {len(table.rows):,} rows of {source}."
