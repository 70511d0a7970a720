"""A scorecard as a Report."""

from collections import Counter
from collections.abc import Sequence

from tokviz.base import names
from tokviz.base.phrases import count
from tokviz.features.scorecard.counting import Scorecard
from tokviz.features.scorecard.heat_map import bits_map, heat_map
from tokviz.features.scorecard.knowledge import WINDOW, Known
from tokviz.features.scorecard.samples import ENGLISH, Sample
from tokviz.render.report import Block, Details, Note, Report, Sentence, Table
from tokviz.render.tables import Row

TOKENS = """
Every language row is the same passage of about 125 English words, so “2.0× English” means that
saying the same thing takes twice the tokens. The passage, its translations and the code are
**model-written**. One passage gives a rough figure: for your own files, use Corpus. Code, data and
your own text are not translations, so they are not divided by English.

A tokenizer **loses text** when its ids no longer hold what was written: a character is unknown or
dropped, an accent is removed, or code loses its line breaks, indentation or case. Its count is then
low for the wrong reason, so it cannot win. The overall winner has the lowest geometric mean over
the rows, which gives each the same weight. Numbers are left out of it.
"""
BITS = f"""
The model reads each text and predicts every next token. Its **surprise** is counted in bits: each
bit halves the chance that it gave to the right token. Dividing by the text's UTF-8 bytes makes
models with different tokenizers comparable **along a row**. Scripts differ in bytes per letter, so
do not compare down a column: use “× English”, which sets the total bits beside those for the same
passage in English. A text of over {WINDOW} tokens is read in parts, each from a fresh start.
"""
_NAMED = 4  # rows that a sentence lists


def of_scorecard(card: Scorecard, others: Scorecard | None = None) -> Report:
    """The heat map of the chosen rows. `others` holds the rest, folded away."""
    blocks: list[Block] = [
        heat_map(card),
        Note(
            "Tokens for the same text; ★ marks the fewest. Fewer tokens cost less and leave more "
            "room in the window, but do not show that a model knows the language. The samples are "
            "model-written."
        ),
        *_losses(card),
        _numbers(card),
    ]
    if others:
        blocks.append(Details("All other languages and code", [heat_map(others, "others")]))
    table = Table("counts", _rows(card), {"times English": "%.2f"})
    blocks.append(Details("The scorecard as a table", [table]))
    return Report(_headline(card), blocks, method=TOKENS)


def of_knowledge(known: Sequence[Known]) -> Report:
    """Bits per byte on the same rows."""
    headings = names.short_names([bits.model for bits in known[0].results])
    rows = [
        {
            "text": row.sample.title,
            "model": heading,
            "bits per byte": bits.bits_per_byte,
            "times English": bits.relative,
            "loses text": bool(bits.loss),
        }
        for row in known
        for heading, bits in zip(headings, row.results, strict=True)
    ]
    blocks: list[Block] = [
        bits_map(known),
        Note("How surprised the model is by each text, in bits per byte. Lower is better."),
    ]
    if parted := [row.sample for row in known if any(b.windows > 1 for b in row.results)]:
        blocks.append(Note(f"Read in parts, which adds a little surprise: {_listed(parted)}."))
    blocks.append(Details("The bits as a table", [Table("bits-per-byte", rows)]))
    return Report(_knowledge_headline(known, headings), blocks, method=BITS)


def _headline(card: Scorecard) -> str:
    judged, headings = card.judged, card.headings
    if not judged:
        return "Numbers have no winner. Add a language or some code to get one."
    subject, ranking = _listed([row.sample for row in judged]), card.ranking()
    if not ranking:
        return f"For {subject}, every tokenizer here loses some of the text. Try another."
    (first, fewest), *rest = ranking
    if len(headings) == 1:
        return f"{headings[0]} keeps all the text in {subject}. Add a tokenizer to compare it with."
    if not rest:
        return f"For {subject}, only {headings[first]} keeps all the text."
    second, more = rest[0]
    if fewest == more:
        return f"For {subject}, {headings[first]} and {headings[second]} tie for the fewest tokens."
    among = " of those that keep the text" if len(ranking) < len(headings) else ""
    saving = f"{1 - fewest / more:.0%}" if 1 - fewest / more >= 0.01 else "under 1%"
    return (
        f"For {subject}, {headings[first]} needs the fewest tokens{among}: {saving} fewer than "
        f"{headings[second]}, the next best."
    )


def _knowledge_headline(known: Sequence[Known], headings: Sequence[str]) -> str:
    models = [bits.model for bits in known[0].results]
    wins = Counter(model for row in known for model in row.best)
    if not wins:
        return "No model here receives these texts whole, so their surprise means little."
    model, won = wins.most_common(1)[0]
    column = models.index(model)
    said = []
    if len(models) > 1:
        said.append(f"{headings[column]} predicts {won} of {count(len(known), 'text')} best.")
    ratios = [
        (bits.relative, row.sample.title)
        for row in known
        if (bits := row.results[column]).relative and not bits.loss and row.sample.name != ENGLISH
    ]
    if ratios:
        ratio, language = max(ratios)
        said.append(
            f"{headings[column]} is {ratio:.1f} times as surprised by the passage in {language} "
            "as in English."
        )
    return " ".join(said) or f"How well {headings[0]} predicts each text. Add a model to compare."


def _losses(card: Scorecard) -> list[Note]:
    lost: dict[tuple[str, str], list[Sample]] = {}
    for row in card.rows:
        for heading, result in zip(card.headings, row.results, strict=True):
            if result.loses_text:
                lost.setdefault((heading, result.loss), []).append(row.sample)
    said = [f"{name} {loss} in {_listed(rows)}." for (name, loss), rows in lost.items()]
    return [Note(" ".join(said), "warning")] if said else []


def _numbers(card: Scorecard) -> Report:
    rows = [
        {"tokenizer": heading, "example": " | ".join(cut.example), "cuts numbers": cut.rule}
        for heading, cut in zip(card.headings, card.numbers, strict=True)
    ]
    advice = Sentence(
        "For numbers, fewer tokens is not better: a count says nothing of whether the model can "
        "work with them. The lesson on numbers measures what the cut does."
    )
    return Report(title="How numbers are cut", blocks=[advice, Table("numbers", rows)])


def _rows(card: Scorecard) -> list[Row]:
    return [
        {
            "text": row.sample.title,
            "tokenizer": heading,
            "tokens": result.tokens,
            "times English": result.relative,
            "loses text": result.loses_text,
            "fewest": result.tokenizer in row.best,
        }
        for row in card.rows
        for heading, result in zip(card.headings, row.results, strict=True)
    ]


def _listed(chosen: Sequence[Sample]) -> str:
    titles = ["your text" if sample.kind == "own" else sample.title for sample in chosen]
    if len(titles) > _NAMED + 1:
        titles[_NAMED:] = [count(len(titles) - _NAMED, "other")]
    return " and ".join(filter(None, [", ".join(titles[:-1]), titles[-1]]))
