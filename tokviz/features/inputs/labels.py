"""Token labels and entities as HTML, JSON and table rows."""

from collections.abc import Iterable, Sequence
from typing import Any

from tokviz.features.inputs.conll import Conll
from tokviz.features.inputs.ner.merging import UNMERGED, Recognition
from tokviz.features.inputs.schemes import IGNORED
from tokviz.features.inputs.sentences import Aligned
from tokviz.features.inputs.spans import LabelledSpans
from tokviz.features.inputs.strip import Block, Cell, marked_html, strip_html, token_cell
from tokviz.features.inputs.tags import OUTSIDE, Entity, parts
from tokviz.text.visible import visible
from tokviz.tokens.loading import load_tokenizer

Row = dict[str, Any]


def aligned_json(aligned: Aligned, file: Conll) -> Row:
    """What `align --json` prints, and the page downloads."""
    return {
        "labels": aligned.names,
        "rows": [
            {"input_ids": row.ids, "labels": aligned.indexes(row), "word_ids": row.word_ids}
            for row in aligned.rows
        ],
        "entities": aligned.entities,
        "survived": aligned.survived,
        "findings": finding_rows(aligned),
        "skipped": [{"line": row.line, "message": row.fault} for row in file.skipped],
    }


def finding_rows(aligned: Aligned) -> list[Row]:
    """Every finding, with its line in the file."""
    return [
        {"line": f.line, "kind": f.kind, "severity": f.severity, "message": f.message}
        for f in aligned.findings
    ]


def sentence_rows(aligned: Aligned, at: int) -> list[Row]:
    """The tokens of one sentence."""
    tok, row, words = (
        load_tokenizer(aligned.tokenizer),
        aligned.rows[at],
        aligned.sentences[at].words,
    )
    columns = zip(row.ids, row.word_ids, row.labels, aligned.indexes(row), strict=True)
    return [
        {
            "word": "" if word is None else visible(words[word]),
            "token": visible(tok.entry(token_id).label, spaces=True),
            "id": token_id,
            "label": label or "",
            "index": index,
        }
        for token_id, word, label, index in columns
    ]


def span_rows(found: LabelledSpans) -> list[Row]:
    """Each token with its label under every scheme."""
    return [
        {
            "token": visible(token.label, spaces=True),
            "id": token.id,
            "start": token.start,
            "end": token.end,
            **{scheme: row.labels[at] or str(IGNORED) for scheme, row in found.rows.items()},
        }
        for at, token in enumerate(found.result.tokens)
    ]


def entity_rows(found: Recognition, merge: str) -> list[Row]:
    """Each entity as sliced from the text, beside the same entity as decoded from its ids."""
    return [
        {
            "type": entity.type,
            "sliced by offsets": visible(entity.text),
            "decoded from ids": visible(entity.decoded),
            "same": entity.text == entity.decoded,
            "start": entity.start,
            "end": entity.end,
            "score": round(entity.score, 3),
        }
        for entity in found.readings[merge].entities
    ]


def sentence_html(aligned: Aligned, at: int) -> str:
    """One sentence's tokens, under the words that they come from."""
    tok, row, sentence = load_tokenizer(aligned.tokenizer), aligned.rows[at], aligned.sentences[at]
    firsts = [
        w if w != v else None for v, w in zip((None, *row.word_ids), row.word_ids, strict=False)
    ]
    lines = {
        "word": [Cell("" if word is None else sentence.words[word]) for word in firsts],
        "token": [token_cell(tok.entry(token_id).label, "plain") for token_id in row.ids],
        "input_ids": [Cell(str(token_id)) for token_id in row.ids],
        "label": _labels(row.labels, _types(aligned.names)),
        "labels": [Cell(str(i), "idle" * (i == IGNORED)) for i in aligned.indexes(row)],
    }
    return strip_html([Block("", dict(lines))])


def spans_html(found: LabelledSpans) -> str:
    """The tokens, with a line of labels for each scheme."""
    types = sorted({span.type for span in found.spans})
    lines = {"token": [token_cell(token.label, "plain") for token in found.result.tokens]}
    lines |= {scheme: _labels(row.labels, types) for scheme, row in found.rows.items()}
    return marked_html(found.result.text, found.spans, types) + strip_html([Block("", dict(lines))])


def recognition_html(found: Recognition, merge: str) -> str:
    """The entities in the text, then each token's label under every way of merging."""
    types = _types(found.readings[UNMERGED].labels + found.readings["mean"].labels)
    spans = [Entity(e.type, e.start, e.end) for e in found.readings[merge].entities]
    lines = {
        "token": [token_cell(token.label, "plain") for token in found.result.tokens],
        "probability": [Cell(f"{score:.2f}") for score in found.scores],
    }
    for name, reading in found.readings.items():
        lines["not merged" if name == UNMERGED else name] = _labels(reading.labels, types)
    return marked_html(found.result.text, spans, types) + strip_html([Block("", dict(lines))])


def _types(labels: Iterable[str]) -> list[str]:
    return sorted({parts(label)[1] for label in labels if label != OUTSIDE})


def _labels(labels: Sequence[str | None], types: list[str]) -> list[Cell]:
    return [
        Cell(label or str(IGNORED), "idle" * (label is None))
        if label is None or label == OUTSIDE
        else Cell(label, "strong", types.index(parts(label)[1]))
        for label in labels
    ]
