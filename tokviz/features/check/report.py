"""A check as a Report, for the page and the `template` command."""

from collections.abc import Iterator, Sequence
from functools import partial

from tokviz.base import names
from tokviz.base.findings import warnings_in
from tokviz.base.phrases import count
from tokviz.features.check import pictures
from tokviz.features.check.check import Check, merged
from tokviz.features.check.effects import Cost
from tokviz.prompts.answers import Spelled
from tokviz.prompts.bill import Charge, Usage
from tokviz.prompts.rewrites import data_in
from tokviz.prompts.templates.outlines import STAND_IN
from tokviz.prompts.values import listed
from tokviz.render.bills import report as bill
from tokviz.render.report import (
    Beside,
    Block,
    Chart,
    Details,
    Note,
    Report,
    Sentence,
    Table,
    Tokens,
)
from tokviz.render.tables import Rows
from tokviz.text.visible import visible

METHOD = """
The template is filled with each row of values and tokenized as the model would receive it, start
and end tokens included. A **warning** is text that does not reach the model as it looks; a
**note** is only worth knowing. Neither says that the model does worse.

**The bill** prices each prompt and an assumed reply at list prices, and caches as the seller does.
Each token of the first prompt belongs to one **part**. The **cacheable prefix** is the run of
tokens that every prompt starts with: a server that has read it lately can skip it, for less.

What a fix changes is the share of next-token probability that it moves, beside the share that moves
when only the value changes. Whether a difference harms accuracy is for Template search to show.
"""
_IN_HEADLINE = 2  # findings
_PRESSING_NOTES = ("short_prefix", "content_lost")  # they break nothing, but are no all-clear
_MOST_BOXES = 300  # tokens; a longer prompt opens on its bill
_LEAST_CHARTED = 10  # prompts; fewer have no spread worth drawing


def check_report(
    checks: Sequence[Check],
    bills: Sequence[Charge | None],
    usage: Usage,
    costs: Sequence[Cost] | None = None,
    stood_in: bool = False,
) -> Report:
    """All of a check. `checks` and `bills` have one item for each tokenizer."""
    prompts = [check.prompts for check in checks]
    template = prompts[0].template
    outcome = findings_report(checks, bills)
    blocks: list[Block] = [Note(note) for note in (template.how_read, *template.notes)]
    if stood_in and template.names:
        held = f"Each slot holds “{STAND_IN}”"
        if template.samples:
            held = f"The file's own sample fills {listed(list(template.samples))}"
        blocks.append(Note(f"{held}. Real values (--values) can find more problems."))
    parts = bill.parts_report(checks[0], bills[0])
    if is_long(checks):
        blocks += [parts, *outcome.blocks]
    else:
        blocks += [Tokens("prompt", pictures.prompt_view(prompts, 0)), *outcome.blocks, parts]
    blocks += [*chat_notes(checks), bill.cost_report(checks, bills, usage)]
    blocks.append(bill.cache_report(checks[0], bills[0]))
    if data := data_in(checks[0].prompts, checks[0].parts):
        blocks.append(bill.data_details(data))
    blocks += [Details("Every part", [bill.parts_table(checks)]), budget_report(checks)]
    if checks[0].answers:
        blocks.append(answers_report(checks))
    if costs is not None:
        blocks.append(effect_report(costs))
    return Report(outcome.headline, blocks, method=METHOD)


def is_long(checks: Sequence[Check]) -> bool:
    """Whether the prompt has too many tokens to take in as boxes."""
    return any(sum(part.tokens for part in check.parts) > _MOST_BOXES for check in checks)


def verdict(checks: Sequence[Check], bills: Sequence[Charge | None]) -> str:
    """The checks' headline, which is no all-clear beside an overflow."""
    said = too_long(checks, bills)
    if not said or any(check.warnings or check.prompts.unread for check in checks):
        said.append(headline(checks))
    return " ".join(said)


def too_long(checks: Sequence[Check], bills: Sequence[Charge | None]) -> list[str]:
    """Where room may run out although no finding says so, as when the reply does not fit."""
    return [
        said
        for check, charge in zip(checks, bills, strict=True)
        if all(finding.kind != "over_window" for finding in check.findings)
        for said in bill.too_long([check], [charge])
    ]


def headline(checks: Sequence[Check]) -> str:
    """What some checks come to: the two things with the most at stake, in words."""
    found = [next(iter(group.values())) for group in merged(checks)]
    pressing = [f for f in found if f.severity == "warning" or f.kind in _PRESSING_NOTES]
    said = list(dict.fromkeys(f.summary for f in pressing))[:_IN_HEADLINE]
    if more := sum(f.summary not in said for f in warnings_in(found)):
        said.append(f"{count(more, 'more problem')} {'is' if more == 1 else 'are'} below.")
    said += [check.doubt or "" for check in checks if check.prompts.unread][:1]
    if said:
        return " ".join(said)
    notes = f", and {count(len(found), 'note')}" if found else ""
    if doubts := [check.doubt for check in checks if check.doubt]:
        return f"No problem in what could be checked{notes}. {doubts[0]}"
    return f"No problem in {count(checks[0].rows, 'prompt')}{notes}."


def findings_report(checks: Sequence[Check], bills: Sequence[Charge | None]) -> Report:
    """The headline, a card for each finding, and all that was estimated or left uncounted."""
    blocks: list[Block] = [
        pictures.finding_card(f"finding-{number}", group, checks[0].rows, len(checks))
        for number, group in enumerate(merged(checks))
    ]
    blocks += [Note(f"{name}: {note}") for name, check in _named(checks) for note in check.notes]
    return Report(verdict(checks, bills), blocks)


