"""The rules that cut a text into chunks before byte-level merges, by the names that GGUF uses.

A file names its rule and does not hold it, so a rule belongs here only once it has been checked
against a real tokenizer, transformers' own class or llama.cpp.
"""

from typing import NamedTuple

_ENDINGS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"  # one space or mark may go in front of a word
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_MARKS = r" ?[^\s\p{L}\p{N}]+"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
LLAMA3 = rf"{_ENDINGS}|{_LEAD}\p{{L}}+|\p{{N}}{{1,3}}|{_MARKS}[\r\n]*|{_SPACES}"
GPT4O = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_ENDINGS}?|{_LEAD}{_UPPER}+{_LOWER}*{_ENDINGS}?"
    rf"|\p{{N}}{{1,3}}|{_MARKS}[\r\n/]*|{_SPACES}"
)
_TEKKEN = rf"{_LEAD}{_UPPER}*{_LOWER}+|{_LEAD}{_UPPER}+{_LOWER}*|\p{{N}}|{_MARKS}[\r\n/]*|{_SPACES}"
_QWEN2 = rf"{_ENDINGS}|{_LEAD}\p{{L}}+|\p{{N}}|{_MARKS}[\r\n]*|{_SPACES}"
_QWEN35 = (
    rf"{_ENDINGS}|{_LEAD}[\p{{L}}\p{{M}}]+|\p{{N}}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|{_SPACES}"
)
DIGIT = r"\p{N}"
_FALCON = (r"[\p{P}$+<=>^~|`]+", GPT2, "[0-9][0-9][0-9]")
_DEEPSEEK_CODER = (
    r"[\r\n]",
    r"\s?\p{L}+",
    r"\s?\p{P}+",
    "[\u4e00-\u9fa5\u0800-\u4e00\uac00-\ud7ff]+",
    DIGIT,
)
_DEEPSEEK_V3 = (
    r"\p{N}{1,3}",
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"
    rf"| ?[\p{{P}}\p{{S}}]+[\r\n]*|{_SPACES}",
)


class Rule(NamedTuple):
    """Each pattern cuts the chunks that the one before it left."""

    patterns: tuple[str, ...]
    composes: bool = False  # its makers join a letter and its accent (NFC) first
    whole_first: bool = False  # a chunk that is itself an entry needs no merges
    adds_start: bool = False  # llama.cpp adds a start token unless the file says otherwise


_NAMES = {
    Rule((GPT2,)): "gpt-2 phi-2 roberta-bpe",
    Rule((GPT2,), composes=True): "mpt olmo modern-bert",
    Rule((DIGIT, GPT2)): "starcoder refact smollm",
    Rule((DIGIT, GPT2), composes=True): "command-r",
    Rule(_FALCON): "falcon",
    Rule(_DEEPSEEK_CODER): "deepseek-coder",
    Rule(_DEEPSEEK_V3): "deepseek-v3",
    Rule((LLAMA3,), whole_first=True, adds_start=True): (
        "llama-bpe llama3 llama-v3 falcon3 falcon-h1 lfm2 midm-2.0"
    ),
    Rule((LLAMA3,), whole_first=True): "smaug-bpe",
    Rule((LLAMA3,)): "dbrx glm4",
    Rule((_QWEN2,), composes=True): "qwen2 deepseek-r1-qwen",
    Rule((_QWEN35,), composes=True): "qwen35",
    Rule((_TEKKEN,), whole_first=True, adds_start=True): "tekken",
    Rule((GPT4O,), whole_first=True): "gpt-4o llama4",
}
RULES = {name: rule for rule, names in _NAMES.items() for name in names.split()}
