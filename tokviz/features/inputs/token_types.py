"""Whether a model reads `token_type_ids`, which a tokenizer can return either way."""

from typing import NamedTuple

from tokviz.base import names
from tokviz.base.model_config import read_model_config
from tokviz.tokens.loading import tokenizer_folder

_WITHOUT_A_TABLE = ("xlnet", "funnel")  # their attention compares the two types directly


class TokenTypes(NamedTuple):
    """`read` is None when there is no model to ask."""

    read: bool | None
    message: str


def token_types(name: str) -> TokenTypes:
    """Judge from the config beside a tokenizer: a model needs an embedding for each type."""
    folder, short = tokenizer_folder(name), names.short(name)
    config = read_model_config(folder / "config.json" if folder else None, name)
    if not config:
        return TokenTypes(None, f"{short} has no model to say whether it reads token_type_ids.")
    types = config.get("type_vocab_size")
    if config.get("model_type") in _WITHOUT_A_TABLE or (isinstance(types, int) and types > 1):
        return TokenTypes(True, f"{short} reads token_type_ids, to tell a pair's texts apart.")
    if types == 1:
        return TokenTypes(
            False, f"{short} has only one token type, so token_type_ids tell it nothing."
        )
    return TokenTypes(
        False, f"{short} has no embeddings for token_type_ids. Leave them out of its input."
    )
