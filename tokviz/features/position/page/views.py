"""Each result of the Position page, drawn. `name` keeps two of a kind apart on one page."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from tokviz.features.position import charts
from tokviz.features.position import report as tables
from tokviz.features.position.cost import Cost
from tokviz.features.position.cuts import Cuts
from tokviz.features.position.cuts_picture import CSS, cuts_html
from tokviz.models.sweep.curves import Quantity, Sweep
from tokviz.models.two_models import TwoModels
from tokviz.models.variant import VariantEffect
from tokviz.render.document import html_document
from tokviz.render.tables import to_csv, to_json
from tokviz.render.tokenview import view_of
from tokviz.tokens.words import Word
from tokviz.ui import frame, say, token_view


def draw_sweep(sweep: Sweep, name: str = "sweep") -> None:
    """The whole text against offset."""
    say.headline(sweep.headline)
    frame.chart(charts.text_chart(sweep, "loss"), f"{name}-loss", sweep.headline)
    say.caption(sweep.model.summary)
    if sweep.notes:
        say.caption(" ".join(sweep.notes))
    _movement(lambda quantity: charts.text_chart(sweep, quantity), name)
    _predictions(sweep, None, name)
    frame.table(tables.point_rows(sweep), name)


def draw_word(sweep: Sweep, word: Word, name: str = "word") -> None:
    """One word against offset, beside the single-token words."""
    say.headline(sweep.word_headline(word))
    frame.chart(charts.word_chart(sweep, "loss", word), f"{name}-loss", sweep.word_headline(word))
    _movement(lambda quantity: charts.word_chart(sweep, quantity, word), name)
    _predictions(sweep, word, name)
    frame.table(tables.point_rows(sweep, word), name)


def draw_cuts(cuts: Cuts, name: str = "cuts") -> None:
    """Each tokenizer's cut in the text."""
    say.headline(cuts.headline)
    picture = cuts_html(cuts)
    st.html(f"<div><style>{CSS}</style>{picture}</div>")
    frame.download("Picture as HTML", f"{name}.html", lambda: html_document("Cuts", picture, CSS))
    frame.table(tables.cut_rows(cuts), name)


def draw_cost(cost: Cost, name: str = "cost") -> None:
    """Time and attention memory against length."""
    say.headline(cost.headline)
    for column, field in zip(st.columns(2), ("seconds", "attention_bytes"), strict=True):
        with column:
            growth = (
                f"Over the last doubling, this grows as n to the power {cost.power(field):.1f}."
            )
            frame.chart(charts.cost_chart(cost, field), f"{name}-{field}", growth)
            say.caption(growth)
    frame.table(tables.cost_rows(cost), name, {"attention_bytes": "bytes"})


def draw_two_models(pair: TwoModels, name: str = "models") -> None:
    """Each word's surprisal under both models, and their position curves."""
    say.headline(pair.headline)
    for caution in pair.cautions:
        say.warning(caution)
    frame.chart(charts.surprisal_chart(pair), f"{name}-surprisal", "Bits for each word, by model")
    if len(pair.words) > charts.MOST_WORDS:
        say.caption(f"The first {charts.MOST_WORDS} words are drawn; the table has them all.")
    rows = [sweep.passage.tokenization for sweep in pair.sweeps]
    token_view.draw(view_of(rows, headings=pair.names), name)
    frame.chart(charts.models_chart(pair), f"{name}-curves", "Bits per byte against offset")
    for sweep in pair.sweeps:
        say.caption(sweep.headline)
    frame.table(tables.surprisal_rows(pair), name)
    frame.download("All as JSON", f"{name}-all.json", lambda: to_json(tables.two_models_json(pair)))


def draw_variant(effect: VariantEffect, name: str = "variant") -> None:
    """The change in tokens, beside the change in predictions."""
    say.headline(effect.headline)
    for caution in effect.cautions:
        say.warning(caution)
    if effect.model.kind != "causal":
        say.caption(effect.measure.meaning)
    rows = [passage.tokenization for passage in effect.passages]
    tokens, predictions = st.columns(2, gap="medium")
    with tokens:
        token_view.draw(view_of(rows, headings=["Original", "Variant"]), name)
    with predictions:
        frame.chart(charts.next_token_chart(effect), name, "Likely next tokens after each spelling")
    frame.table(tables.effect_rows(effect), f"{name}-totals", {"next_token_moved": "percent"})
    st.subheader("Where the log-probability changes", anchor=False)
    frame.table(tables.stretch_rows(effect), name)


def _movement(chart: Callable[[Quantity], Any], name: str) -> None:
    predictions, states = st.columns(2)
    with predictions:
        frame.chart(chart("divergence"), f"{name}-divergence", "How far predictions move")
    with states:
        frame.chart(chart("drift"), f"{name}-drift", "How far hidden states move")


def _predictions(sweep: Sweep, word: Word | None, name: str) -> None:
    where = f"in place of “{word.text[:40]}”" if word else "after the text"
    said = f"Top predictions {where}" + " (first filler)" * (len(sweep.loss) > 1)
    with st.expander(say.literal(said), expanded=word is None):
        frame.chart(charts.predictions_chart(sweep, word), f"{name}-top", said)
        rows = tables.prediction_rows(sweep, word)
        with frame.buttons():
            frame.download("CSV", f"{name}-top.csv", lambda: to_csv(rows))
            frame.download("JSON", f"{name}-top.json", lambda: to_json({"rows": rows}))
