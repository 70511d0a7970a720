"""The sentences that a model is trained and measured on, as ids. This loads no weights."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokviz.base import limits, names
from tokviz.base.errors import TokvizError
from tokviz.base.paths import asset_text
from tokviz.base.phrases import count
from tokviz.models.info import describe
from tokviz.text.visible import excerpt
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenizer import Tokenizer

SLOT = "{term}"
HELD_OUT_EVERY = 4


class Example(NamedTuple):
    """A sentence's ids. Those from `start` to `end` are the ones whose loss is measured."""

    ids: tuple[int, ...]
    start: int
    end: int

    @classmethod
    def whole(cls, ids: Sequence[int]) -> "Example":
        """A sentence in which every token counts."""
        return cls(tuple(ids), 0, len(ids))


@dataclass(frozen=True)
class Term:
    """A term's pieces in running text, and its sentences, each marked where the term first is."""

    text: str
    pieces: tuple[int, ...]
    training: tuple[Example, ...]
    held_out: tuple[Example, ...]

    def as_one_token(self, token_id: int) -> "Term":
        """The same sentences, with one id wherever the pieces stood."""

        def joined(example: Example) -> Example:
            ids = list(example.ids)
            while (at := find(self.pieces, ids)) is not None:
                ids[at : at + len(self.pieces)] = [token_id]
            return Example(tuple(ids), example.start, example.start + 1)

        training, held_out = map(joined, self.training), map(joined, self.held_out)
        return Term(self.text, (token_id,), tuple(training), tuple(held_out))


def sample_frames() -> str:
    """Model-written sentences that suit any term, one a line."""
    return asset_text("samples/term_frames.txt")


def tunable_tokenizer(model: str) -> Tokenizer:
    """The tokenizer of a model that these experiments can train."""
    info = describe(model)
    info.require(["causal"], "Fine-tuning")
    limits.TUNED_MODEL.check(info.parameters, names.short(model))
    return load_tokenizer(model)


def read_term(text: str, tok: Tokenizer, frames: str | None = None) -> Term:
    """Put a term into each line of `frames`, at `{term}`. Every fourth line is held out."""
    text = text.strip()
    pieces = pieces_of(text, tok)
    lines = read_lines(sample_frames() if frames is None else frames)
    if len(lines) < HELD_OUT_EVERY:
        raise TokvizError(
            f"There is too little training text: {count(len(lines), 'sentence')}. Give at least "
            f"{HELD_OUT_EVERY}, one a line, as every fourth is held out."
        )
    examples = [_place(text, pieces, line, tok) for line in lines]
    held_out = examples[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
    del examples[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
    return Term(text, pieces, tuple(examples), tuple(held_out))


def pieces_of(term: str, tok: Tokenizer) -> tuple[int, ...]:
    """A term's ids after a word and a space, which is how it stands in a sentence."""
    if not term:
        raise TokvizError("The term is empty. Type one, such as $AAPL or COVID-19.")
    limits.TUNED_TERM.check(len(term))
    lead, whole = tok.encode_batch(["the", f"the {term}"])
    pieces = tuple(whole[len(lead) :])
    if not any(tok.entry(i).data.strip() for i in pieces):
        raise TokvizError(
            f"The term gives no tokens under {names.short(tok.name)}. Type another, such as $AAPL."
        )
    limits.TUNED_PIECES.check(len(pieces))
    return pieces


def split_lines(text: str) -> list[str]:
    """The lines that are not blank."""
    return [line.strip() for line in text.replace("\r", "\n").split("\n") if line.strip()]


def read_lines(text: str) -> list[str]:
    """The same, for sentences, of which there may be only so many."""
    lines = split_lines(text)
    limits.TUNING_SENTENCES.check(len(lines))
    return lines


def encode_line(line: str, tok: Tokenizer) -> tuple[int, ...]:
    """One sentence's ids."""
    ids = tok.encode(line)
    limits.TUNING_SENTENCE.check(len(ids), f"The sentence “{excerpt(line.strip())}”")
    return tuple(ids)


def everyday(tok: Tokenizer) -> list[tuple[int, ...]]:
    """Model-written sentences: some with prices, hyphens and numbers, and many without."""
    lines = asset_text("samples/everyday.txt").splitlines()
    return [tuple(ids) for ids in tok.encode_batch(lines)]


def unrelated(sentences: Sequence[tuple[int, ...]], pieces: Sequence[int]) -> list[Example]:
    """The sentences that hold none of the pieces, the last first."""
    return [Example.whole(ids) for ids in sentences[::-1] if ids and not {*ids} & {*pieces}]


def read_others(text: str | None, term: Term, tok: Tokenizer) -> list[tuple[int, ...]]:
    """The user's own sentences with other uses, one a line. Lines with the term are left out."""
    lines = [encode_line(line, tok) for line in read_lines(text or "")]
    if lines and not any(any(other_uses(piece, term, lines)) for piece in term.pieces):
        labels = ", ".join(f"“{tok.entry(piece).label}”" for piece in term.pieces)
        raise TokvizError(
            f"None of your other sentences has a piece of the term ({labels}) outside the term, "
            "with a token after it. Add one that does, or leave them empty."
        )
    return lines


def other_uses(piece: int, term: Term, lines: Sequence[tuple[int, ...]]) -> Iterator[Example]:
    """The token after each use of a piece, in the lines that do not hold the whole term."""
    for ids in lines:
        if len(term.pieces) == 1 or find(term.pieces, ids) is None:
            yield from (Example(ids, at + 1, at + 2) for at, i in enumerate(ids[:-1]) if i == piece)


def find(pieces: Sequence[int], ids: Sequence[int]) -> int | None:
    """Where a run of ids first stands.

    >>> find([2, 3], [2, 2, 3]), find([3, 2], [2, 3])
    (1, None)
    """
    spans = range(len(ids) - len(pieces) + 1)
    return next((at for at in spans if tuple(ids[at : at + len(pieces)]) == tuple(pieces)), None)


def _place(term: str, pieces: tuple[int, ...], line: str, tok: Tokenizer) -> Example:
    sentence = line.replace(SLOT, term)
    if term not in sentence:
        raise TokvizError(
            f"The sentence “{excerpt(line)}” does not hold the term. Write {SLOT} where it goes."
        )
    ids = encode_line(sentence, tok)
    if find(pieces, ids) is None and sentence.startswith(term):
        ids = encode_line(" " + sentence, tok)
    at = find(pieces, ids)
    if at is None:
        raise TokvizError(
            f"In “{excerpt(sentence)}” the term runs into its neighbours and is split another way. "
            "Put a space on each side of it."
        )
    return Example(ids, at, at + len(pieces))
