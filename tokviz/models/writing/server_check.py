"""What a server really gave its model, beside the prompt that a tokenizer and its template make.

A server says more or less: its tokens, only the text of its prompt, or only that prompt's length.
Each is compared as far as it goes, and `ServerCheck.level` says how far that was.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from tokviz.base import limits, settings
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress, silent
from tokviz.prompts.answers import Spelled, spelled
from tokviz.prompts.chat import delivery, rendering
from tokviz.prompts.filled import Prompts, fill
from tokviz.prompts.named_model import is_estimate
from tokviz.prompts.request import REPLY_SCHEMA, Fields, Request, Unread, function_of, text_of
from tokviz.tokens import spelling
from tokviz.tokens.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tokviz.models.writing.served import Received, ServedModel

Level = Literal["tokens", "text", "length", "nothing"]
Cause = Literal[
    "tools_refused",
    "lost_tools",
    "lost_system",
    "lost_message",
    "double_start",
    "lost_start",
    "lost_default_system",
    "added_system",
    "not_continued",
    "tokenizer",
    "template",
]

_SYSTEM = ("system", "developer")
_NO_TOOLS = re.compile(r"support tool|tool choice|requires --jinja|tools?\b.*not supported", re.I)
_BEFORE, _AFTER = 4, 24  # tokens shown around the first difference
_KEPT_BY_OLLAMA = 4  # tokens at the start of a prompt that it cuts: its default num_keep
_ESTIMATE_SLACK = 0.15  # of a length that is counted by OpenAI's rule, or by another's tokenizer
_MOST_TRIED = 40  # first turns whose loss might explain a length


@dataclass(frozen=True)
class Sending:
    """The one prompt that is sent, and the ids that we expect the model to get for it."""

    sent: Request | str
    text: str
    ids: Sequence[int]
    prompts: Prompts  # that one alone
    row: int
    rows: int
    unsent: tuple[Unread, ...] = ()  # what the request holds beside its counted text


class Lost(NamedTuple):
    """Some text that the model never got. `where` names it, as in "message 2 (user)"."""

    where: str
    text: str


@dataclass(frozen=True)
class Difference:
    """The likely causes, and the tokens around the first place that differs, if they are known."""

    causes: tuple[Cause, ...]
    lost: tuple[Lost, ...] = ()
    at: int | None = None
    ours: Spelled | None = None
    theirs: Spelled | None = None
    shared: int = 0  # tokens at the start of those two that come before `at`


@dataclass(frozen=True)
class Truncation:
    """Text that did not fit. Either the whole request was `refused`, or it was cut in silence."""

    refused: bool
    needed: int
    lost: tuple[Lost, ...] = ()


@dataclass(frozen=True)
class ServerCheck:
    """`lost_anyway` is what our own prompt lacks too, so that the two can agree and be wrong."""

    model: "ServedModel"
    sending: Sending
    received: "Received"
    level: Level
    difference: Difference | None
    truncation: Truncation | None
    lost_anyway: tuple[Lost, ...]

    @property
    def is_rough(self) -> bool:
        """Whether only a length was compared, and ours is an estimate."""
        return self.level == "length" and is_estimate(self.sending.prompts)


def sending_of(prompts: Prompts) -> Sending:
    """The longest of some prompts: if any is cut, that one is."""
    lengths = list(map(len, prompts.ids))
    row = lengths.index(max(lengths))
    one = (
        prompts.only(0) if row == 0 else fill(prompts.template, prompts.loaded, [prompts.rows[row]])
    )
    text, unsent = one.texts[0], list(prompts.unread)
    whole = Sending(text, text, one.received(0), one, row, len(lengths), tuple(unsent))
    if one.chat is None:
        return whole
    request = one.chat.request
    messages = list(map(_text_only, request.messages))
    sent = replace(request, messages=messages, reply_schema=None)
    if sent == request:
        return replace(whole, sent=sent)
    # Only text is sent, so our own prompt must be made from the same.
    [rendered] = one.chat.render([sent])
    [ids] = rendering.encode_each([rendered.required()], one.loaded, one.chat.source)
    # An estimate counts the reply's schema, so it is not unread. It is not sent, all the same.
    unsent += [one for one in request.unread if one.reason == REPLY_SCHEMA and one not in unsent]
    if not unsent:
        changed = [n for n, message in enumerate(request.messages) if message != messages[n]]
        unsent = [Unread(("messages", n), "a part that is not text") for n in changed]
    return replace(whole, sent=sent, text=rendered.text, ids=ids, unsent=tuple(unsent))


def send(
    model: str, sent: Request | str, attempt: str = "", progress: Progress = silent
) -> "Received":
    """Make the call. `attempt` tells apart two that are alike, so that neither is remembered."""
    from tokviz.models.writing import servers

    if settings.shared() and isinstance(sent, Request) and sent.window:
        # Ollama would load the model anew for everyone, in as much memory as a visitor names.
        raise TokvizError("The host sets the window of a shared server. Take num_ctx out.")
    received = servers.find(model).receive(sent, lambda: progress(0, "Waiting for the server"))
    refusal = received.refusal
    for_tools = (
        refusal and isinstance(sent, Request) and sent.tools and _NO_TOOLS.search(refusal.words)
    )
    if refusal and refusal.trouble != "too_long" and not for_tools:
        raise refusal  # these two are findings, and any other is an error
    for text in filter(None, (received.prompt, received.uncut)):
        limits.TEXT.check(len(text), "The server's prompt")
    return received


def compare(model: str, sending: Sending, received: "Received") -> ServerCheck:
    """Set what the server said beside what we expected."""
    from tokviz.models.writing import servers

    level: Level
    if received.prompt is not None:
        level = "tokens" if received.pieces else "text"
        difference, truncation = _by_prompt(sending, received)
    elif received.tokens:
        level = "length"
        difference, truncation = _by_length(sending, received, received.tokens)
    else:
        level, difference, truncation = "nothing", None, None
    if received.refusal and received.refusal.trouble == "too_long":
        truncation = _refused(sending, received)
    elif received.refusal:
        difference = Difference(("tools_refused",), tuple(_lost_tools(sending.sent, "")))
    anyway = [*_lost_tools(sending.sent, sending.text), *_lost_turns(sending.sent, sending.text)]
    if received.prompt is not None:
        theirs = received.uncut or received.prompt
        there = [*_lost_tools(sending.sent, theirs), *_lost_turns(sending.sent, theirs)]
        anyway = [one for one in anyway if one in there]
    if difference and "tools_refused" in difference.causes:
        anyway = []
    served = servers.find(model)
    return ServerCheck(served, sending, received, level, difference, truncation, tuple(anyway))


def _by_prompt(
    sending: Sending, received: "Received"
) -> tuple[Difference | None, Truncation | None]:
    """The template is judged before any cut, so that one fault is not reported as two."""
    tok, given = sending.prompts.loaded, received.prompt or ""
    uncut, read, window = received.uncut or given, received.tokens, received.window
    if received.pieces:
        labels = tuple(spelling.label(data) for _, data in received.pieces)
        theirs = Spelled(uncut, tuple(token_id for token_id, _ in received.pieces), labels)
        cut = list(theirs.ids)
    else:
        start = _start_added(sending, tok, given, read)
        theirs = spelled(uncut, [*start, *tok.encode(uncut)], tok)
        cut = [*start, *tok.encode(given)]
    difference = _difference(sending, theirs)
    before = _lost_turns(sending.sent, uncut)
    lost = [one for one in _lost_turns(sending.sent, given) if one not in before]
    if uncut != given and not lost:
        lost = [Lost("part of the prompt", _removed(uncut, given))]
    if read and read < len(cut) and (len(cut) >= window if window else read < 0.8 * len(cut)):
        gone = cut[_KEPT_BY_OLLAMA : _KEPT_BY_OLLAMA + len(cut) - read]
        lost.append(Lost("the start of the prompt", tok.decode(list(filter(tok.has, gone)))))
    elif read and read != len(cut) and not difference:  # the same text, in other tokens
        difference = Difference(("tokenizer",))
    return difference, Truncation(False, len(theirs.ids), tuple(lost)) if lost else None


def _start_added(sending: Sending, tok: Tokenizer, text: str, read: int | None) -> list[int]:
    """The start token that a server puts before its prompt. Only its count can show one."""
    ids, bos = tok.encode(text), tok.config.get("bos_token")
    start = list(tok.start_ids) or [i for i, piece in tok.added.items() if piece == bos][:1]
    if read in (len(ids), len(ids) + len(start)):
        return start if read != len(ids) else []
    expected = list(sending.ids[: len(start)]) == start
    return start if expected and ids[: len(start)] != start else []


def _difference(sending: Sending, theirs: Spelled) -> Difference | None:
    ours = spelled(sending.text, sending.ids, sending.prompts.tok)
    if ours.ids == theirs.ids:
        return None
    sent, at = sending.sent, Prefix.similarity(ours.ids, theirs.ids)
    known = [*_lost_tools(sent, ours.text), *_lost_turns(sent, ours.text)]
    tools = [one for one in _lost_tools(sent, theirs.text) if one not in known]
    turns = [one for one in _lost_turns(sent, theirs.text) if one not in known]
    causes: list[Cause] = ["lost_tools"] if tools else []
    for one in turns:
        is_system = one.where.endswith(tuple(f"({role})" for role in _SYSTEM))
        causes.append("lost_system" if is_system else "lost_message")
    starts = sending.prompts.tok.special_ids
    if _doubled(theirs.ids, starts) and not _doubled(ours.ids, starts):
        causes.append("double_start")
    causes = list(dict.fromkeys(causes)) or [_likely(sending, ours, theirs)]
    first = max(at - _BEFORE, 0)

    def around(one: Spelled) -> Spelled:
        return Spelled("", one.ids[first : at + _AFTER], one.labels[first : at + _AFTER])

    lost = (*tools, *turns)
    if causes == ["lost_default_system"]:
        lost = (Lost("the template's own system turn", _removed(ours.text, theirs.text)),)
    return Difference(tuple(causes), lost, at, around(ours), around(theirs), at - first)


def _likely(sending: Sending, ours: Spelled, theirs: Spelled) -> Cause:
    """The cause, where nothing of the user's own is missing."""
    if ours.ids[1:] == theirs.ids and ours.ids[0] in sending.prompts.tok.special_ids:
        return "lost_start"
    if isinstance(sending.sent, str):
        return "tokenizer"
    bos = sending.prompts.loaded.config.get("bos_token") or ""
    ours_text, theirs_text = ours.text.removeprefix(bos), theirs.text.removeprefix(bos)
    if ours_text == theirs_text:
        return "tokenizer"
    if sending.sent.continue_final_message and theirs_text.startswith(ours_text):
        return "not_continued"
    if not any(message.get("role") in _SYSTEM for message in sending.sent.messages):
        only_ours, only_theirs = _removed(ours.text, theirs.text), _removed(theirs.text, ours.text)
        if "system" in only_ours.lower() and not only_theirs:
            return "lost_default_system"
        if "system" in only_theirs.lower() and not only_ours:
            return "added_system"
    return "template"


