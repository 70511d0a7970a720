"""A text's way through the five stages, as HTML."""

from html import escape

from tokviz.features.inside.stages import Item, Stage, Stages
from tokviz.tokens.spelling import shown

_JOBS = {
    "normalizer": "tidies characters",
    "pre-tokenizer": "cuts chunks that no token may cross",
    "model": "splits each chunk into tokens",
    "post-processor": "adds start and end tokens",
    "decoder": "turns the model's ids back into text",
}


def to_html(result: Stages, pieces: bool = False) -> str:
    """The stages from top to bottom. `pieces` shows text as the library holds it."""
    return f'<ol class="stages">{"".join(_stage(stage, pieces) for stage in result.stages)}</ol>'


def _stage(stage: Stage, pieces: bool) -> str:
    made_of = ", ".join(stage.components) or "None here"
    items = "".join(_item(item, pieces) for item in stage.items)
    return (
        f"<li><p><b>{stage.name.capitalize()}</b> <i>{_JOBS[stage.name]}</i></p>"
        f"<div>{items}</div><p><i>{escape(made_of)}:</i> {stage.did}.</p></li>"
    )


def _item(item: Item, pieces: bool) -> str:
    looks = {"token": item.id is not None, "special": item.special, "unknown": item.unknown}
    kinds = [look for look, applies in looks.items() if applies]
    number = "" if item.id is None else f"<small>{item.id}</small>"
    text = escape(shown(item.piece if pieces else item.label))
    return f'<span class="{" ".join(kinds)}"><bdi>{text}</bdi>{number}</span>'
