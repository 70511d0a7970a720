"""The servers that this process is connected to, and the names of their models.

An address enters here, from the person who runs tokviz, and goes no further. Everything else holds
a name such as `served:qwen3:8b`, and `find` takes nothing but such a name. So a link, a lesson or
a visitor cannot make tokviz call anywhere new.
"""

import re
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from tokviz.base import names
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import some
from tokviz.models.writing.connection import Connection, Json
from tokviz.models.writing.generation import ServerError
from tokviz.models.writing.llama_cpp import LlamaCpp
from tokviz.models.writing.ollama import Ollama
from tokviz.models.writing.openai_like import OpenAILike
from tokviz.models.writing.served import ServedModel, count_of, text_in
from tokviz.text.visible import excerpt, visible

USUAL = {
    "Ollama": "http://127.0.0.1:11434",
    "llama.cpp": "http://127.0.0.1:8080",
    "LM Studio": "http://127.0.0.1:1234",
    "vLLM": "http://127.0.0.1:8000",
}

_MOST_MODELS = 1_000  # of one server
_MOST_NAMED = 8  # in a message
_ENDPOINT = re.compile(r"/(?:(?:chat/)?completions?|models|api/(?:chat|generate|tags))$")

_servers: dict[tuple[str, str, str | None], "Server"] = {}
_lock = threading.RLock()


class Server:
    """One address. Its `models` are known once it has answered."""

    def __init__(self, origin: str, path: str, key_env: str | None) -> None:
        self.connection = Connection(origin, key_env)
        self.models: dict[str, ServedModel] = {}  # by the server's own name for each
        self.wanted: set[str] = set()  # what followed each #; "" stands for all
        self._path = path

    @property
    def offered(self) -> list[ServedModel]:
        """The models that were asked for."""
        if "" in self.wanted:
            return list(self.models.values())
        return [one for one in self.models.values() if any(_means(w, one) for w in self.wanted)]

    def ask(self) -> None:
        """Find out what kind of server this is, and what it serves. No model is run."""
        with self.connection.untrusted():
            base, cards = self._listed()
            root, owners = base.removesuffix("/v1"), {card.get("owned_by") for card in cards}
            kind: type[ServedModel] = OpenAILike
            props: Json = {}
            if not owners & {"vllm", "openai"}:
                props = self._get(f"{root}/props", required="llamacpp" in owners)
                if "default_generation_settings" in props:
                    kind, base = LlamaCpp, root
                elif "version" in self._get(f"{root}/api/version"):
                    kind, base = Ollama, root
            if kind is OpenAILike and not cards:  # some list nothing, and answer all the same
                cards = [{"id": one} for one in self.wanted if one]
            if not cards:
                raise self.connection.error(
                    "refused",
                    "has no model yet. Get one with `ollama pull`."
                    if kind is Ollama
                    else "lists no model. Check the address, or put #MODEL after it.",
                )
            with _lock:
                self._adopt(kind, base, cards, props)

    def _listed(self) -> tuple[str, list[Json]]:
        """Every kind of server lists its models as OpenAI does, most of them under /v1."""
        path = self._path
        bases = [path] if path.endswith("/v1") else [f"{path}/v1", path] if path else ["/v1"]
        for base in bases:
            if reply := self._get(f"{base}/models", required=True):
                return base, (reply.get("data") or [])[:_MOST_MODELS]
        return bases[-1], []

    def _get(self, path: str, required: bool = False) -> Json:
        """A reply, or nothing if the server has no such page."""
        try:
            return self.connection.call(path, quick=True)
        except ServerError as error:
            if error.status in (404, 405) or not (required or error.trouble in ("down", "slow")):
                return {}
            raise

    def _adopt(self, kind: type[ServedModel], base: str, cards: list[Json], props: Json) -> None:
        others = [server for server in _servers.values() if server is not self]
        taken = {model.name for server in others for model in server.models.values()}
        models = {}
        for card in cards:
            served_as = text_in(card["id"])
            model = self.models.get(served_as)
            if type(model) is not kind or model is None:
                model = kind(_free_name(served_as, taken), served_as, self.connection, base)
            if isinstance(model, LlamaCpp) and props.get("role") != "router":
                model.adopt(props)
            model.window = count_of(card.get("max_model_len")) or model.window
            models[served_as] = model
            taken.add(model.name)
        self.models = models


def add(address: str, key_env: str | None = None) -> Server:
    """Note a server, without calling it. `ADDRESS#model` offers only that one of its models."""
    origin, path, wanted = _parts(address)
    with _lock:
        key = (origin, path.removesuffix("/v1"), key_env)
        if key not in _servers:
            _servers[key] = Server(origin, path, key_env)
        _servers[key].wanted.add(wanted)
        return _servers[key]


