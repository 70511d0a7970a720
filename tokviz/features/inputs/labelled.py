"""What marked spans and CoNLL sentences have in common: labelled tokens, and what went wrong."""

from dataclasses import dataclass
from typing import NamedTuple

from tokviz.features.inputs.tags import Entity, entities

KINDS = {
    "no_token": "Words that produce no token",
    "boundary": "Spans that do not fall on token boundaries",
    "lost_entity": "Entities that do not come back as they were",
    "unknown_token": "Entities that hold the unknown token",
    "too_long": "Sentences longer than the model's maximum",
}


class Trouble(NamedTuple):
    """One finding. `kind` is in `KINDS`; `line` is its line in a file, if there is a file."""

    kind: str
    message: str
    line: int | None = None

    @property
    def severity(self) -> str:
        """A note where no label is affected."""
        return "note" if self.kind in ("unknown_token", "too_long") else "warning"


@dataclass(frozen=True)
class Labelled:
    """One model input. Each token has a word and a label, or None for either."""

    ids: tuple[int, ...]
    word_ids: tuple[int | None, ...]
    labels: tuple[str | None, ...]

    def entities(self) -> list[Entity]:
        """The trip back: the entities that the labels alone mark, counted in words."""
        kept = [
            (word, label)
            for word, label in zip(self.word_ids, self.labels, strict=True)
            if word is not None and label is not None
        ]
        return [
            Entity(kind, kept[start][0], kept[end - 1][0] + 1)
            for kind, start, end in entities([label for _, label in kept])
        ]
