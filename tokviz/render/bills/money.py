"""Money in words: the same figure, prices and assumptions wherever a bill is shown."""

from collections.abc import Iterator

from tokviz.base import familiar, names
from tokviz.base.phrases import count, listed
from tokviz.prompts.bill import OWN, Charge, Saving
from tokviz.prompts.prices import Price, dollars
from tokviz.prompts.sellers import BREAKPOINT, Caching

_MONTH = 30 * 24 * 60  # minutes


def monthly(bill: Charge) -> str:
    """The figure that would be paid, such as "about $736" or "at least $8.00"."""
    return f"{'at least' if bill.at_least else 'about'} {dollars(bill.per_month)}"


def bill_sentence(bill: Charge) -> str:
    """What a month costs, and whether that rests on the model's own count of tokens."""
    calls, price = bill.usage.calls, bill.price
    said = f"{count(calls, 'call')} a month to {price.model} {'costs' if calls == 1 else 'cost'} "
    said += monthly(bill) + (" at your prices" if price.seller == OWN else "")
    return f"{said}, on another tokenizer's count." if bill.borrowed else f"{said}."


def borrowed(bill: Charge) -> str:
    """Why a price on another tokenizer's count is only an estimate."""
    model, short = bill.price.model, names.short(bill.tokenizer)
    said = f"The price is that of {model}, but {short} counted the tokens."
    if familiar.unpublished(model.rpartition("/")[2].rpartition("anthropic.")[2]):
        return f"{said} Its own tokenizer is not published, so the real bill will differ."
    return f"{said} If their tokenizers differ, so will the bill."


def rates(bill: Charge) -> str:
    """Whose prices a bill uses, and what they are."""
    price = bill.price
    short = names.short(bill.tokenizer)
    whose = f"by {price.seller}" + f" as {price.model}" * (short != price.model)
    whose = "at your prices" if price.seller == OWN else whose
    whose += "".join(f", at the “{value}” price" for _, value in price.service)
    said = f"{short} is billed {whose}. A million tokens cost {_each(price)}."
    if price.fee:
        said += f" Each call also pays a fee of {dollars(price.fee)}."
    total = sum(bill.calls.values())
    for tier in price.tiers[1:]:
        if over := sum(times for call, times in bill.calls.items() if call.tokens > tier.over):
            share = f"{over:,} of {total:,} prompts {'is' if over == 1 else 'are'}"
            share = "Every prompt is" if over == total else share
            dearer = price.at(tier.over + 1)
            said += f" {share} over {tier.over:,} tokens, and so at the price for long ones"
            said += "." if dearer.fresh == price.fresh else f": {_each(dearer)}."
    return said


def _each(price: Price) -> str:
    items = [f"{dollars(price.fresh)} as fresh input"]
    if price.cached is not None:
        items.append(f"{dollars(price.cached)} as cached input")
        if price.written:
            items.append(f"{dollars(price.written)} to write to the cache")
    return listed([*items, f"{dollars(price.output)} as output"])


def reply_sentence(bill: Charge) -> str:
    """How long a reply is taken to be."""
    each = bill.reply // bill.replies
    said = f"Each call gets {count(bill.replies, 'reply', 'replies')} of {count(each, 'token')}"
    if each < bill.usage.output_tokens:
        return f"{said}, the most that the request allows."
    return f"{said}. A model's hidden reasoning is billed as part of its reply."


