"""The machinery of a SentencePiece model, which has no pre-tokenizer: a text is one chunk."""

import struct
from dataclasses import replace
from typing import Any

import regex

from tokviz.features.inside.bpe import BpeRules
from tokviz.features.inside.machinery import UNKNOWN_PENALTY, Machinery, Rules
from tokviz.features.inside.parts import Chunk, Fallback, Part
from tokviz.features.inside.unigram import UnigramRules
from tokviz.features.inside.wordpiece import WordLevelRules
from tokviz.tokens.sentencepiece_tokenizer import SentencePieceTokenizer

_NORMAL, _USER_DEFINED, _BYTE = 1, 4, 6  # kinds of piece
_UNIGRAM, _BPE, _WORD = 1, 2, 3  # kinds of model; the fourth has one token a character


def take_apart(tok: SentencePieceTokenizer) -> Machinery:
    """Read the pieces and their scores from the model file."""
    pieces, kind = list(enumerate(tok.proto.pieces)), tok.proto.trainer_spec.model_type
    normal = {p.piece: (i, p.score) for i, p in pieces if p.type == _NORMAL}
    own = {p.piece: i for i, p in pieces if p.type == _USER_DEFINED}
    ids = {piece: i for piece, (i, _) in normal.items()} | own
    unknown = tok.entry(tok.processor.unk_id())
    byte_ids = {p.piece: i for i, p in pieces if p.type == _BYTE}
    fallback = Fallback((unknown.piece, unknown.id), byte_ids)
    whole = [regex.escape(piece) for piece in sorted(own, key=len, reverse=True)]
    letter = regex.compile("|".join([*whole, "."]), regex.DOTALL)

    def letters(chunk: str) -> list[Part]:
        return [Part(m[0], ids.get(m[0]), *m.span()) for m in letter.finditer(chunk)]

    def normalized(text: str) -> list[Chunk]:
        chunks = [
            Chunk(tok.normalize(text[start:end]) if added is None else tok.added[added], added)
            for start, end, added in tok.stretches(text)
        ]
        return [chunk for chunk in chunks if chunk.text]

    def words(text: str) -> list[Chunk]:
        return [Chunk(word) for word in regex.split("(?=▁)", tok.normalize(text)) if word]

    rules: Rules
    if kind == _UNIGRAM:
        rules = _unigram(normal, own, fallback)
    elif kind == _WORD:
        rules = WordLevelRules(ids, fallback)
    else:
        rules = BpeRules(letters, lambda left, right: None, ids.get, fallback)
        if kind == _BPE:
            rules = replace(rules, joined=_by_score(normal, own))
    components = {
        "normalizer": (tok.proto.normalizer_spec.name or "identity", "Space marker"),
        "pre-tokenizer": ("Words",) if kind == _WORD else (),
        "post-processor": ("Start and end tokens",) if tok.start_ids or tok.end_ids else (),
        "decoder": ("Space marker",),
    }
    return Machinery(normalized, words if kind == _WORD else normalized, rules, components)


def _by_score(normal: dict[str, tuple[int, float]], own: dict[str, int]) -> Any:
    """There is no list of merges: a pair ranks by the score of the entry that it would make."""
    scores = sorted({score for _, score in normal.values()}, reverse=True)
    ranks = {score: rank for rank, score in enumerate(scores)}

    def joined(left: str, right: str) -> tuple[int, str] | None:
        if left + right not in normal or left in own or right in own:
            return None
        return ranks[normal[left + right][1]], left + right

    return joined


def _unigram(
    normal: dict[str, tuple[int, float]], own: dict[str, int], fallback: Fallback
) -> UnigramRules:
    # A piece that the model's maker defined outscores any other way to spell it.
    favoured = {piece: (i, 0.1 * (len(piece.encode()) - 1)) for piece, i in own.items()}
    lowest = min((score for _, score in normal.values()), default=0.0)
    return UnigramRules(normal | favoured, _float32(lowest - UNKNOWN_PENALTY), fallback, _float32)


def _float32(value: float) -> float:
    return struct.unpack("f", struct.pack("f", value))[0]