def chat_notes(checks: Sequence[Check]) -> Iterator[Note]:
    """What each chat template adds, and what it leaves out."""
    for name, check in _named(checks):
        if check.chat:
            yield Note(f"{name}: {check.chat.summary}", "info")
            yield from (Note(f"{name}: {note}", "warning") for note in check.chat.notes)


def budget_report(checks: Sequence[Check]) -> Report:
    """Fixed tokens, the spread over values, the window and the cacheable prefix."""
    name, first = names.short(checks[0].tokenizer), checks[0].budget
    spread = f"{first.least:,} to {first.most:,}" if first.least < first.most else f"{first.most:,}"
    spread = f"at least {spread}" if checks[0].prompts.unread else spread
    said = f"With {name}, a prompt takes {spread} tokens. Of those, {first.fixed:,} never change."
    blocks: list[Block] = [Sentence(said)]
    if first.least < first.most and checks[0].rows >= _LEAST_CHARTED:
        blocks.append(
            Chart("lengths", partial(pictures.lengths, checks), "Prompts by their length")
        )
    return Report(blocks=[*blocks, Table("budget", _budget_rows(checks))])


def answers_report(checks: Sequence[Check]) -> Report:
    """Whether each answer word is one token after this prompt."""
    split = {a.answer: None for one in checks for a in one.answers if len(a.placed.ids) != 1}
    spaced = checks[0].answers[0].placed.text.startswith(" ")
    said = f"After this prompt an answer has {'a' if spaced else 'no'} leading space. "
    said += f"Not one token here: {', '.join(split)}." if split else "Each is one token."
    return Report(blocks=[Sentence(said), Table("answers", _answer_rows(checks))])


def effect_report(costs: Sequence[Cost]) -> Report:
    """What each finding does to a model's next token."""
    if not costs:
        return Report(blocks=[Sentence("With the model's own tokenizer, nothing has a fix.")])
    blocks: list[Block] = []
    rows = []
    for number, cost in enumerate(costs):
        means = Note(
            f"Shares are the mean of {count(cost.rows, 'prompt')}; the chart shows the first."
        )
        chart = Chart(f"cost-{number}", partial(pictures.next_tokens, cost), _moved(cost))
        words = Report(blocks=[Sentence(_moved(cost)), means], title=cost.title)
        blocks.append(Beside([words, chart]))
        row = {"moved by the fix": cost.moved, "moved by another value": cost.control}
        if cost.fixed.mass is not None:
            row |= {"chance of any answer": cost.written.mass, "once fixed": cost.fixed.mass}
        rows.append({"finding": cost.title, **row})
    formats = {"moved by the fix": "percent", "moved by another value": "percent"}
    formats |= {"chance of any answer": "percent", "once fixed": "percent"}
    return Report(blocks=[*blocks, Table("costs", rows, formats)])


def finding_rows(checks: Sequence[Check]) -> Rows:
    """Every finding of every tokenizer."""
    return [
        {
            "tokenizer": name,
            "kind": finding.kind,
            "severity": finding.severity,
            "place": finding.place,
            "prompts affected": finding.affected,
            "message": finding.message,
            "tokens": finding.before.line,
            "once fixed": finding.after.line if finding.after else "",
            "fix": finding.fix.description if finding.fix else None,
        }
        for name, check in _named(checks)
        for finding in check.findings
    ]


def _budget_rows(checks: Sequence[Check]) -> Rows:
    """A row for each tokenizer."""
    return [
        {
            "tokenizer": name,
            "fixed tokens": (budget := check.budget).fixed,
            "can be cached": budget.prefix,
            "shortest": budget.least,
            "median": budget.median,
            "95% fit in": budget.p95,
            "longest": budget.most,
            **({} if budget.window is None else {"over the window": budget.overflow}),
        }
        for name, check in _named(checks)
    ]


def _answer_rows(checks: Sequence[Check]) -> Rows:
    """A row for each answer under each tokenizer."""
    return [
        {
            "tokenizer": name,
            "answer": answer.answer,
            "one token here": len(answer.placed.ids) == 1,
            "here": answer.placed.line,
            "with a space": answer.spaced.line,
            "ids with": _ids(answer.spaced),
            "without": answer.bare.line,
            "ids without": _ids(answer.bare),
        }
        for name, check in _named(checks)
        for answer in check.answers
    ]


def _named(checks: Sequence[Check]) -> list[tuple[str, Check]]:
    return list(zip(names.short_names([r.tokenizer for r in checks]), checks, strict=True))


def _ids(spelled: Spelled) -> str:
    return " ".join(map(str, spelled.ids))


def _moved(cost: Cost) -> str:
    """The cost in a sentence or two."""
    old, new = (
        f"“{visible(side.top[0].label[:20], spaces=True)}” ({side.top[0].probability:.0%})"
        for side in (cost.written, cost.fixed)
    )
    said = (
        f"As written, the model continues with {old}; once fixed, with {new}. "
        f"The fix changes {cost.moved:.0%} of what it expects next"
    )
    said += "." if cost.control is None else f"; another value changes {cost.control:.0%}."
    if cost.written.mass is None or cost.fixed.mass is None:
        return said
    return (
        f"{said} The chance that it says one of your answers is "
        f"{100 * cost.written.mass:.2g}%, and {100 * cost.fixed.mass:.2g}% once fixed."
    )
