"""Two versions of a prompt: what each costs, and the causes that add up to the difference.

The old bill is turned into the new one a step at a time, and each step is priced as a whole bill
is. A cause is what its step adds, so nothing is left over. The model comes first, which prices
every edit at today's rates; then each part's length, the cache, and the reply.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel

from tokviz.prompts.bill import Call, Charge, Mark, Usage
from tokviz.prompts.caching import Cache, cache_of
from tokviz.prompts.calls import bill_for
from tokviz.prompts.filled import Prompts, can_read, fill
from tokviz.prompts.parts import Part, parts_of
from tokviz.prompts.prices import price_of
from tokviz.prompts.templates.outlines import Row, stand_ins
from tokviz.prompts.templates.template import Template

_SMALL = 4  # tokens; a part may change by so many when a slot or its neighbour moves
_ALIKE = 0.6  # the share of their tokens from which two parts are one, under two names
_NOTHING = 1e-9  # less than this is the rounding of floats


@dataclass(frozen=True)
class Version:
    """One version's prompts, and their bill if a price is known. Figures are means of a call."""

    prompts: Prompts = field(repr=False)
    cache: Cache
    bill: Charge | None

    @cached_property
    def lengths(self) -> list[int]:
        """The tokens of each prompt."""
        added = sum(map(len, self.prompts.added))
        return [len(ids) + added for ids in self.prompts.ids]

    @property
    def tokens(self) -> float:
        """The mean prompt."""
        return sum(self.lengths) / len(self.lengths)

    @property
    def cached_tokens(self) -> float:
        """What the seller reads from its cache. With no seller, none is promised."""
        return self.bill.cached_tokens if self.bill else 0

    @property
    def per_month(self) -> float | None:
        """What would be paid."""
        return self.bill.per_month if self.bill else None


@dataclass(frozen=True)
class Cause:
    """One step from the old bill to the new, and what it adds to a call's tokens and to a month.

    `kind` is that of a part, or "model", "cache", "reply", "small" (edits) or "rows" (edits that
    the first prompt lacks). `old` and `new` name the part; one is None if it is new or gone.
    """

    kind: str
    old: str | None = None
    new: str | None = None
    parts: int = 1  # where several messages came or went, the names are the first's
    tokens: float = 0
    per_month: float | None = None
    cached_tokens: float = 0
    output_tokens: int = 0
    other_tier: bool = False  # it takes prompts across the length at which prices change


@dataclass(frozen=True)
class Change:
    """`causes` come largest first. With no price, they are measured in tokens alone."""

    before: Version
    after: Version
    causes: tuple[Cause, ...]

    @property
    def amounts(self) -> tuple[float, float]:
        """Before and after: dollars a month, or tokens a call where no price is known."""
        if self.before.bill and self.after.bill:
            return self.before.bill.per_month, self.after.bill.per_month
        return self.before.tokens, self.after.tokens

    @property
    def rise(self) -> float | None:
        """The difference as a share of what was paid before. None if that was nothing."""
        old, new = self.amounts
        return new / old - 1 if old else None

    def rises_over(self, share: float) -> bool:
        """Whether it rose by more than a share."""
        old, new = self.amounts
        return new > old * (1 + share + _NOTHING)

    @property
    def same_tokens(self) -> bool:
        """Whether the model receives exactly what it did."""
        old, new = self.before.prompts, self.after.prompts
        return (old.added, old.ids) == (new.added, new.ids)

    @property
    def steering(self) -> dict[str, tuple[Any, Any]]:
        """Each changed setting that may make replies longer or shorter, before and after.

        Nobody knows by how much, so no bill has it. A cap that does shorten the reply is a cause.
        """
        before, after = self.before, self.after
        if not (before.bill and after.bill and before.prompts.chat and after.prompts.chat):
            return {}
        old, new = before.prompts.chat.request, after.prompts.chat.request
        pairs = {
            key: (old.effort.get(key), new.effort.get(key)) for key in {**old.effort, **new.effort}
        }
        if before.bill.reply == after.bill.reply:
            pairs["the cap on a reply"] = old.reply_limit or None, new.reply_limit or None
        return {name: (was, now) for name, (was, now) in pairs.items() if was != now}


