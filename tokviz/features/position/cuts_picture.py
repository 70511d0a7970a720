"""Where each tokenizer's cut falls, as a picture of the text around it."""

from pathlib import Path

from tokviz.base.phrases import count
from tokviz.features.position.cuts import Cut, Cuts
from tokviz.render.colours import series
from tokviz.render.document import text
from tokviz.render.report import Picture

_CSS = Path(__file__).with_name("cuts_picture.css").read_text(encoding="utf-8")

_AROUND = 220  # characters drawn on either side of a cut


def cuts_picture(cuts: Cuts) -> Picture:
    """A bar and an excerpt for each tokenizer. What is lost is struck through."""
    rows = (
        _row(cuts, cut, name, i)
        for i, (name, cut) in enumerate(zip(cuts.names, cuts.cuts, strict=True))
    )
    return Picture("cut", f'<div class="tokviz-cuts">{"".join(rows)}</div>', _CSS)


def _row(cuts: Cuts, cut: Cut, name: str, index: int) -> str:
    start, end = max(cut.at - _AROUND, 0), cut.at + _AROUND
    kept = ("…" if start else "") + text(cuts.text[start : cut.at])
    said, lost = f"all {count(cut.tokens, 'token')} fit", ""
    if cut.lost_tokens:
        said = f"loses {cut.lost_tokens:,} of {count(cut.tokens, 'token')}"
        said += f", cutting inside a {cut.inside}" if cut.inside else ""
        more = "…" if end < len(cuts.text) else ""
        lost = f"<mark>cut</mark><del>{text(cuts.text[cut.at : end])}{more}</del>"
    return (
        f'<section style="--row:{series(index)}"><b><bdi>{text(name)}</bdi></b> {said}'
        f'<div class="bar"><div style="width:{cuts.kept(cut):.1%}"></div></div>'
        f'<p dir="auto">{kept}{lost}</p></section>'
    )
