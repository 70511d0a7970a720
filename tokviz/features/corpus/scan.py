"""Several tokenizers over a corpus, in one pass and in constant memory."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count
from tokviz.base.progress import Progress, silent
from tokviz.features.corpus.counts import CorpusCounts
from tokviz.features.corpus.findings import UnicodeTally
from tokviz.features.corpus.tally import Counting, Tally
from tokviz.features.corpus.words import WordCounts
from tokviz.files.tables import DataFile
from tokviz.prompts.counter import Counted, DocumentCounter, Renderings, fast_if_exact
from tokviz.prompts.documents import Chunk, Corpus
from tokviz.prompts.lengths import BATCH_SIZE
from tokviz.tokens.loading import load_tokenizer

_AHEAD = 4  # chunks; enough to keep encoding while a slow chunk is audited


def scan_corpus(
    files: Sequence[DataFile],
    tokenizers: Sequence[str],
    group: str | None = None,
    special: bool = False,
    batch_sizes: Collection[int] = (BATCH_SIZE,),
    audit_all: bool = False,
    as_text: bool = False,
    chat_template: str | None = None,
    trained: bool = True,
    progress: Progress = silent,
) -> CorpusCounts:
    """Measure every document. Groups are the values of the column `group`, or else the files.

    Conversations are counted as the model receives them, unless they are to be read `as_text`.
    """
    if not tokenizers:
        raise TokvizError("No tokenizer was chosen. Choose one or more.")
    counting = Counting(special, batch_sizes, chat_template, trained)

    def one_pass(fast: bool) -> CorpusCounts:
        corpus = Corpus(files, group, conversations=not as_text)
        tallies = [Tally(load_tokenizer(name), counting, fast) for name in tokenizers]
        return _scan(corpus, tallies, group, audit_all, progress)

    return fast_if_exact(one_pass, files)


def _scan(
    corpus: Corpus, tallies: Sequence[Tally], group: str | None, audit_all: bool, progress: Progress
) -> CorpusCounts:
    words, unicode = WordCounts(), UnicodeTally(audit_all)
    sizes: Counter[str] = Counter()
    documents = 0
    for chunk, encoded in _encode_ahead(corpus, [tally.counter for tally in tallies]):
        if group is None:  # a chunk is of one file
            sizes[chunk.groups[0]] += sum(map(len, chunk.texts))
        else:
            for name, text in zip(chunk.groups, chunk.texts, strict=True):
                sizes[name] += len(text)
        limits.GROUPS.check(len(sizes), f"Column '{group}'" if group else "The files")
        words.add(chunk.texts)
        unicode.add(chunk)
        for tally, ids in zip(tallies, encoded, strict=True):
            tally.add(chunk, ids)
        documents += len(chunk.texts)
        progress(chunk.done, f"Measured {count(documents, 'document')}")
    frequent = words.frequent()
    results = tuple(tally.result(sizes, frequent, corpus.grouped) for tally in tallies)
    found = unicode.result()
    return CorpusCounts(corpus.read, results, found, words.estimated, corpus.several, corpus.rules)


def _encode_ahead(
    chunks: Iterable[Chunk], counters: Sequence[DocumentCounter]
) -> Iterator[tuple[Chunk, list[Counted]]]:
    """Each chunk with its ids.

    Chat templates run in another process, and the encoders free the GIL. So one chunk is rendered
    and another encoded while a third is counted.
    """

    def render(chunk: Chunk) -> list[Renderings]:
        return [counter.render(chunk) for counter in counters]

    def encode(chunk: Chunk, rendered: Future[list[Renderings]]) -> tuple[Chunk, list[Counted]]:
        pairs = zip(counters, rendered.result(), strict=True)
        return chunk, [counter.encode(chunk, own) for counter, own in pairs]

    with ThreadPoolExecutor(1) as renderer, ThreadPoolExecutor(1) as encoder:
        waiting: list[Future[tuple[Chunk, list[Counted]]]] = []
        try:
            for chunk in chunks:
                waiting.append(encoder.submit(encode, chunk, renderer.submit(render, chunk)))
                if len(waiting) > _AHEAD:
                    yield waiting.pop(0).result()
            yield from (future.result() for future in waiting)
        finally:
            renderer.shutdown(cancel_futures=True)  # a template that is too slow fails only once
