"""One prompt before and after, in words that a manager can repeat."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokviz.base import names, phrases, private
from tokviz.base.phrases import count, percent
from tokviz.prompts import prices
from tokviz.prompts.bill import OWN, Charge
from tokviz.prompts.change import Cause, Change, Version
from tokviz.prompts.drift import TokenDiff
from tokviz.prompts.prices import dollars
from tokviz.prompts.request import Unread, left_out, unread_payload
from tokviz.prompts.values import listed
from tokviz.render.bills import money
from tokviz.render.bills.pictures import money_picture
from tokviz.render.document import text
from tokviz.render.report import Block, Details, Note, Picture, Report, Sentence, Table
from tokviz.text.visible import excerpt

TITLE = "Before and after"
METHOD = """
**Before and after** fills both versions with the same values, and bills each as its seller would.
The old bill is then turned into the new one a step at a time: the model, each part's length, the
cache, the reply. A **cause** is what its step adds, so the causes add up to the whole change. Added
text is billed at the rate that it pays now, and removed text at the rate that it paid.
"""

_CSS = Path(__file__).with_name("change.css").read_text(encoding="utf-8")
_DRAWN = 8  # causes; the others share a bar
_MESSAGE = re.compile(r"Message (\d+) \((.*)\)")
_NOUNS = {"section": "section", "tool": "tool", "slot": "slot"}


def change_report(
    change: Change, stood_in: Sequence[str] = (), reference: str = "", name: str = "change"
) -> Report:
    """The two bills and the causes. `stood_in` are the old version's slots that had no values."""
    before, after = change.before, change.after
    blocks: list[Block] = []
    if before.bill and after.bill:
        bills = [
            (f"{label}, at least" if bill.at_least else label, bill.cost)
            for label, bill in (("Before", before.bill), ("After", after.bill))
        ]
        picture = money_picture(bills, after.bill.usage.calls)
        blocks.append(replace(picture, name=f"{name}-bills", lines=()))
    if change.causes:
        blocks.append(_picture(change, f"{name}-picture"))
    blocks.append(Table(name, [_side("Before", before), _side("After", after)], _FORMATS))
    if change.causes:
        causes = Table(f"{name}-causes", _cause_rows(change))
        blocks.append(Details("Every cause, largest first", [causes], printed=True))
    blocks += map(Sentence, _remedies(change))
    blocks += map(Note, _notes(change, stood_in, reference))
    return Report(headline(change), blocks, TITLE)


def headline(change: Change) -> str:
    """How much the bill changed, and the largest cause of that."""
    old, new = change.amounts
    said = _summary(change)
    # A saving elsewhere may be larger, but it is not why the bill rose.
    causes = [c for c in change.causes if _amount(c) * (new - old) > 0]
    if causes and not is_level(old, new):
        first = cause_name(causes[0], change)
        first = first[0].lower() + first[1:]
        if change.causes[1:]:
            worth = f" ({signed(_amount(causes[0]), True)})" if change.after.bill else ""
            said += f" The largest cause: {first}{worth}."
        else:
            said += f" The one cause: {first}."
    unread = change.before.prompts.unread, change.after.prompts.unread
    doubts = [caveat(*unread, priced=change.after.bill is not None), *assumptions(change)]
    return " ".join([said, *filter(None, doubts)])


def assumptions(change: Change) -> Iterator[str]:
    """What both bills take for granted, where there is reason to doubt it."""
    before, after = change.before, change.after
    if not after.bill:
        return
    if change.steering:
        went = [
            f"{excerpt(name, 60)} went from {_setting(was)} to {_setting(now)}"
            for name, (was, now) in list(change.steering.items())[:3]
        ]
        yield (
            f"But {phrases.listed(went)}, and both bills take a reply to be "
            f"{count(after.bill.reply, 'token')}: if your replies changed, so did the real bill."
        )
    cached = [v.bill for v in (before, after) if v.bill and v.cached_tokens]
    if before.cached_tokens != after.cached_tokens and any(map(money.is_sparse, cached)):
        yield "With so few calls, the cache counts only if they come in bursts."


def _setting(value: Any) -> str:
    return "none" if value is None else excerpt(json.dumps(value, default=str).strip('"'), 40)


def _summary(change: Change) -> str:
    old, new = change.amounts
    partly = bool(change.before.prompts.unread or change.after.prompts.unread)
    priced = change.after.bill is not None
    said = f"{subject('bill' if priced else 'prompt', partly).capitalize()} "
    said += movement(old, new, priced)
    if not is_level(old, new):
        return f"{said}."
    if change.causes:
        return f"{said}: the changes cancel out."
    if partly:  # nobody knows what the model receives
        return f"{said}."
    if change.same_tokens:
        return f"{said}: the model receives the same tokens."
    return f"{said}: the text differs, but is just as long."


