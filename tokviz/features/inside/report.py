"""The tables of the Inside page and of `tokviz trace`."""

from typing import Any

from tokviz.features.inside.sampling import Splits
from tokviz.features.inside.stages import Stages
from tokviz.features.inside.steps import Step
from tokviz.features.inside.study import Study
from tokviz.tokens.spelling import spelled

Rows = list[dict[str, Any]]


def step_rows(steps: list[Step]) -> Rows:
    """One chunk's steps, with only the columns that its algorithm fills."""
    numbers = [
        name for name in ("rank", "score", "id") if any(getattr(s, name) is not None for s in steps)
    ]
    first = 0 if steps[0].kind == "letters" else 1
    return [
        {"step": number, "split": spelled(step.labels)}
        | {name: getattr(step, name) for name in numbers}
        | {"what happens": step.said}
        for number, step in enumerate(steps, first)
    ]


def stage_rows(result: Stages) -> Rows:
    """What each stage is made of, did, and handed on."""
    return [
        {
            "stage": stage.name,
            "made of": ", ".join(stage.components) or "nothing",
            "did": stage.did,
            "result": spelled(item.label for item in stage.items),
        }
        for stage in result.stages
    ]


def split_rows(result: Splits) -> Rows:
    """The splits that were drawn, most frequent first. Shares are percentages."""
    return [
        {
            "split": spelled(split.labels),
            "usual": split.ids == result.usual.ids,
            "draws": split.count,
            "share %": round(100 * split.share.value, 2),
            "low %": round(100 * split.share.low, 2),
            "high %": round(100 * split.share.high, 2),
            **({} if split.exact is None else {"exact %": round(100 * split.exact, 3)}),
            "ids": " ".join(map(str, split.ids)),
        }
        for split in result.splits
    ]


def study_rows(result: Study) -> Rows:
    """Every training run."""
    return [
        {
            "algorithm": trained.title,
            "asked": point.asked,
            "entries": point.size,
            "held-out tokens per word": round(point.held_out, 3),
            "training tokens per word": round(point.training, 3),
            "unknown tokens": point.unknown,
        }
        for trained in result.trained
        for point in trained.points
    ]
