"""The user's documents under each tokenizer: their lengths, clean and messy, and what is lost.

Nothing here depends on a price, so prices can change with no second pass over the file.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import NamedTuple

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count
from tokviz.base.progress import Progress, silent
from tokviz.features.scorecard.counts import loaded, loss_in
from tokviz.files.tables import DataFile, FileRead
from tokviz.prompts.chat.rendering import is_estimate
from tokviz.prompts.counter import Counted, DocumentCounter, fast_if_exact
from tokviz.prompts.documents import Chunk, Corpus, UnreadRows
from tokviz.prompts.row_faults import loses_a_tool, loses_text
from tokviz.text.changes import changed
from tokviz.tokens.tokenizer import Tokenizer

MESSY = ("typos", "capitals", "lowercase", "no_accents")
# Four messy copies would take five times as long, so most of a large file is only sampled for them.
ALL_MESSY, ONE_IN = 5_000_000, 10  # characters, and then documents


class Size(NamedTuple):
    """One document. `sent` has the start and end tokens too. `reply_limit` is its own, or 0."""

    tokens: int
    sent: int
    reply_limit: int


Sizes = Mapping[Size, int]  # how many documents have each


class Loss(NamedTuple):
    """What a model does to some documents, how many they are, and where the first is."""

    what: str
    documents: int
    file: str
    line: int


@dataclass(frozen=True)
class ModelCounts:
    """One tokenizer on every document. `groups` and `lost` are by group.

    `messy` has each change made to the documents of `control`, which are clean. `bare` says that
    conversations were counted with no chat template, and `estimate` that it was by OpenAI's rule.
    """

    tokenizer: str
    whole: Sizes
    groups: Mapping[str, Sizes]
    control: Sizes
    messy: Mapping[str, Sizes]
    lost: Mapping[str, int]
    losses: Sequence[Loss]
    limit: int | None
    bare: bool
    estimate: bool


@dataclass(frozen=True)
class DocumentCounts:
    """`sampled` says that only some documents were made messy. `rules` are keys of `rows.RULES`."""

    files: Sequence[FileRead]
    documents: int
    models: Sequence[ModelCounts]
    unread: Sequence[UnreadRows]
    rules: Sequence[str]
    sampled: bool


def count_documents(
    files: Sequence[DataFile],
    tokenizers: Sequence[Tokenizer | str],
    group: str | None = None,
    progress: Progress = silent,
) -> DocumentCounts:
    """One pass, in flat memory. Groups are the values of the column `group`, or else the files."""
    return fast_if_exact(partial(_one_pass, files, tokenizers, group, progress), files)


def _one_pass(
    files: Sequence[DataFile],
    tokenizers: Sequence[Tokenizer | str],
    group: str | None,
    progress: Progress,
    fast: bool,
) -> DocumentCounts:
    corpus = Corpus(files, group, conversations=True)
    tallies = [_Tally(tok, fast) for tok in loaded(tokenizers)]
    chance = random.Random(0)
    groups: set[str] = set()
    documents = characters = 0
    sampled = False
    for chunk in corpus:
        groups.update(chunk.groups)
        limits.GROUPS.check(len(groups), f"Column '{group}'" if group else "The files")
        sampled = characters > ALL_MESSY
        weight = ONE_IN if sampled else 1  # the documents that each chosen one stands for
        chosen = [chance.random() * weight < 1 for _ in chunk.texts]
        clean = _only(chunk, chosen)
        messy = {name: clean.changed(partial(changed, change=name)) for name in MESSY}
        for tally in tallies:
            control = list(compress(tally.add(chunk), chosen))
            tally.add_messy(clean, control, messy, weight)
            progress(chunk.done, f"Counting, after {count(documents, 'document')}")
        documents += len(chunk.texts)
        characters += sum(map(len, chunk.texts))
    if not documents:
        raise TokvizError(f"There are no documents in {files[0].name}. Choose another file.")
    models = [tally.result(corpus.grouped) for tally in tallies]
    return DocumentCounts(corpus.read, documents, models, corpus.unread, corpus.rules, sampled)


def _only(chunk: Chunk, chosen: Sequence[bool]) -> Chunk:
    return replace(
        chunk,
        lines=list(compress(chunk.lines, chosen)),
        texts=list(compress(chunk.texts, chosen)),
        groups=list(compress(chunk.groups, chosen)),
        files=list(compress(chunk.files, chosen)),
        chats=list(compress(chunk.chats, chosen)),
    )


class _Tally:
    """One tokenizer's running counts. They grow with the longest document, not with the file."""

    def __init__(self, tok: Tokenizer, fast: bool) -> None:
        self._tok, self._counter = tok, DocumentCounter(tok, fast=fast)
        self._sizes: Counter[tuple[str, Size]] = Counter()
        self._control: Counter[Size] = Counter()
        self._messy = {name: Counter[Size]() for name in MESSY}
        self._lost: Counter[str] = Counter()
        self._losses: dict[str, Loss] = {}
        self._bare = self._rendered = False

    def add(self, chunk: Chunk) -> list[Size]:
        """Count the documents as they were written."""
        counted = self._counter.encode(chunk)
        sizes = _sizes(chunk, counted)
        self._sizes.update(zip(chunk.groups, sizes, strict=True))
        for at, what in dict(self._faults(chunk, counted)).items():
            self._lost[chunk.groups[at]] += 1
            first = self._losses.get(what) or Loss(what, 0, chunk.files[at], chunk.lines[at])
            self._losses[what] = first._replace(documents=first.documents + 1)
        for chat, made in zip(chunk.chats, counted.chats, strict=False):
            self._rendered |= bool(made.rendering)
            self._bare |= bool(chat and not (chat.plain or made.rendering or made.error))
        return sizes

    def add_messy(
        self, clean: Chunk, control: Sequence[Size], messy: Mapping[str, Chunk], weight: int
    ) -> None:
        """Count each messy copy of the `clean` documents, whose own sizes are `control`."""
        self._control.update(_weighted(control, weight))
        for name, chunk in messy.items():
            is_same = chunk.texts == clean.texts  # as English is without its accents
            sizes = control if is_same else _sizes(chunk, self._counter.encode(chunk))
            self._messy[name].update(_weighted(sizes, weight))

    def _faults(self, chunk: Chunk, counted: Counted) -> Iterator[tuple[int, str]]:
        """Each document that does not reach the model whole, with the reason."""
        tok, texts = self._tok, chunk.texts
        # Most tokenizers lose nothing, and one decoding of the whole chunk then shows it.
        if counted.chats or tok.decode_known(counted.ids.tolist()) != "".join(texts):
            rows = tok.encode_batch(texts) if counted.chats else counted.encoded.rows()
            for at, (text, ids) in enumerate(zip(texts, rows, strict=True)):
                if loss := loss_in(text, ids, tok):
                    yield at, loss
        for at, (chat, made) in enumerate(zip(chunk.chats, counted.chats, strict=False)):
            if made.error:
                yield at, "has a chat template that rejects the messages"
            elif chat and made.rendering:
                sent = chat.request, made.rendering.text
                if loses_text(*sent) or loses_a_tool(*sent):
                    yield at, "has a chat template that leaves out some text or a tool"

    def result(self, grouped: bool) -> ModelCounts:
        whole: Counter[Size] = Counter()
        groups: defaultdict[str, dict[Size, int]] = defaultdict(dict)
        for (group, size), times in self._sizes.items():
            whole[size] += times
            groups[group][size] = times
        return ModelCounts(
            tokenizer=self._tok.name,
            whole=whole,
            groups=dict(groups) if grouped else {},
            control=self._control,
            messy=self._messy,
            lost=self._lost,
            losses=list(self._losses.values()),
            limit=self._counter.limit,
            bare=self._bare,
            estimate=self._rendered and is_estimate(self._tok),
        )


def _sizes(chunk: Chunk, counted: Counted) -> list[Size]:
    reply_limits = [chat.request.reply_limit if chat else 0 for chat in chunk.chats]
    return list(map(Size, counted.lengths.tolist(), counted.sent.tolist(), reply_limits))


def _weighted(sizes: Sequence[Size], weight: int) -> Sizes:
    return {size: times * weight for size, times in Counter(sizes).items()}