def _by_length(
    sending: Sending, received: "Received", read: int
) -> tuple[Difference | None, Truncation | None]:
    """A length names a cause only if leaving that thing out gives the very same length."""
    needed, window = len(sending.ids), received.window
    slack = max(_ESTIMATE_SLACK * needed, 8) if is_estimate(sending.prompts) else 0
    if abs(read - needed) <= slack or received.refusal:
        return None, None
    for cause, lost, length in _shortenings(sending) if read < needed else ():
        if length == read and cause:
            return Difference((cause,), lost), None
        if length == read:
            return None, Truncation(False, needed, lost)
    if read < needed:
        # No template is shorter than the messages' own text.
        sent, tok = sending.sent, sending.prompts.loaded
        texts = [sent] if isinstance(sent, str) else list(map(text_of, sent.messages))
        bare = sum(map(len, tok.encode_batch(texts)))
        if (needed > window if window else read % 256 == 0) or read < 0.7 * bare:
            return None, Truncation(False, needed)
    starts = bool(sending.ids) and sending.ids[0] in sending.prompts.tok.special_ids
    if starts and read == needed + 1:
        return Difference(("double_start",)), None
    return Difference(("tokenizer" if isinstance(sending.sent, str) else "template",)), None


def _shortenings(sending: Sending) -> Iterator[tuple[Cause | None, tuple[Lost, ...], int]]:
    """Our prompt's length without its tools, its system turn, or (no cause) its first turns."""
    sent, prompts = sending.sent, sending.prompts
    if isinstance(sent, str) or prompts.chat is None:
        return
    messages = sent.messages
    system = [n for n, message in enumerate(messages) if message.get("role") in _SYSTEM]
    others = [n for n in range(len(messages) - 1) if n not in system][:_MOST_TRIED]

    def without(gone: Sequence[int]) -> tuple[tuple[Lost, ...], Request]:
        kept = [message for n, message in enumerate(messages) if n not in gone]
        return tuple(_turn(n, messages[n]) for n in gone), replace(sent, messages=kept)

    tried: list[tuple[Cause | None, tuple[Lost, ...], Request]] = []
    if sent.tools:
        tried.append(("lost_tools", tuple(_lost_tools(sent, "")), replace(sent, tools=None)))
    if system:
        tried.append(("lost_system", *without(system)))
    tried += [(None, *without(others[:last])) for last in range(1, len(others) + 1)]
    rendered = prompts.chat.render([request for *_, request in tried]) if tried else []
    every = rendering.encode_each(rendered, prompts.loaded, prompts.chat.source)
    for (cause, lost, _), ids in zip(tried, every, strict=True):
        yield cause, lost, len(ids)
    if not system and (own := _own_system_turn(sending)):
        lost = (Lost("the template's own system turn", own),)
        yield "lost_default_system", lost, len(prompts.tok.encode(sending.text.replace(own, "", 1)))


