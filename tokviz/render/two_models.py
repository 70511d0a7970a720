"""One text under two models, as a Report and as JSON."""

from tokviz.base import phrases
from tokviz.models.two_models import TwoModels
from tokviz.render.charts import Figure, chart_text
from tokviz.render.curves import (
    OFFSET_IN_WORDS,
    add_curve,
    bars,
    by_offset,
    point_rows,
    sweep_headline,
    sweep_json,
)
from tokviz.render.report import Block, Chart, Details, Note, Report, Sentence, Table, Tokens
from tokviz.render.tables import Row
from tokviz.render.tokenview import view_of
from tokviz.text.visible import excerpt

METHOD = """
A word's **surprise** is minus log₂ of its probability, summed over its tokens: each bit halves the
probability. Words that one token joins are counted together, and white space counts with the next
word. Figures per token cannot be compared across tokenizers, so totals and curves are in **bits per
byte** of the text's UTF-8. Lower means that the model found the text easier to predict.
"""

_MOST_WORDS = 60


def two_models_report(pair: TwoModels) -> Report:
    """Each word's surprise under both models, and their position curves."""
    blocks: list[Block] = [Note(caution, "warning") for caution in pair.cautions]
    blocks.append(Chart("surprise", lambda: _words_chart(pair), "Bits for each word, by model"))
    blocks.append(Note("A taller bar is a bigger surprise: each bit halves the word's chance."))
    if len(pair.words) > _MOST_WORDS:
        blocks.append(Note("Only the start of the text is drawn; the table has every word."))
    rows = [sweep.passage.tokenization for sweep in pair.sweeps]
    later: list[Block] = [Chart("curves", lambda: _curves(pair), "Bits per byte at later places")]
    for number, sweep in enumerate(pair.sweeps, 1):
        meanings = {"offset": f"{OFFSET_IN_WORDS[sweep.mode]} (offset)"}
        table = Table(f"model-{number}", point_rows(sweep), meanings=meanings)
        later += [Sentence(sweep_headline(sweep)), table]
    blocks += [
        Tokens("two-models", view_of(rows, headings=pair.names)),
        Table("words", _word_rows(pair)),
        Details("The same text, later in the input", later, printed=True),
        *(Note(sweep.model.summary) for sweep in pair.sweeps),
    ]
    return Report(two_models_headline(pair), blocks, method=METHOD)


def two_models_headline(pair: TwoModels) -> str:
    """The result in one line."""
    (least, better), (most, worse) = sorted(zip(pair.bits_per_byte, pair.names, strict=True))
    if reason := _not_comparable(pair):
        return (
            f"These two cannot be ranked on this text, as {reason}. {better} scores "
            f"{least:.2f} bits per byte, and {worse} {most:.2f}."
        )
    if f"{least:.2f}" == f"{most:.2f}":
        said = f"Both models are equally surprised by this text: {least:.2f} bits per byte."
    else:
        said = (
            f"{better} is less surprised by this text than {worse}: "
            f"{least:.2f} bits per byte against {most:.2f}."
        )
    gaps = [(round(abs(word.bits[0] - word.bits[1]), 1), word.text) for word in pair.words]
    widest = max(gap for gap, _ in gaps)
    tied = dict.fromkeys(f"“{excerpt(text)}”" for gap, text in gaps if gap == widest)
    if not widest or len(tied) == len({text for _, text in gaps}):
        return said  # no word stands out
    return f"{said} They differ most on {phrases.listed(tied)}."


def _not_comparable(pair: TwoModels) -> str:
    if len({one.model.kind for one in pair.sweeps}) > 1:
        return "they are scored in different ways"
    scored = zip(pair.names, pair.sweeps, strict=True)
    if blind := [name for name, one in scored if one.passage.caution]:
        return f"part of it never reaches {phrases.listed(dict.fromkeys(blind))}"
    return ""


def two_models_json(pair: TwoModels) -> Row:
    """The first model's sweep, with the second's under `against`."""
    first, second = (
        {**sweep_json(sweep), "bits_per_byte": total}
        for sweep, total in zip(pair.sweeps, pair.bits_per_byte, strict=True)
    )
    words = [{"text": word.text, "bits": word.bits, "tokens": word.tokens} for word in pair.words]
    return {**first, "against": second, "words": words}


def _word_rows(pair: TwoModels) -> list[Row]:
    return [
        {
            "word": word.text,
            **{f"bits, {name}": bits for name, bits in zip(pair.names, word.bits, strict=True)},
            **{f"tokens, {name}": n for name, n in zip(pair.names, word.tokens, strict=True)},
        }
        for word in pair.words
    ]


def _words_chart(pair: TwoModels) -> Figure:
    words = pair.words[:_MOST_WORDS]
    heights = [(name, [word.bits[i] for word in words]) for i, name in enumerate(pair.names)]
    return bars([word.text for word in words], "Surprise (bits)", heights, ".2f")


def _curves(pair: TwoModels) -> Figure:
    offsets = {offset for sweep in pair.sweeps for offset in sweep.offsets}
    made = by_offset(pair.sweeps[0].mode, list(offsets), "Bits per byte")
    for index, (name, sweep) in enumerate(zip(pair.names, pair.sweeps, strict=True)):
        add_curve(made, sweep.offsets, sweep.bits_per_byte(), chart_text(name), index)
    return made
