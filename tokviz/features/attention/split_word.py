"""Where one split word's last piece looks, beside whole words that stand in the same place."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress, part, silent
from tokviz.features.attention.capture import shipped_heads
from tokviz.features.attention.ranking import rank_heads
from tokviz.models.facts import ModelFacts
from tokviz.models.fillers import shipped_prose
from tokviz.models.heads import Head
from tokviz.models.passage import Passage, read_passage
from tokviz.text.visible import excerpt
from tokviz.text.words import is_word
from tokviz.tokens.words import Word

if TYPE_CHECKING:
    from tokviz.models.loaded import LoadedModel

TRIES = 19  # so a word that is like any other beats them all one time in twenty
AROUND = 32  # tokens read on either side of the word, so that a long text is quick too
CLEARLY_MORE = 0.05  # of a token's attention; a smaller lead is not worth a sentence


class Shares(NamedTuple):
    """Where the attention of one piece goes."""

    start: float  # to the start and end tokens
    before: float  # to the text before the word
    rest: float  # to the word's other pieces
    itself: float
    after: float


class StandIn(NamedTuple):
    """Whole words in the pieces' places, and where the last of them looks."""

    words: tuple[str, ...]
    shares: Shares
    every_head: float  # `shares.rest`, averaged over all heads


@dataclass(frozen=True)
class SplitWord:
    """One word of a text in one head, which was chosen without that text."""

    model: ModelFacts
    text: str
    word: Word
    pieces: tuple[str, ...]
    head: Head
    ranked: bool  # false if no head could be chosen, so that this is just the first
    heads: int
    looks: tuple[Shares, ...]  # one for each piece
    every_head: float  # the last piece's `rest`, averaged over all heads
    stand_ins: tuple[StandIn, ...]
    read: range  # the text's tokens that the model was given
    tokens: int

    @property
    def last(self) -> Shares:
        """The last piece is the only one that sees the whole word in every kind of model."""
        return self.looks[-1]

    @property
    def usual(self) -> Shares:
        """The mean over the stand-ins."""
        return Shares(*np.mean([one.shares for one in self.stand_ins], axis=0).tolist())

    @property
    def matched(self) -> int:
        """How many stand-ins look back at least as much as the last piece does."""
        return sum(one.shares.rest >= self.last.rest for one in self.stand_ins)

    @property
    def stands_out(self) -> bool:
        """Whether the last piece looks back more than any stand-in, and clearly so on average."""
        if len(self.stand_ins) < TRIES:
            return False
        return not self.matched and self.last.rest - self.usual.rest >= CLEARLY_MORE


def split_words(passage: Passage) -> dict[str, Word]:
    """The words of several tokens by their spelling, each at its first place in the text."""
    found: dict[str, Word] = {}
    for word in passage.words:
        if word.plain and len(word.tokens) > 1:
            found.setdefault(word.text, word)
    return found


def clearest(words: dict[str, Word]) -> str:
    """The word to open on: a real one if there is one, with text before it, in few pieces."""
    return min(
        words.values(),
        key=lambda word: (not is_word(word.text), word.tokens[0] == 0, max(len(word.tokens), 4)),
    ).text