def connect(address: str, key_env: str | None = None) -> list[str]:
    """The names of a server's models. One that fails to give any is not kept."""
    server, wanted = add(address, key_env), _parts(address)[2]
    try:
        server.ask()
        found = [one.name for one in server.models.values() if not wanted or _means(wanted, one)]
        if not found:
            raise server.connection.error(
                "refused",
                f"has no model “{excerpt(wanted, 100)}”. "
                f"Choose from {_some(server.models.values())}.",
            )
    except TokvizError:
        with _lock:
            if wanted or not server.models:
                server.wanted.discard(wanted)
            for key in [key for key, one in _servers.items() if not one.wanted]:
                del _servers[key]
        raise
    return found


def named(given: str, key_env: str | None = None) -> str:
    """The name of the model at an address. Any other name is unchanged.

    This is for the command line and the Python API, where the person who runs tokviz speaks.
    """
    if not names.is_address(given):
        return given
    return one_of(connect(given, key_env))


def one_of(served: Sequence[str], hint: str | None = None) -> str:
    """A server's only model, or else the one that a `hint` names, such as a request's own."""
    models = list(map(find, served))
    hinted = [model for model in models if hint and _means(hint, model)]
    if len(models) > 1 and not hinted:
        raise models[0].connection.error(
            "refused", f"has several models. Put # and one of these after it: {_some(models)}."
        )
    return (hinted or models)[0].name


def offered() -> list[str]:
    """The names of all connected servers' models. This calls none of them."""
    with _lock:
        return [model.name for server in _servers.values() for model in server.offered]


def refresh() -> list[ServerError]:
    """Ask each server for its models again. Gives the error of each that fails."""
    errors = []
    for server in list(_servers.values()):
        try:
            server.ask()
        except ServerError as error:
            errors.append(error)
    return errors


def find(name: str) -> ServedModel:
    """The model of that name. Servers that have not answered yet are asked again."""
    if not names.is_served(name):
        raise TokvizError("That is not the name of a server's model. Choose one from the list.")
    failures = []
    for server in sorted(_servers.values(), key=lambda server: not server.models):
        try:
            if not server.models:
                server.ask()
        except ServerError as error:
            failures.append(str(error))
        for model in server.offered:
            if model.name == name.strip():
                return model
    missing = f"No connected server has “{excerpt(name.strip().removeprefix(names.SERVED), 100)}”."
    remedy = "Choose another model, or give tokviz the address of a server that has this one."
    raise ServerError(f"{missing} {failures[0] if failures else remedy}", "down")


def forget() -> None:
    """Disconnect from every server."""
    with _lock:
        _servers.clear()


def _parts(address: str) -> tuple[str, str, str]:
    """An address's origin, its path without any endpoint, and the model after #.

    >>> _parts("http://localhost:8000/v1/chat/completions#qwen3:8b")
    ('http://localhost:8000', '/v1', 'qwen3:8b')
    """
    with suppress(ValueError):
        parts = urlsplit(address.strip())
        if "@" in parts.netloc or parts.query:  # the address is not repeated
            raise TokvizError(
                "A server's address may hold no password, key or query. Put a key in a variable, "
                "and name that with --key-env."
            )
        if names.is_address(address) and parts.hostname and parts.port != 0:
            path = _ENDPOINT.sub("", parts.path.rstrip("/"))
            return f"{parts.scheme}://{parts.netloc.lower()}", path, unquote(parts.fragment)
    raise TokvizError(f"That is not a server's address. Give one such as {USUAL['llama.cpp']}.")


def _means(wanted: str, model: ServedModel) -> bool:
    """Whether what follows # stands for a model. Ollama's tag "latest" may be left out."""
    own = model.served_as
    return wanted in (own, own.removesuffix(":latest"), model.name.removeprefix(names.SERVED))


def _free_name(served_as: str, taken: set[str]) -> str:
    """A server may name a model by its file. The folders on its machine are left out."""
    is_path = served_as.endswith(".gguf") or served_as.startswith(("/", "~", "."))
    own = re.split(r"[/\\]", served_as.rstrip("/"))[-1] if is_path else served_as
    first = name = names.SERVED + visible(own[:200]).strip()
    number = 1
    while name in taken:
        number += 1
        name = f"{first} ({number})"
    return name


def _some(models: Iterable[ServedModel]) -> str:
    return some([excerpt(model.served_as, 100) for model in models], _MOST_NAMED)
