"""From a name to a loaded tokenizer."""

import json
import os
from pathlib import Path

from tokviz.base import limits, names, private
from tokviz.base.cache import OnceCache
from tokviz.base.errors import HubError, TokvizError
from tokviz.base.hub import Repo
from tokviz.base.names import Source
from tokviz.tokens.json_tokenizer import JsonTokenizer
from tokviz.tokens.repo_config import COMPANIONS, fetch_companions, read_config
from tokviz.tokens.tokenizer import Origin, Tokenizer

_SENTENCEPIECE_FILES = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "spm.model")
_VOCABULARY_FILES = ("vocab.txt", "vocab.json", *_SENTENCEPIECE_FILES)

_loaded: OnceCache[Tokenizer] = OnceCache(24)


def load_tokenizer(name: str | os.PathLike[str]) -> Tokenizer:
    """Load a hub id (with `@revision`), a folder, a file, `tiktoken:NAME` or `builtin:NAME`.

    A published `tokenizer.json` decides. The cache is used first, and no repository's code is run.
    """
    source = names.resolve(os.fspath(name))
    try:
        return _loaded.get((source, _stamp(source)), lambda: _load(source))
    except OSError as error:
        raise TokvizError(
            f"{source.name} cannot be read ({error.strerror}). Check the path and its permissions."
        ) from None


def as_tokenizer(tokenizer: Tokenizer | str) -> Tokenizer:
    """Accept a name wherever a tokenizer is wanted."""
    return tokenizer if isinstance(tokenizer, Tokenizer) else load_tokenizer(tokenizer)


def tokenizer_from_bytes(data: bytes, origin: Origin) -> Tokenizer:
    """Read a `tokenizer.json` or a SentencePiece model, whichever the bytes are."""
    limits.TOKENIZER_FILE.check(len(data), origin.file)
    if (text := _json_text(data)) is not None:
        return JsonTokenizer(text, origin)
    if origin.file.endswith(".json") or not data:
        raise TokvizError(f"{origin.file} is empty or is not JSON. Download or export it again.")
    from tokviz.tokens.sentencepiece_tokenizer import SentencePieceTokenizer

    return SentencePieceTokenizer(data, origin)


def tokenizer_folder(name: str) -> Path | None:
    """The folder that holds a repository's tokenizer files; None for a single file or encoding."""
    source = names.resolve(load_tokenizer(name).name)
    if source.kind not in ("hub", "folder"):
        return None
    repo = Repo(source)
    fetch_companions(repo)
    return repo.folder


def _stamp(source: Source) -> object:
    """Something that changes when a tokenizer's files do."""
    if source.kind == "hub":
        repo = Repo(source)
        return repo.commit or repo.ask_commit()
    path = Path(source.location)
    if source.kind == "folder":
        files = [path / name for name in ("tokenizer.json", *_VOCABULARY_FILES, *COMPANIONS)]
    else:
        files = [path] if source.kind == "file" else []
    return tuple((f.stat().st_mtime_ns, f.stat().st_size) for f in files if f.is_file())


def _load(source: Source) -> Tokenizer:
    if source.kind == "tiktoken":
        from tokviz.tokens.tiktoken_tokenizer import TiktokenTokenizer

        return TiktokenTokenizer(source.name, source.location)
    if source.kind == "file":
        path = Path(source.location)
        is_private = source.name.startswith(private.PREFIX)
        origin = Origin(source.name, private.label(source.name) if is_private else path.name)
        return tokenizer_from_bytes(_read(path), origin)
    return _load_repo(Repo(source))


def _load_repo(repo: Repo) -> Tokenizer:
    name = repo.source.name
    if not repo.cached("tokenizer.json"):
        _fetch_tokenizer(repo)
    if path := repo.cached("tokenizer.json"):
        origin = Origin(name, path.name, repo.commit)
        return JsonTokenizer(_json_text(_read(path)) or "", origin, lambda: read_config(repo))
    path = next(filter(None, map(repo.cached, _VOCABULARY_FILES)), None)
    if path is None:
        raise TokvizError(
            f"{name} holds no tokenizer: there is no tokenizer.json, vocabulary or SentencePiece "
            "file. Name the repository or folder that the tokenizer was saved to."
        )
    configured = repo.cached("config.json") or repo.cached("tokenizer_config.json")
    if path.name in _SENTENCEPIECE_FILES and not configured:
        return tokenizer_from_bytes(_read(path), Origin(name, path.name, repo.commit))
    from tokviz.tokens.auto import converted_json

    origin = Origin(name, f"{path.name}, converted by transformers", repo.commit)
    return JsonTokenizer(converted_json(path.parent, name), origin, lambda: read_config(repo))


def _fetch_tokenizer(repo: Repo) -> None:
    """Download the tokenizer with its settings, so that later uses need no network."""
    try:
        if not repo.fetch("tokenizer.json"):
            repo.fetch_all((*_VOCABULARY_FILES, "merges.txt"))
        fetch_companions(repo)
    except HubError as error:
        usable = any(map(repo.cached, ("tokenizer.json", *_VOCABULARY_FILES)))
        if not (usable and error.unreachable):
            raise


def _read(path: Path) -> bytes:
    limits.TOKENIZER_FILE.check(path.stat().st_size, path.name)
    with path.open("rb") as file:
        return file.read(limits.TOKENIZER_FILE.value + 1)


def _json_text(data: bytes) -> str | None:
    """The text of a JSON object in any encoding that editors save, or None for other bytes."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        return None
    return text if text.lstrip()[:1] == "{" else None
