"""An exhibit on a page: charts, tokens, a table, and other pages' views of its records."""

import numpy as np
import streamlit as st

from tokviz.features.attention.page.views import draw_heat_map
from tokviz.features.attention.record import Heads
from tokviz.features.finetuning.page.views import draw_drift, draw_gradients
from tokviz.features.finetuning.record import Drift, Gradients
from tokviz.features.glitch.charts import histogram
from tokviz.features.inside.page.views import draw_splits, stepper
from tokviz.features.inside.sampling import Splits
from tokviz.features.inside.trace import trace
from tokviz.features.position.page.views import draw_variant
from tokviz.lessons.charts import bar_chart, layer_chart
from tokviz.lessons.documents import token_view as view_of
from tokviz.lessons.exhibit import Exhibit, Spelling
from tokviz.models.heads import Head
from tokviz.models.variant import VariantEffect
from tokviz.models.weights.scan import Scan
from tokviz.ui import frame, say, state, token_view
from tokviz.ui.routes import ROUTES

_CHARTS_IN_A_ROW = 3


def draw(exhibit: Exhibit, name: str) -> None:
    """All but the finding. `name` must be unique on the page."""
    both = exhibit.bars and exhibit.tokens
    left, right = st.columns([3, 2], gap="medium") if both else [st.container()] * 2
    if exhibit.bars:
        with left:
            frame.chart(bar_chart(exhibit.bars), name, exhibit.headline)
    if exhibit.tokens:
        with right:
            token_view.draw(view_of(exhibit), name)
    for at, (title, lines) in enumerate(exhibit.layers.items()):
        if at % _CHARTS_IN_A_ROW == 0:
            columns = st.columns(min(len(exhibit.layers), _CHARTS_IN_A_ROW))
        with columns[at % _CHARTS_IN_A_ROW]:
            frame.chart(layer_chart(title, lines), f"{name}-layers-{at}", "Cosine in each layer")
    for note in exhibit.notes:
        say.caption(note)
    frame.table(exhibit.rows, name)
    with frame.buttons():
        closer = bool(exhibit.details) and st.toggle(
            "Look closer", **state.bind(f"{name}_closer", False)
        )
        if link := exhibit.link:
            frame.link(f"Open in {ROUTES[link.route].title}", link.route, **link.settings)
    if closer:
        with st.container(border=True), say.errors():
            for at, record in enumerate(exhibit.details):
                _detail(record, f"{name}-detail-{at}")


def _detail(record: object, name: str) -> None:
    match record:
        case Gradients():
            draw_gradients(record)
        case Drift():
            draw_drift(record)
        case Splits():
            draw_splits(record)
        case VariantEffect():
            draw_variant(record, name)
        case Scan():
            frame.chart(histogram(record), name, "The cosines of all rows")
        case Spelling():
            traced = trace(record.text, record.tokenizer)
            for at, chunk in enumerate(traced.chunks):
                if len(chunk.chunk) > 1:
                    stepper(traced, chunk, f"{name}-{at}")
        case Heads():
            _busiest_head(record, name)


def _busiest_head(heads: Heads, name: str) -> None:
    pieces = [index for word in heads.columns.fragmented for index in word.tokens]
    paid = np.tril(heads.weights, -1)[..., pieces].sum((-2, -1))
    head = Head(*map(int, np.unravel_index(paid.argmax(), paid.shape)))
    say.caption(f"The first sentence in {head}, which attends most to the pieces.")
    draw_heat_map(heads.matrix(head, "token", hide_sink=True), name)
