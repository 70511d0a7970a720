"""The result of a sweep, and the curves that can be read from it without running anything."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tokviz.base import phrases
from tokviz.models.facts import ModelFacts
from tokviz.models.generation import Choice
from tokviz.models.odds import how_likely
from tokviz.models.passage import MEASURES, Measure, Passage
from tokviz.text.visible import excerpt
from tokviz.tokens.words import Word

Mode = Literal["shift", "filler"]
Quantity = Literal["loss", "divergence", "state_distance"]

MODES: tuple[Mode, ...] = ("shift", "filler")

_ABSOLUTE = "This model is told each token's own position, so any move can change it."
_TOGETHER = {
    "rotary": "This model sees only the distances between tokens, so it notices a move only as "
    "distance from the start token.",
    "relative": "This model sees only the distances between tokens, so it notices a move only as "
    "distance from a start token, if it has one.",
    "unknown": "How this model tells positions apart was not recognised.",
}


class Curve(NamedTuple):
    """A value at each offset, with the least and the most among the fillers or words averaged."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def over(cls, rows: np.ndarray) -> "Curve":
        """Summarize rows of values by offset."""
        return cls(rows.mean(0), rows.min(0), rows.max(0))


@dataclass(frozen=True, eq=False)
class Sweep:
    """A text at several offsets. Arrays are runs (one for each filler) by offsets by tokens.

    `divergence` and `state_distance` are against offset 0, even if that is not among them.
    """

    model: ModelFacts
    mode: Mode
    passage: Passage
    offsets: tuple[int, ...]
    baseline: np.ndarray  # each token's loss at offset 0
    loss: np.ndarray  # nats
    divergence: np.ndarray  # of the distribution that predicts each token: KL, in nats
    state_distance: np.ndarray  # between the hidden states behind that prediction: 1 - cosine
    top_ids: np.ndarray  # these two have one more token, for what comes next, and a rank axis
    top_probabilities: np.ndarray
    labels: Mapping[int, str]
    together: np.ndarray | None  # shift's control: mean loss when the start token moves too
    repeated: bool  # whether the filler was too short for the last offset

    @property
    def measure(self) -> Measure:
        """What loss means for this model."""
        return MEASURES[self.model.kind]

    def curve(self, quantity: Quantity = "loss", word: Word | None = None) -> Curve:
        """The mean over the text's tokens, or a word's, with its spread over the fillers."""
        values = getattr(self, quantity)
        return Curve.over((values[..., list(word.tokens)] if word else values).mean(-1))

    def change(self, quantity: Quantity, words: Sequence[Word]) -> Curve:
        """The change from offset 0 for a token of each word, with its spread over the words."""
        values = getattr(self, quantity) - (self.baseline if quantity == "loss" else 0)
        return Curve.over(np.array([values[..., list(w.tokens)].mean((0, 2)) for w in words]))

    def bits_per_byte(self) -> Curve:
        """The text's whole loss over its UTF-8 bytes, which no tokenizer's splits can change."""
        size = len(self.passage.tokenization.text.encode())
        return Curve.over(self.loss.sum(-1) / math.log(2) / size)

    def predictions(self, point: int, word: Word | None = None) -> list[Choice]:
        """What is expected in place of a word, or after the text, at one offset's first run."""
        at = (0, point, word.tokens[0] if word else -1)
        pairs = zip(self.top_ids[at].tolist(), self.top_probabilities[at].tolist(), strict=True)
        return [Choice(token_id, self.labels[token_id], p) for token_id, p in pairs]

    def controls(self, word: Word) -> list[Word]:
        """The other words that are a single token.

        The first word is left out: it is predicted from the start token or the filler alone.
        """
        words = self.passage.choices
        return [w for w in words if len(w.tokens) == 1 and w != word and w.tokens[0] > 0]

    @property
    def most_fragmented(self) -> Word | None:
        """The word to look at first: the one with most tokens, the first word last."""
        words = self.passage.choices
        return max(words, key=lambda w: (w.tokens[0] > 0, len(w.tokens)), default=None)

    def where(self, point: int) -> str:
        """One offset, as the opening of a sentence."""
        offset = self.offsets[point]
        if self.mode == "shift":
            return f"With the text moved {phrases.count(offset, 'place')} along"
        return f"After {phrases.count(offset, 'token')} of unrelated prose"

    def word_headline(self, word: Word) -> str:
        """A word's change at the last offset, beside its controls'."""
        point = int(np.argmax(self.offsets))
        which = "each token of " if len(word.tokens) > 1 else ""
        said = (
            f"{self.where(point)}, {which}“{excerpt(word.text)}” is on average "
            f"{how_likely(self.change('loss', [word]).mean[point])}."
        )
        if not (controls := self.controls(word)):
            return f"{said} The text has no other single-token word to set beside it."
        others = phrases.count(len(controls), "single-token word")
        return (
            f"{said} For {others}, it is {how_likely(self.change('loss', controls).mean[point])}."
        )

    @property
    def notes(self) -> list[str]:
        """What a reader must know to interpret this sweep."""
        notes = [self.measure.meaning] if self.model.kind != "causal" else []
        if self.together is not None:
            rises = self.together - self.baseline.mean()
            notes.append(
                "Real prompts have words in front, not empty places: this tests position alone. "
                f"{_TOGETHER.get(self.model.scheme, _ABSOLUTE)} With the start token moved too, "
                f"the average token is at worst {how_likely(rises.max())}."
            )
        window, stretch = self.model.window, self.model.stretch
        reach = max(self.offsets) + len(self.passage.ids)
        if window and reach > window:
            notes.append(
                f"Some of this model's layers see only the nearest {window:,} tokens, so further "
                "along, they no longer see the start token."
            )
        if stretch and reach >= stretch:
            notes.append(
                f"Past {stretch:,} tokens, this model stretches all its positions (LongRoPE), "
                "which changes its predictions too."
            )
        if self.mode == "shift" and self.model.recurrent and max(self.offsets):
            notes.append("Only this model's attention layers notice the move.")
        if self.repeated:
            notes.append("The preamble is shorter than the last offset, so it repeats.")
        return notes + ([self.passage.caution] if self.passage.caution else [])

    @property
    def headline(self) -> str:
        """The largest change measured, in one line."""
        rises = self.curve().mean - self.baseline.mean()
        point = int(np.abs(rises).argmax())
        if abs(rises[point]) < 0.005:
            point = int(np.argmax(self.offsets))
        return (
            f"{self.where(point)}, {self.model.short} finds the average token "
            f"{how_likely(rises[point])}."
        )
