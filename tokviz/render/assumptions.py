"""What a tokenizer's file left open, and what was assumed in its place."""

from collections.abc import Iterable

from tokviz.base import names
from tokviz.render.report import Note
from tokviz.tokens.tokenizer import Tokenizer


def assumption_notes(toks: Iterable[Tokenizer]) -> list[Note]:
    """A note for each tokenizer that rests on an assumption."""
    return [
        Note(f"{names.short(tok.name)}: {' '.join(tok.assumptions)}", "info")
        for tok in toks
        if tok.assumptions
    ]