def subject(noun: str, partly: bool) -> str:
    """What a headline is about: the whole, or only what was counted."""
    return f"the part of the {noun} that can be counted" if partly else f"the {noun}"


def movement(old: float, new: float, priced: bool) -> str:
    """What an amount did, in dollars a month or in tokens.

    >>> movement(200, 250, True), movement(8, 8, False)
    ('rose from $200.00 to $250.00 a month (+25%)', 'stays at 8 tokens')
    """
    if is_level(old, new):
        return f"stays at {dollars(new)} a month" if priced else f"stays at {_tokens(new)}"
    share = f" ({_sign(new - old)}{_share(new / old - 1)})" if old else ""
    if priced:
        return f"{'rose' if new > old else 'fell'} {_from_to(old, new)} a month{share}"
    return f"{'grew' if new > old else 'shrank'} from {mean_tokens(old)} to {_tokens(new)}{share}"


def caveat(before: Sequence[Unread], after: Sequence[Unread], priced: bool, path: str = "") -> str:
    """What the figures leave out, and in which version. Nothing if both were read whole."""
    if not (before or after):
        return ""
    noun, of = "bill" if priced else "prompt", f" of {path}" if path else ""
    what = left_out(list(dict.fromkeys([*after, *before])))
    if before and after:
        said = f"The count leaves out {what} from the two versions{of}, so each {noun} is"
    elif after:
        said = f"The count leaves out {what} from the new version{of}, so today's {noun} is"
    else:
        said = f"The count leaves out {what} from the old version{of}, so the old {noun} was"
    return f"{said} at least that, and the real change may differ."


def rise_message(change: Change, most: float) -> str:
    """Why a change fails a check."""
    said = f"{headline(change)} The most that is allowed is +{most * 100:g}%."
    return said if change.after.bill else f"{said} No price is known, so tokens are compared."


def cause_name(cause: Cause, change: Change) -> str:
    """What happened, as a sentence with no full stop."""
    before, after = change.before, change.after
    match cause.kind:
        case "model":
            return _of_model(before, after)
        case "cache":
            return _of_cache(before, after, cause)
        case "reply":
            assert before.bill and after.bill
            if (old := before.bill.replies) != (new := after.bill.replies):
                return f"Each call asks for {count(new, 'reply', 'replies')}, where it was {old:,}"
            longer = "longer" if cause.output_tokens > 0 else "shorter"
            return f"A {longer} reply, of {after.bill.reply:,} tokens from {before.bill.reply:,}"
        case "small":
            said = "Small edits of a few tokens"
        case "rows":
            said = "Edits that only some of the prompts get"
        case _:
            said = _of_part(cause)
    if cause.other_tier:
        return f"{said}, which crosses the length at which the price changes"
    if cause.tokens * (cause.per_month or 0) < 0 and cause.cached_tokens:
        more = "more" if cause.cached_tokens > 0 else "fewer"
        return f"{said}, so {mean_tokens(abs(cause.cached_tokens))} {more} tokens are cached"
    return said


def _of_part(cause: Cause) -> str:
    size, name = _tokens(abs(cause.tokens)), cause.new or cause.old or ""
    noun, message = _NOUNS.get(cause.kind), _MESSAGE.fullmatch(name)
    if cause.parts > 1:
        if cause.new:
            return f"{cause.parts:,} new messages add {size}"
        return f"{cause.parts:,} messages are gone, with their {size}"
    if noun and not cause.old:
        return f"A new {noun}, “{excerpt(name, 60)}”, adds {size}"
    if noun:
        part = f"The {noun} “{excerpt(name, 60)}”"
    elif cause.kind == "overhead":
        part = "The chat template's own text"
    elif name == "System prompt" or (message and message.groups() == ("1", "system")):
        part = "The system prompt"
    else:
        part = "The text" if name == "Text" else excerpt(name, 60)
    if part in ("The system prompt", "The text") and not (cause.old and cause.new):
        # Its sections are parts of their own, and may well be there in both versions.
        where = " in the system prompt" if part != "The text" else ""
        return f"New text{where} adds {size}" if cause.new else f"Text of {size}{where} is gone"
    if not cause.old:
        return f"{part} is new, and adds {size}"
    if not cause.new:
        return f"{part} is gone, with its {size}"
    return f"{part} {'grew' if cause.tokens > 0 else 'shrank'} by {size}"


def _of_model(before: Version, after: Version) -> str:
    old, new = (_model(version) for version in (before, after))
    if old != new:
        return f"Another model, {new} in place of {old}"
    if not (before.bill and after.bill) or before.bill.price == after.bill.price:
        return f"Another tokenizer, that of {names.short(after.prompts.loaded.name)}"
    service = ", ".join(f"{key} {value}" for key, value in after.bill.price.service)
    return f"Another price for {new}, {f'with {service}' if service else 'the standard one'}"


