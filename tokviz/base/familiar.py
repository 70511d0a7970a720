"""Models by the names that people know, from `assets/catalog.toml` and tiktoken's own table."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from tokviz.base import catalog
from tokviz.base.paths import asset_text

_LIKE_ENOUGH = 0.75  # the share of letters that a typo has in common with the name that was meant


@dataclass(frozen=True)
class Model:
    """`source` is the maker's hub repository, or `tiktoken:ENCODING` where that is all there is."""

    name: str
    family: str
    maker: str
    source: str
    licence: str | None = None
    gated: bool = False

    @property
    def typed(self) -> str:
        """The name as a command takes it, such as llama-3.2. OpenAI's API takes it too."""
        return self.name.lower().replace(" ", "-")

    @property
    def has_weights(self) -> bool:
        """Whether the model itself is published, and not only its tokenizer."""
        return not self.source.startswith("tiktoken:")

    @property
    def licence_steps(self) -> str:
        """How to get a gated model's files."""
        return (
            f"{self.name} needs a licence accepted. Sign in at https://huggingface.co/"
            f"{self.source}, accept the {self.licence} and wait until access is granted. Then run "
            "`hf auth login` or set HF_TOKEN on the computer that runs tokviz."
        )


@cache
def models() -> tuple[Model, ...]:
    """The catalogue, family by family."""
    return tuple(
        Model(
            entry["name"],
            family["family"],
            family["maker"],
            entry.get("repo") or f"tiktoken:{_encoding(entry['name'].lower())}",
            entry.get("licence"),
            entry.get("gated", False),
        )
        for family in _catalogue()["families"]
        for entry in family["models"]
    )


def find(name: str) -> Model | None:
    """The model with this familiar name, in any case and with any separators.

    >>> find("llama3.2").source, find("gpt-4o-2024-08-06").source, find("gpt2")
    ('meta-llama/Llama-3.2-1B-Instruct', 'tiktoken:o200k_base', None)
    """
    if "/" in name or "\\" in name:
        return None
    if known := _by_key().get(_key(name)):
        return known
    encoding = _encoding(name.lower())
    if encoding in (None, "gpt2"):  # gpt2 has a repository, which holds more than the tokenizer
        return None
    return Model(name.lower(), "GPT", "OpenAI", f"tiktoken:{encoding}")


def from_repo(repo: str) -> Model | None:
    """The model that the catalogue takes from this hub repository."""
    return next((m for m in models() if m.has_weights and m.source.lower() == repo.lower()), None)


def unpublished(name: str) -> str | None:
    """Why there is no tokenizer to show, if the name is Claude's or Gemini's."""
    words = re.findall("[a-z]+", name.lower())
    for entry in _catalogue()["unpublished"]:
        owner, slash, _ = name.lower().partition("/")
        if set(words[:2]) & set(entry["words"]) and (not slash or owner == entry["maker"].lower()):
            return (
                f"{entry['family']}'s tokenizer is not published, so its tokens cannot be shown, "
                f"and another tokenizer's count would be a guess. {entry['maker']}'s API can "
                "count tokens for you. Here, pick an open model or one of OpenAI's."
            )
    return None


def alike(name: str) -> list[str]:
    """The names that a mistyped or incomplete one may stand for, likeliest first.

    >>> alike("lama-3.2")[0], alike("phi")
    ('llama-3.2', ['phi-4', 'phi-4-mini', 'phi-3.5'])
    """
    from difflib import get_close_matches

    key = _key(name[:200])
    if "/" in name:
        repos = (*(m.source for m in models() if m.has_weights), *catalog.WORKSHOP_TOKENIZERS)
        known = {_key(repo): repo for repo in (*repos, *catalog.WORKSHOP_MODELS)}
        close = get_close_matches(key, known, 1, cutoff=0.9)
        return [known[each] for each in close if known[each] != name]
    family = [m.typed for m in models() if key.removeprefix("chat").startswith(_key(m.family))]
    known = {each: model.typed for each, model in _by_key().items()}
    known |= {_key(short): short for short in catalog.SHORT_NAMES}
    known |= {word: word for entry in _catalogue()["unpublished"] for word in entry["words"][:1]}
    close = [known[each] for each in get_close_matches(key, known, 3, _LIKE_ENOUGH)]
    whole_family = any(key == _key(model.family) for model in models())
    return list(dict.fromkeys(family if whole_family else close or family))[:5]


def _key(name: str) -> str:
    return re.sub(r"[\s_.:-]", "", name.lower())


@cache
def _catalogue() -> dict[str, Any]:
    import tomllib

    return tomllib.loads(asset_text("catalog.toml"))


@cache
def _by_key() -> dict[str, Model]:
    """Each model under its name, and under its repository's, such as Llama-3.2-1B-Instruct."""
    known: dict[str, Model] = {}
    for model in models():
        spellings = [model.name, model.name.removesuffix(".0")]
        if model.has_weights:
            spellings.append(model.source.split("/")[1])
        known.update(dict.fromkeys(map(_key, spellings), model))
    return known


def untuned(model: str) -> str:
    """The model that one of OpenAI's fine-tuned ones was made from.

    >>> untuned("ft:gpt-4.1:shop::x1"), untuned("gpt-4o")
    ('gpt-4.1', 'gpt-4o')
    """
    return model.split(":")[1] if model.startswith("ft:") else model


def _encoding(name: str) -> str | None:
    from tiktoken.model import encoding_name_for_model

    try:
        return encoding_name_for_model(untuned(name))  # tiktoken takes ft:gpt-4.1 for a GPT-4
    except KeyError:
        return None
