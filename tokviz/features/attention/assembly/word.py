"""One split word: the whole words that its last piece is nearest to, at each layer."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tokviz.base.progress import Progress, part, silent
from tokviz.features.attention.assembly import cuts
from tokviz.features.attention.assembly.cuts import Cut
from tokviz.features.attention.assembly.states import centre_of, cosines, directions, last_states
from tokviz.models.facts import ModelFacts
from tokviz.models.info import describe
from tokviz.tokens.loading import load_tokenizer

if TYPE_CHECKING:
    from tokviz.models.loaded import LoadedModel

NEAREST = 5
_TYPICAL = 200  # split words whose mean state is the centre for any split word


class Neighbours(NamedTuple):
    """One layer. `rank` is the whole word's place among the pool, from 1, if it has a token."""

    rank: int | None
    nearest: tuple[str, ...]
    cosines: tuple[float, ...]


@dataclass(frozen=True)
class Assembly:
    """A cut and its control, which has another first piece. Layer 0 is the embeddings."""

    model: ModelFacts
    cut: Cut
    control: Cut
    word: str  # as the pool spells it
    pool: int  # how many whole words were compared
    layers: tuple[Neighbours, ...]
    control_layers: tuple[Neighbours, ...]

    @property
    def key_layer(self) -> int:
        """The first layer at which the whole word has its best rank, or else the middle one."""
        ranks = [layer.rank for layer in self.layers if layer.rank]
        return ranks.index(min(ranks)) if ranks else len(self.layers) // 2

    @property
    def headline(self) -> str:
        """The result in one line."""
        name, layer = self.model.short, self.key_layer
        if (rank := self.layers[layer].rank) is None:
            near = ", ".join(f"“{word}”" for word in self.layers[layer].nearest[:3])
            return (
                f"{name} has no single token for “{self.word}”. Halfway up, at layer {layer}, "
                f"the common words that it is most like are {near}."
            )
        among = f"of {self.pool:,} whole words"
        if rank > 1:
            said = (
                f"{name} never quite puts “{self.cut}” back together: at best, “{self.word}” is "
                f"number {rank:,} {among} in likeness, at layer {layer}."
            )
        elif layer == 0:
            said = f"To {name}, the last piece of “{self.cut}” alone is most like “{self.word}”."
        else:
            said = (
                f"By layer {layer}, {name} has put “{self.cut}” back together: {among}, its last "
                f"piece is now most like “{self.word}”."
            )
        control = self.control_layers[layer].rank
        if control == 1:
            return f"{said} So is that of “{self.control}”: the first piece is not needed."
        return f"{said} For “{self.control}”, that word is number {control:,} there."


class _Pool(NamedTuple):
    """All that does not depend on the word."""

    whole: np.ndarray  # directions: layers by words by width
    whole_centre: np.ndarray
    split_centre: np.ndarray


# Kept while the network is, so that a second word costs one small pass.
_pools: WeakKeyDictionary[object, _Pool] = WeakKeyDictionary()


def assemble(written: str, model: str, progress: Progress = silent) -> Assembly:
    """Follow a word such as "under|standing" up through the layers, beside its control."""
    describe(model)
    tokenizer = load_tokenizer(model)
    cut = cuts.read_cut(tokenizer, written)
    [control] = cuts.with_another_start([cut], cuts.common_cuts(tokenizer))

    from tokviz.models.loading import load_model

    loaded = load_model(model, part(progress, 0, 0.2))
    pool = _pool_of(loaded, part(progress, 0.2, 1))
    split = directions(last_states(loaded, [cut.ids, control.ids]), pool.split_centre)
    near = cosines(split, pool.whole)
    words = {token_id: word for word, token_id in cuts.common_words(tokenizer).items()}
    if cut.whole is not None and cut.whole not in words:
        words[cut.whole] = cut.word
        own = directions(last_states(loaded, [[cut.whole]]), pool.whole_centre)
        near = np.concatenate([near, cosines(split, own)], axis=-1)
    spelled = list(words.values())
    target = None if cut.whole is None else list(words).index(cut.whole)
    layers, control_layers = (
        tuple(_neighbours(row, spelled, target) for row in near[:, side]) for side in (0, 1)
    )
    word = written.strip().replace("|", "") if target is None else spelled[target]
    return Assembly(loaded.facts, cut, control, word, len(words), layers, control_layers)


def _pool_of(model: "LoadedModel", progress: Progress) -> _Pool:
    if model.network not in _pools:
        words = [[token_id] for token_id in cuts.common_words(model.tokenizer).values()]
        typical = [cut.ids for cut in cuts.common_cuts(model.tokenizer)[:_TYPICAL]]
        whole = last_states(model, words, part(progress, 0, 0.85))
        split = last_states(model, typical, part(progress, 0.85, 1))
        centre = centre_of(whole)
        _pools[model.network] = _Pool(directions(whole, centre), centre, centre_of(split))
    return _pools[model.network]


def _neighbours(near: np.ndarray, words: list[str], target: int | None) -> Neighbours:
    top = np.argsort(-near)[:NEAREST]
    rank = None if target is None else 1 + int((near > near[target]).sum())
    return Neighbours(rank, tuple(words[i] for i in top), tuple(near[top].tolist()))
