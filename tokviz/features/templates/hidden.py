"""What a chat template adds to the messages, and what it changes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from tokviz.base.phrases import count
from tokviz.features.templates.chatting import Chat
from tokviz.features.templates.filling import Prompts
from tokviz.features.templates.parts import KINDS, Part, owners
from tokviz.features.templates.passages import may_hold_slots
from tokviz.features.templates.skeleton import MARK
from tokviz.text.visible import excerpt

_LEAST_WORDS = 3  # fewer are role names and the like


@dataclass(frozen=True)
class HiddenCost:
    """The first row's prompt. `added` counts its tokens that hold nothing of a message or tool."""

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


def hidden_cost(prompts: Prompts, parts: Sequence[Part]) -> HiddenCost | None:
    """Tell the chat template's own text from the messages', in the first prompt."""
    if not prompts.chat:
        return None
    text, tokens = prompts.texts[0], prompts.tokens(0)
    labels = {token.label for token in tokens if token.id in prompts.tok.added}
    control = "|".join(map(re.escape, labels)) or "(?!)"
    roles = re.compile(rf"(?:{control}|\A)(?:\s*(?:system|user|assistant|model)\b:?)?")
    pieces, start = [], 0
    for owner, run in groupby(owners(prompts)):
        end = start + len(list(run))
        if KINDS[owner.rank] == "overhead":
            pieces += [piece.strip() for piece in roles.split(text[start:end])]
        start = end
    return HiddenCost(
        prompt=text,
        ids=tuple(token.id for token in tokens),
        added=sum(part.tokens for part in parts if part.kind == "overhead"),
        added_texts=tuple(piece for piece in pieces if len(piece.split()) >= _LEAST_WORDS),
        notes=tuple(_notes(prompts, prompts.chat)),
    )


def _notes(prompts: Prompts, chat: Chat) -> Iterator[str]:
    for name in prompts.undefined[:10]:
        yield f"The chat template prints {name!r}, which is not set, and so prints nothing."
    for placed in chat.placed:
        text = placed.text.skeleton.text.strip()
        arrives = may_hold_slots(placed.text.path) and placed.message and not placed.lost
        if arrives and text not in prompts.skeleton.text:
            yield f"The chat template changes “{excerpt(MARK.sub('…', text))}”."
