"""A replayed conversation in words and a chart: what its calls sent, and what they cost."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from tokviz.base import names, private
from tokviz.base.phrases import count, percent
from tokviz.prompts import prices
from tokviz.prompts.bill import OWN
from tokviz.prompts.filled import Prompts
from tokviz.prompts.prices import dollars
from tokviz.prompts.replay import Burden, Replay, Rewrite, Turn, replies_in
from tokviz.prompts.request import left_out
from tokviz.render import colours
from tokviz.render.bills import money
from tokviz.render.charts import Figure, figure
from tokviz.render.report import Block, Chart, Details, Note, Report, Sentence, Table
from tokviz.text.visible import excerpt

TITLE = "The conversation, call by call"
METHOD = """
**A replay** makes one call for each of the assistant's turns. Each is rendered by the chat template
with all the messages before that turn, and is billed at the prices for its own length. What a call
shares with the one before is the run of tokens that both begin with, and the seller's rule says how
much of that is cached. The first call finds nothing in the cache, and no later one comes too late.
"""

_LISTED = 8  # of the costliest messages
_MANY = 1_000  # conversations


def replay_report(replay: Replay, name: str = "replay") -> Report:
    """The total, the chart, what to do about it, and each call."""
    said = "Input tokens of each call, with the part that repeats the call before shaded"
    blocks: list[Block] = [Chart(name, partial(calls_chart, replay), said)]
    sentences = [_of_cache(replay), _of_rewrites(replay), _costliest(replay), _of_window(replay)]
    blocks += [Sentence(sentence) for sentence in sentences if sentence]
    if replay.bill:
        blocks.append(Table(f"{name}-totals", _total_rows(replay), _FORMATS))
    burdens = [_burden_row(replay, one) for one in replay.burdens[:_LISTED]]
    blocks.append(Table(f"{name}-costliest", burdens, _FORMATS))
    calls = [_call_row(replay, number, call) for number, call in enumerate(replay.calls, 1)]
    blocks.append(Details("Every call", [Table(f"{name}-calls", calls, _FORMATS, 20)], True))
    return Report(headline(replay), [*blocks, *map(Note, _notes(replay))], TITLE)


def headline(replay: Replay) -> str:
    """What the conversation really sent, and what would be paid for it."""
    least = "at least " if replay.prompts.unread else ""
    calls, sent = count(len(replay.calls), "call"), count(replay.input_tokens, "token")
    said = f"This conversation took {calls} and sent {least}{sent}"
    said += ", since each call sends the history again." if replay.calls[1:] else "."
    if replay.bill and replay.cost is not None and replay.cost_with_cache is not None:
        paid, uncached = dollars(replay.cost_with_cache), dollars(replay.cost)
        said += f" With {replay.bill.price.model} it costs {least or 'about '}{paid}"
        said += "." if paid == uncached else f", or {uncached} with no cache."
    if replay.full_at:
        said += f" Call {replay.full_at:,} is over the window."
    if least:
        said += f" That leaves out {left_out(replay.prompts.unread)}."
    return said


def hint(prompts: Prompts) -> str | None:
    """For messages that look like a transcript: that they are billed as one call."""
    request = prompts.chat and prompts.chat.request
    if not request or len(replies_in(request)) < 2:
        return None
    if prompts.template.names and request.messages[-1]["role"] == "user":
        return None  # examples, before a question that changes from call to call
    return (
        f"This is billed as one call. If it is a conversation's log, it took "
        f"{count(len(replies_in(request)), 'call')}, each of which sent the history again."
    )


def calls_chart(replay: Replay) -> Figure:
    """A bar for each call. What it need not pay for in full is at the bottom, and shaded."""
    chart = figure("Call", "Input tokens", 320, barmode="stack", showlegend=True, bargap=0.1)
    calls, numbers = replay.calls, list(range(1, len(replay.calls) + 1))
    cached = [round(call.cost.cached_tokens) if call.cost else 0 for call in calls]
    shared = [max(call.shared_tokens - read, 0) for call, read in zip(calls, cached, strict=True)]
    lost = [call.rewrite.tokens if call.rewrite else 0 for call in calls]
    new = [
        c.input_tokens - sum(parts) for c, *parts in zip(calls, cached, shared, lost, strict=True)
    ]
    again = "Sent before, but not cached" if replay.bill else "Sent before: can be cached"
    layers = [
        ("Read from the cache", cached, colours.series(2), "/"),
        (again, shared, colours.series(1 if replay.bill else 2), "." if replay.bill else "/"),
        ("Read again after a rewrite", lost, colours.ALERT, "x"),
        ("New", new, colours.series(0), ""),
    ]
    for label, tokens, colour, pattern in layers:
        if any(tokens):
            marker = {"color": colour, "pattern": {"shape": pattern, "solidity": 0.2}}
            hover = "Call %{x}: %{y:,} tokens"
            chart.add_bar(x=numbers, y=tokens, name=label, marker=marker, hovertemplate=hover)
    if replay.window and replay.window < 2 * max(call.input_tokens for call in calls):
        line = {"color": colours.ALERT, "dash": "dash"}
        chart.add_hline(
            replay.window, line=line, annotation_text="window", annotation_position="top left"
        )
    chart.update_layout(legend_traceorder="normal")
    return chart.update_xaxes(dtick=1 if len(calls) <= 12 else None)


def _of_cache(replay: Replay) -> str:
    """What the cache saves, or would."""
    shared = sum(call.shared_tokens for call in replay.calls)
    if not shared:
        return ""
    said = f"{percent(shared / replay.input_tokens)} of what was sent repeats the call before"
    paid, uncached = replay.cost_with_cache, replay.cost
    if not replay.bill or paid is None or uncached is None:
        return f"{said}, and a server with a cache need not read that again."
    rule = replay.bill.price.caching
    if rule and replay.if_marked is not None and replay.if_marked < paid * 0.99:
        return (
            f'{said}. Put "{rule.mark}": {rule.mark_value} on the last block of each call, and '
            f"the conversation costs {dollars(replay.if_marked)} in place of {dollars(paid)}."
        )
    if paid >= uncached:
        return f"{said}, but the cache saves nothing. {money.cache_rule(replay.bill.price)}"
    return f"{said}, and the cache saves {dollars(uncached - paid)} ({1 - paid / uncached:.0%})."


def _of_rewrites(replay: Replay) -> str:
    """Where the chat template changes what it sent before, and what that costs."""
    found = [(n, call.rewrite) for n, call in enumerate(replay.calls, 1) if call.rewrite]
    if not found:
        return "Each call only adds to the one before." if replay.calls[1:] else ""
    number, worst = max(found, key=lambda one: one[1].tokens)
    later = len(replay.calls) - 1
    which = f"{len(found):,} of the {later:,} calls after the first"
    which = "every call after the first" if len(found) == later else which
    tokens = count(sum(one.tokens for _, one in found), "token")
    said = (
        f"The chat template rewrites what it sent before in {which}, so the cache misses {tokens}"
    )
    if replay.bill:
        added = sum(one.cost or 0 for _, one in found)
        said += f", which costs {dollars(added)}" if added > 0 else ", at no extra cost here"
    return (
        f"{said}. Call {number:,} differs {_where(worst)}: it has “{excerpt(worst.now)}” where "
        f"the call before had “{excerpt(worst.was)}”."
    )


def _where(rewrite: Rewrite) -> str:
    if rewrite.message is None:
        return "where the last reply begins"
    return f"from message {rewrite.message + 1:,} on"


def _costliest(replay: Replay) -> str:
    if not replay.burdens:
        return ""
    first = replay.burdens[0]
    name = burden_name(first)
    said = f"What costs most is {name[0].lower()}{name[1:]}: {count(first.tokens, 'token')}"
    said += f", sent in {count(first.calls, 'call')}" if first.calls else ", which the model wrote"
    if first.cost and replay.cost_with_cache:
        share = percent(first.cost / replay.cost_with_cache)
        return f"{said}, for {dollars(first.cost)} ({share} of the bill)."
    return f"{said} ({percent(first.sent_tokens / replay.input_tokens)} of all that was sent)."


def burden_name(burden: Burden) -> str:
    """A message, as people would point to it."""
    if burden.message is None:
        return "The tools' definitions"
    number = f"message {burden.message + 1:,}"
    if burden.tool:
        return f"The result of “{excerpt(burden.tool)}” in {number}"
    known = {"system": "The system prompt", "user": "The user's turn", "assistant": "The reply"}
    return f"{known.get(burden.role, f'The {excerpt(burden.role, 20)} turn')} in {number}"


def _of_window(replay: Replay) -> str:
    if not replay.window:
        return "The model's window is not known. Set it to see at which call it is full."
    window = f"The window of {count(replay.window, 'token')}"
    if replay.full_at:
        sent = replay.calls[replay.full_at - 1].input_tokens
        return (
            f"{window} is full at call {replay.full_at:,}, which sends {sent:,}. A server would "
            "refuse or cut such a call; the totals count it whole."
        )
    most = max(call.input_tokens for call in replay.calls)
    said = f"{window} is never full: the longest call takes {percent(most / replay.window)} of it."
    if replay.full_by:
        said += f" At this pace, it would be full at about call {replay.full_by:,}."
    return said


def _notes(replay: Replay) -> Iterator[str]:
    prompts, bill = replay.prompts, replay.bill
    if replay.unsent:
        messages = count(replay.unsent, "message")
        yield f"Left out: the {messages} after the last reply, which no call has answered yet."
    if prompts.rows[1:]:
        yield "The conversation is filled with the first row of values."
    if not bill:
        yield (
            f"No price is known for {names.short(prompts.loaded.name)}. Give your own prices, or "
            "name a model to take them from."
        )
        return
    if bill.borrowed:
        yield money.borrowed(bill)
    yield "Replies are counted as the log has them. Reasoning that it lacks is billed on top."
    if bill.price.seller != OWN:
        yield prices.source()


_FORMATS = dict.fromkeys(
    ("input tokens", "output tokens", "cached tokens", "repeated", "tokens", "tokens sent"),
    "localized",
)


def _total_rows(replay: Replay) -> list[dict[str, Any]]:
    cached = round(sum(call.cost.cached_tokens for call in replay.calls if call.cost))
    totals = [("With the cache", cached, replay.cost_with_cache), ("Without it", 0, replay.cost)]
    return [
        {
            "total": label,
            "input tokens": replay.input_tokens,
            "cached tokens": read,
            "output tokens": replay.output_tokens,
            "this conversation": dollars(cost or 0),
            f"{_MANY:,} like it": dollars((cost or 0) * _MANY),
        }
        for label, read, cost in totals
    ]


def _burden_row(replay: Replay, one: Burden) -> dict[str, Any]:
    cost = {"cost": dollars(one.cost or 0)} if replay.bill else {}
    sent = {"tokens": one.tokens, "calls": one.calls, "tokens sent": one.sent_tokens}
    return {"what costs most": burden_name(one), **cost, **sent}


def _call_row(replay: Replay, number: int, call: Turn) -> dict[str, Any]:
    row: dict[str, Any] = {"call": number, "writes message": call.message + 1}
    row |= {"input tokens": call.input_tokens, "repeated": call.shared_tokens}
    if call.cost:
        row["cached tokens"] = round(call.cost.cached_tokens)
    row["output tokens"] = call.output_tokens
    if call.cost:
        row["cost"] = dollars(call.cost.paid)
    if any(one.rewrite for one in replay.calls):
        row["rewritten"] = _where(call.rewrite) if call.rewrite else ""
    return row


def replay_payload(replay: Replay) -> dict[str, Any]:
    """The JSON of a replay. Every key is a promise. Calls and messages count from 1."""
    return {
        "headline": headline(replay),
        "model": replay.bill and private.label(replay.bill.price.model),
        "calls": [
            {
                "message": call.message + 1,
                "input_tokens": call.input_tokens,
                "shared_tokens": call.shared_tokens,
                "cached_tokens": call.cost.cached_tokens if call.cost else 0,
                "output_tokens": call.output_tokens,
                "cost": call.cost and call.cost.uncached,
                "cost_with_cache": call.cost and call.cost.paid,
                "rewrite": call.rewrite and _rewrite(call.rewrite),
            }
            for call in replay.calls
        ],
        "input_tokens": replay.input_tokens,
        "output_tokens": replay.output_tokens,
        "cost": replay.cost,
        "cost_with_cache": replay.cost_with_cache,
        "at_least": bool(replay.prompts.unread),
        "window": replay.window,
        "full_at": replay.full_at,
        "costliest": [
            {
                "name": burden_name(one),
                "message": None if one.message is None else one.message + 1,
                "tokens": one.tokens,
                "calls": one.calls,
                "sent_tokens": one.sent_tokens,
                "cost_with_cache": one.cost,
            }
            for one in replay.burdens[:_LISTED]
        ],
    }


def _rewrite(rewrite: Rewrite) -> dict[str, Any]:
    return {
        "message": None if rewrite.message is None else rewrite.message + 1,
        "was": rewrite.was,
        "now": rewrite.now,
        "tokens": rewrite.tokens,
        "cost": rewrite.cost,
    }
