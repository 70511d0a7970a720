"""Where a prompt's tokens go, where its cacheable prefix ends, and where the money goes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Protocol

from tokviz.base.phrases import count
from tokviz.prompts.bill import Cost
from tokviz.prompts.budget import Budget
from tokviz.prompts.caching import Cache
from tokviz.prompts.filled import Prompts
from tokviz.prompts.parts import Part
from tokviz.prompts.prices import dollars
from tokviz.render.document import text
from tokviz.render.report import Picture
from tokviz.text.visible import excerpt, visible

_CSS = Path(__file__).with_name("bill.css").read_text(encoding="utf-8")
_JS = Path(__file__).with_name("bill.js").read_text(encoding="utf-8")
_KINDS = {
    "section": "Sections of the prompt",
    "message": "Messages",
    "tool": "Tools",
    "slot": "Slots",
    "overhead": "Added for the model",
}
ITEMS = {
    "fresh": "Input at full price",
    "written": "Writing the cache",
    "cached": "Cached input",
    "output": "Replies",
    "fee": "Fees",
}
_IN_SIGHT = 5  # parts; the others are folded away
_PRINTED = 12
_MOST_SHOWN = 2_000  # tokens of one part
_BAR = 24  # characters
_EDGE = 160  # characters that are drawn at each end of a long stretch


class Measured(Protocol):
    """Prompts under one tokenizer, with all that their bill shows. A template's check is one."""

    @property
    def tokenizer(self) -> str: ...
    @property
    def prompts(self) -> Prompts: ...
    @property
    def parts(self) -> Sequence[Part]: ...
    @property
    def cache(self) -> Cache: ...
    @property
    def budget(self) -> Budget: ...
    @property
    def estimate(self) -> bool: ...


def money_picture(costs: Sequence[tuple[str, Cost]], calls: int) -> Picture:
    """A bar for each named cost of a call, as a month's bill, cut into what it pays for."""
    most = max(cost.paid for _, cost in costs) or 1
    items = [item for item in ITEMS if any(getattr(cost, item) for _, cost in costs)]
    key = "".join(f'<span><i class="{item}"></i>{ITEMS[item]}</span>' for item in items)
    rows, lines = [], []
    for name, cost in costs:
        paid, bar = dollars(cost.paid * calls), "█" * round(_BAR * cost.paid / most)
        pieces = "".join(
            f'<i class="{item}" style="width:{amount / most:.2%}" '
            f'title="{ITEMS[item]}: {dollars(amount * calls)}"></i>'
            for item in items
            if (amount := getattr(cost, item))
        )
        rows.append(f"<bdi>{text(name)}</bdi><span>{pieces}</span><b>{paid}</b>")
        lines.append(f"{paid:>12} {bar:<{_BAR}} {excerpt(name, 60)}")
    html = f'<p class="key">{key}</p><div class="money">{"".join(rows)}</div>'
    return Picture("money", html, _CSS, lines=lines)


def parts_picture(check: Measured) -> Picture:
    """The first prompt from start to end, and its parts by size. A click shows a part's tokens."""
    tokens = check.prompts.tokens(0)
    parts = sorted(check.parts, key=lambda part: -part.tokens)
    total, largest = max(len(tokens), 1), max([part.tokens for part in parts] + [1])
    rows = [_row(number, part, total, largest) for number, part in enumerate(parts)]
    folded = ""
    if rest := rows[_IN_SIGHT:]:
        label = count(len(rest), "smaller part")
        folded = f"<details><summary>{label}</summary>{''.join(rest)}</details>"
    html = (
        f'<div class="strip" aria-hidden="true">{"".join(_stretches(parts, total))}</div>'
        f"{_cache_bar(check, total)}{_key(parts)}{''.join(rows[:_IN_SIGHT])}{folded}"
        '<div class="chosen" role="region" aria-live="polite" tabindex="0" hidden></div>'
    )
    labels = {label: visible(label, spaces=True) for label in {token.label for token in tokens}}
    data = []
    for part in parts:
        held = [token for start, end in part.ranges for token in tokens[start:end]][:_MOST_SHOWN]
        cut = f", of which the first {_MOST_SHOWN:,} are shown" if part.tokens > _MOST_SHOWN else ""
        data.append(
            {
                "title": f"{visible(part.name)}: {count(part.tokens, 'token')}{cut}",
                "labels": [labels[token.label] for token in held],
                "ids": [token.id for token in held],
            }
        )
    return Picture("parts", html, _CSS, _JS, data, list(_lines(parts, total, largest)))


