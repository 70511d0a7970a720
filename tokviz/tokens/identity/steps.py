"""A `tokenizer.json` stage in a form that its layout and the library's version cannot change.

Fingerprints store this form, so a change here needs a new fingerprint version.
"""

import base64
import hashlib
import json
from typing import Any

Step = dict[str, Any]

# The fields that matter, for each step that has any. A later library may write more, with
# defaults that leave old files' behaviour as it was; those count only if the file has them.
_FIELDS = {
    "BertNormalizer": ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase"),
    "BPEDecoder": ("suffix",),
    "ByteLevel": ("add_prefix_space", "use_regex"),
    "CharDelimiterSplit": ("delimiter",),
    "CTC": ("pad_token", "word_delimiter_token", "cleanup"),
    "Digits": ("individual_digits",),
    "FixedLength": ("length",),
    "Metaspace": ("replacement", "prepend_scheme", "split"),
    "Precompiled": ("precompiled_charsmap",),
    "Prepend": ("prepend",),
    "Punctuation": ("behavior",),
    "Replace": ("pattern", "content"),
    "Split": ("pattern", "behavior", "invert"),
    "Strip": ("strip_left", "strip_right", "content", "start", "stop"),
    "WordPiece": ("prefix", "cleanup"),
}
# Written by the library, but never read by that stage.
_IDLE = {
    "normalizer": (),
    "pre_tokenizer": ("trim_offsets",),
    "decoder": ("trim_offsets", "add_prefix_space", "use_regex", "split"),
}


def stage_steps(backend: Any, stage: str, source: str) -> list[Step]:
    """The steps of the normalizer, pre-tokenizer or decoder, less fields that are off or idle."""
    return [_essence(step, _IDLE[stage], source) for step in _flat(getattr(backend, stage))]


def pair_layout(backend: Any) -> Step:
    """What the post-processor does, found by running it: its classes overlap, its effects don't."""
    import tokenizers

    stand_ins = {2**32 - 1: "A", 2**32 - 2: "B"}
    texts = [tokenizers.Encoding(), tokenizers.Encoding()]
    for type_id, (text, stand_in) in enumerate(zip(texts, stand_ins, strict=True)):
        text.pad(1, pad_id=stand_in, pad_type_id=type_id)
    if backend.post_processor is None:
        return {"pair": "A B", "type_ids": "0 1"}
    pair = backend.post_processor.process(*texts)
    layout: Step = {
        "pair": " ".join(stand_ins.get(token_id, str(token_id)) for token_id in pair.ids),
        "type_ids": " ".join(map(str, pair.type_ids)),
    }
    if any(step.get("trim_offsets") for step in _flat(backend.post_processor)):
        layout["trim_offsets"] = True
    return layout


def short_digest(data: bytes) -> str:
    """A stand-in for a table that is too long to show."""
    return hashlib.sha256(data).hexdigest()[:16]


def _flat(stage: Any) -> list[Step]:
    def flatten(step: Step) -> list[Step]:
        if step.get("type") != "Sequence":
            return [step]
        members = next(value for value in step.values() if isinstance(value, list))
        return [leaf for member in members for leaf in flatten(member)]

    return [] if stage is None else flatten(json.loads(stage.__getstate__()))


def _essence(step: Step, idle: tuple[str, ...], source: str) -> Step:
    kind = step.pop("type")
    if kind == "BertNormalizer" and step.get("strip_accents") is None:
        step["strip_accents"] = step.get("lowercase")
    if table := step.get("precompiled_charsmap"):
        step["precompiled_charsmap"] = short_digest(base64.b64decode(table))
    kept = {
        field: value
        for field, value in sorted(step.items())
        if value and field not in idle
        if field in _FIELDS.get(kind, ()) or f'"{field}"' in source
    }
    return {"type": kind, **kept}
