"""`double_start`: a start or turn token that is typed where the model gets one anyway."""

import re
from collections.abc import Iterator

from tokviz.features.check.checks.draft import Column, Draft
from tokviz.features.check.checks.markers import ROLE_OPENERS, native_markers
from tokviz.prompts.filled import Prompts
from tokviz.prompts.templates.slots import Edit, Span
from tokviz.text.visible import excerpt

_ROLE = r"(?:system|developer|user|assistant|model|tool)\b"
_OPENED_TWICE = re.compile(rf"(({ROLE_OPENERS}){_ROLE}(?:<\|\w+\|>)?)\s*(?=\1)")
_NOT_A_TURN = re.compile("think|tool|image|vision|audio", re.IGNORECASE)  # messages may hold these
_WRAPPED = "A turn is wrapped twice."


def find(prompts: Prompts) -> Iterator[Draft]:
    """In a chat prompt the chat template writes these tokens; in a plain one, the tokenizer."""
    if prompts.chat:
        yield from list(_in_messages(prompts)) or _from_the_chat_template(prompts)
    else:
        yield from list(_at_the_start(prompts)) or _repeated(prompts)
        yield from _typed_twice(prompts)


def _at_the_start(prompts: Prompts) -> Iterator[Draft]:
    added = prompts.added[0]
    rows = [row for row, ids in enumerate(prompts.ids) if ids and ids[0] in added]
    if not rows:
        return
    label = prompts.tok.entry(prompts.ids[rows[0]][0]).label
    opening = re.compile(rf"\A\s*(?:{re.escape(label)})+", re.IGNORECASE)
    message = f"The prompt begins with {excerpt(label)}, and the tokenizer adds another."
    if match := opening.match(prompts.skeleton.text):
        edits = [Edit(*match.span(), "")]
        yield Draft("double_start", message, match.span(), rows, None, "Remove it", edits)
    elif prompts.skeleton.marks:
        column = Column(prompts, 0)
        swaps = column.swaps(rows, lambda value: opening.sub("", value))
        remedy = "Remove it from the values"
        yield Draft("double_start", message, column.span, rows, (0, 1), remedy, swaps=swaps)
    else:
        yield Draft("double_start", message, (0, 1), rows)


def _repeated(prompts: Prompts) -> Iterator[Draft]:
    """A token that starts the text or a turn, with another straight after it."""
    tok = prompts.tok
    starts = {marker for marker in native_markers(tok) if re.fullmatch(ROLE_OPENERS, marker)}
    first = tok.config.get("bos_token")
    for token in sorted(starts | ({first} & {*tok.added.values()} if first else set())):
        # Where one token both ends a text and starts the next, two in the middle are right.
        where = r"\A\s*" if token == tok.config.get("eos_token") else ""
        run = re.compile(rf"{where}(?:{re.escape(token)}\s*)+(?={re.escape(token)})")
        for match in run.finditer(prompts.skeleton.text):
            message = f"{excerpt(token)} is typed twice in a row. The model expects it once."
            edits = [Edit(*match.span(), "")]
            yield Draft("double_start", message, match.span(), None, None, "Keep one", edits)


def _typed_twice(prompts: Prompts) -> Iterator[Draft]:
    """A hand-written turn that opens, and at once opens again."""
    for match in _OPENED_TWICE.finditer(prompts.skeleton.text):
        if match[2] in native_markers(prompts.tok):
            message = f"The turn opens with {excerpt(match[1])} twice. Write its markers once."
            yield Draft("double_start", message, match.span(), summary=_WRAPPED)


def _in_messages(prompts: Prompts) -> Iterator[Draft]:
    """One finding for each message that holds a token of the kind that wraps it."""
    assert prompts.chat
    tokens = "|".join(map(re.escape, _turn_tokens(prompts))) or "(?!)"
    run = re.compile(rf"(?:(?:{tokens})(?:{_ROLE}(?=[\n<]))?\s*)+")
    text = prompts.skeleton.text
    for placed in prompts.chat.placed:
        if not placed.span or not (runs := list(run.finditer(text, *placed.span))):
            continue
        typed = re.findall(tokens, runs[0][0])[0]
        edits = [edit for one in runs if (edit := _unwrapping(text, one.span(), placed.span))]
        wrapped = len(edits) == 2 or bool(re.search(_ROLE, runs[0][0]))
        message = (
            f"{placed.message or 'A tool'} holds {excerpt(typed)}, which the chat template writes "
            "itself. The model takes it for the start or the end of a turn."
        )
        if len(edits) < len(runs):
            message, edits = f"{message} Give each turn a message of its own.", []
        summary = _WRAPPED if wrapped else "A message repeats a token that marks a turn."
        remedy = "Leave the markers to the chat template"
        yield Draft(
            "double_start", message, runs[0].span(), None, None, remedy, edits, summary=summary
        )


def _unwrapping(text: str, run: Span, message: Span) -> Edit | None:
    """The edit that takes away markers at either end of a message."""
    before, after = text[message[0] : run[0]], text[run[1] : message[1]]
    if not before.strip():
        return Edit(message[0], run[1], "")
    return None if after.strip() else Edit(message[0] + len(before.rstrip()), message[1], "")


def _turn_tokens(prompts: Prompts) -> list[str]:
    """The model's start and end tokens, and the markers that its chat template wrote here."""
    tok, skeleton = prompts.tok, prompts.skeleton
    if tok is not prompts.loaded:  # typed special tokens stay text
        return []
    own = "".join(
        c for c, source in zip(skeleton.text, skeleton.sources, strict=True) if not source
    )
    special = [tok.added[i] for i in tok.special_ids & prompts.used if i in tok.added]
    ends = [tok.config.get("bos_token"), tok.config.get("eos_token")]
    ends += map(tok.added.get, tok.start_ids)
    tokens = {token for token in special if token in own or token in ends}
    tokens |= {marker for marker in native_markers(tok) if marker in own}
    return sorted((t for t in tokens if not _NOT_A_TURN.search(t)), key=len, reverse=True)


def _from_the_chat_template(prompts: Prompts) -> Iterator[Draft]:
    ids, tok = prompts.ids[0], prompts.tok
    if tok is prompts.loaded and len(ids) > 1 and ids[0] == ids[1] and ids[0] in tok.special_ids:
        label = tok.entry(ids[0]).label
        message = f"The prompt begins with {excerpt(label)} twice. Write it once."
        yield Draft("double_start", message, (0, 1), focus=(0, 2 * len(label)))