def _own_system_turn(sending: Sending) -> str:
    """The first turn of our prompt, if the template wrote one for the system unasked."""
    tok, ids = sending.prompts.tok, list(sending.ids)
    opens = next((at for at, i in enumerate(ids[:3]) if "system" in tok.label(i)), 0) - 1
    if opens < 0 or ids[opens] not in ids[opens + 1 :]:
        return ""
    return tok.decode(ids[opens : ids.index(ids[opens], opens + 1)])


def _refused(sending: Sending, received: "Received") -> Truncation:
    """Nothing was read. What lies past the window is what would have to go."""
    tok, window = sending.prompts.tok, received.window
    if received.pieces and window:
        past = b"".join(data for _, data in received.pieces[window - 1 :]).decode(errors="ignore")
    else:
        past = tok.decode(sending.ids[window - 1 :]) if window else ""
    lost = (Lost("what lies past the window", past),) if past else ()
    return Truncation(True, received.tokens or len(sending.ids), lost)


def _lost_turns(sent: Request | str, prompt: str) -> list[Lost]:
    """The messages that a prompt lacks. Of two that are alike, the earlier is the one to go."""
    if isinstance(sent, str):
        return []
    lost, seen = [], Counter[str]()
    for number, message in reversed(list(enumerate(sent.messages))):
        if text := text_of(message).strip():
            seen[text] += 1
            copies = prompt.count(text)
            if seen[text] > copies if copies else not _holds(prompt, message):
                lost.append(_turn(number, message))
    return lost[::-1]