class _Edit(NamedTuple):
    """A part in each version, if it is there, and the tokens that it gains in the mean prompt."""

    old: Part | None
    new: Part | None
    tokens: float

    @property
    def part(self) -> Part:
        part = self.new or self.old
        assert part
        return part


def change_between(old: Prompts, new: Prompts, usage: Usage) -> Change:
    """Compare two versions that were filled with the same rows."""
    old_usage, new_usage = _usages(old.template, new.template, usage)
    before, after = version_of(old, old_usage), version_of(new, new_usage)
    if not (before.bill and after.bill):  # one price alone compares with nothing
        before, after = replace(before, bill=None), replace(after, bill=None)
    start = before
    if old.loaded is not new.loaded and can_read(old.template, new.loaded):
        # The old text, as the new model counts it.
        start = version_of(fill(old.template, new.loaded, old.rows), old_usage)
    bill = None
    if before.bill and after.bill:
        calls = (start.bill or before.bill).calls
        bill = replace(after.bill, calls=calls, reply=before.bill.reply)
    causes = [_priced(Cause("model", tokens=start.tokens - before.tokens), before.bill, bill)]
    causes += _under_one_model(replace(start, bill=bill), after)
    causes = [c for c in causes if max(abs(c.tokens), abs(c.per_month or 0)) > _NOTHING]
    causes.sort(key=lambda cause: (-abs(cause.per_month or 0), -abs(cause.tokens)))
    return Change(before, after, tuple(causes))


def rows_for(
    old: Template, new: Template, rows: Sequence[Row], columns: Sequence[Row] = ()
) -> tuple[list[Row], list[str]]:
    """The new version's rows as they fill the old one, and the slots that got only a stand-in.

    `columns` has any other values that each row came with.
    """
    if columns:
        rows = [{**more, **row} for more, row in zip(columns, rows, strict=True)]
    known = {*new.names, *old.defaults, *(name for row in rows for name in row)}
    lacking = [name for name in old.names if name not in known]
    added = [name for name in new.names if name not in old.names]
    if len(lacking) == len(added) == 1:  # one slot under a new name
        return [{**row, lacking[0]: row.get(added[0])} for row in rows], []
    others = stand_ins(old)
    return [{**row, **{name: others[name] for name in lacking}} for row in rows], lacking


def _usages(old: Template, new: Template, usage: Usage) -> tuple[Usage, Usage]:
    """Where the model itself changed, each version is billed as its own, whoever counts it."""
    if usage.price_as or not old.model or not new.model or old.model == new.model:
        return usage, usage
    if not (price_of(old.model) and price_of(new.model)):
        return usage, usage
    return replace(usage, price_as=old.model), replace(usage, price_as=new.model)


def version_of(prompts: Prompts, usage: Usage) -> Version:
    """Some prompts with their bill."""
    cache = cache_of(prompts)
    return Version(prompts, cache, bill_for(prompts, usage, cache))


def _under_one_model(old: Version, new: Version) -> list[Cause]:
    """A cause for each part that changed its length, then those of the cache and the reply."""
    edits = _edits(old, new)
    groups = _grouped(edits)
    # The step that takes a prefix past the seller's minimum would get all the credit for that.
    # So the parts are taken in both orders, and each gets the mean.
    forward, bill = _steps(groups, old, new)
    backward, _ = _steps(groups[::-1], old, new)
    causes = [
        replace(
            one,
            per_month=None if one.per_month is None else (one.per_month + (two.per_month or 0)) / 2,
            cached_tokens=(one.cached_tokens + two.cached_tokens) / 2,
            other_tier=one.other_tier or two.other_tier,
        )
        for one, two in zip(forward, backward[::-1], strict=True)
    ]
    rest = Cause("rows", tokens=new.tokens - old.tokens - sum(edit.tokens for edit in edits))
    if not (bill and new.bill):
        return _with_rest(causes, rest)
    recached = _cached_as(bill, new.bill)
    exact = replace(recached, calls=new.bill.calls)
    reply = Cause("reply", output_tokens=new.bill.reply - bill.reply)
    causes += [_priced(Cause("cache"), bill, recached), _priced(reply, exact, new.bill)]
    return _with_rest(causes, _priced(rest, recached, exact))


