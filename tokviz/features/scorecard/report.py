"""A scorecard as a Report, around a heat map that is hotter the further a cell is behind."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tokviz.base import names
from tokviz.base.phrases import count, listed
from tokviz.features.scorecard.counts import Scorecard
from tokviz.features.scorecard.heat_map import Cell, Line, heat_map
from tokviz.features.scorecard.knowledge import WINDOW, Known
from tokviz.features.scorecard.samples import ENGLISH, Sample
from tokviz.render.report import Block, Details, Note, Picture, Report, Sentence, Table
from tokviz.render.tables import Row

TOKENS = """
Every language row is the same passage of about 125 English words, so “2.0× English” means that
saying the same thing takes twice the tokens. The passage, its translations and the code are
**model-written**. One passage gives a rough figure: for a decision, give your own file. Code, data
and your own text are not translations, so they are not divided by English.

A tokenizer **loses text** when its ids no longer hold what was written: a character is unknown or
dropped, or an accent, a capital, a space or a line break is changed. Its count is then low for the
wrong reason, so it cannot win. The overall winner has the lowest geometric mean over the rows,
which gives each the same weight. Numbers are left out of it.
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
        _heat_map(card),
        Note(
            "Tokens for the same text; ★ marks the fewest. Fewer tokens cost less and leave more "
            "room in the window, but do not show that a model knows the language. The samples are "
            "model-written."
        ),
        *_losses(card),
        _numbers(card),
    ]
    if others:
        blocks.append(Details("All other languages and code", [_heat_map(others, "others")]))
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
        _bits_map(known),
        Note(
            "How surprised the model is by each text, in bits per byte. Lower is better: each bit "
            "of surprise halves the chance that the model gave to what came next."
        ),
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
        who = headings[0] if len(headings) == 1 else "every tokenizer here"
        return f"For {subject}, {who} loses some of the text. Try another."
    if len(headings) == 1:
        return f"{headings[0]} keeps all the text in {subject}. Add a tokenizer to compare it with."
    places: dict[float, list[str]] = {}  # best first; those that tie share a place
    for column, mean in ranking:
        places.setdefault(mean, []).append(headings[column])
    (fewest, first), *rest = places.items()
    if len(ranking) == 1:
        return f"For {subject}, only {first[0]} keeps all the text."
    among = " of those that keep the text" if len(ranking) < len(headings) else ""
    average = "on average " if len(judged) > 1 else ""
    if len(first) > 1:
        return f"For {subject}, {listed(first)} {average}tie for the fewest tokens{among}."
    more, second = rest[0]
    saving = f"{1 - fewest / more:.0%}" if 1 - fewest / more >= 0.01 else "under 1%"
    return (
        f"For {subject}, {first[0]} needs the fewest tokens{among}: {average}{saving} fewer than "
        f"{listed(second)}, the next best."
    )


def _knowledge_headline(known: Sequence[Known], headings: Sequence[str]) -> str:
    models = [bits.model for bits in known[0].results]
    wins = Counter(model for row in known for model in row.best)
    if not wins:
        return "No model here receives these texts whole, so their surprise means little."
    won = max(wins.values())
    leaders = [column for column, model in enumerate(models) if wins[model] == won]
    who, texts = listed(headings[column] for column in leaders), count(len(known), "text")
    said = []
    if len(leaders) > 1 and won == len(known):
        said.append(f"{who} predict {'these texts' if known[1:] else 'this text'} equally well.")
    elif len(leaders) > 1:
        said.append(f"{who} tie: each predicts {won} of {texts} best.")
    elif len(models) > 1:
        shared = sum(len(row.best) > 1 for row in known if models[leaders[0]] in row.best)
        ties = f", and ties on {shared}" if shared else ""
        said.append(f"{who} predicts {won - shared} of {texts} best{ties}.")
    said += filter(None, (_hardest_language(known, c, headings[c]) for c in leaders))
    return " ".join(said) or f"How well {headings[0]} predicts each text. Add a model to compare."


def _hardest_language(known: Sequence[Known], column: int, heading: str) -> str:
    """Where one model's surprise is furthest above its surprise at the English passage."""
    ratios = {
        row.sample.title: round(bits.relative, 1)
        for row in known
        if (bits := row.results[column]).relative and not bits.loss and row.sample.name != ENGLISH
    }
    if not ratios:
        return ""
    most = max(ratios.values())
    languages = listed(title for title, ratio in ratios.items() if ratio == most)
    times = "about" if most == 1 else f"{most:.1f} times"
    return f"{heading} is {times} as surprised by the passage in {languages} as in English."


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
    return listed(titles)


class _Cell(NamedTuple):
    value: float
    relative: float | None
    loss: str
    best: bool


def _heat_map(card: Scorecard, name: str = "scorecard") -> Picture:
    """Tokens for each sample."""
    rows = {
        row.sample: [
            _Cell(c.tokens, c.relative, c.loss, c.tokenizer in row.best) for c in row.results
        ]
        for row in card.rows
    }
    return _picture(name, card.headings, rows, ",.0f")


def _bits_map(known: Sequence[Known]) -> Picture:
    """Bits per byte for each sample."""
    rows = {
        row.sample: [
            _Cell(b.bits_per_byte, b.relative, b.loss, b.model in row.best) for b in row.results
        ]
        for row in known
    }
    return _picture("bits", names.short_names([b.model for b in known[0].results]), rows, ".2f")


def _picture(
    name: str, headings: Sequence[str], rows: dict[Sample, list[_Cell]], style: str
) -> Picture:
    lines = []
    for sample, cells in rows.items():
        winner = next((cell.value for cell in cells if cell.best), None)
        drawn = [
            Cell(
                f"{c.value:{style}}",
                _remark(sample, c),
                c.best,
                winner and c.value / winner,
                c.loss,
            )
            for c in cells
        ]
        lines.append(Line(sample.title, drawn, sample.name))
    return heat_map(name, "Text", headings, lines)


def _remark(sample: Sample, cell: _Cell) -> str:
    if cell.loss:
        return "loses text"
    if cell.relative is None or sample.name == ENGLISH:
        return ""
    return f"{cell.relative:.1f}× English"