def _model(version: Version) -> str:
    bill = version.bill
    return bill.price.model if bill else names.short(version.prompts.loaded.name)


def _of_cache(before: Version, after: Version, cause: Cause) -> str:
    assert before.bill and after.bill
    rule = after.bill.price.caching
    mark = rule.mark if rule else ""
    had, has = (_is_marked(bill, mark) for bill in (before.bill, after.bill))
    if had != has:
        if has:
            return f"The request now marks what to cache, with {mark}"
        return f"The request lost its {mark} mark, so nothing is cached"
    old, new = before.cache, after.cache
    # The prefix also changes with the length of its text, which is that text's own cause.
    dearer, slots = (cause.per_month or 0) > 0, after.prompts.template.names
    if dearer and new.slot and new.prefix < old.prefix:
        if new.slot not in before.prompts.template.names and not _is_renamed(before, after):
            return f"The new slot “{excerpt(new.slot)}” ends the cached prefix"
        return f"The slot “{excerpt(new.slot)}” moved up and ended the cached prefix"
    if not dearer and old.slot and new.prefix > old.prefix:
        if old.slot not in slots and not _is_renamed(before, after):
            return f"The slot “{excerpt(old.slot)}” is gone, so more is cached"
        return f"The slot “{excerpt(old.slot)}” moved down, so more is cached"
    if has:
        return f"The {mark} marks changed, so the cache saves {'less' if dearer else 'more'}"
    return f"The text that every call begins with is {'shorter' if dearer else 'longer'}"


def _is_renamed(before: Version, after: Version) -> bool:
    old, new = (set(version.prompts.template.names) for version in (before, after))
    return len(old - new) == len(new - old) == 1


def _is_marked(bill: Charge, field: str) -> bool:
    return any(mark.field == field for mark in next(iter(bill.calls)).marks)


def _remedies(change: Change) -> Iterator[str]:
    """How to win back a cache that was lost."""
    after = change.after
    lost = any(c.kind in ("cache", "model") and c.cached_tokens < 0 for c in change.causes)
    if not (lost and after.bill and after.bill.savings and (rule := after.bill.price.caching)):
        return
    saving = after.bill.savings[0]
    if saving.change != "batch":
        said = after.cache.advice if saving.change == "move" else money.marking(saving, rule)
        yield f"{said} {money.worth(after.bill, saving)}"


def _notes(change: Change, stood_in: Sequence[str], reference: str) -> Iterator[str]:
    before, after = change.before, change.after
    if before.cached_tokens or after.cached_tokens:
        yield (
            "The cached prefix is the text that every call begins with. A seller that has read it "
            "lately charges less for it, but only up to the first thing that differs."
        )
    said = f"Before is {reference}. " if reference else ""
    said += f"Tokens are counted with {names.short(after.prompts.loaded.name)}"
    if before.prompts.loaded is not after.prompts.loaded:
        said += f", and those before with {names.short(before.prompts.loaded.name)}"
    rows = len(after.lengths)
    yield f"{said}, as the mean of {rows:,} prompts." if rows > 1 else f"{said}."
    if stood_in:
        yield f"No values were given for {listed(stood_in)}, so a stand-in fills the old version."
    if not (before.bill and after.bill):
        yield (
            "No price is known for both versions, so only tokens are compared. Give your own "
            "prices, or name a model to take them from."
        )
        if after.cache.slot and after.cache.prefix < before.cache.prefix:
            yield (
                f"The slot “{excerpt(after.cache.slot)}” now ends what a server can cache after "
                f"{count(after.cache.prefix, 'token')}. It was {before.cache.prefix:,}."
            )
        return
    said = f"Both bills are for {count(after.bill.usage.calls, 'call')} a month."
    yield f"{said} {prices.source() if after.bill.price.seller != OWN else 'The prices are yours.'}"
    yield from dict.fromkeys(money.borrowed(b) for b in (before.bill, after.bill) if b.borrowed)


_FORMATS = dict.fromkeys(("tokens a call", "cached tokens", "tokens in a reply"), "localized")


def _side(label: str, version: Version) -> dict[str, Any]:
    bill = version.bill
    row = {"version": label, "model": _model(version), "tokens a call": _rounded(version.tokens)}
    if version.prompts.unread:
        row["version"] = f"{label}, as far as counted"
    if not bill:
        return row | {"can be cached": version.cache.prefix}
    return row | {
        "cached tokens": _rounded(bill.cached_tokens),
        "tokens in a reply": bill.reply,
        "cost a month": f"{'at least ' * bill.at_least}{dollars(bill.per_month)}",
    }