def _steps(
    groups: Sequence[tuple[str, list[_Edit]]], old: Version, new: Version
) -> tuple[list[Cause], Charge | None]:
    """What each group of edits adds when they are made in this order, and the bill after all."""
    causes, bill = [], old.bill
    for kind, group in groups:
        was, now, _ = group[0]
        tokens, parts = sum(e.tokens for e in group), sum(e.part.kind == kind for e in group)
        cause = Cause(kind, was.name if was else None, now.name if now else None, parts, tokens)
        last, bill = bill, _lengthened(bill, group, old, new)
        causes.append(_priced(cause, last, bill))
    return causes, bill


def _grouped(edits: Sequence[_Edit]) -> list[tuple[str, list[_Edit]]]:
    """The edits that make one cause each, with its kind. New messages are one, as are gone ones."""
    groups: dict[object, list[_Edit]] = {}
    for edit in sorted(edits, key=lambda edit: edit.part.kind == "overhead"):
        kind, key = edit.part.kind, object()
        if kind == "message" and not (edit.old and edit.new):
            key = edit.new is None
        elif kind == "overhead":  # markers come and go with the messages or tools that they wrap
            for other, (first, *_) in groups.items():
                is_whole = first.part.kind in ("message", "tool") and not (first.old and first.new)
                key = other if is_whole and first.tokens * edit.tokens > 0 else key
        groups.setdefault(key, []).append(edit)
    small = [g for g in groups.values() if g[0].old and g[0].new and abs(g[0].tokens) <= _SMALL]
    if len(small) == 1 and small[0][0].part.kind not in ("slot", "overhead"):
        small = []
    large = [(group[0].part.kind, group) for group in groups.values() if group not in small]
    return [*large, ("small", [edit for [edit] in small])] if small else large


def _priced(cause: Cause, before: Charge | None, after: Charge | None) -> Cause:
    if not (before and after):
        return cause

    def tiers(bill: Charge) -> int:
        return sum(bill.price.tier(call.tokens).over * n for call, n in bill.calls.items())

    return replace(
        cause,
        per_month=after.per_month - before.per_month,
        cached_tokens=after.cached_tokens - before.cached_tokens,
        other_tier=before.price == after.price and tiers(before) != tiers(after),
    )


def _with_rest(causes: list[Cause], rest: Cause) -> list[Cause]:
    """The steps lengthen all prompts alike. What differs by row is the doing of a slot, if any."""
    slots = [cause for cause in causes if cause.kind == "slot"]
    slots = slots or [c for c in causes if c.kind == "small" and abs(rest.tokens) <= _SMALL]
    if not slots:
        return [*causes, rest]
    slot = max(slots, key=lambda cause: abs(cause.tokens))
    if abs(rest.tokens) > max(abs(slot.tokens), _SMALL):
        return [*causes, rest]
    whole = replace(
        slot,
        tokens=slot.tokens + rest.tokens,
        per_month=None if slot.per_month is None else slot.per_month + (rest.per_month or 0),
        cached_tokens=slot.cached_tokens + rest.cached_tokens,
        other_tier=slot.other_tier or rest.other_tier,
    )
    return [whole if cause is slot else cause for cause in causes]


def _edits(old: Version, new: Version) -> list[_Edit]:
    """The parts whose length changed. They are the first prompt's, but a slot counts its mean."""
    extra = Counter[str]()
    if len({b - a for a, b in zip(old.lengths, new.lengths, strict=True)}) > 1:
        extra.update(_beyond_the_first(new.prompts))
        extra.subtract(_beyond_the_first(old.prompts))
    edits = []
    for was, now in _pairs(old.prompts, new.prompts):
        tokens: float = (now.tokens if now else 0) - (was.tokens if was else 0)
        slots = {part.name for part in (was, now) if part and part.kind == "slot"}
        edits.append(_Edit(was, now, tokens + sum(extra.pop(name, 0) for name in slots)))
    for name, tokens in extra.items():  # slots that the first row leaves empty
        was, now = (
            Part(name, "slot", ()) if name in {s.name for s in v.prompts.template.slots} else None
            for v in (old, new)
        )
        edits.append(_Edit(was, now, tokens))
    return [edit for edit in edits if abs(edit.tokens) > _NOTHING]


