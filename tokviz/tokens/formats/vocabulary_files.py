"""The older files, which hold a vocabulary and no rules: vocab.txt, and vocab.json with merges."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tokenizers.pre_tokenizers import ByteLevel

from tokviz.base.errors import TokvizError
from tokviz.tokens.formats import assembling
from tokviz.tokens.formats.splitting import RULES
from tokviz.tokens.json_tokenizer import JsonTokenizer
from tokviz.tokens.spelling import ALPHABET, Spelling
from tokviz.tokens.tokenizer import Origin

_BERT_SPECIALS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_INSTEAD = "Give the model's tokenizer.json, its whole folder or its hub id."
_SAMPLED = 2_000  # entries that are tried against the splitting rule


def read_wordpiece(text: str, origin: Origin, settings: Mapping[str, Any]) -> JsonTokenizer:
    """A piece on each line, whose number is its id. `settings` is the config beside the file."""
    pieces = [line.rstrip(" \t\r") for line in text.rstrip("\r\n").split("\n")]
    ids = {piece: token_id for token_id, piece in enumerate(pieces) if piece}
    assumptions = ["The file holds no rules for cutting text, so BERT's are assumed."]
    lowercase = settings.get("do_lower_case")
    if not isinstance(lowercase, bool):
        lowercase, guess = assembling.guess_lowercase(pieces)
        assumptions.append(guess)
    if "" in pieces:
        assumptions.append(
            f"Line {pieces.index('') + 1:,} is empty. As in BERT, it is assumed to use up an id."
        )
    strip_accents = settings.get("strip_accents")
    stages = assembling.wordpiece(
        ids, "[UNK]", lowercase, strip_accents if isinstance(strip_accents, bool) else None
    )
    stages["normalizer"]["handle_chinese_chars"] = (
        settings.get("tokenize_chinese_chars") is not False
    )
    added = [assembling.added_token(piece, ids[piece]) for piece in _BERT_SPECIALS if piece in ids]
    start, end = ((piece, ids[piece]) if piece in ids else None for piece in ("[CLS]", "[SEP]"))
    source = assembling.tokenizer_json(stages, added, start, end)
    return JsonTokenizer(source, replace(origin, assumptions=tuple(assumptions), assembled=True))


def read_bpe(
    ids: dict[str, int], merges_text: str, origin: Origin, settings: Mapping[str, Any]
) -> JsonTokenizer:
    """GPT-2's pair of files. They are refused if their entries show that the rule is another."""
    merges = _merges(merges_text, ids, origin.file)
    made = dict.fromkeys(left + right for left, right in merges)
    _require_gpt2_rule(list(made), ids, origin.file)
    letters = set(ALPHABET.values())
    rest = [piece for piece in ids if piece not in made and piece not in letters]
    specials = [piece for piece in rest if piece[:1] in "<[" and piece[-1:] in ">]" and piece[2:]]
    assumptions = ["The files hold no rule for cutting text, so GPT-2's is assumed."]
    start = end = None
    if {"<s>", "</s>", "<mask>"} <= set(specials):
        start, end = ("<s>", ids["<s>"]), ("</s>", ids["</s>"])
        assumptions.append("It is assumed that <s> and </s> go round a text, as in RoBERTa.")
    unmade = [piece for piece in rest if piece not in specials]
    if len(unmade) > 10 + len(ids) // 1000:
        raise TokvizError(
            f"No merge makes {len(unmade):,} of the entries of {origin.file}, so the merges are "
            f"cut short or are another model's. {_INSTEAD}"
        )
    stages = assembling.byte_level(ids, merges, RULES["gpt-2"])
    [as_bytes] = stages["pre_tokenizer"]["pretokenizers"]
    as_bytes["add_prefix_space"] = settings.get("add_prefix_space") is True
    added = [assembling.added_token(p, ids[p], takes_space=p == "<mask>") for p in specials]
    source = assembling.tokenizer_json(stages, added, start, end)
    return JsonTokenizer(source, replace(origin, assumptions=tuple(assumptions), assembled=True))


def _merges(text: str, ids: Mapping[str, int], file: str) -> list[tuple[str, str]]:
    merges = []
    for number, line in enumerate(text.split("\n"), 1):
        halves = line.split()
        if not halves or line.startswith("#version"):
            continue
        if len(halves) != 2 or not all(piece in ids for piece in (*halves, "".join(halves))):
            raise TokvizError(
                f"Line {number:,} of the merges does not join two entries of {file} into a third. "
                "Check that both files are from one model."
            )
        merges.append((halves[0], halves[1]))
    return merges


def _require_gpt2_rule(made: list[str], ids: Mapping[str, int], file: str) -> None:
    """Merges never cross a cut, so an entry that GPT-2's rule would cut shows another rule."""
    if "Ġ" not in ids or any(piece.endswith("</w>") for piece in made[:_SAMPLED]):
        raise TokvizError(f"{file} is not a byte-level vocabulary like GPT-2's. {_INSTEAD}")
    rule, spelling = ByteLevel(add_prefix_space=False), Spelling(byte_level=True)
    texts = [spelling.to_bytes(piece).decode(errors="ignore") for piece in made[:_SAMPLED]]
    cut = [text for text in texts if text.strip() and len(rule.pre_tokenize_str(text)) > 1]
    if len(cut) > 3 + len(texts) // 200:
        raise TokvizError(
            f"{file} holds no splitting rule, and GPT-2's is not the one: it would cut the entry "
            f"{cut[0]!r} in two. {_INSTEAD}"
        )