def follow_word(text: str, model: str, word: str, progress: Progress = silent) -> SplitWord:
    """Run the text, then run it again with whole words where the word's pieces were.

    Near tokens get more attention than far ones, and early tokens have fewer to choose from.
    The stand-ins have the same places and the same text around them, so neither can pass for
    an effect of the split.
    """
    passage = read_passage(text, model)
    if not (found := split_words(passage).get(word.strip())):
        raise TokvizError(
            f"“{excerpt(passage.find(word).text)}” is one token, so it has no pieces. "
            "Choose a rare word or a name."
        )
    size, first = len(found.tokens), found.tokens[0]
    limits.ATTENTION_TOKENS.check(size, "The word")

    from tokviz.models import attention_passes as passes
    from tokviz.models.loading import load_model

    loaded = load_model(model, part(progress, 0, 0.3))
    start, end = loaded.start_ids, loaded.end_ids
    loaded.facts.require_fit(len(start) + size + len(end), "The word")
    around = min(AROUND, (loaded.context - len(start) - size - len(end)) // 2)
    read = range(max(first - around, 0), min(first + size + around, len(passage.ids)))
    before = [*start, *passage.ids[read.start : first]]
    after = [*passage.ids[first + size : read.stop], *end]
    length = len(before) + size + len(after)
    places = range(len(before), len(before) + size)
    own = range(len(start), length - len(end))
    eager = loaded.shell(eager=True)
    needed = passes.weight_bytes(passes.head_counts(eager), length)

    def run(pieces: list[int]) -> np.ndarray:
        """Layers by heads by the pieces by all tokens, in the part that reads the text."""
        loaded.require_known(ids := [*before, *pieces, *after])
        with passes.room_for_weights(loaded, needed, length):
            weights = passes.as_array(next(iter(passes.layer_weights(eager, ids).values())))
        return weights[:, :, places]

    progress(0.3, f"Running {loaded.facts.short}")
    weights = run(passage.ids[first : first + size])
    layers = passes.layer_numbers(loaded, len(weights))
    best = joining_head(loaded)
    head = best or Head(layers[0], 0)
    at = layers.index(head.layer), head.head

    def last_place(weights: np.ndarray) -> tuple[Shares, float]:
        in_head, in_all = weights[at][-1], weights.mean((0, 1))[-1]
        return shares(in_head, own, places, -1), shares(in_all, own, places, -1).rest

    stand_ins = []
    for done, ids in enumerate(_whole_words(loaded, size)):
        progress(0.4 + 0.6 * done / TRIES, "Trying whole words in its place")
        labels = tuple(loaded.tokenizer.label(token_id).strip() for token_id in ids)
        stand_ins.append(StandIn(labels, *last_place(run(ids))))
    return SplitWord(
        model=loaded.facts,
        text=text,
        word=found,
        pieces=tuple(label.strip() for label in passage.labels[first : first + size]),
        head=head,
        ranked=best is not None,
        heads=weights.shape[0] * weights.shape[1],
        looks=tuple(shares(row, own, places, piece) for piece, row in enumerate(weights[at])),
        every_head=last_place(weights)[1],
        stand_ins=tuple(stand_ins),
        read=read,
        tokens=len(passage.ids),
    )


def shares(row: np.ndarray, text: range, word: range, piece: int) -> Shares:
    """Add up one piece's weights, which has one for each token, by where they go.

    >>> shares(np.array([0.125, 0.125, 0.5, 0.25]), range(1, 4), range(2, 4), 1)
    Shares(start=0.125, before=0.125, rest=0.5, itself=0.25, after=0.0)
    """
    others = [place for place in word if place != word[piece]]
    return Shares(
        start=float(row[: text.start].sum() + row[text.stop :].sum()),
        before=float(row[text.start : word.start].sum()),
        rest=float(row[others].sum()),
        itself=float(row[word[piece]]),
        after=float(row[word.stop : text.stop].sum()),
    )


_joining: WeakKeyDictionary[object, Head | None] = WeakKeyDictionary()


def joining_head(model: "LoadedModel") -> Head | None:
    """The head that does most to join the split words of the shipped sentences.

    Among a hundred heads, one would suit any word by chance, so the user's word has no say.
    """
    if model.network not in _joining:
        texts = shipped_heads(model)
        ranking = rank_heads(replace(texts[0], helpers=texts[1:])) if texts else None
        _joining[model.network] = ranking.best() if ranking and ranking.heads else None
    return _joining[model.network]


def _whole_words(model: "LoadedModel", size: int) -> list[list[int]]:
    """Runs of so many one-token words, from evenly spaced places in the shipped prose."""
    prose = read_passage(shipped_prose(), model.tokenizer)
    ids = prose.ids
    # A word that follows a space cannot be taken for a piece of the word before it.
    spaced = (w for w in prose.choices if prose.tokenization.text[w.start - 1] == " ")
    whole = [ids[w.tokens[0]] for w in spaced if len(w.tokens) == 1 and w.text.islower()]
    if len(whole) < size + TRIES:
        return []
    starts = np.linspace(0, len(whole) - size, TRIES, dtype=int).tolist()
    return [whole[start : start + size] for start in starts]
