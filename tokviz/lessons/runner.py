"""Run a lesson's experiment, and say what it must download."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from tokviz.base import catalog, limits, names
from tokviz.base.errors import HubError, TokvizError
from tokviz.base.phrases import listed
from tokviz.base.progress import Progress, silent
from tokviz.files.tables import DataFile
from tokviz.lessons.course import Lesson
from tokviz.lessons.experiment import Experiment, Outcome, Setup
from tokviz.lessons.experiments import EXPERIMENTS
from tokviz.lessons.larger import next_up
from tokviz.models.info import describe
from tokviz.tokens.loading import load_each, offline

LOOKS_INSIDE = (
    "This lesson looks inside its model, and a served model can only write. Choose a model that "
    "tokviz runs itself, or one of these lessons: "
    f"{', '.join(name for name, test in EXPERIMENTS.items() if test.only_writes)}."
)


def changed(lesson: Lesson, subject: str | None, inputs: Mapping[str, str]) -> Lesson:
    """A lesson with another model or tokenizer, or other inputs."""
    checked = lesson.test.checked({**lesson.inputs, **inputs})
    return replace(lesson, subject=lesson.subject if subject is None else subject, inputs=checked)


def with_stand_in(lesson: Lesson) -> Lesson:
    """The same lesson on a built-in tokenizer, if it needs no model and the hub is out of reach."""
    if not lesson.test.kinds and offline(list(load_each([lesson.subject]).values())):
        return replace(lesson, subject=catalog.BUILTIN_TOKENIZERS[0])
    return lesson


def downloads(lesson: Lesson) -> list[str]:
    """The names that must be on this machine before the lesson can run with no network."""
    return _named(lesson.test, lesson.subject, lesson.inputs) if lesson.test.kinds else []


def models_of(test: Experiment, subject: str, inputs: Mapping[str, str]) -> list[str]:
    """Every model that a run uses."""
    others = [inputs[field.name] for field in test.fields if field.kind == "model"]
    return [subject, *others] if test.kinds else []


def data_of(lesson: Lesson) -> DataFile | None:
    """The teacher's file of rows as it now is, so that no result outlives an edit to it."""
    if lesson.data is None:
        return None
    try:
        limits.UPLOAD.check(lesson.data.stat().st_size, lesson.data.name)
        return DataFile(lesson.data.read_bytes(), lesson.data.name)
    except OSError as error:
        raise TokvizError(
            f"{lesson.data.name} cannot be read ({error.strerror}). Check its permissions."
        ) from None


def run_experiment(
    experiment: str,
    subject: str,
    inputs: Mapping[str, str],
    data: DataFile | None = None,
    progress: Progress = silent,
) -> Outcome:
    """Run one of `EXPERIMENTS` on a model or a tokenizer."""
    test = EXPERIMENTS[experiment]
    setup = Setup(subject, test.checked(inputs), data)
    with naming_downloads(_named(test, subject, setup.inputs), "This lesson"):
        for model in models_of(test, subject, setup.inputs):
            if not names.is_served(model):
                describe(model).require(test.kinds, "This lesson")
            elif not test.only_writes:
                raise TokvizError(LOOKS_INSIDE)
        outcome = test.run(setup, progress)
    if not outcome.unable:
        return outcome
    weak = setup.inputs.get(outcome.weak, subject)
    return replace(outcome, larger=next_up(weak, test.ladder(outcome.weak)))


def _named(test: Experiment, subject: str, inputs: Mapping[str, str]) -> list[str]:
    """Every model and tokenizer that a run needs on this machine."""
    others = (inputs[f.name] for f in test.fields if f.kind in ("model", "tokenizer"))
    return [name for name in (subject, *others) if not names.is_served(name)]


@contextmanager
def naming_downloads(needed: Sequence[str], purpose: str) -> Iterator[None]:
    """Turn a failure to reach the hub into the command that fetches what was missing."""
    try:
        yield
    except HubError as error:
        if not error.unreachable:
            raise
        raise HubError(
            f"{purpose} needs {listed(map(names.short, needed))} on this machine, and the "
            f"hub is out of reach. With a network, run `tokviz prefetch {' '.join(needed)}`.",
            error.trouble,
        ) from None
