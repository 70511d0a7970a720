"""What the head of a GGUF file says about its tokenizer."""

from collections.abc import Mapping
from typing import Any, TypeVar

from tokviz.base.errors import TokvizError

T = TypeVar("T")

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)  # the types of entry

_ROLES = {  # each with the key of its id; GGUF does spell "seperator" so
    "bos_token": "bos_token_id",
    "eos_token": "eos_token_id",
    "unk_token": "unknown_token_id",
    "pad_token": "padding_token_id",
    "mask_token": "mask_token_id",
    "cls_token": "cls_token_id",
    "sep_token": "seperator_token_id",
}


class Vocabulary:
    """The pieces and their types, without the stand-ins that pad the list to the model's rows."""

    def __init__(self, head: Mapping[str, Any], file: str) -> None:
        self.head, self.file = head, file
        self.pieces = self.listed("tokens", str)
        if not self.pieces:
            raise TokvizError(
                f"{file} holds no tokenizer. It may be a model's image part, an adapter or a later "
                "part of a split model. Give the main file, or the first part."
            )
        self.types = self.listed("token_type", int) or [NORMAL] * len(self.pieces)
        if len(self.types) != len(self.pieces):
            raise self.damaged("token_type")
        while self.pieces[1:] and self.pieces[-1] == f"[PAD{len(self.pieces) - 1}]":
            del self.pieces[-1], self.types[-1]
        self.pieces = [piece or f"[EMPTY_{i}]" for i, piece in enumerate(self.pieces)]
        if len(set(self.pieces)) < len(self.pieces):
            raise self.damaged("tokens")

    def get(self, key: str, default: T) -> T:
        """A setting under `tokenizer.ggml.`, of its default's type."""
        value = self.head.get(f"tokenizer.ggml.{key}", default)
        if not isinstance(value, type(default)):
            raise self.damaged(key)
        return value

    def states(self, key: str) -> bool:
        """Whether the file has a setting."""
        return f"tokenizer.ggml.{key}" in self.head

    def listed(self, key: str, kind: type[T]) -> list[T]:
        """A list under `tokenizer.ggml.`; empty if there is none."""
        items: list[T] = self.get(key, [])
        if items and not isinstance(items[0], kind):
            raise self.damaged(key)
        return list(items)

    def role(self, role: str, default: int | None = None) -> int | None:
        """The id that plays a role such as "bos_token"."""
        ids = (self.get(_ROLES[role], -1), default)
        return next((i for i in ids if i is not None and 0 <= i < len(self.pieces)), None)

    def whole(self) -> dict[int, bool]:
        """The ids that are matched as whole text, and whether each is a special token."""
        kinds = (UNKNOWN, CONTROL, USER_DEFINED)
        return {i: kind != USER_DEFINED for i, kind in enumerate(self.types) if kind in kinds}

    def config(self) -> dict[str, Any]:
        """The roles and chat templates, as a `tokenizer_config.json` would give them."""
        ids = {role: self.role(role) for role in _ROLES}
        config: dict[str, Any] = {role: self.pieces[i] for role, i in ids.items() if i is not None}
        templates = {
            key.removeprefix("tokenizer.chat_template").lstrip(".") or "default": text
            for key, text in self.head.items()
            if key.startswith("tokenizer.chat_template") and isinstance(text, str)
        }
        if list(templates) == ["default"]:
            config["chat_template"] = templates["default"]
        elif templates:
            config["chat_template"] = [{"name": n, "template": t} for n, t in templates.items()]
        return config

    def damaged(self, key: str) -> TokvizError:
        """The error for a setting that cannot be right."""
        return TokvizError(
            f"tokenizer.ggml.{key} in {self.file} is missing or damaged. Download the file again."
        )
