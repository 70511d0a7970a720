"""What can be said of a model before it is loaded, or even downloaded. No torch here."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tokviz.base import limits, names, phrases, settings
from tokviz.base.catalog import DEFAULT_MODEL
from tokviz.base.errors import HubError, MemoryLimitError, TokvizError, first_line
from tokviz.base.hub import Repo, open_repo
from tokviz.base.model_config import read_object, read_shard_index
from tokviz.base.progress import Progress, part, silent
from tokviz.tokens.loading import tokenizer_folder

Kind = Literal["causal", "masked", "encoder-decoder", "token-classification"]

LANGUAGE_MODELS: tuple[Kind, ...] = ("causal", "masked", "encoder-decoder")
_DOES: dict[Kind, str] = {
    "causal": "Continues a text",
    "masked": "Fills in blanks",
    "encoder-decoder": "Reads a text, then writes another",
    "token-classification": "Labels each token",
}
LIBRARIES = 450 * limits.MIB  # what torch and transformers take before any model is loaded
GENERATION_CONFIG = "generation_config.json"  # names the tokens at which a model stops

_WEIGHTS = "model.safetensors"
_INDEX = "model.safetensors.index.json"
_ENDINGS: dict[str, Kind] = {
    "ForCausalLM": "causal",
    "LMHeadModel": "causal",
    "ForMaskedLM": "masked",
    "ForPreTraining": "masked",
    "ForTokenClassification": "token-classification",
}
_MULTIMODAL = "ForConditionalGeneration"
_MASKS = (".attn.bias", ".attention.bias")  # causal masks that old checkpoints stored

_unanswered: set[Path | None] = set()  # folders whose generation config the hub did not give


@dataclass(frozen=True)
class ModelInfo:
    """A model's kind and size. Until it is downloaded, `parameters` is an estimate."""

    name: str
    kind: Kind
    architecture: str
    parameters: int
    size: int  # bytes of weights on disk
    to_download: int  # those of them that are not on this machine yet
    files: tuple[str, ...]
    revision: str | None

    @property
    def multimodal(self) -> bool:
        """Whether the model also takes pictures. It is only ever given text."""
        return self.kind == "causal" and self.architecture.endswith(_MULTIMODAL)

    @property
    def memory(self) -> int:
        """Bytes that the weights take once loaded, in float32."""
        return 4 * self.parameters

    @property
    def summary(self) -> str:
        """The kind and size, as a line under a picker."""
        millions = self.parameters / 1e6
        count = f"{millions / 1000:.1f} billion" if millions >= 1000 else f"{millions:.3g} million"
        about = "about " if self.to_download else ""
        download = f", {phrases.size(self.to_download)} to download" if self.to_download else ""
        return (
            f"{_DOES[self.kind]}: {about}{count} parameters, "
            f"{phrases.size(self.memory)} in memory{download}."
        )

    def require(self, kinds: Collection[Kind], purpose: str = "This") -> None:
        """Refuse a model of another kind. `purpose` is the subject of the message."""
        if self.kind not in kinds:
            raise TokvizError(
                f"{purpose} needs a model that is {' or '.join(kinds)}, and "
                f"{names.short(self.name)} is {self.kind}. Choose another model."
            )

    def require_room(self) -> None:
        """Refuse a model that will not fit in the memory budget."""
        require_memory(self.memory, names.short(self.name))


def require_memory(needed: int, subject: str) -> None:
    """Refuse work whose bytes, with the libraries', are over the memory budget."""
    budget = settings.memory_budget()
    if needed + LIBRARIES > budget:
        raise MemoryLimitError(
            f"{subject} needs about {phrases.size(needed + LIBRARIES)} of memory, and the budget "
            f"is {phrases.size(budget)}. Choose a smaller model, or raise TOKVIZ_MEMORY_MB."
        )


