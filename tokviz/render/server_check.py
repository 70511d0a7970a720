"""What a server really gave its model, in words, in a picture and as JSON."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tokviz.base import names
from tokviz.base.phrases import count, listed, some
from tokviz.models.writing.server_check import Cause, Difference, Lost, ServerCheck, Truncation
from tokviz.prompts.answers import Spelled
from tokviz.prompts.request import Request, left_out, unread_payload
from tokviz.render import chips
from tokviz.render.report import Block, Code, Details, Note, Picture, Report, Sentence, Table
from tokviz.text.visible import excerpt

METHOD = """
**The server** gets the longest prompt once, and may write one token. llama.cpp gives back its
tokens, Ollama the text of its prompt and how many tokens it read, and other servers only that
number. A cause that rests on a number alone is a guess: without that part, ours is as long.
"""
_MOST_LOST = 20  # rows of the table
_MOST_PRINTED = 20_000  # characters of the server's prompt
_QUOTED = 5  # tokens in a message

# Each cause: what the server does, to follow its name or "probably", and what to do about it.
_TEMPLATE = "Give the server the model's own chat template"
_CAUSES: dict[Cause, tuple[str, str]] = {
    "tools_refused": ("refuses the request, as it takes no tools for this model", ""),
    "lost_tools": ("leaves out {lost}, so the model cannot call {it}", ""),
    "lost_system": ("leaves out the system turn", _TEMPLATE),
    "lost_message": ("leaves out {lost}", _TEMPLATE),
    "double_start": (
        "gives the model its start token twice",
        "It adds one by itself, so take the start token out of its chat template",
    ),
    "lost_start": (
        "leaves out the start token",
        "Check that the model's file says to add one (add_bos_token)",
    ),
    "lost_default_system": (
        "leaves out the system turn that the model's own template adds",
        "Send a system message of your own, and both will have it",
    ),
    "added_system": (
        "adds a system turn that you did not write",
        "Send a system message of your own, which takes its place",
    ),
    "not_continued": (
        "closes the answer that you began, and starts a new one",
        "Use a chat template that leaves the assistant's last message open, or send plain text",
    ),
    "tokenizer": (
        "cuts the same text into other tokens",
        "Check that the chosen tokenizer is that of the server's model",
    ),
    "template": ("uses another chat template", _TEMPLATE),
}
_FOR_TOOLS = "Give the server a chat template that prints tools, or describe them in a message"
_WHERE_TEMPLATES_GO = {
    "llama.cpp": " (--chat-template-file)",
    "ollama": " (TEMPLATE in a Modelfile)",
    "openai": " (in vLLM, --chat-template)",
}


class Fault(NamedTuple):
    """A warning: its kind, a short sentence for a headline, and all that there is to say."""

    kind: str
    summary: str
    message: str


def faults(check: ServerCheck) -> list[Fault]:
    """What is wrong, with lost text first."""
    found = [_cut(check, check.truncation)] if check.truncation else []
    return found + ([_differs(check, check.difference)] if check.difference else [])


def sentences(check: ServerCheck) -> list[str]:
    """The headline, a sentence at a time. An all-clear first says how far it goes."""
    if found := faults(check):
        return [fault.summary for fault in found]
    server, ours = _server(check), count(len(check.sending.ids), "token")
    if check.level == "nothing":
        said = [f"Nothing could be compared: {_inside(server)} will not say what the model got."]
    else:
        if check.is_rough:
            did = f"read {check.received.tokens:,} tokens, close to our estimate of {ours}"
        elif check.level == "length":
            did = f"read {ours}, just as many as we expect"
        elif check.level == "text":
            did = "gave the model exactly the text that we expect"
        else:
            did = f"gave the model exactly the {ours} that we expect"
        said = [f"{server} {did}."]
        if gaps := not_sent(check):
            said = [
                f"This check is partial: it leaves out {listed(gaps)}.",
                f"For what was sent, {_inside(server)} {did}.",
            ]
        if check.level == "length":
            said.append("It does not say which, so the text itself was not compared.")
    if lost := check.lost_anyway:
        said.append(f"But the chat template itself leaves out {_named(lost)}.")
    return said


def is_partial(check: ServerCheck) -> bool:
    """Whether finding nothing is no all-clear: something was not sent, or no text compared."""
    return check.level in ("length", "nothing") or bool(not_sent(check))


def not_sent(check: ServerCheck, most: int = 3) -> list[str]:
    """What the user's own calls would hold, and this one did not."""
    sending = check.sending
    gaps = [left_out(sending.unsent, most)] if sending.unsent else []
    if sending.rows > 1:
        gaps.append(
            f"all but the longest of the {sending.rows:,} prompts (row {sending.row + 1:,})"
        )
    if sending.prompts.stood_in:
        gaps.append("real values for the slots")
    return gaps