def _holds(prompt: str, message: Fields) -> bool:
    """Templates drop the thinking of earlier turns on purpose, so that does not count."""
    return delivery.holds(prompt, text_of(message).rpartition("</think>")[2])


def _lost_tools(sent: Request | str, prompt: str) -> list[Lost]:
    """The tools that a prompt lacks. A name alone may be in a message, so a description decides."""
    if isinstance(sent, str):
        return []
    lost, said = [], json.dumps(sent.messages, ensure_ascii=False)
    for function in map(function_of, sent.tools or ()):
        name, description = str(function.get("name", "")), str(function.get("description") or "")
        if name not in prompt or (
            not delivery.holds(prompt, description)
            if description
            else prompt.count(name) <= said.count(name)
        ):
            lost.append(Lost(f"the tool {name}", description))
    return lost


def _turn(number: int, message: Fields) -> Lost:
    return Lost(f"message {number + 1} ({message.get('role')})", text_of(message))


def _removed(longer: str, shorter: str) -> str:
    """The stretch that one text has between what it shares with another at both ends.

    >>> _removed("<a>one<a>two", "<a>two"), _removed("<a>two", "<a>one<a>two")
    ('<a>one', '')
    """
    end = Postfix.similarity(longer, shorter)
    longer, shorter = longer[: len(longer) - end], shorter[: len(shorter) - end]
    return longer[Prefix.similarity(longer, shorter) :]


def _doubled(ids: Sequence[int], special: frozenset[int]) -> bool:
    return len(ids) > 1 and ids[0] == ids[1] and ids[0] in special


def _text_only(message: Fields) -> Fields:
    content = message.get("content")
    if not isinstance(content, list):
        return message
    texts = [part for part in content if isinstance(part, dict) and part.get("type") == "text"]
    return message if texts == content else message | {"content": texts or ""}
