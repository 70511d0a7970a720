"""`short_prefix`: an early slot that keeps the fixed text after it out of a server's cache."""

import re
from collections.abc import Iterator

from tokviz.base.phrases import count
from tokviz.features.check.checks.draft import Draft
from tokviz.prompts.budget import fixed_tokens
from tokviz.prompts.caching import Cache, cache_of
from tokviz.prompts.filled import Prompts
from tokviz.prompts.templates.slots import MARK, Edit, Span
from tokviz.prompts.templates.structure import data_spans

_LEAST_KEPT_OUT = 200  # tokens
_LEADS_IN = re.compile(r"(?:^#.*|[:>])\s*\Z", re.MULTILINE)  # a heading, a label or a tag
_STANDS_ALONE = re.compile(r"[^\W\d][^<>]*[^:\s]")  # a line that is no list item, tag or label


def find(prompts: Prompts, least: int | None) -> Iterator[Draft]:
    """A warning under `least` tokens, and else a note where most of the fixed text is kept out."""
    if least is None and len(prompts.ids[0]) < _LEAST_KEPT_OUT:
        return
    cache, fixed = cache_of(prompts), fixed_tokens(prompts)
    kept_out = fixed - cache.prefix
    is_under = least is not None and cache.prefix < least
    if not is_under and not (cache.span and kept_out > fixed / 2 and kept_out >= _LEAST_KEPT_OUT):
        return
    total = len(prompts.received(0))
    # "At most", since a seller caches nothing under its own minimum.
    summary = f"At most {cache.prefix:,} of {count(total, 'token')} can be cached."
    said = ["A cache makes an opening that repeats cheaper."]
    said.append(f"Every call begins with the same {count(cache.prefix, 'token')}.")
    if is_under:
        said.append(f"You asked for at least {least:,}.")
    if cache.span:
        cause = f"The slot “{cache.slot}”" if cache.slot else "A loop or a condition"
        said.append(f"{cause} comes next, so all that follows is paid for in full each time.")
    else:
        summary = f"The prompt is too short for {least:,} tokens to be cached."
    yield Draft(
        "short_prefix",
        " ".join([*said, cache.advice or ""]).strip(),
        cache.span or (0, len(prompts.skeleton.text)),
        focus=(cache.end, cache.end),
        remedy="Move that line to the last message",
        moves=_move(prompts, cache),
        summary=summary,
        severity="warning" if is_under else "note",
    )


def _move(prompts: Prompts, cache: Cache) -> list[Edit]:
    """Edits that move the slot's line to the top of the last message, if it stands on its own."""
    chat, skeleton, template = prompts.chat, prompts.skeleton, prompts.template
    if not chat or not cache.span or len(cache.to_move) != 1 or cache.saving <= 0:
        return []
    spans = [placed.span for placed in chat.placed if placed.span and placed.message]
    home = next((span for span in spans if span[0] <= cache.span[0] < span[1]), None)
    target = max(spans, default=None)
    is_users = chat.request.messages[-1]["role"] == "user"
    if not home or not target or home == target or not is_users or template.has_logic:
        return []
    line = _own_line(skeleton.text[slice(*home)], cache.span[0] - home[0])
    if not line:
        return []
    start, end = home[0] + line[0], home[0] + line[1]
    taken, top = skeleton.source(start, end + 1), skeleton.source(target[0], target[0] + 1)
    following = skeleton.source(end + 1, end + 2)
    if not (taken and top and following):
        return []
    # In a YAML block, the next line's indentation goes with the line break.
    stop = following[0] if template.text[slice(*following)] != "\n" else taken[1]
    written = template.as_written(skeleton.text[start:end])
    return [Edit(taken[0], stop, ""), Edit(top[0], top[0], written + "\n\n")]


def _own_line(text: str, at: int) -> Span | None:
    """The line around a slot, if it is a sentence that needs nothing before or after it."""
    start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
    if end < 0 or len(MARK.findall(text, start, end)) != 1 or _LEADS_IN.search(text[:start][-200:]):
        return None
    in_data = any(first <= at < last for first, last in data_spans(text))
    is_short = end - start <= 120
    return (
        (start, end)
        if is_short and _STANDS_ALONE.fullmatch(text, start, end) and not in_data
        else None
    )
