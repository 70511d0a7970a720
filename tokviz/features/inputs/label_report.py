"""Token labels and entities as Reports, JSON and table rows."""

from collections import Counter
from collections.abc import Iterable, Sequence

from tokviz.base import names
from tokviz.base.phrases import count
from tokviz.features.inputs.entities import UNMERGED, Recognition
from tokviz.features.inputs.labels import IGNORED, KINDS, SCHEMES, are_class_ids
from tokviz.features.inputs.sentences import Aligned
from tokviz.features.inputs.spans import LabelledSpans
from tokviz.features.inputs.strip import Band, Cell, marked_html, picture, strip_html, token_cell
from tokviz.features.inputs.tagged import Tagged
from tokviz.features.inputs.tags import OUTSIDE, Entity, parts
from tokviz.render.report import Block, Note, Report, Sentence, Table, notes_of
from tokviz.render.tables import Row
from tokviz.render.terminal import table_lines
from tokviz.text.visible import excerpt, visible
from tokviz.tokens.loading import load_tokenizer

_LISTED = 10
_ALIGNED_METHOD = """
Each word is encoded as it would stand after a space, as transformers does with
`is_split_into_words=True` and `add_prefix_space=True`. Its tag goes to its first token, to all of
them, or to the first and last. Only a word's first token keeps `B-`. A label of -100 is skipped by
the loss.

Entities are then read back from the token labels alone. One is right if it has the same type
and the same words as in the file; every other one is listed with its line.
"""
_SPANS_METHOD = """
The marks are taken out, and the text is tokenized as it stands. A token belongs to the first span
that it overlaps, not counting its own spaces. A span's first word is tagged `B-`, its other words
`I-`, and every other word `O`. Where a word has several tokens, only the first keeps `B-`, or one
entity would count as several. A label of -100 is skipped by the loss.

The labels are then read back as characters. A span that comes back wider, narrower or not at all
is reported: a model that labels tokens can never predict it exactly.
"""
_ENTITIES_METHOD = """
The model gives every token a probability for each label. A word then takes the label of its
**first** token, of its surest token (**max**), or of the **mean** of its tokens' probabilities.
With **none**, each token stands alone, and a name can fall apart. An entity's score is the mean
over its words. A text past the model's context is read in overlapping windows.

**Slicing** takes an entity's characters from your own text, from where its first token starts to
where its last one ends. **Decoding** rebuilds text from ids alone. Ids do not record spaces round
punctuation, or whatever the tokenizer lower-cased, stripped or did not know, so decoding has to
guess.
"""


def aligned_report(
    aligned: Aligned, file: Tagged, at: int = 0, command: Sequence[str] = ()
) -> Report:
    """The labels of the sentence numbered `at` from 0, and all that went wrong in the file."""
    lines = [f"Sentence {at + 1:,}:", *table_lines(Table("", _sentence_rows(aligned, at)))]
    blocks: list[Block] = [
        picture("sentence", _sentence_html(aligned, at), lines),
        Note("Labels: " + ", ".join(f"{i}={name}" for i, name in enumerate(aligned.names))),
    ]
    if are_class_ids(aligned.names):
        numbered = (
            "The tags are numbers, and each keeps its own. Nothing says which begins an entity, so "
        )
        blocks.append(
            Note(numbered + "entities were not checked. Give their names with --labels.", "info")
        )
    if skipped := [{"line": row.line, "fault": row.fault} for row in file.skipped]:
        blocks.append(
            Note("These rows are malformed, so their sentences were left out.", "warning")
        )
        blocks.append(Table("skipped", skipped, printed=_LISTED))
    kinds = Counter(finding.kind for finding in aligned.findings)
    blocks += [Sentence(f"{KINDS[kind]}: {times:,}.") for kind, times in kinds.items()]
    blocks.append(Table("label-findings", finding_rows(aligned), printed=3 * _LISTED))
    return Report(_aligned_headline(aligned), blocks, method=_ALIGNED_METHOD, command=command)


def _aligned_headline(aligned: Aligned) -> str:
    sentences, name = count(len(aligned.rows), "sentence"), names.short(aligned.tokenizer)
    share = f"{aligned.survived:,} of {count(aligned.entities, 'entity', 'entities')}"
    line = f"{share} in {sentences} can be read back from {name}'s token labels."
    if not aligned.entities:
        line = f"Labelled {sentences} for {name}."
        line += "" if are_class_ids(aligned.names) else " The tags mark no entities."
    silent = sum(finding.kind == "no_token" for finding in aligned.findings)
    return f"{line} {count(silent, 'word gives', 'words give')} no token." if silent else line