def prefix_picture(check: Measured) -> Picture:
    """The first prompt's text: what can be cached, the slot that ends it, and the rest."""
    prompts, cache = check.prompts, check.cache
    prompt = prompts.texts[0]
    after = [end for _, end in prompts.spans(0) if end > cache.end]
    value_end = after[0] if cache.slot is not None and after else cache.end
    rest = len(prompts.tokens(0)) - cache.prefix
    html = f'<span class="same">{_shortened(prompt[: cache.end])}</span>'
    if rest > 0:
        cause = f" at {text(cache.slot)}" if cache.slot else ""
        html += (
            f'<b class="cut">✂ the cache ends here{cause}</b>'
            f"<mark>{_shortened(prompt[cache.end : value_end])}</mark>"
            f"{_shortened(prompt[value_end:])}"
        )
    key = (
        f'<p class="key"><span class="same">The same in every call: {count(cache.prefix, "token")}'
        f"</span><span>Read afresh: {count(rest, 'token')}</span></p>"
    )
    return Picture("prefix", f'{key}<div class="prompt" dir="auto">{html}</div>', _CSS)


def _stretches(parts: Sequence[Part], total: int) -> Iterator[str]:
    for number, part in enumerate(parts):
        for start, end in part.ranges:
            share = (end - start) / total
            yield (
                f'<span class="{part.kind}" data-part="{number}" '
                f'style="left:{start / total:.3%};width:{share:.3%}" '
                f'title="{text(part.name)}: {count(part.tokens, "token")}">'
                f"<bdi>{text(part.name.rpartition(': ')[2])}</bdi></span>"
            )


def _cache_bar(check: Measured, total: int) -> str:
    cache = check.cache
    said = f"Every call begins with the same {count(cache.prefix, 'token')}"
    if cache.slot is not None:
        said += f", up to the slot “{text(cache.slot)}”"
    return (
        f'<div class="cache"><span style="width:{min(cache.prefix / total, 1):.3%}"></span></div>'
        f'<p class="small">{said}.</p>'
    )


def _key(parts: Sequence[Part]) -> str:
    sums = Counter[str]()
    for part in parts:
        sums[part.kind] += part.tokens
    items = [
        f'<span><i class="{kind}"></i>{_KINDS[kind]} {tokens:,}</span>'
        for kind, tokens in sums.most_common()
    ]
    return f'<p class="key">{"".join(items)}</p>'


def _row(number: int, part: Part, total: int, largest: int) -> str:
    return (
        f'<button data-part="{number}" aria-pressed="false" title="Show its tokens">'
        f"<bdi>{text(part.name)}</bdi>"
        f'<span><i class="{part.kind}" style="width:{part.tokens / largest:.1%}"></i></span>'
        f"<b>{part.tokens:,}</b><small>{part.tokens / total:.0%}</small></button>"
    )


def _lines(parts: Sequence[Part], total: int, largest: int) -> Iterator[str]:
    for part in parts[:_PRINTED]:
        bar = "█" * round(_BAR * part.tokens / largest)
        name = excerpt(part.name, 60)
        yield f"{part.tokens:>7,} {part.tokens / total:>4.0%} {bar:<{_BAR}} {name}"
    if rest := parts[_PRINTED:]:
        tokens = sum(part.tokens for part in rest)
        yield f"{tokens:>7,} {tokens / total:>4.0%} {'':<{_BAR}} {count(len(rest), 'smaller part')}"


def _shortened(stretch: str) -> str:
    """Text as HTML, with its lines kept and the middle of a long one left out."""
    if len(stretch) > 3 * _EDGE:
        gap = f"<small> … {len(stretch) - 2 * _EDGE:,} more characters … </small>"
        return _shortened(stretch[:_EDGE]) + gap + _shortened(stretch[-_EDGE:])
    return "\n".join(escape(visible(line)) for line in stretch.split("\n"))
