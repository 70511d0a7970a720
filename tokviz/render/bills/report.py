"""The bill as Reports: its picture, its cost, its cache and its JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from tokviz.base import names
from tokviz.base.phrases import count, listed
from tokviz.prompts import prices
from tokviz.prompts.bill import OWN, Charge, Saving, Usage
from tokviz.prompts.prices import dollars
from tokviz.prompts.rewrites import Data
from tokviz.render.bills import money, pictures
from tokviz.render.bills.pictures import Measured
from tokviz.render.report import Block, Code, Details, Note, Report, Sentence, Table
from tokviz.text.visible import excerpt
from tokviz.tokens.model_limit import stated_limit

_CHANGES = {
    "mark": "Marking what to cache",
    "unmark": "No longer writing the cache",
    "move": "Putting the text that never changes first",
    "batch": "Sending the calls in batches",
}


def parts_report(check: Measured, bill: Charge | None) -> Report:
    """What a call costs, and where its tokens go."""
    total = sum(part.tokens for part in check.parts)
    about = "at least " if check.prompts.unread else "about " if check.estimate else ""
    which = "The first prompt" if check.budget.least < check.budget.most else "The prompt"
    said = f"{which} takes {about}{count(total, 'token')} with {names.short(check.tokenizer)}."
    if total and len(check.parts) > 1:
        most = max(part.tokens for part in check.parts)
        top = [f"“{excerpt(part.name, 60)}”" for part in check.parts if part.tokens == most]
        if len(top) == 1:
            said += f" Its costliest part is {top[0]} ({most / total:.0%})."
        elif len(top) == len(check.parts):
            said += f" Its {len(top):,} parts cost the same."
        else:
            said += f" Its costliest parts are {listed(top)} ({most / total:.0%} each)."
    blocks: list[Block] = [Sentence(said), pictures.parts_picture(check)]
    if bill is None:
        return Report("", blocks)
    return Report(headline(bill), [*blocks, *map(Note, _doubts(check, bill))])


def headline(bill: Charge) -> str:
    """The figure that would be paid, and the largest saving that the request misses."""
    said = money.bill_sentence(bill)
    if bill.savings and (best := bill.savings[0]).change != "batch":
        said += f" {_CHANGES[best.change]} would save up to {dollars(bill.saved_by(best))} of that."
    return said


def _doubts(check: Measured, bill: Charge) -> Iterator[str]:
    """What the headline's figure rests on, where its reader would not expect it."""
    if bill.at_least:
        yield "Part of the request could not be counted, and is billed on top."
    if bill.borrowed:
        yield money.borrowed(bill)
    named = check.prompts.template.model
    if named and not bill.usage.price_as and bill.price.seller != OWN:
        asked = prices.price_of(named)
        if not asked or asked.model != bill.price.model:
            remedy = "Take the prices from that model" if asked else "Give your own prices"
            yield (
                f"The request names {excerpt(named)}, but this is the price of {bill.price.model}. "
                f"{remedy} to see its bill."
            )
    if bill.cached_tokens and not check.prompts.template.names:
        yield (
            "The prompt has no slots, so every call is taken to be the same. With no cache, the "
            f"bill is {dollars(bill.cost.uncached * bill.usage.calls)}."
        )
    if bill.cached_tokens and money.is_sparse(bill):
        yield money.warm_cache(bill)


def cost_report(
    checks: Sequence[Measured], bills: Sequence[Charge | None], usage: Usage, chosen: int = 0
) -> Report:
    """Each model's bill, and what would lower the `chosen` one. There is one for each check."""
    shorts = names.short_names([check.tokenizer for check in checks])
    known = [(name, bill) for name, bill in zip(shorts, bills, strict=True) if bill]
    blocks: list[Block] = []
    if known:
        costs = [(_label(name, bill, len(known)), bill.cost) for name, bill in known]
        advice: list[Block] = []
        if bill := bills[chosen]:
            whose = f" ({shorts[chosen]})" if known[1:] else ""
            costs += [(_CHANGES[one.change] + whose, one.cost) for one in bill.savings]
            advice += [Sentence(_advice(checks[chosen], bill, one)) for one in bill.savings]
            if bill.savings[1:]:
                advice.append(Note("Each saving is measured against today's bill, on its own."))
        blocks += [pictures.money_picture(costs, usage.calls), *advice]
        blocks += [Table("bill", _rows(known)), *map(Note, _terms([bill for _, bill in known]))]
    if unknown := [name for name, bill in zip(shorts, bills, strict=True) if not bill]:
        remedy = "Give your own prices, or name a model to take them from."
        blocks.append(Note(f"No price is known for {', '.join(unknown)}. {remedy}"))
    return Report(blocks=blocks, title="The bill for a month" if known else "")


