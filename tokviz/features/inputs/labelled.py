"""What marked spans and CoNLL sentences have in common: labelled tokens, and what went wrong."""

from dataclasses import dataclass

from tokviz.base.findings import Finding
from tokviz.features.inputs.tags import Entity, entities

KINDS = {
    "no_token": "Words that produce no token",
    "boundary": "Spans that do not fall on token boundaries",
    "lost_entity": "Entities that do not come back as they were",
    "unknown_token": "Entities that hold the unknown token",
    "too_long": "Sentences longer than the model's maximum",
}


@dataclass(frozen=True, slots=True)
class LabelFinding(Finding):
    """`kind` is in `KINDS`. It is a note where no label is affected."""

    line: int | None = None  # if there is a file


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
