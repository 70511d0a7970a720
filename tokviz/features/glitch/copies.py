"""The tokens that a model was asked to copy, beside what it wrote."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from tokviz.features.glitch.attempt import Attempt
from tokviz.features.glitch.suspects import spaced
from tokviz.features.glitch.verification import Verification
from tokviz.render.report import Picture
from tokviz.text.visible import visible


def copies_picture(checked: Verification, failed: Sequence[Attempt]) -> Picture:
    """These glitch tokens, and under them an ordinary token that the model does copy."""
    rows = [
        (a.label, "(nothing)" if checked.wrote_nothing(a) else a.said, "wrong", "✗ glitch token")
        for a in failed
    ]
    copied = [a for a in checked.controls.attempts if a.prompt == "copy" and a.probability > 0.5]
    rows += [(a.label, a.label, "right", "✓ ordinary token") for a in copied[:1]]
    cells, lines = [], []
    for label, said, style, verdict in rows:
        asked, wrote = (visible(spaced(text or "", 30)) for text in (label, said))
        cells.append(
            f'<tr><td><code>{escape(asked)}</code></td><td aria-hidden="true">→</td>'
            f'<td class="{style}"><code>{escape(wrote)}</code></td><td>{verdict}</td></tr>'
        )
        lines.append(f"  {asked} → {wrote}  ({verdict})")
    html = (
        '<table class="copies"><tr><th>Asked to copy</th><td></td><th>It writes</th></tr>'
        f"{''.join(cells)}</table>"
    )
    css = Path(__file__).with_name("copies.css").read_text(encoding="utf-8")
    return Picture("copies", html, css, lines=lines)