def _label(name: str, bill: Charge, bills: int) -> str:
    if bills == 1:
        return "As it is now"
    return name if name == bill.price.model else f"{name}, priced as {bill.price.model}"


def _advice(check: Measured, bill: Charge, saving: Saving) -> str:
    """What to change, and what it is worth."""
    rule = bill.price.caching
    if saving.change == "batch" or rule is None:
        said = f"If the replies can wait for hours, use {bill.price.seller}'s API for batches."
    elif saving.change == "move":
        said = f"{check.cache.advice}{_then_mark(bill)}"
    else:
        said = money.marking(saving, rule)
    return f"{said} {money.worth(bill, saving)}"


def _then_mark(bill: Charge) -> str:
    rule = bill.price.caching
    if not rule or not rule.mark:
        return ""
    return f' Put "{rule.mark}": {rule.mark_value} at the end of that text, and no mark after it.'


def _terms(bills: Sequence[Charge]) -> Iterator[str]:
    """All that the figures rest on, each thing once."""
    yield from (money.rates(bill) for bill in bills)
    yield money.reply_sentence(bills[0])
    yield from dict.fromkeys(money.cache_rule(bill.price) for bill in bills)
    if len(bills) == 1 and (assumed := money.warm_cache(bills[0])):
        yield assumed
    elif any(bill.cached_tokens for bill in bills):
        yield "Every call is taken to find the cache."
    sources = [prices.source()] if any(bill.price.seller != OWN for bill in bills) else []
    for rule in dict.fromkeys(bill.price.caching for bill in bills):
        if rule and rule.source:
            sources.append(f"{rule.maker}'s rule was read on {rule.checked} at {rule.source}.")
    if sources:
        yield " ".join(sources)


def _rows(bills: Sequence[tuple[str, Charge]]) -> list[dict[str, Any]]:
    """A month's dollars for each item. An item that nobody pays for has no column."""
    items = [one for one in pictures.ITEMS if any(getattr(bill.cost, one) for _, bill in bills)]
    return [
        {
            "tokenizer": name,
            "priced as": bill.price.model,
            "per month": "at least " * bill.at_least + dollars(bill.per_month),
            "per call": dollars(bill.per_call),
            **{
                pictures.ITEMS[item].lower(): dollars(getattr(bill.cost, item) * bill.usage.calls)
                for item in items
            },
            "with no cache": dollars(bill.cost.uncached * bill.usage.calls),
            "window": f"{bill.price.window:,}" if bill.price.window else "",
        }
        for name, bill in bills
    ]


def too_long(checks: Sequence[Measured], bills: Sequence[Charge | None]) -> Iterator[str]:
    """A sentence for each prompt that its model has no room for, if no window was set."""
    for check, bill in zip(checks, bills, strict=True):
        if bill and bill.price.window:
            window, room = bill.price.window, f"and {bill.price.model} has room for"
            if check.budget.most > (bill.price.input_limit or window):
                window = bill.price.input_limit or window
        else:
            window, room = stated_limit(check.prompts.loaded) or 0, "whose settings allow"
        chat = check.prompts.chat
        most, reply = check.budget.most, chat.request.reply_limit if chat else 0
        if window and not check.budget.window and most + reply > window:
            yield (
                f"The longest prompt takes {most:,} tokens with {names.short(check.tokenizer)}, "
                f"{room} {window:,}."
            ) + (f" The request asks for up to {reply:,} more." if most <= window else "")