def cache_rule(price: Price) -> str:
    """How this model's seller caches, or that it is not known."""
    rule, model = price.caching, price.model
    if price.cached is None:
        return f"Cached input costs no less with {model}, so no saving is counted."
    if rule is None:
        return (
            f"{price.seller} lists a lower price for cached input to {model}, but its rule for "
            "what is cached is not known, so no saving is counted."
        )
    if not rule.maker:
        return "Your price for cached input is used for all that every call begins with."
    said = f"{model} caches no prefix shorter than {rule.minimum:,} tokens"
    if not rule.minimum_is_known:
        said = (
            f"The shortest prefix that {model} caches is not known, so no saving is counted below "
            f"{rule.minimum:,} tokens, the highest of {rule.maker}'s minimums"
        )
    said += f", and then in steps of {rule.step:,}." if rule.step > 1 else "."
    if rule.mark:
        unless = ", or else at the last message" if rule.mark == BREAKPOINT else ""
        said += f" It caches only up to a {rule.mark} mark{unless}, and charges for writing it."
    if not rule.promised:
        said += f" {rule.maker} does not guarantee that a call finds the cache."
    return said


def warm_cache(bill: Charge) -> str:
    """What the bill assumes of the cache, and what it is if that fails. Empty with no caching."""
    rule = bill.price.caching
    if not rule or not bill.cached_tokens:
        return ""
    cold = dollars(bill.with_calls(shared=0).per_month)
    if is_sparse(bill):
        return (
            f"Spread evenly, these calls come {_MONTH / bill.usage.calls:,.0f} minutes apart, and "
            f"the cache may last only {_minutes(bill, rule)}. Unless they come in bursts, none "
            f"finds it, and the bill is {cold}."
        )
    return f"Every call is taken to find the cache. If none did, the bill would be {cold}."


def is_sparse(bill: Charge) -> bool:
    """Whether calls that are spread over the month would come after the cache has lapsed."""
    rule = bill.price.caching
    return bool(rule and rule.minutes and _MONTH / bill.usage.calls > _minutes(bill, rule))


def _minutes(bill: Charge, rule: Caching) -> int:
    marks = next(iter(bill.calls)).marks
    is_longer = any(mark.for_an_hour and mark.field == rule.mark for mark in marks)
    return 60 if is_longer else rule.minutes or 0


def worth(bill: Charge, saving: Saving) -> str:
    """What a change saves, as a sentence to follow it."""
    saved = bill.saved_by(saving)
    said = (
        f"That saves up to {dollars(saved)} a month ({saved / bill.per_month:.0%}), and leaves "
        f"{dollars(bill.per_month - saved)}"
    )
    if saving.cost.cached_tokens and is_sparse(bill):
        return f"{said}, but only if these few calls come in bursts."
    return f"{said}."


def marking(saving: Saving, rule: Caching) -> str:
    """What to do to a request's marks."""
    return " ".join([*_new_mark(saving, rule), *_old_marks(saving, rule)])


def _new_mark(saving: Saving, rule: Caching) -> Iterator[str]:
    if saving.change != "mark":
        return
    mark, place = f'"{rule.mark}": {rule.mark_value}', saving.place
    cached = f"so that the first {count(saving.tokens, 'token')} are cached"
    if not place:
        text = (
            f"the text before the slot “{saving.slot}”"
            if saving.slot
            else "the text that never changes"
        )
        yield f"Send {text} as a block of its own with {mark}, {cached}."
    elif saving.slot:
        yield (
            f"Split “{place}” into two text blocks before the slot “{saving.slot}”, and add {mark} "
            f"to the first, {cached}."
        )
    elif place.endswith("]"):
        yield f"Add {mark} to “{place}”, {cached}."
    else:
        form = "a developer message with" if place == "instructions" else "a list of"
        yield f"Write “{place}” as {form} one text block, and add {mark} to it, {cached}."


def _old_marks(saving: Saving, rule: Caching) -> Iterator[str]:
    why = "every call pays to write text that no later call can read"
    places = [f"“{place}”" if place else "the request itself" for place in saving.unmark]
    if rule.mark == BREAKPOINT and "" in saving.unmark:
        places = [f"“{place}”" for place in saving.unmark if place]
        yield f'Set "prompt_cache_options": {{"mode": "explicit"}}. Without that, {why}.'
    if places:
        yield f"Take {rule.mark} off {listed(places)}: with it there, {why}."