def server_report(check: ServerCheck, with_advice: bool = True) -> Report:
    """The first difference, what was lost, and a full account of what was compared."""
    blocks: list[Block] = []
    difference, received = check.difference, check.received
    if difference and difference.ours and difference.theirs:
        blocks += _first_difference(difference, difference.ours, difference.theirs)
        if check.truncation and not check.truncation.refused:
            blocks.append(Note("This shows the server's prompt as it was before the cut."))
    lost = [*(check.truncation.lost if check.truncation else ()), *check.lost_anyway]
    if lost := [*lost, *(difference.lost if difference else ())]:
        rows = [
            {"never reaches the model": one.where, "its text": _ends(one.text)}
            for one in lost[:_MOST_LOST]
        ]
        blocks.append(Table("server-lost", rows))
        blocks += [Note(f"… and {len(lost) - _MOST_LOST:,} more.")] * (len(lost) > _MOST_LOST)
    if with_advice:
        blocks += [Sentence(f.message.removeprefix(f.summary).strip()) for f in faults(check)]
    blocks += _account(check)
    if received.prompt is not None:
        shown: list[Block] = [Code(received.prompt[:_MOST_PRINTED], marked=True)]
        if received.prompt[_MOST_PRINTED:]:
            shown.append(Note(f"These are its first {_MOST_PRINTED:,} characters."))
        blocks.append(Details("The prompt that the server built", shown))
    return Report(" ".join(sentences(check)), blocks, title="The server")


def server_payload(check: ServerCheck) -> dict[str, Any]:
    """The JSON key `server`. Every key in it is a promise."""
    difference, truncation, received = check.difference, check.truncation, check.received
    first = None
    if difference and difference.ours and difference.theirs and difference.at is not None:
        sides = {"ours": difference.ours, "theirs": difference.theirs}
        first = {key: _from(one, difference.shared).payload() for key, one in sides.items()}
    lost = [*(truncation.lost if truncation else ()), *(difference.lost if difference else ())]
    return {
        "kind": check.model.kind,
        "model": check.model.name.removeprefix(names.SERVED),
        "window": received.window,
        "tokens": received.tokens,
        "prompt": received.prompt,
        "expected_tokens": len(check.sending.ids),
        "row": check.sending.row + 1,
        "compared": check.level,
        "partial": is_partial(check),
        "unsent": unread_payload(check.sending.unsent),
        "refused": received.refusal is not None,
        "causes": difference.causes if difference else (),
        "differs_at": difference and difference.at,
        "difference": first,
        "lost": [one._asdict() for one in (*lost, *check.lost_anyway)],
    }


def cost_notice(model: str, what: str = "the prompt once") -> str:
    """What is said before a call that may be billed."""
    return (
        f"This sends {what} to {names.short(model)}, and asks for one token. Its server may charge "
        "for that."
    )


def _cut(check: ServerCheck, truncation: Truncation) -> Fault:
    server, window, read = _server(check), check.received.window, check.received.tokens
    room = f"its window holds {window:,}" if window else "it does not say what its window is"
    sizes = f"There the prompt takes {count(truncation.needed, 'token')}, and {room}."
    if truncation.refused:
        summary = f"{server} refuses the prompt as too long."
        quoted = [f"It runs out at “{excerpt(one.text.strip(), 60)}”." for one in truncation.lost]
    else:
        lost = _named(truncation.lost) if truncation.lost else "part of the prompt"
        does = "drops" if check.level != "length" else "seems to drop"
        summary = f"{server} {does} {lost}, and answers as if all were well."
        quoted = [f"The model read only {count(read, 'token')}."] if read else []
        quoted += [
            f"It never sees “{excerpt(t.strip(), 60)}”." for _, t in truncation.lost[:1] if t
        ]
    said = [summary, sizes, *quoted, check.model.window_setting]
    return Fault("server_truncates", summary, " ".join(said))


