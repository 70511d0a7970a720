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
_HABITS = {
    "previous_token": ("P", "previous-token head", "looks at the token just before"),
    "induction": ("I", "induction head", "looks at what followed this token last time"),
}


def overview_picture(
    pictures: dict[str, Any], heads: Heads, ranking: Ranking, chosen: Head
) -> Picture:
    """Every head, from `thumbnails`, with its marks. A click tells its layer and head."""
    marks = [
        {"at": list(scored.which), "kind": "rank", "sign": rank, "said": f"ranked {rank}"}
        for rank, scored in enumerate(ranking.heads[:_BADGES], 1)
    ]
    key = ['<b class="rank">1</b> best at joining split words'] if marks else []
    lines = []
    for habit, (sign, name, meaning) in _HABITS.items():
        if having := heads.with_habit(habit):
            marks += [{"at": list(at), "kind": habit, "sign": sign, "said": name} for at in having]
            key.append(f'<b class="{habit}">{sign}</b> {name}: {meaning}')
            listed = ", ".join(f"{layer}.{head}" for layer, head in having)
            lines.append(f"{name.capitalize()}s (layer.head): {listed}")
    html = (
        "<p>Every head: layers down, heads across</p>"
        '<div class="overview" role="group" aria-label="Every head"></div>'
        f'<p class="key">{"<br>".join(key)}</p>'
    )
    data = {**pictures, "chosen": list(chosen), "marks": marks}
    return Picture("overview", html, _CSS, _JS, data, lines)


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
        "layers": heads.layers,
        "heads": heads.shape[1],
        "height": min(len(rows), _SIDE),
        "width": min(len(columns), _SIDE),
        "pixels": base64.b64encode(b"".join(layers)).decode(),
    }


def _shrink(weights: np.ndarray, axis: int) -> np.ndarray:
    size = weights.shape[axis]
    blocks = min(size, _SIDE)
    return np.maximum.reduceat(weights, np.arange(blocks) * size // blocks, axis)
