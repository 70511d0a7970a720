"""Every head as a small picture: a few hundred bytes each, however long the text."""

import base64
from pathlib import Path
from typing import Any

import numpy as np

from tokviz.features.attention.ranking import Ranking
from tokviz.features.attention.weights import Heads, Level, by_word
from tokviz.models.heads import Head
from tokviz.render.report import Picture

_SIDE = 24
_BADGES = 3
_CSS, _JS = (Path(__file__).with_suffix(end).read_text("utf-8") for end in (".css", ".js"))
_HTML = (
    "<p>Every head: layers down, heads across. The best at joining words are numbered.</p>"
    '<div class="overview" role="group" aria-label="Every head"></div>'
)


def overview_picture(pictures: dict[str, Any], ranking: Ranking, chosen: Head) -> Picture:
    """Every head, from `thumbnails`. A click tells its layer and head."""
    best = [list(scored.which) for scored in ranking.heads[:_BADGES]]
    return Picture("overview", _HTML, _CSS, _JS, {**pictures, "chosen": list(chosen), "best": best})


def thumbnails(heads: Heads, level: Level, hide_sink: bool) -> dict[str, Any]:
    """One byte a pixel, layer by layer and head by head, in base 64.

    A pixel keeps the largest weight in its block, so a thin diagonal survives, and its shade is
    the weight's square root, so small weights show.
    """
    rows, columns = (
        axis.side(level, hide_sink, None).indexes for axis in (heads.rows, heads.columns)
    )
    layers = []
    for weights in heads.weights if rows and columns else ():
        if level == "word":
            weights = by_word(weights, heads.rows.starts(level), heads.columns.starts(level))
        small = _shrink(_shrink(weights[:, rows], 1)[:, :, columns], 2)
        layers.append((np.sqrt(small.clip(0, 1)) * 255).round().astype(np.uint8).tobytes())
    return {
        "layers": heads.shape[0],
        "heads": heads.shape[1],
        "height": min(len(rows), _SIDE),
        "width": min(len(columns), _SIDE),
        "pixels": base64.b64encode(b"".join(layers)).decode(),
    }


def _shrink(weights: np.ndarray, axis: int) -> np.ndarray:
    size = weights.shape[axis]
    blocks = min(size, _SIDE)
    return np.maximum.reduceat(weights, np.arange(blocks) * size // blocks, axis)
