"""The parts of a `tokenizer.json`, for files that hold a vocabulary and little else."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from tokviz.tokens.formats.splitting import DIGIT, GPT2, Rule

Stages = dict[str, Any]
Named = tuple[str, int]  # a piece and its id


def tokenizer_json(
    stages: Stages, added: Sequence[dict[str, Any]], start: Named | None, end: Named | None
) -> str:
    """The whole file. `start` and `end` are put round a text when special tokens are asked for."""
    whole = {"version": "1.0", "added_tokens": added, "post_processor": _wrapping(start, end)}
    return json.dumps(whole | stages, ensure_ascii=False)


def added_token(
    piece: str, token_id: int, special: bool = True, takes_space: bool = False
) -> dict[str, Any]:
    """An entry that is matched as whole text, before the algorithm runs.

    RoBERTa's mask `takes_space`: it stands for a word together with the space before it.
    """
    matching = {"single_word": False, "lstrip": takes_space, "rstrip": False}
    return {
        "id": token_id,
        "content": piece,
        "special": special,
        "normalized": not special,
    } | matching


def byte_level(
    vocabulary: Mapping[str, int], merges: Sequence[Sequence[str]], rule: Rule
) -> Stages:
    """BPE over bytes, as in GPT-2 and most models since."""
    *before, last = rule.patterns
    own = last == GPT2  # the library's byte step has GPT-2's pattern built in
    as_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    steps = [*map(_split, before if own else rule.patterns), as_bytes | {"use_regex": own}]
    model = {"vocab": vocabulary, "merges": merges, "ignore_merges": rule.whole_first}
    return {
        "normalizer": {"type": "NFC"} if rule.composes else None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "model": {"type": "BPE", **model},
        "decoder": as_bytes,
    }


def space_marked(
    vocabulary: Mapping[str, int], merges: Sequence[Sequence[str]], unknown: str | None
) -> Stages:
    """BPE over characters, with ▁ for a space and bytes for what has no entry, as in Gemma 4."""
    model = {"vocab": vocabulary, "merges": merges, "unk_token": unknown}
    spaces = {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}
    return {
        "normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
        "model": {"type": "BPE", "byte_fallback": True, "fuse_unk": True, **model},
        "decoder": {
            "type": "Sequence",
            "decoders": [spaces, {"type": "ByteFallback"}, {"type": "Fuse"}],
        },
    }


def wordpiece(
    vocabulary: Mapping[str, int], unknown: str, lowercase: bool, strip_accents: bool | None = None
) -> Stages:
    """BERT's tokenizer. Unless told otherwise, it strips accents when it lower-cases."""
    tidying = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": strip_accents}
    model = {"vocab": vocabulary, "unk_token": unknown, "max_input_chars_per_word": 100}
    return {
        "normalizer": {"type": "BertNormalizer", "lowercase": lowercase, **tidying},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordPiece", "continuing_subword_prefix": "##", **model},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    }


def guess_lowercase(pieces: Sequence[str]) -> tuple[bool, str]:
    """Whether a WordPiece vocabulary was made for lower-cased text, and the guess in words."""
    words = [piece for piece in pieces if not piece.startswith(("[", "<"))]
    capitals = sum(word != word.lower() for word in words)
    lowercase = capitals <= len(words) // 1000
    does, share = ("is", "next to no") if lowercase else ("is not", "many")
    return lowercase, (
        f"The file does not say whether to lower-case. It has {share} entries with capitals, so "
        f"it is assumed that text {does} lower-cased and stripped of accents."
    )


def _split(pattern: str) -> dict[str, Any]:
    if pattern == DIGIT:
        return {"type": "Digits", "individual_digits": True}
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def _wrapping(start: Named | None, end: Named | None) -> dict[str, Any] | None:
    if not (start or end):
        return None

    def token(named: Named | None, segment: int) -> list[dict[str, Any]]:
        return [{"SpecialToken": {"id": named[0], "type_id": segment}}] if named else []

    def text(letter: str, segment: int) -> dict[str, Any]:
        return {"Sequence": {"id": letter, "type_id": segment}}

    single = [*token(start, 0), text("A", 0), *token(end, 0)]
    # Between two texts goes the end token, as in BERT, or else the start token, as in Llama.
    second = [text("B", 1), *token(end, 1)] if end else [*token(start, 1), text("B", 1)]
    return {
        "type": "TemplateProcessing",
        "single": single,
        "pair": single + second,
        "special_tokens": {
            piece: {"id": piece, "ids": [token_id], "tokens": [piece]}
            for piece, token_id in filter(None, (start, end))
        },
    }
