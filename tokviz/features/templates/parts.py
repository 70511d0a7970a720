"""Where a prompt's tokens go: messages, Markdown sections, tools, slots, and what wraps them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from tokviz.features.templates.filling import Prompts
from tokviz.features.templates.skeleton import MARK, Span, slot_index
from tokviz.features.templates.structure import headings
from tokviz.tokens.chat.conversation import function_of

KINDS = ("overhead", "message", "section", "tool", "slot")  # a token of two goes to the later


@dataclass(frozen=True)
class Part:
    """Some of the first prompt's tokens. `ranges` index them, with any start token counted."""

    name: str
    kind: str
    ranges: tuple[Span, ...]

    @property
    def tokens(self) -> int:
        """How many."""
        return sum(end - start for start, end in self.ranges)


class Owner(NamedTuple):
    """The part that a character belongs to. `number` tells apart two parts of one name."""

    rank: int  # of its kind, in KINDS
    number: int
    name: str


def parts_of(prompts: Prompts) -> tuple[Part, ...]:
    """The parts of the first prompt, in the order of their first tokens. Each token is in one."""
    by_character, overhead = owners(prompts), _overhead(prompts)
    by_token = [
        max(by_character[token.start : token.end], default=overhead) for token in prompts.tokens(0)
    ]
    ranges: dict[Owner, list[Span]] = {}
    start = 0
    for owner, run in groupby(by_token):
        end = start + len(list(run))
        ranges.setdefault(owner, []).append((start, end))
        start = end
    return tuple(Part(one.name, KINDS[one.rank], tuple(spans)) for one, spans in ranges.items())


def owners(prompts: Prompts) -> list[Owner]:
    """The owner of each character of the first prompt."""
    owned = [_overhead(prompts)] * len(prompts.texts[0])
    for (start, end), owner in _claims(prompts):
        owned[start:end] = [owner] * len(owned[start:end])
    return owned


def _overhead(prompts: Prompts) -> Owner:
    return _owner("overhead", "Chat template" if prompts.chat else "Start and end tokens")


def _owner(kind: str, name: str, number: int = 0) -> Owner:
    return Owner(KINDS.index(kind), number, name)


def _claims(prompts: Prompts) -> Iterator[tuple[Span, Owner]]:
    """Spans of the prompt with their owners. A later claim overrides an earlier one."""
    skeleton, chat = prompts.skeleton, prompts.chat
    shown = prompts.shown[0] or prompts.given[0]
    position = skeleton.positions(shown)
    texts = [((0, len(skeleton.text)), "Text")]
    if chat:
        texts = [(p.span, p.message) for p in chat.placed if p.span and p.message]
        for index, span in chat.call_spans.items():
            yield span, _owner("message", f"Tool call in message {index + 1}")
        for number, span in enumerate(chat.tool_spans):
            name = function_of((chat.conversation.tools or [])[number]).get("name")
            yield span, _owner("tool", str(name or f"Tool {number + 1}"), number)
    for (start, end), name in texts:
        yield (position(start), position(end)), _owner("message", name)
        sections = headings(skeleton.text[start:end])
        ends = [*(start + heading.start for heading in sections[1:]), end]
        for heading, stop in zip(sections, ends, strict=False):
            title = MARK.sub(
                lambda m: f"{{{skeleton.slots[slot_index(m[0])].name}}}", heading.title
            )
            begin = start + heading.start
            yield (position(begin), position(stop)), _owner("section", title, begin)
    for slot, span in zip(skeleton.order, skeleton.spans(shown), strict=True):
        yield span, _owner("slot", slot.name)