def _beyond_the_first(prompts: Prompts) -> dict[str, float]:
    """For each slot, the tokens that its values take in the mean prompt less those in the first."""
    beyond: dict[str, float] = {}
    for numbers, route in prompts.alike:
        for slot, values in zip(route.skeleton.order, zip(*route.given, strict=True), strict=True):
            lengths = [len(ids) for ids in route.loaded.encode_batch(values)]
            first = lengths[0] if numbers[0] == 0 else 0
            beyond[slot.name] = beyond.get(slot.name, 0) + sum(lengths) / len(prompts.texts) - first
    return beyond


def _pairs(old: Prompts, new: Prompts) -> Iterator[tuple[Part | None, Part | None]]:
    """Each part beside what became of it, or beside None if it is new or gone."""
    before, after = _ids_by_part(old), _ids_by_part(new)
    for part, ids in list(after.items()):
        same = [was for was in before if before[was] == ids and was.kind == part.kind]
        if same and part.kind != "slot":  # two slots may well hold one value
            was = next((was for was in same if was.name == part.name), same[0])
            del before[was], after[part]
            yield was, part
    scored = [(_likeness(a, before[a], b, after[b]), a, b) for a in before for b in after]
    for score, was, part in sorted(scored, key=lambda one: -one[0]):
        if score >= _ALIKE and was in before and part in after:
            del before[was], after[part]
            yield was, part
    yield from ((was, None) for was in before)
    yield from ((None, part) for part in after)


def _ids_by_part(prompts: Prompts) -> dict[Part, list[int]]:
    ids = prompts.received(0)
    return {p: [i for start, end in p.ranges for i in ids[start:end]] for p in parts_of(prompts)}


def _likeness(old: Part, old_ids: list[int], new: Part, new_ids: list[int]) -> float:
    """A name decides, but for a message's: its number changes when one is put before it."""
    if old.kind != new.kind and {old.kind, new.kind} != {"message", "section"}:
        return 0
    named = (old.kind, old.name) == (new.kind, new.name)
    if new.kind == "overhead" or (named and new.kind != "message"):
        return 2 + Indel.normalized_similarity(old_ids, new_ids)
    alike = Indel.normalized_similarity(old_ids, new_ids)
    if new.kind in ("tool", "slot"):  # most of a small tool's schema is the same as any other's
        return alike if alike > 0.9 else 0
    return max(alike, _ALIKE + alike / 10) if named else alike


def _lengthened(
    bill: Charge | None, edits: Sequence[_Edit], old: Version, new: Version
) -> Charge | None:
    """The bill once some parts have their new lengths. The cache ends after the same text."""
    if not (bill and old.bill and new.bill):
        return None
    was, now = next(iter(old.bill.calls)), next(iter(new.bill.calls))

    def gained(old_end: int, new_end: int) -> int:
        """Of the tokens that the parts gain or lose, those before such an end."""
        total = 0.0
        for edit in edits:
            inside = _before(edit.new, new_end) - _before(edit.old, old_end)
            total += sorted((0, inside, edit.tokens))[1]  # any more is text that moved
        return round(total)

    tokens = round(sum(edit.tokens for edit in edits))
    shared = gained(was.shared, now.shared)
    ends = [now.tokens if mark.end is None else mark.end for mark in now.marks] or [0]
    moves = [gained(mark.end or 0, ends[min(n, len(ends) - 1)]) for n, mark in enumerate(was.marks)]
    calls = Counter[Call]()
    for call, times in bill.calls.items():
        marks = tuple(map(_moved, call.marks, moves))
        calls[Call(call.tokens + tokens, call.shared + shared, marks)] += times
    return replace(bill, calls=calls)


def _before(part: Part | None, end: int) -> int:
    return sum(max(min(stop, end) - start, 0) for start, stop in part.ranges) if part else 0


def _moved(mark: Mark, tokens: int) -> Mark:
    return mark if mark.end is None else mark._replace(end=mark.end + tokens)


def _cached_as(bill: Charge, new: Charge) -> Charge:
    """The bill with the new version's prefix and marks. A mark after a slot counts from the end."""
    now = next(iter(new.calls))
    calls = Counter[Call]()
    for call, times in bill.calls.items():
        longer = call.tokens - now.tokens
        marks = tuple(_moved(m, longer) if (m.end or 0) > now.shared else m for m in now.marks)
        calls[Call(call.tokens, now.shared, marks)] += times
    return replace(bill, calls=calls)
