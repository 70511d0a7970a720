"""`sanitize_control_tokens`: a control token that a message spells is encoded as ordinary text."""

import re
from collections.abc import Mapping, Sequence

from tokviz.base import names
from tokviz.base.errors import TokvizError
from tokviz.prompts.chat.wrapped import Wrapped
from tokviz.tokens.json_tokenizer import JsonTokenizer
from tokviz.tokens.tokenizer import Span, Tokenizer

# The marks that `child` puts around each. A template that cuts a text can leave one on its own.
_DEFUSED = re.compile("\U000f0000([^\U000f0000\U000f0001]*)\U000f0001|[\U000f0000\U000f0001]")


def control_tokens(tok: Tokenizer) -> tuple[list[str], list[str]]:
    """The added tokens that are control tokens, and those that are if the template writes them."""
    stated = tok.config.get("chat_control_tokens")
    special = {*tok.special_ids, tok.unknown_id}
    always = [text for i, text in tok.added.items() if i in special or text in (stated or ())]
    others = [text for i, text in tok.added.items() if i not in special and not text.isspace()]
    return always, others if stated is None else []


def cut(marked: str) -> list[str]:
    """A prompt in pieces. Every second one is a control token that is to stay text."""
    return [piece or "" for piece in _DEFUSED.split(marked)]


class Sanitized(Wrapped):
    """Knows the pieces of some prompts. Any other text is encoded as usual."""

    def __init__(self, inner: Tokenizer, pieces: Mapping[str, Sequence[str]]) -> None:
        super().__init__(inner)
        self._pieces = pieces

    def encode_one(self, text: str) -> list[int]:
        return self.encode_spans(text)[0] if text in self._pieces else self.inner.encode(text)

    def encode_spans(self, text: str) -> tuple[list[int], list[Span]]:
        if text not in self._pieces:
            return self.inner.encode_spans(text)
        first, *others = self._pieces[text]
        ids, spans = self._encoded(first, plain=False)
        newline, at = self.inner.encode("\n"), len(first)
        for number, piece in enumerate(others):
            # After a line break, a piece gets no word marker that only the start of a text has.
            plain = number % 2 == 0
            new, within = self._encoded("\n" + piece, plain)
            if new[: len(newline)] == newline:
                new, within, shift = new[len(newline) :], within[len(newline) :], at - 1
            else:
                (new, within), shift = self._encoded(piece, plain), at
            if plain and any(self.added.get(token_id) == piece for token_id in new):
                raise TokvizError(
                    f"{names.short(self.name)} makes the special token {piece} even from plain "
                    "text, so it cannot be sanitized. Take it out of the messages."
                )
            ids += new
            spans += [(start + shift, end + shift) for start, end in within]
            at += len(piece)
        return ids, spans

    def _encoded(self, text: str, plain: bool) -> tuple[list[int], list[Span]]:
        if not isinstance(self.inner, JsonTokenizer):
            raise TokvizError(
                f"{names.short(self.name)} cannot sanitize special tokens. Use its tokenizer.json."
            )
        if not plain:
            return self.inner.encode_spans(text)
        engine = self.inner.backend
        normal = self.normalize(text)
        split = engine.pre_tokenizer.pre_tokenize_str(normal) if engine.pre_tokenizer else None
        words = [normal] if split is None else [word for word, _ in split]
        ids = [token.id for word in words for token in engine.model.tokenize(word)]
        spans, end = [], 0
        for label in map(self.inner.label, ids):
            start = end
            if text.startswith(label, start):
                end += len(label)
            spans.append((start, end))
        return ids, [*spans[:-1], (spans[-1][0], len(text))] if spans else []