def _differs(check: ServerCheck, difference: Difference) -> Fault:
    def does(cause: Cause) -> str:
        tools = cause == "lost_tools"
        lost = [one for one in difference.lost if one.where.startswith("the tool") == tools]
        return _CAUSES[cause][0].format(lost=_named(lost), it="them" if lost[1:] else "it")

    guess = "probably " if check.level == "length" else ""
    summary = f"{_server(check)} {guess}{'; it also '.join(map(does, difference.causes))}."
    said, read = [summary], check.received.tokens
    if difference.ours and difference.theirs and difference.at is not None:
        ours, theirs = (
            _from(one, difference.shared, _QUOTED).line or "nothing more"
            for one in (difference.ours, difference.theirs)
        )
        said.append(
            f"From token {difference.at + 1:,} it has {excerpt(theirs, 200)}, where "
            f"{_tokenizer(check)} has {excerpt(ours, 200)}."
        )
    if read and read != len(check.sending.ids) and not check.truncation:
        said.append(f"It counts {count(read, 'token')}, and we expect {len(check.sending.ids):,}.")
    advice = _CAUSES[difference.causes[0]][1] or _FOR_TOOLS
    if advice == _TEMPLATE:
        advice += _WHERE_TEMPLATES_GO[check.model.kind]
    if difference.causes == ("template",):
        advice += ", or check that the chosen tokenizer is that of its model"
    return Fault("server_differs", summary, " ".join([*said, f"{advice}."]))


def _first_difference(difference: Difference, ours: Spelled, theirs: Spelled) -> list[Block]:
    html = chips.chips(theirs, ours, ("The server", "Expected"))
    lines = [f"  server    {theirs.line}", f"  expected  {ours.line}"]
    place = f"The two prompts first differ at token {(difference.at or 0) + 1:,}."
    return [Picture("server-difference", html, chips.CSS, lines=lines), Note(place)]


def _account(check: ServerCheck) -> Iterator[Note]:
    """What was compared, and what was not."""
    sending, received, tok = check.sending, check.received, _tokenizer(check)
    length = ", and its number of tokens," if received.tokens else ""
    compared = {
        "tokens": f"every token of the server's prompt with those of {tok}",
        "text": f"the text of the server's prompt{length} with ours under {tok}",
        "length": f"the number of tokens that the server read with the number under {tok}",
    }.get(check.level, "nothing, as the server gave neither its prompt nor its length")
    window = f" Its window holds {received.window:,} tokens." if received.window else ""
    yield Note(f"Compared, for {names.short(check.model.name)}: {compared}.{window}")
    left = {
        "text": ["the ids, which this server does not give"],
        "length": ["the tokens and the text, so another prompt of the same length would pass"],
    }.get(check.level, [])
    if check.is_rough:
        left.append("small differences, as our own number is an estimate")
    left += not_sent(check, _MOST_LOST)
    if not received.window:
        left.append("the window, which this server does not state")
    left.append("settings that send no text, such as the temperature")
    yield Note(f"Not compared: {'; '.join(left)}.")
    reply = sending.sent.reply_limit if isinstance(sending.sent, Request) else 0
    room = (received.window or 0) - (received.tokens or 0)
    if received.window and received.tokens and not check.truncation and room < reply:
        yield Note(
            f"The window leaves room for {count(room, 'token')} of reply, and the request allows "
            f"{reply:,}. {check.model.window_setting}",
            "info",
        )


def _server(check: ServerCheck) -> str:
    return "The server" if check.model.kind == "openai" else check.model.server_title


def _inside(server: str) -> str:
    return server.replace("The ", "the ")


def _tokenizer(check: ServerCheck) -> str:
    return names.short(check.sending.prompts.loaded.name)


def _named(lost: Sequence[Lost]) -> str:
    return some([excerpt(one.where, 60) for one in lost], 3)


def _from(spelled: Spelled, start: int, most: int | None = None) -> Spelled:
    return Spelled("", spelled.ids[start:][:most], spelled.labels[start:][:most])


def _ends(text: str) -> str:
    """A long text by its start and its end, which show where a cut falls."""
    return excerpt(text, 140) if len(text) <= 140 else excerpt(text, 80) + excerpt(text[-60:], 60)
