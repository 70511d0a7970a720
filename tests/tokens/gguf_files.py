"""Small GGUF files, written as llama.cpp's converter writes a model's tokenizer."""

import json
import struct

from sentencepiece import sentencepiece_model_pb2

_KINDS = {bool: (7, "?"), int: (5, "i"), float: (6, "f")}


def write(path, settings, order="<", **general):
    """`settings` are the keys under tokenizer.ggml. In other keys, _ stands for the first dot."""
    head = {"general.architecture": "llama"}
    head |= {key.replace("_", ".", 1): value for key, value in general.items()}
    head |= {f"tokenizer.ggml.{key}": value for key, value in settings.items()}

    def pack(code, *values):
        return struct.pack(order + code, *values)

    def typed(value):
        if isinstance(value, str):
            return 8, pack("Q", len(value.encode())) + value.encode()
        if isinstance(value, bytes):
            return 9, pack("IQ", 0, len(value)) + value
        if isinstance(value, list):
            items = [typed(item) for item in value] or [(8, b"")]
            return 9, pack("IQ", items[0][0], len(value)) + b"".join(data for _, data in items)
        kind, code = _KINDS[type(value)]
        return kind, pack(code, value)

    body = b""
    for key, value in head.items():
        kind, data = typed(value)
        body += typed(key)[1] + pack("I", 4 if key.endswith("_id") else kind) + data
    path.write_bytes(b"GGUF" + pack("IQQ", 3, 0, len(head)) + body)
    return str(path)


def from_json(source, pre, model="gpt2"):
    """The settings for a BPE tokenizer.json."""
    file = json.loads(source)
    added = {token["id"]: token for token in file["added_tokens"]}
    pieces = {i: piece for piece, i in file["model"]["vocab"].items()}
    pieces |= {i: token["content"] for i, token in added.items()}
    ids = range(len(pieces))
    return {
        "model": model,
        "pre": pre,
        "tokens": [pieces[i] for i in ids],
        "token_type": [(3 if added[i]["special"] else 4) if i in added else 1 for i in ids],
        "merges": [m if isinstance(m, str) else " ".join(m) for m in file["model"]["merges"]],
    }


def from_sentencepiece(path):
    """The settings for a SentencePiece model."""
    proto = sentencepiece_model_pb2.ModelProto.FromString(path.read_bytes())
    rules = proto.normalizer_spec
    settings = {
        "model": "llama" if proto.trainer_spec.model_type == 2 else "t5",
        "tokens": [p.piece.replace("▁", " ") if p.type == 4 else p.piece for p in proto.pieces],
        "scores": [p.score for p in proto.pieces],
        "token_type": [p.type for p in proto.pieces],
        "add_space_prefix": rules.add_dummy_prefix,
        "remove_extra_whitespaces": rules.remove_extra_whitespaces,
    }
    if rules.precompiled_charsmap:
        settings["precompiled_charsmap"] = rules.precompiled_charsmap
    return settings
