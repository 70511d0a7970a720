"""The machinery of a `tokenizer.json`."""

import json
from collections.abc import Callable
from itertools import groupby
from typing import Any

import tokenizers

from tokviz.features.inside.bpe import BpeRules
from tokviz.features.inside.machinery import UNKNOWN_PENALTY, Machinery, Rules
from tokviz.features.inside.parts import Chunk, Fallback, Part
from tokviz.features.inside.unigram import UnigramRules
from tokviz.features.inside.wordpiece import WordLevelRules, WordPieceRules
from tokviz.tokens.json_tokenizer import JsonTokenizer
from tokviz.tokens.library import library_errors

_BYTE_PIECES = [f"<0x{byte:02X}>" for byte in range(256)]


def take_apart(tok: JsonTokenizer) -> Machinery:
    """Read the tokenizer as the library writes it back, which brings older files up to date."""
    engine = tok.copy()
    saved = json.loads(engine.to_str())
    components = {
        "normalizer": _names(saved["normalizer"]),
        "pre-tokenizer": _names(saved["pre_tokenizer"]),
        "post-processor": _names(saved["post_processor"]),
        "decoder": _names(saved["decoder"]),
    }
    return Machinery(
        _listener(tok, engine, None),
        _listener(tok, engine, engine.pre_tokenizer),
        _rules(tok, saved["model"]),
        components,
    )


def _names(stage: dict[str, Any] | None) -> tuple[str, ...]:
    if stage is None:
        return ()
    if stage["type"] != "Sequence":
        return (stage["type"],)
    steps = next(value for value in stage.values() if isinstance(value, list))
    return tuple(name for step in steps for name in _names(step))


def _listener(tok: JsonTokenizer, engine: Any, pre_tokenizer: Any) -> Callable[[str], list[Chunk]]:
    """Hear what the library hands to its model, through a model that only spells it in bytes.

    Calling the normalizer and the pre-tokenizer directly would miss how added tokens are cut out
    before and between them.
    """
    spelled = {piece: byte for byte, piece in enumerate(_BYTE_PIECES)}
    ear = tokenizers.Tokenizer(tokenizers.models.BPE(spelled, [], byte_fallback=True))
    ear.normalizer, ear.pre_tokenizer = engine.normalizer, pre_tokenizer
    table = sorted(engine.get_added_tokens_decoder().items())
    ear.add_tokens([token for _, token in table])
    added = {ear.token_to_id(token.content): Chunk(token.content, i) for i, token in table}

    def listen(text: str) -> list[Chunk]:
        with library_errors(tok.name):
            heard = ear.encode(text)
        pairs = groupby(zip(heard.word_ids, heard.ids, strict=True), key=lambda pair: pair[0])
        groups = [[token_id for _, token_id in group] for _, group in pairs]
        return [added[ids[0]] if ids[0] > 255 else Chunk(bytes(ids).decode()) for ids in groups]

    return listen


def _rules(tok: JsonTokenizer, model: dict[str, Any]) -> Rules:
    vocabulary = model["vocab"]
    if tok.algorithm == "Unigram":
        entries = {piece: (i, score) for i, (piece, score) in enumerate(vocabulary)}
        lowest = min(score for _, score in vocabulary)
        ids = {piece: entries[piece][0] for piece in _BYTE_PIECES if piece in entries}
        return UnigramRules(entries, lowest - UNKNOWN_PENALTY, _fallback(tok, model, ids))
    fallback = _fallback(tok, model, vocabulary)
    if tok.algorithm == "BPE":
        return _bpe(model, fallback)
    if tok.algorithm == "WordPiece":
        prefix, longest = model["continuing_subword_prefix"], model["max_input_chars_per_word"]
        return WordPieceRules(vocabulary, prefix, longest, fallback)
    return WordLevelRules(vocabulary, fallback)


def _fallback(tok: JsonTokenizer, model: dict[str, Any], ids: dict[str, int]) -> Fallback:
    unknown = None if tok.unknown_id is None else (tok.entry(tok.unknown_id).piece, tok.unknown_id)
    return Fallback(
        unknown, ids if model.get("byte_fallback") else None, model.get("fuse_unk", True)
    )


def _bpe(model: dict[str, Any], fallback: Fallback) -> BpeRules:
    """Here merges are a ranked list of pairs, and letters with no entry are settled first."""
    vocabulary = model["vocab"]
    prefix, suffix = model["continuing_subword_prefix"] or "", model["end_of_word_suffix"] or ""
    ranks = {(left, right): rank for rank, (left, right) in enumerate(model["merges"])}

    def letters(chunk: str) -> list[Part]:
        pieces = [chunk[0], *(prefix + letter for letter in chunk[1:])]
        pieces[-1] += suffix
        parts = [Part(piece, vocabulary.get(piece), i, i + 1) for i, piece in enumerate(pieces)]
        return fallback.apply(parts)

    def joined(left: str, right: str) -> tuple[int, str] | None:
        rank = ranks.get((left, right))
        return None if rank is None else (rank, left + right[len(prefix) :])

    return BpeRules(letters, joined, vocabulary.get, fallback, model["ignore_merges"])