def spans_report(labelled: LabelledSpans) -> Report:
    """The labels under each scheme, and the spans that do not fit."""
    headline = "No span is marked yet, so every word is labelled O, for outside."
    if labelled.spans:
        exact = len(set(labelled.spans) & set(labelled.back))
        headline = (
            f"{exact} of {count(len(labelled.spans), 'span')} can be labelled exactly with "
            f"{names.short(labelled.result.tokenizer)}'s tokens."
        )
    blocks: list[Block] = [
        picture("spans", _spans_html(labelled)),
        Note(" ".join(f"“{scheme}”: {meaning}" for scheme, meaning in SCHEMES.items())),
        Note(f"B- begins a span, I- is inside one, O is outside, and training skips {IGNORED}."),
        *notes_of(labelled.findings[:_LISTED]),
    ]
    if labelled.findings[_LISTED:]:
        blocks.append(Note(f"The JSON download has all {len(labelled.findings):,} findings."))
    return Report(headline, blocks, method=_SPANS_METHOD)


def recognition_report(found: Recognition, merge: str) -> Report:
    """The entities in the text, every way of merging, and slicing beside decoding."""
    entities, loose = found.merged[merge].entities, found.merged[UNMERGED].entities
    headline = f"{names.short(found.model)} finds {count(len(entities), 'entity', 'entities')}"
    headline += (
        "." if len(loose) == len(entities) else f", or {len(loose):,} if pieces are not merged."
    )
    if changed := next((entity for entity in entities if entity.decoded != entity.text), None):
        headline += (
            f" Rebuilt from its ids, “{excerpt(changed.text)}” would become "
            f"“{excerpt(changed.decoded)}”."
        )
    drawn = picture("marked", _recognition_html(found, merge))
    table = Table("entities", _entity_rows(found, merge))
    return Report(headline, [drawn, table], method=_ENTITIES_METHOD)


def aligned_json(aligned: Aligned, file: Tagged) -> Row:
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


def _sentence_rows(aligned: Aligned, at: int) -> list[Row]:
    """The tokens of one sentence."""
    tok, row, sentence = load_tokenizer(aligned.tokenizer), aligned.rows[at], aligned.sentences[at]
    columns = zip(row.ids, row.word_ids, row.labels, aligned.indexes(row), strict=True)
    return [
        {
            "word": "" if word is None else visible(sentence.words[word]),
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


def _entity_rows(found: Recognition, merge: str) -> list[Row]:
    """Each entity as sliced from the text, beside the same entity as decoded from its ids."""
    return [
        {
            "type": entity.type,
            "sliced from your text": visible(entity.text),
            "decoded from ids": visible(entity.decoded),
            "same": entity.text == entity.decoded,
            "start": entity.start,
            "end": entity.end,
            "score": round(entity.score, 3),
        }
        for entity in found.merged[merge].entities
    ]


def _sentence_html(aligned: Aligned, at: int) -> str:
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
        "labels": [Cell(str(i), "idle" if i == IGNORED else "") for i in aligned.indexes(row)],
    }
    return strip_html([Band("", dict(lines))])


def _spans_html(found: LabelledSpans) -> str:
    """The tokens, with a line of labels for each scheme."""
    types = sorted({span.type for span in found.spans})
    lines = {"token": [token_cell(token.label, "plain") for token in found.result.tokens]}
    lines |= {scheme: _labels(row.labels, types) for scheme, row in found.rows.items()}
    return marked_html(found.result.text, found.spans, types) + strip_html([Band("", dict(lines))])


def _recognition_html(found: Recognition, merge: str) -> str:
    """The entities in the text, then each token's label under every way of merging."""
    types = _types(found.merged[UNMERGED].labels + found.merged["mean"].labels)
    spans = [Entity(e.type, e.start, e.end) for e in found.merged[merge].entities]
    lines = {
        "token": [token_cell(token.label, "plain") for token in found.result.tokens],
        "probability": [Cell(f"{score:.2f}") for score in found.scores],
    }
    for name, merged in found.merged.items():
        lines["not merged" if name == UNMERGED else name] = _labels(merged.labels, types)
    return marked_html(found.result.text, spans, types) + strip_html([Band("", dict(lines))])


def _types(labels: Iterable[str]) -> list[str]:
    return sorted({parts(label)[1] for label in labels if label != OUTSIDE})


def _labels(labels: Sequence[str | None], types: list[str]) -> list[Cell]:
    return [
        Cell(label or str(IGNORED), "" if label else "idle")
        if label is None or label == OUTSIDE
        else Cell(label, "strong", types.index(parts(label)[1]))
        for label in labels
    ]