def cache_report(check: Measured, bill: Charge | None) -> Report:
    """The cacheable prefix on the prompt, and what moving a slot would save."""
    cache = check.cache
    if cache.slot is not None:
        said = (
            f"A server can reuse the first {count(cache.prefix, 'token')}. The slot "
            f"“{cache.slot}” ends that, because everything after a change is read afresh."
        )
    elif not check.prompts.template.names:
        said = (
            "The prompt has no slots, so all of it counts as cacheable. "
            "Write a {slot} wherever the text changes from call to call."
        )
    else:
        said = f"A server can reuse the first {count(cache.prefix, 'token')}."
    blocks: list[Block] = [Sentence(said), pictures.prefix_picture(check)]
    if cache.advice and not saving(check, bill):  # or the bill has said it, with its worth
        blocks.append(Sentence(cache.advice))
    if bill and bill.price.cached is not None and bill.price.caching:
        blocks.append(Sentence(_billed_as_cached(bill, cache.prefix)))
    return Report(blocks=blocks, title="What can be cached")


def _billed_as_cached(bill: Charge, prefix: int) -> str:
    """How much of the prefix the seller's rule lets through, and why if that is none."""
    rule, model = bill.price.caching, bill.price.model
    if bill.cached_tokens or rule is None:
        return f"With {model}, {round(bill.cached_tokens):,} of them are billed as cached."
    marks = [mark for mark in next(iter(bill.calls)).marks if mark.field == rule.mark]
    if prefix < max(rule.minimum, 1):
        why = f"that takes a prefix of {count(max(rule.minimum, 1), 'token')}"
        why += "" if rule.minimum_is_known else ", as far as is known"
    elif not marks:
        why = f"the request has no {rule.mark} mark"
    elif bill.cost.written_tokens:
        why = "the cache is written after text that changes, so no later call can read it"
    else:
        why = f"the {rule.mark} mark has fewer than {rule.minimum:,} tokens before it"
    return f"With {model}, none of them is billed as cached: {why}."


def saving(check: Measured, bill: Charge | None) -> str:
    """What moving the early slots would save in money, or nothing if it would save none."""
    moves = [one for one in bill.savings if one.change == "move"] if bill else []
    if bill is None or not moves or not check.cache.advice:
        return ""
    saved = dollars(bill.saved_by(moves[0]))
    return f"With {bill.price.model}, that saves up to {saved} a month.{_then_mark(bill)}"


def data_details(data: Sequence[Data]) -> Details:
    """Each piece of JSON beside its rewrites."""
    rows: list[dict[str, Any]] = []
    texts: list[Block] = []
    for one in data:
        counts = {rewrite.notation: rewrite.tokens for rewrite in one.rewrites}
        rows.append({"data": one.name, "tokens now": one.tokens, **dict(sorted(counts.items()))})
        for rewrite in one.rewrites:
            texts += [Note(f"{one.name} as {rewrite.notation}:"), Code(rewrite.text)]
    said = (
        "Each is counted on its own. CSV does not say which cells are numbers, and a model may "
        "read one notation better than another, so test a rewrite before you ship it."
    )
    if any(one.tools for one in data):
        said += " Tools can be rewritten only as text in your prompt, not in a request's tools."
    saved = sum(max(one.tokens - one.rewrites[0].tokens, 0) for one in data if not one.tools)
    label = "The JSON beside compact JSON, YAML and CSV"
    if saved:
        label += f": up to {count(saved, 'token')} fewer"
    blocks: list[Block] = [
        Table("rewrites", rows),
        Note(said),
        Details("The rewrites, to copy", texts),
    ]
    return Details(label, blocks, printed=True)


def parts_table(checks: Sequence[Measured]) -> Table:
    """Every part's tokens under each tokenizer."""
    rows: dict[str, dict[str, Any]] = {}
    for heading, check in zip(
        names.short_names([c.tokenizer for c in checks]), checks, strict=True
    ):
        for part in check.parts:
            row = rows.setdefault(part.name, {"part": part.name, "kind": part.kind})
            row[f"{heading} tokens"] = row.get(f"{heading} tokens", 0) + part.tokens
    return Table("tokens-by-part", list(rows.values()))