def describe(name: str) -> ModelInfo:
    """Read a model's config and the size of its weights. A cached model needs no network."""
    repo = open_repo(name)
    try:
        config = read_config(repo)
        kind = _kind(name, config)
        files = _weight_files(repo)
        sizes = {file: repo.size(file) for file in files}
        paths = [path for file in files if (path := repo.cached(file))]
        if len(paths) == len(files):
            parameters = sum(_count_parameters(path, name) for path in paths)
        else:
            stored = str(config.get("dtype") or config.get("torch_dtype"))
            parameters = sum(sizes.values()) // (2 if stored.endswith("16") else 4)
    except OSError as error:
        raise TokvizError(
            f"{name} cannot be read ({error.strerror}). Check the path and its permissions."
        ) from None
    missing = sum(size for file, size in sizes.items() if not repo.cached(file))
    size = sum(sizes.values())
    architecture = _architecture(config)
    return ModelInfo(name, kind, architecture, parameters, size, missing, files, repo.commit)


def cached_kind(name: str) -> Kind | None:
    """A model's kind, if that can be told with no network."""
    try:
        path = open_repo(name).cached("config.json")
        return _kind(name, read_object(path, name)) if path else None
    except (TokvizError, OSError):
        return None


def download(name: str, progress: Progress = silent) -> ModelInfo:
    """Bring a model's weights, tokenizer and settings to this machine, unless they are here."""
    info = describe(name)
    tokenizer_folder(name)
    repo = open_repo(name)
    _fetch_generation_config(repo)
    if not info.to_download:
        return info
    for index, file in enumerate(info.files):
        stage = part(progress, index / len(info.files), (index + 1) / len(info.files))
        if repo.fetch(file, stage) is None:
            raise TokvizError(f"{name} lacks {file}, which its index lists. Choose another model.")
    return describe(name)


def read_config(repo: Repo) -> dict[str, Any]:
    """A model's `config.json`."""
    path = repo.fetch("config.json")
    if path is None:
        raise TokvizError(
            f"{repo.source.name} has no config.json, so it is not a transformers model. "
            f"Give one such as {DEFAULT_MODEL}."
        )
    return read_object(path, repo.source.name)


def _fetch_generation_config(repo: Repo) -> None:
    """A cached model must still run offline, and must not wait for the hub at every use."""
    if repo.folder in _unanswered or repo.lacks(GENERATION_CONFIG):
        return
    try:
        repo.fetch(GENERATION_CONFIG)
    except HubError:
        _unanswered.add(repo.folder)


def _architecture(config: dict[str, Any]) -> str:
    listed = config.get("architectures")
    return str(listed[0]) if isinstance(listed, list) and listed else ""


def _kind(name: str, config: dict[str, Any]) -> Kind:
    architecture = _architecture(config)
    if config.get("quantization_config"):
        raise TokvizError(f"{name} is quantized, which tokviz cannot run. Use the original model.")
    generates = architecture.endswith(("Generation", "Model")) or not architecture
    if config.get("is_encoder_decoder") and generates:
        return "encoder-decoder"
    if architecture.endswith(_MULTIMODAL) and "vision_config" in config:
        return "causal"
    for ending, kind in _ENDINGS.items():
        if architecture.endswith(ending):
            return kind
    if not architecture:  # loading finds out if this guess is wrong: weights will be missing
        return "masked" if "bert" in str(config.get("model_type")) else "causal"
    raise TokvizError(
        f"{name} is a {architecture[:80]}, which does not predict tokens. "
        f"Give a causal, masked or encoder-decoder model, such as {DEFAULT_MODEL}."
    )


def _weight_files(repo: Repo) -> tuple[str, ...]:
    name = repo.source.name
    if repo.cached(_WEIGHTS) or (not repo.cached(_INDEX) and _WEIGHTS in repo.listing):
        return (_WEIGHTS,)
    index = repo.fetch(_INDEX)
    if index is None:
        raise TokvizError(
            f"{name} has no safetensors weights. Other formats can run code, so tokviz does not "
            "load them. Convert the model with save_pretrained, or choose another."
        )
    files = sorted(set(read_shard_index(index, name).values()))
    if not repo.remote and (absent := [file for file in files if not repo.cached(file)]):
        raise TokvizError(f"{name} lacks {absent[0]}, which its index lists. Save it again.")
    return tuple(files)


def _count_parameters(path: Path, name: str) -> int:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, framework="numpy") as file:
            keys = file.keys()
            shapes = [file.get_slice(key).get_shape() for key in keys if not key.endswith(_MASKS)]
    except SafetensorError as error:
        raise TokvizError(
            f"{path.name} of {name} is damaged ({first_line(error)}). Download or save it again."
        ) from None
    return sum(map(math.prod, shapes))
