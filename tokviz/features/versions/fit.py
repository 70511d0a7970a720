"""Whether a tokenizer fits a model. Only the model's config and tensor shapes are read."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import regex

from tokviz.base import names
from tokviz.base.errors import HubError, TokvizError
from tokviz.base.findings import Finding, warnings_in
from tokviz.base.hub import open_repo
from tokviz.base.model_config import read_model_config
from tokviz.base.phrases import count, some
from tokviz.base.progress import Progress, silent
from tokviz.features.versions.stopping import Stopping, check_stopping, ids_in, named
from tokviz.prompts.chat.rendering import own_chat_template
from tokviz.text.visible import excerpt
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.roles import role_id, stated_roles
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.weights.checkpoint import Checkpoint

KINDS = (
    "past_table",
    "spare_rows",
    "special_id",
    "no_pad",
    "pad_is_end",
    "other_vocabulary",
    "stop_token",
    "special_word",
)

_ROLES = {
    "bos_token": "start",
    "eos_token": "end",
    "pad_token": "padding",
    "sep_token": "separator",
}
_STAND_INS = {"bos_token": "cls_token", "eos_token": "sep_token"}  # as BERT's family names them
# What people write, such as "Zürich", "COVID-19", "New York" or "C++". A control token has brackets
# or an underscore, as in <s>, [CLS] and eng_Latn.
_WORD = regex.compile(r"[ ▁]?[\p{L}\p{N}][\p{L}\p{M}\p{N} .'’&+#-]*")
_WORDS_NAMED = 5


class Role(NamedTuple):
    """A special token's id in the tokenizer, and the ids that the model's config gives it."""

    role: str
    tokenizer_id: int | None
    model_ids: tuple[int, ...]


@dataclass(frozen=True)
class Fit:
    """`rows_from` says where the number of embedding rows was read."""

    tokenizer: str
    model: str
    ids: int
    rows: int
    rows_from: str
    roles: tuple[Role, ...]
    findings: tuple[Finding, ...]
    stopping: Stopping | None = None
    special_words: tuple[str, ...] = ()

    @property
    def fits(self) -> bool:
        """Whether there is nothing worse than a note."""
        return not warnings_in(self.findings)

    def ignoring(self, kinds: Collection[str]) -> "Fit":
        """The same check without some kinds of finding."""
        return replace(self, findings=tuple(f for f in self.findings if f.kind not in kinds))


def check_fit(tokenizer: str, model: str, progress: Progress = silent) -> Fit:
    """Check a tokenizer against a model, without downloading its weights."""
    progress(0.0, "Loading the tokenizer")
    tok = load_tokenizer(tokenizer)
    progress(0.3, "Reading the model's config")
    repo = open_repo(model)
    config = read_model_config(repo.fetch("config.json"), model)
    rows, rows_from = _rows(model, config)
    roles = tuple(_role(tok, config, role) for role in _ROLES)
    progress(0.6, "Comparing with the model's own tokenizer")
    own = _own_tokenizer(model)
    # A bare tokenizer.json has no chat template, and is used with the model's.
    templated = own if own and own_chat_template(own) and not tok.config else tok
    stopping, never_stops = check_stopping(templated, repo, config)
    words = _special_words(tok)
    findings = [
        *_table(tok, rows),
        *_vocabulary(tok, own),
        *never_stops,
        *_special_ids(tok, roles),
        *_deleted(words),
        *_padding(roles),
    ]
    findings.sort(key=lambda finding: finding.severity == "note")
    stated = tuple(role for role in roles if role.tokenizer_id is not None or role.model_ids)
    titles = names.short(tokenizer), names.short(model)
    return Fit(*titles, tok.size, rows, rows_from, stated, tuple(findings), stopping, words)


def _rows(model: str, config: Mapping[str, Any]) -> tuple[int, str]:
    """The weights decide. The config serves where their shapes cannot be read."""
    try:
        table = Checkpoint(model).input
    except TokvizError:
        if type(size := config.get("vocab_size")) is int and size > 0:
            return size, "vocab_size in config.json, as the weights could not be read"
        raise TokvizError(
            f"{model} has neither safetensors weights nor a config.json with a vocab_size. "
            "Name the repository or folder that the model was saved to."
        ) from None
    return table.shape[0], f"the shape of {table.name}"


def _role(tok: Tokenizer, config: Mapping[str, Any], role: str) -> Role:
    ids = ids_in(config.get(f"{role}_id"))
    own = role_id(tok, role)
    if own is None and ids and role in _STAND_INS:
        own = role_id(tok, _STAND_INS[role])
    # A role that is only guessed from a token's name is no evidence against the model's word.
    if role not in stated_roles(tok):
        own = next((i for i in ids if i in tok.special_ids), own)
    return Role(_ROLES[role], own, tuple(i for i in ids if i >= 0))


def _table(tok: Tokenizer, rows: int) -> Iterator[Finding]:
    if past := [i for i in range(rows, tok.size) if tok.has(i)]:
        yield Finding(
            "past_table",
            "warning",
            f"{count(len(past), 'id is', 'ids are')} past the embedding table, from "
            f"{named(tok, past[0])}. The model fails on any text that holds one. "
            "Use its own tokenizer, or call resize_token_embeddings and train the new rows.",
        )
    elif spare := rows - tok.size:
        usual = spare <= max(512, rows // 10)  # tables are padded to a round size, never by much
        why = "Tables are often padded to a round size" if usual else "That is too many for padding"
        yield Finding(
            "spare_rows",
            "note" if usual else "warning",
            f"{count(spare, 'row has', 'rows have')} no token, from id {tok.size} on. {why}. "
            "If the model produces such an id, it cannot be decoded.",
        )


def _own_tokenizer(model: str) -> Tokenizer | None:
    try:
        return load_tokenizer(model)
    except TokvizError as error:
        if isinstance(error, HubError) and not error.unreachable:
            raise
        return None


def _vocabulary(tok: Tokenizer, own: Tokenizer | None) -> Iterator[Finding]:
    """Sizes can agree while the ids mean other things."""
    if own is None:
        message = "The model's own tokenizer could not be loaded, so meanings were not compared."
        yield Finding("other_vocabulary", "note", message)
        return
    shared = [i for i in range(min(tok.size, own.size)) if tok.has(i) and own.has(i)]
    other = [i for i in shared if tok.piece(i) != own.piece(i)]
    if other := [i for i in other if tok.spelled(i) != own.spelled(i)]:
        at = next((i for i in other if re.fullmatch(r" ?[a-z]{4,}", tok.entry(i).label)), other[0])
        yield Finding(
            "other_vocabulary",
            "warning",
            f"{len(other):,} of {count(len(shared), 'id')} mean something else in the model's own "
            f"tokenizer: {named(tok, at)} is “{excerpt(own.entry(at).label)}” there. "
            "The model reads the wrong tokens, and raises no error. Use its own tokenizer.",
        )


def _special_ids(tok: Tokenizer, roles: tuple[Role, ...]) -> Iterator[Finding]:
    for role, own, theirs in roles:
        if theirs and own not in theirs and not (role == "padding" and own is None):
            if own is None and all(map(tok.special_ids.__contains__, theirs)):
                continue  # the tokenizer has the token, and only leaves the role empty
            here = "none" if own is None else named(tok, own)
            there = " or ".join(map(str, theirs))
            message = f"The model's {role} token is id {there}, and the tokenizer's is {here}."
            yield Finding("special_id", "warning", f"{message} Set both to the same token.")


def _padding(roles: tuple[Role, ...]) -> Iterator[Finding]:
    ids = {role.role: role.tokenizer_id for role in roles}
    if ids["padding"] is None:
        yield Finding(
            "no_pad",
            "note",
            "The tokenizer has no pad token, so transformers refuses to pad a batch. "
            "Set pad_token, often to the end token, and pass the attention mask.",
        )
    elif ids["padding"] == ids["end"]:
        yield Finding(
            "pad_is_end",
            "note",
            "The pad token is the end token. A collator that hides padding from the loss by id "
            "hides real end tokens too. Hide it by the attention mask instead.",
        )


def _special_words(tok: Tokenizer) -> tuple[str, ...]:
    """transformers also makes a special token of each that the tokenizer's settings name."""
    roles = list(stated_roles(tok).values())
    texts = [tok.added.get(i) for i in sorted(tok.special_ids)] + roles
    for key in ("additional_special_tokens", "extra_special_tokens", "added_tokens_decoder"):
        stated = tok.config.get(key)
        stated = list(stated.values()) if isinstance(stated, dict) else stated
        for token in stated if isinstance(stated, list) else ():
            if not isinstance(token, dict):
                texts.append(token)
            elif token.get("special") or key != "added_tokens_decoder":
                texts.append(token.get("content"))
    words = [text for text in texts if isinstance(text, str) and _WORD.fullmatch(text)]
    # A role in capitals, such as PAD or EOS, is a name that was meant for it.
    meant = [word for word in words if word in roles and word.isupper()]
    return tuple(dict.fromkeys(word.strip(" ▁") for word in words if word not in meant))


def _deleted(words: tuple[str, ...]) -> Iterator[Finding]:
    if not words:
        return
    shown = some([f"“{excerpt(word)}”" for word in words], _WORDS_NAMED)
    was, it = ("is a special token", "it") if len(words) == 1 else ("are special tokens", "them")
    yield Finding(
        "special_word",
        "warning",
        f"{shown} {was}, so decoding with skip_special_tokens deletes {it} from the "
        "model's answers. Add words with add_tokens, and keep add_special_tokens for markers.",
    )