def _cause_rows(change: Change) -> list[dict[str, Any]]:
    old, new = change.amounts
    rows = [(cause_name(c, change), c.tokens, _amount(c)) for c in change.causes]
    rows.append(("The whole change", change.after.tokens - change.before.tokens, new - old))
    return [
        {"cause": name, "tokens a call": _sign(tokens) + mean_tokens(abs(tokens))}
        | ({"a month": signed(amount, True)} if change.after.bill else {})
        for name, tokens, amount in rows
    ]


def _picture(change: Change, name: str) -> Picture:
    """A bar for each cause: to the right if it costs more, and to the left if less."""
    bars = [(cause_name(cause, change), _amount(cause)) for cause in change.causes]
    if len(rest := bars[_DRAWN:]) > 1:
        bars[_DRAWN:] = [(f"{len(rest):,} smaller causes", sum(amount for _, amount in rest))]
    if several := len(bars) > 1:
        bars.append(("The whole change", change.amounts[1] - change.amounts[0]))
    low, high = (edge(0, *(amount for _, amount in bars)) for edge in (min, max))
    span, rows = high - low or 1, []
    for number, (label, amount) in enumerate(bars, 1):
        place = f"left:{(min(amount, 0) - low) / span:.2%};width:{abs(amount) / span:.2%}"
        whole = ' class="whole"' if several and number == len(bars) else ""
        rows.append(
            f'<bdi{whole}>{text(label)}</bdi><span><i class="{"up" if amount > 0 else "down"}" '
            f'style="{place}"></i></span><b>{signed(amount, bool(change.after.bill))}</b>'
        )
    html = f'<div class="causes" style="--zero:{-low / span:.2%}">{"".join(rows)}</div>'
    return Picture(name, html, _CSS)


def differences(diff: TokenDiff, most: int = 20) -> list[Block]:
    """The first places where the first prompt's tokens differ."""
    changed = [stretch for stretch in diff.stretches if not stretch.same]
    blocks: list[Block] = []
    for stretch in changed[:most]:
        old, new = (excerpt(s.line, 200) or "nothing" for s in (stretch.reference, stretch.variant))
        blocks.append(Sentence(f"Now {new}, where it had {old}"))
    return [*blocks, Note(f"… and {len(changed) - most:,} more.")] if changed[most:] else blocks


def change_payload(change: Change) -> dict[str, Any]:
    """The JSON of a change. Every key is a promise."""

    def side(version: Version) -> dict[str, Any]:
        bill = version.bill
        return {
            "model": bill and private.label(bill.price.model),
            "tokens": version.tokens,
            "cached_tokens": version.cached_tokens,
            "output_tokens": bill and bill.reply,
            "per_month": version.per_month,
            "at_least": bool(version.prompts.unread),
            "unread": unread_payload(version.prompts.unread),
        }

    return {
        "headline": headline(change),
        "before": side(change.before),
        "after": side(change.after),
        "rise": change.rise,
        "causes": [
            {
                "name": cause_name(cause, change),
                "kind": cause.kind,
                "tokens": cause.tokens,
                "cached_tokens": cause.cached_tokens,
                "output_tokens": cause.output_tokens,
                "per_month": cause.per_month,
            }
            for cause in change.causes
        ],
    }


def _amount(cause: Cause) -> float:
    return cause.tokens if cause.per_month is None else cause.per_month


def is_level(old: float, new: float) -> bool:
    """Whether two amounts differ only by the rounding of floats."""
    return abs(new - old) <= 1e-9 * max(old, 1)


def _from_to(old: float, new: float) -> str:
    """Two amounts that round alike would say nothing."""
    if dollars(old) == dollars(new):
        return f"by {dollars(abs(new - old))}, to {dollars(new)}"
    return f"from {dollars(old)} to {dollars(new)}"


def signed(amount: float, priced: bool) -> str:
    """A difference in dollars or in tokens, with its sign."""
    return _sign(amount) + (dollars if priced else _tokens)(round(abs(amount), 9))


def _sign(amount: float) -> str:
    return "" if abs(amount) < 1e-9 else "+" if amount > 0 else "−"


def _share(rise: float) -> str:
    return f"{rise:,.0%}" if rise >= 1 else percent(abs(rise)).replace("<", "under ")


def _rounded(tokens: float) -> float:
    """A mean keeps one decimal, if it has one."""
    return round(tokens) if round(tokens, 1) % 1 == 0 else round(tokens, 1)


def mean_tokens(tokens: float) -> str:
    """A number of tokens, which may be a mean."""
    return f"{_rounded(tokens):,}"


def _tokens(tokens: float) -> str:
    return f"{mean_tokens(tokens)} token{'s' * (mean_tokens(tokens) != '1')}"
