"""How a tokenizer cuts each number from 0 to 9,999, as one picture."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from tokviz.render.colours import CONTROL, series
from tokviz.tokens.tokenizer import Tokenizer

Cut = tuple[int, ...]  # the digits in each token: (1, 3) for 7|669

NUMBERS = 10_000

_ROW = 100
_COLOURS = 6


def cuts_of(tok: Tokenizer, lead: str = " ") -> list[Cut]:
    """Each number's cut. A token that holds only the space does not count."""
    encoded = tok.encode_batch([f"{lead}{number}" for number in range(NUMBERS)])
    digits = {i: len(tok.spelled(i).strip()) for i in {i for ids in encoded for i in ids}}
    return [tuple(digits[i] for i in ids if digits[i]) for ids in encoded]


def written(number: int, cut: Cut) -> str:
    """A number with its cuts.

    >>> written(7669, (1, 3))
    '7|669'
    """
    return "|".join(str(number)[start:end] for start, end in pairwise([0, *accumulate(cut)]))


@dataclass(frozen=True)
class NumberMap:
    """A cell for each number, a hundred to a row, coloured by its cut."""

    cuts: Sequence[Cut]

    def __call__(self) -> Any:
        """The commonest cuts get a colour each, and pointing at a cell spells its cut."""
        from tokviz.render.charts import figure

        shapes = [_shape(cut) for cut in self.cuts]
        named = [shape for shape, _ in Counter(shapes).most_common(_COLOURS)]
        colours = [*map(series, range(len(named))), CONTROL]
        kinds = [named.index(shape) if shape in named else len(named) for shape in shapes]
        labels = [written(number, cut) for number, cut in enumerate(self.cuts)]
        made = figure("Last two digits", "Hundreds", height=480)
        made.add_heatmap(
            z=[kinds[start : start + _ROW] for start in range(0, NUMBERS, _ROW)],
            text=[labels[start : start + _ROW] for start in range(0, NUMBERS, _ROW)],
            dy=_ROW,
            zmin=0,
            zmax=len(named),
            colorscale=[(at / len(named), colour) for at, colour in enumerate(colours)],
            showscale=False,
            hoverinfo="text",
        )
        for kind, size in sorted(Counter(kinds).items()):
            example = labels[len(kinds) - 1 - kinds[::-1].index(kind)]
            title = f"{named[kind]}, as {example}" if kind < len(named) else "others"
            made.add_scatter(  # a heat map has no legend of its own
                name=f"{title} ({size:,})",
                x=[None],
                y=[None],
                mode="markers",
                marker={"color": colours[kind], "symbol": "square", "size": 14},
            )
        made.update_xaxes(showgrid=False, zeroline=False)
        made.update_yaxes(autorange="reversed", tickformat=",", showgrid=False, zeroline=False)
        return made.update_layout(legend={"itemclick": False, "itemdoubleclick": False})


def _shape(cut: Cut) -> str:
    return "one token" if len(cut) == 1 else " + ".join(map(str, cut))
