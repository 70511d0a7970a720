"""What a GGUF file leaves out or misstates, and the programs that run it put right on loading.

Ollama's converter knows few splitting rules, and writes "default" for the rest. Its loader then
goes by the model's architecture (llama/compat in its source). Each repair is told to the user.
"""

import re
from base64 import b64decode

from tokviz.base.phrases import listed
from tokviz.tokens.formats.gguf_head import BYTE, CONTROL, NORMAL, UNUSED, Vocabulary

NO_RULE = ("", "default")

# The rule that Ollama uses for an architecture, whichever the file names.
_OLLAMA_INSISTS = {
    "gptoss": "gpt-4o",
    "lfm2": "lfm2",
    "glm4moelite": "glm4",
    "glmocr": "chatglm-bpe",
}
# For a file that names none: an architecture, entries that tell apart the families which share
# it, their makers' rule, and whether Ollama supplies that rule too.
_FAMILIES = (
    ("mistral3", (), "tekken", True),
    ("llama", ("<|start_header_id|>", "<|eot_id|>"), "llama-bpe", True),
    ("mllama", (), "llama-bpe", False),
    ("llama4", (), "llama4", False),
    ("llama", ("[INST]", "[TOOL_CALLS]"), "tekken", False),
    ("llama", ("<|im_start|>", "<jupyter_script>"), "smollm", False),
    ("gpt-oss", (), "gpt-4o", False),
    ("qwen35(moe)?", (), "qwen35", False),
    ("qwen(2|25vl|3|3vl|3next)(moe)?", (), "qwen2", False),
)
# llama.cpp takes these whole whatever their type. It does so for </s> too, which is left out
# here because Qwen and Gemma hold it as a piece of HTML.
_KNOWN_BY_NAME = """
<|eot_id|> <|eom_id|> <|eot|> <|im_end|> <|end|> <end_of_turn> <turn|> <end_of_utterance> <eos>
<|endoftext|> <|end_of_text|> <｜end▁of▁sentence｜> <|tool_response>
<|return|> <|call|> <|start|> <|channel|> <|message|> <|constrain|>
"""
_BYTE_PIECES = frozenset(f"<0x{byte:02X}>" for byte in range(256))


def repair(vocabulary: Vocabulary) -> list[str]:
    """Mend a vocabulary's settings in place. Gives a sentence for each that bears on its ids."""
    architecture = str(vocabulary.head.get("general.architecture", ""))
    said = _kind(vocabulary, architecture)
    kind = vocabulary.get("model", "")
    if kind == "gpt2":
        said += _rule(vocabulary, architecture)
    elif kind == "llama":
        said += _space_prefix(vocabulary, architecture)
        _byte_types(vocabulary)
    elif kind == "t5":
        _character_table(vocabulary)
    elif kind == "gemma4" and not vocabulary.get("add_bos_token", True):
        vocabulary.put("add_bos_token", True)
        said.append(
            "The file says to add no start token. It is assumed that one is added all the same, "
            "as llama.cpp and Ollama do for Gemma 4."
        )
    return said


def promote_markers(vocabulary: Vocabulary) -> tuple[tuple[str, ...], list[str]]:
    """Make special tokens of the ordinary entries that llama.cpp does. Gives them, and says so."""
    known, pieces, types = set(_KNOWN_BY_NAME.split()), vocabulary.pieces, vocabulary.types
    ids = [i for i, piece in enumerate(pieces) if piece in known and types[i] in (NORMAL, UNUSED)]
    for token_id in ids:
        types[token_id] = CONTROL
    if not (markers := tuple(pieces[i] for i in ids)):
        return (), []
    return markers, [
        f"The file stores {listed(markers)} as ordinary text. It is assumed that a marker like "
        "this is a special token, as llama.cpp and Ollama know it by its name."
    ]


def _kind(vocabulary: Vocabulary, architecture: str) -> list[str]:
    kind, rule = vocabulary.get("model", ""), vocabulary.get("pre", "")
    if kind == "llama" and "gemma4" in (architecture, rule):
        vocabulary.put("model", "gemma4")
        return [
            "The file calls its tokenizer SentencePiece, but is Gemma 4's. It is assumed that its "
            "merges decide and not its scores, as in Ollama."
        ]
    if kind == "gpt2" and rule in ("gemma4", "granite-embed-multi-311m"):
        vocabulary.put("model", "gemma4")  # llama.cpp has two ways to say the same
    elif kind == "gpt2" and architecture == "gemma3n":
        vocabulary.put("model", "llama")
        return ["The file is Gemma 3n's, so it is assumed to be SentencePiece, as in Ollama."]
    return []


def _rule(vocabulary: Vocabulary, architecture: str) -> list[str]:
    named, entries = vocabulary.get("pre", ""), set(vocabulary.pieces)
    rule, as_ollama = _OLLAMA_INSISTS.get(architecture, named), True
    for pattern, telling, usual, supplied in _FAMILIES:
        if rule in NO_RULE and re.fullmatch(pattern, architecture) and entries.issuperset(telling):
            rule, as_ollama = usual, supplied
    if rule == named:
        return []
    vocabulary.put("pre", rule)
    lack = "no splitting rule" if named in NO_RULE else "another model's splitting rule"
    whose = (
        "as in Ollama."
        if as_ollama
        else "as in the makers' tokenizer. llama.cpp and Ollama fall back on a general rule, and "
        "split some texts differently."
    )
    return [f"The file names {lack}. Its family's rule, {rule}, is assumed, {whose}"]


def _space_prefix(vocabulary: Vocabulary, architecture: str) -> list[str]:
    if not architecture.startswith("gemma") or vocabulary.states("add_space_prefix"):
        return []
    vocabulary.put("add_space_prefix", False)
    return [
        "The file does not say whether a space is put before a text. It is assumed that none is, "
        "as in Gemma's own tokenizer; llama.cpp may add one."
    ]


def _byte_types(vocabulary: Vocabulary) -> None:
    """llama.cpp finds the bytes by their names, so a file works there without their type."""
    ids = [i for i, piece in enumerate(vocabulary.pieces) if piece in _BYTE_PIECES]
    for token_id in ids if len(ids) == len(_BYTE_PIECES) else ():
        vocabulary.types[token_id] = BYTE


def _character_table(vocabulary: Vocabulary) -> None:
    """Some of Ollama's embedders hold the normalizer's table in base 64, a letter to an item."""
    key = "precompiled_charsmap"
    table: list[object] = vocabulary.get(key, [])
    if table and isinstance(table[0], str):
        try:
            vocabulary.put(key, list(b64decode("".join(vocabulary.listed(key, str)))))
        except ValueError:
            raise vocabulary.damaged(key) from None
