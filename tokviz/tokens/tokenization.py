"""From a text to its Tokenization."""

from collections.abc import Sequence

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.text import graphemes
from tokviz.text.visible import require_encodable
from tokviz.tokens.loading import as_tokenizer
from tokviz.tokens.locate import locate
from tokviz.tokens.record import Segment, Token, Tokenization
from tokviz.tokens.tokenizer import Span, Tokenizer

_new = tuple.__new__  # a named tuple's own constructor takes three times as long


def tokenize(text: str, tok: Tokenizer | str, special: bool = False) -> Tokenization:
    """Tokenize a text. `special=True` adds the model's start and end tokens."""
    if not isinstance(text, str):
        raise TokvizError(f"The text is of type {type(text).__name__}. Pass one str.")
    limits.TEXT.check(len(text))
    require_encodable(text)
    tok = as_tokenizer(tok)
    ids, spans, dropped = locate(text, tok)
    segments = segments_of(text, spans, first=len(tok.start_ids) if special else 0)
    tokens = tokens_of(text, ids, spans, tok, special)
    return Tokenization(text, tok.name, tokens, tuple(segments), dropped)


def tokens_of(
    text: str, ids: Sequence[int], spans: Sequence[Span], tok: Tokenizer, special: bool
) -> tuple[Token, ...]:
    """The tokens that `locate` found, and with `special` the start and end tokens around them."""
    if special:
        before, after = tok.start_ids, tok.end_ids
        ids = [*before, *ids, *after]
        spans = [(0, 0)] * len(before) + list(spans) + [(len(text), len(text))] * len(after)
    entries = {token_id: tok.entry(token_id) for token_id in set(ids)}
    return tuple(
        _new(Token, (token_id, piece, label, start, end, is_special, unknown))
        for (token_id, piece, label, _, is_special, unknown), (start, end) in zip(
            map(entries.__getitem__, ids), spans, strict=True
        )
    )


def segments_of(text: str, spans: Sequence[Span], first: int) -> list[Segment]:
    """Cut the text wherever neither a token nor a grapheme is in the way.

    Of the text between two tokens, one space goes with the next token, as it does in the
    tokenizers that keep spaces. The rest is a segment with no token.
    """
    inside = graphemes.interior(text)
    segments: list[Segment] = []
    begin = reach = 0  # where the open segment begins, and how far its tokens reach
    group: list[int] = []
    for index, (start, end) in enumerate(spans, first):
        if start >= reach:
            if reach > begin:
                segments.append(_new(Segment, (begin, reach, tuple(group))))
                begin, group = reach, []
            if start > begin and not group:
                start -= text[start - 1] == " "
                while start in inside:
                    start -= 1
                if start > begin:
                    segments.append(Segment(begin, start, ()))
                    begin = reach = start
        group.append(index)
        if end > reach:
            reach = end
            while reach in inside:
                reach += 1
    if group and reach == begin == len(text) and segments:
        last = segments.pop()
        segments.append(last._replace(tokens=(*last.tokens, *group)))
    elif group and text:
        reach = reach if reach > begin else len(text)
        segments.append(Segment(begin, reach, tuple(group)))
    if reach < len(text):
        segments.append(Segment(reach, len(text), ()))
    return segments
