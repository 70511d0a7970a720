"""What a chat template adds to the messages, and what it leaves out."""

import re
from dataclasses import dataclass
from itertools import groupby

from tokviz.base.phrases import count
from tokviz.features.templates.budget import holds_value
from tokviz.features.templates.filling import Prompts
from tokviz.features.templates.skeleton import MARK, Span
from tokviz.text.visible import excerpt
from tokviz.tokens.chat.conversation import read_conversation

_LEAST_WORDS = 3  # fewer are role names and the like


@dataclass(frozen=True)
class HiddenCost:
    """The first row's prompt. `added` counts its tokens that hold nothing of any message."""

    prompt: str
    ids: tuple[int, ...]
    added: int
    added_texts: tuple[str, ...]  # whole sentences, such as a default system prompt
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        """The cost in a sentence."""
        said = f"The chat template adds {self.added:,} of the {count(len(self.ids), 'token')}"
        if not self.added_texts:
            return said + "."
        return f"{said}, with text that you did not write: “{excerpt(self.added_texts[0], 120)}”"


def hidden_cost(prompts: Prompts) -> HiddenCost:
    """Tell the chat template's own text from the messages', in the first prompt."""
    skeleton, text = prompts.skeleton, prompts.texts[0]
    shown = prompts.shown[0] or prompts.given[0]
    typed = [
        bool(source or MARK.match(c))
        for source, c in zip(skeleton.sources, skeleton.text, strict=True)
    ]
    spans: dict[bool, list[Span]] = {True: [], False: []}
    at = 0
    for is_typed, run in groupby(typed):
        end = at + len(list(run))
        spans[is_typed].append((skeleton.position(at, shown), skeleton.position(end, shown)))
        at = end
    tokens = prompts.tokenization(0).tokens
    control = "|".join(re.escape(token.label) for token in tokens if token.id in prompts.tok.added)
    roles = re.compile(rf"(?:{control or '(?!)'}|\A)(?:\s*(?:system|user|assistant|model)\b:?)?")
    pieces = [piece.strip() for a, b in spans[False] for piece in roles.split(text[a:b])]
    return HiddenCost(
        prompt=text,
        ids=tuple(token.id for token in tokens),
        added=sum(not holds_value(token, spans[True]) for token in tokens),
        added_texts=tuple(piece for piece in pieces if len(piece.split()) >= _LEAST_WORDS),
        notes=tuple(_notes(prompts)),
    )


def _notes(prompts: Prompts) -> list[str]:
    notes = [
        f"The chat template prints {name!r}, which is not set, and so prints nothing."
        for name in prompts.undefined
    ]
    for passage, skeleton in zip(
        prompts.template.passages, prompts.template.skeletons, strict=True
    ):
        if skeleton.text.strip() not in prompts.skeleton.text:
            notes.append(f"The chat template changes or leaves out “{excerpt(passage.text)}”.")
    tools = read_conversation(prompts.template.text).tools or []
    specs = [tool["function"] if isinstance(tool.get("function"), dict) else tool for tool in tools]
    if specs and not any(str(spec.get("name")) in prompts.texts[0] for spec in specs):
        notes.append("The chat template ignores the tools: the model never sees them.")
    return notes
