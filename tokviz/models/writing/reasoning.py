"""What a model thinks aloud in a chat, told apart from its reply.

A server may send the two in separate fields. Otherwise they come as one run of tokens, with
markers between them. A marker that is a special token adds no text, so it is read from its label.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from tokviz.models.writing.generation import NO_ID, Generation

Span = tuple[int, int]

_TAGS = {
    b"<think>": b"</think>",  # DeepSeek, Qwen, GLM, SmolLM3 and most others
    b"[THINK]": b"[/THINK]",  # Mistral
    b"<|channel>thought": b"<channel|>",  # Gemma 4
    b"<seed:think>": b"</seed:think>",
    b"<|START_THINKING|>": b"<|END_THINKING|>",  # Cohere
    "◁think▷".encode(): "◁/think▷".encode(),  # Kimi
}
# In OpenAI's harmony format, of gpt-oss, an answer is several messages, each with a header:
#   <|channel|>analysis<|message|>Thoughts<|end|><|start|>assistant<|channel|>final<|message|>Reply
_HEADER_FIRST = re.compile(rb"\s*(?:to=[^<]*)?<\|(?:channel|message)\|>")
_MESSAGE = re.compile(
    rb"(?P<header>.*?)(?:<\|message\|>|\Z)(?P<text>.*?)(?:<\|(?:end|eom|eot|return|call)\|>|\Z)",
    re.DOTALL,
)
_NOT_FOR_THE_USER = re.compile(rb"<\|channel\|>(?!final)|to=(?!user\b)")


def apart(written: Generation, prompt_end: str | None) -> Generation:
    """The same answer, with its thinking moved from `text` to `reasoning`. Every step stays.

    A chat template may open the thinking itself, which `prompt_end` shows. It is None where a
    server keeps its prompt to itself.
    """
    if written.reasoning:  # the server has done it
        return written
    pieces = [
        step.adds or (b"" if step.id == NO_ID else step.label.encode(errors="replace"))
        for step in written.steps
    ]
    whole = b"".join(pieces)
    parts = list(_messages(whole) if _HEADER_FIRST.match(whole) else _tagged(whole, prompt_end))
    if not parts:
        return written

    def text_in(spans: list[Span]) -> Iterator[bytes]:
        """For each step, what it adds within these spans."""
        at = 0
        for step, piece in zip(written.steps, pieces, strict=True):
            yield b"".join(step.adds[max(a - at, 0) : max(b - at, 0)] for a, b in spans)
            at += len(piece)

    replies = text_in([span for span, is_reply in parts if is_reply])
    thoughts = text_in([span for span, is_reply in parts if not is_reply])
    steps = (step._replace(adds=adds) for step, adds in zip(written.steps, replies, strict=True))
    reasoning = b"".join(thoughts).decode(errors="replace").strip()
    return replace(written, steps=tuple(steps), reasoning=reasoning)


def _messages(whole: bytes) -> Iterator[tuple[Span, bool]]:
    """Each message's text, and whether it is the reply. Headers are neither."""
    for message in _MESSAGE.finditer(whole):
        yield message.span("text"), not _NOT_FOR_THE_USER.search(message["header"])


def _tagged(whole: bytes, prompt_end: str | None) -> Iterator[tuple[Span, bool]]:
    """The thinking and the reply. Thinking comes first, so a tag inside a reply is only text."""
    for opening, closing in _TAGS.items():
        if whole.lstrip().startswith(opening):
            start = whole.index(opening) + len(opening)
        elif prompt_end is None:  # only a closing tag with no opening one can tell
            if closing not in whole.partition(opening)[0]:
                continue
            start = 0
        elif prompt_end.rstrip().endswith(opening.decode()):
            start = 0
        else:
            continue
        thought, _, reply = whole[start:].partition(closing)
        yield (start, start + len(thought)), False
        yield (len(whole) - len(reply.lstrip()), len(whole)), True
        return
